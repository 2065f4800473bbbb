#include "symbols/dwarf/functions.h"

#include <dwarf.h>

#include "symbols/names/demangle.h"

enum {
    MAX_QUALIFIERS = 64
};

struct functions {
    struct entries *entries;
    GStringChunk *strings;
    GHashTable *names; /* An origin's place in memory -> struct symbol_frame */
};

struct functions *functions_new(struct entries *entries, GStringChunk *strings)
{
    struct functions *functions = g_new(struct functions, 1);
    *functions =
        (struct functions){entries, strings, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return functions;
}

static bool is_class(int tag)
{
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
}

/* Whether a lambda's code goes by that name: its body, or gcc's or clang's way in by a pointer. */
static bool is_lambda_member(const char *name)
{
    return name && (g_str_has_prefix(name, "operator()") || strcmp(name, "_FUN") == 0 ||
                    g_str_has_prefix(name, "__invoke"));
}

/* Older versions of gcc give a lambda's class a name. */
static bool may_be_lambda(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return is_class(dwarf_tag(type)) && (!name || g_str_has_prefix(name, "<lambda"));
}

/* Sets *type to the class of the lambda whose code `function` is, or returns false. */
static bool find_lambda(struct functions *functions, struct declaration *function, Dwarf_Die *type)
{
    return is_lambda_member(function->name) &&
           entries_parent(functions->entries, &function->die, type) && may_be_lambda(type);
}

static uint32_t line_of(struct functions *functions, Dwarf_Die *die)
{
    return entries_declared(functions->entries, die, DW_AT_decl_line);
}

/* "{lambda line 12}", and for a further one of that scope and line "{lambda#2 line 12}". */
static const char *spell_lambda(struct functions *functions, Dwarf_Die *type)
{
    const uint32_t line = line_of(functions, type);
    if (line == 0)
        return "{lambda}";
    uint32_t number = 1;
    Dwarf_Die scope;
    entries_parent(functions->entries, type, &scope);
    const GArray *siblings = entries_children(functions->entries, &scope);
    for (guint i = 0; i < siblings->len; i++) {
        Dwarf_Die *sibling = &g_array_index(siblings, Dwarf_Die, i);
        if (sibling->addr >= type->addr)
            break;
        number += may_be_lambda(sibling) && line_of(functions, sibling) == line;
    }
    g_autofree char *text = number == 1 ? g_strdup_printf("{lambda line %u}", line)
                                        : g_strdup_printf("{lambda#%u line %u}", number, line);
    return g_string_chunk_insert_const(functions->strings, text);
}

/* Demangles the function's symbol. In the short name, a lambda's line replaces its number. */
static void name_by_symbol(struct functions *functions, struct declaration *function,
                           struct symbol_frame *frame)
{
    demangle_symbol(function->symbol, functions->strings, frame);
    Dwarf_Die type;
    const char *member = g_strrstr(frame->name, "::");
    if (!member || !find_lambda(functions, function, &type) || !line_of(functions, &type))
        return;
    const char *outer = g_strrstr_len(frame->name, member - frame->name, "::");
    g_autofree char *name = g_strdup_printf("%.*s%s%s", outer ? (int)(outer + 2 - frame->name) : 0,
                                            frame->name, spell_lambda(functions, &type), member);
    frame->name = g_string_chunk_insert_const(functions->strings, name);
}

/* How an entry appears in a qualified name, in the demangler's style; NULL for a mere block. */
static const char *spelling(struct functions *functions, Dwarf_Die *die, const char *name,
                            const char *member)
{
    if (member && may_be_lambda(die) && (is_lambda_member(member) || strstr(member, "{lambda}")))
        return spell_lambda(functions, die);
    if (name)
        return strcmp(name, "<lambda>") == 0    ? "{lambda}"
               : strcmp(name, "~<lambda>") == 0 ? "~{lambda}"
                                                : name;
    const int tag = dwarf_tag(die);
    if (tag == DW_TAG_namespace)
        return "(anonymous namespace)";
    return is_class(tag) ? "{unnamed type}" : NULL;
}

/* Prepends to `text` the entry's name and those of the scopes around it, joined by "::". */
static void qualify(struct functions *functions, Dwarf_Die die, int language, GString *text)
{
    const char *name = NULL;
    for (int depth = 0; depth < MAX_QUALIFIERS; depth++) {
        struct declaration declaration = entries_declaration(functions->entries, &die);
        /* A function's demangled name has the scopes around it already. */
        struct symbol_frame enclosing = {0};
        if (declaration.symbol && demangle_is_mangled(declaration.symbol) &&
            dwarf_tag(&die) == DW_TAG_subprogram)
            name_by_symbol(functions, &declaration, &enclosing);
        name = enclosing.name ?: spelling(functions, &die, declaration.name, name);
        if (name)
            g_string_prepend(g_string_prepend(text, text->len ? "::" : ""), name);
        if (enclosing.name || !entries_parent(functions->entries, &declaration.die, &die))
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
    struct declaration declaration = entries_declaration(functions->entries, origin);
    if (declaration.symbol && demangle_is_mangled(declaration.symbol)) {
        name_by_symbol(functions, &declaration, frame);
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

bool functions_is_lambda(struct functions *functions, Dwarf_Die *origin)
{
    struct declaration function = entries_declaration(functions->entries, origin);
    Dwarf_Die type;
    return find_lambda(functions, &function, &type);
}

uint32_t functions_first_line(struct functions *functions, Dwarf_Die *origin)
{
    const uint32_t line = line_of(functions, origin);
    if (line != 0)
        return line;
    /* gcc gives a lambda's line only to its class. */
    struct declaration function = entries_declaration(functions->entries, origin);
    Dwarf_Die type;
    return find_lambda(functions, &function, &type) ? line_of(functions, &type) : 0;
}

void functions_free(struct functions *functions)
{
    g_hash_table_unref(functions->names);
    g_free(functions);
}
