#include "symbols/dwarf/functions.h"

#include <dwarf.h>

#include "symbols/names/demangle.h"

enum {
    MAX_REFERENCES = 8,
    MAX_QUALIFIERS = 64,
};

struct functions {
    struct sections *sections;
    GStringChunk *strings;
    GHashTable *names;    /* An origin's place in memory -> struct symbol_frame */
    GHashTable *children; /* An entry's place in memory -> GArray of Dwarf_Die */
};

struct functions *functions_new(struct sections *sections, GStringChunk *strings)
{
    struct functions *functions = g_new(struct functions, 1);
    *functions =
        (struct functions){sections, strings, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return functions;
}

/* Replaces *die with the entry that its attribute `name` refers to, if it has one. */
static bool follow(struct functions *functions, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    if (!dwarf_attr(die, name, &reference))
        return false;
    if (reference.form == DW_FORM_ref_addr) {
        /* It may lead to a unit that is not inflated yet. libdw has no call for the bare offset. */
        Dwarf_Attribute as_number = reference;
        as_number.form = DW_FORM_data4;
        Dwarf_Word offset;
        if (dwarf_formudata(&as_number, &offset) == 0)
            sections_need_unit(functions->sections, offset);
    }
    if (!dwarf_formref_die(&reference, &target))
        return false;
    *die = target;
    return true;
}

Dwarf_Die functions_origin(struct functions *functions, Dwarf_Die *copy)
{
    Dwarf_Die die = *copy;
    for (int i = 0; i < MAX_REFERENCES && follow(functions, &die, DW_AT_abstract_origin); i++)
        ;
    return die;
}

struct declaration {
    Dwarf_Die die; /* The last in the chain: the one that sits inside its class or namespace. */
    const char *name;
    const char *symbol;
};

static struct declaration find_declaration(struct functions *functions, Dwarf_Die *start)
{
    struct declaration found = {.die = *start};
    Dwarf_Attribute value;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        found.name = found.name ?: dwarf_formstring(dwarf_attr(&found.die, DW_AT_name, &value));
        found.symbol =
            found.symbol
                ?: dwarf_formstring(dwarf_attr(&found.die, DW_AT_linkage_name, &value)
                                        ?: dwarf_attr(&found.die, DW_AT_MIPS_linkage_name, &value));
        if (!follow(functions, &found.die, DW_AT_abstract_origin) &&
            !follow(functions, &found.die, DW_AT_specification))
            break;
    }
    return found;
}

uint32_t functions_first_line(struct functions *functions, Dwarf_Die *origin)
{
    Dwarf_Die die = *origin;
    Dwarf_Attribute value;
    Dwarf_Word line = 0;
    for (int i = 0; i < MAX_REFERENCES; i++)
        if (dwarf_formudata(dwarf_attr(&die, DW_AT_decl_line, &value), &line) == 0 ||
            !follow(functions, &die, DW_AT_specification))
            break;
    return (uint32_t)line;
}

/* The child of `parent` that is or holds `target`, or NULL. */
static const Dwarf_Die *child_towards(struct functions *functions, Dwarf_Die *parent,
                                      const Dwarf_Die *target)
{
    GArray *children = g_hash_table_lookup(functions->children, parent->addr);
    if (!children) {
        children = g_array_new(false, false, sizeof(Dwarf_Die));
        Dwarf_Die child;
        for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
            g_array_append_val(children, child);
        g_hash_table_insert(functions->children, parent->addr, children);
    }
    guint low = 0, high = children->len;
    while (low < high) {
        const guint middle = (low + high) / 2;
        if (g_array_index(children, Dwarf_Die, middle).addr <= target->addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &g_array_index(children, Dwarf_Die, low - 1) : NULL;
}

/* Entries do not know their parents, so this comes down from the unit. */
static bool find_parent(struct functions *functions, Dwarf_Die *die, Dwarf_Die *parent)
{
    if (!dwarf_diecu(die, parent, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_DWARF_DEPTH; depth++) {
        const Dwarf_Die *child = child_towards(functions, parent, die);
        if (!child || child->addr == die->addr)
            return child && depth > 0;
        *parent = *child;
    }
    return false;
}

/* How an entry appears in a qualified name, in the demangler's style; NULL for a mere block. */
static const char *spelling(const char *name, int tag, const char *member)
{
    if (name)
        return strcmp(name, "<lambda>") == 0    ? "{lambda}"
               : strcmp(name, "~<lambda>") == 0 ? "~{lambda}"
                                                : name;
    if (tag == DW_TAG_namespace)
        return "(anonymous namespace)";
    if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type)
        return NULL;
    const bool is_closure = member && (g_str_has_prefix(member, "operator()") ||
                                       strstr(member, "{lambda}") || strcmp(member, "_FUN") == 0);
    return is_closure ? "{lambda}" : "{unnamed type}";
}

/* Prepends to `text` the entry's name and those of the scopes around it, joined by "::". */
static void qualify(struct functions *functions, Dwarf_Die die, int language, GString *text)
{
    const char *name = NULL;
    for (int depth = 0; depth < MAX_QUALIFIERS; depth++) {
        struct declaration declaration = find_declaration(functions, &die);
        /* A function's demangled name has the scopes around it already. */
        struct symbol_frame enclosing = {0};
        if (declaration.symbol && demangle_is_mangled(declaration.symbol) &&
            dwarf_tag(&die) == DW_TAG_subprogram)
            demangle_symbol(declaration.symbol, functions->strings, &enclosing);
        name = enclosing.name ?: spelling(declaration.name, dwarf_tag(&die), name);
        if (name)
            g_string_prepend(g_string_prepend(text, text->len ? "::" : ""), name);
        if (enclosing.name || !find_parent(functions, &declaration.die, &die))
            return;
        /* Fortran's symbols, too, name a procedure's module but not its host. */
        if (functions_is_fortran(language) && dwarf_tag(&die) != DW_TAG_module)
            return;
    }
}

bool functions_is_fortran(int language)
{
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08;
}

static bool has_no_scopes(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == DW_LANG_Mips_Assembler;
}

static void make_name(struct functions *functions, Dwarf_Die *origin, int language,
                      struct symbol_frame *frame)
{
    const struct declaration declaration = find_declaration(functions, origin);
    if (declaration.symbol && demangle_is_mangled(declaration.symbol)) {
        demangle_symbol(declaration.symbol, functions->strings, frame);
    } else if (!declaration.name || !*declaration.name) {
        return;
    } else if (language == DW_LANG_Go) {
        frame->name = frame->full_name = declaration.name;
    } else if (has_no_scopes(language) || strstr(declaration.name, "._omp_fn.")) {
        demangle_symbol(declaration.name, functions->strings, frame);
    } else {
        /* gcc gives no symbol to functions that other units cannot see. */
        g_autoptr(GString) text = g_string_new(NULL);
        qualify(functions, *origin, language, text);
        demangle_readable(text->str, functions->strings, frame);
    }
}

bool functions_name(struct functions *functions, Dwarf_Die *origin, int language,
                    struct symbol_frame *frame)
{
    struct symbol_frame *known = g_hash_table_lookup(functions->names, origin->addr);
    if (!known) {
        known = g_new0(struct symbol_frame, 1);
        make_name(functions, origin, language, known);
        g_hash_table_insert(functions->names, origin->addr, known);
    }
    if (!known->name)
        return false;
    frame->name = known->name;
    frame->full_name = known->full_name;
    return true;
}

void functions_free(struct functions *functions)
{
    g_hash_table_unref(functions->names);
    g_hash_table_unref(functions->children);
    g_free(functions);
}
