#include "symbols/dwarf/openmp.h"

#include <dwarf.h>

#include "symbols/names/demangle.h"

#define GCC_SUFFIX "._omp_fn."

enum {
    MAX_NAMESPACE_DEPTH = 64
};

static const char *name_of(struct entries *entries, Dwarf_Die *origin)
{
    const struct declaration declaration = entries_declaration(entries, origin);
    return declaration.name ?: declaration.symbol ?: "";
}

static bool is_body_name(const char *name)
{
    return strstr(name, GCC_SUFFIX) || strstr(name, ".omp_outlined") ||
           strstr(name, ".omp_task_entry.");
}

/* With -g, clang puts a region's statements in a second function, declared where they begin. */
static bool is_inner_body_name(const char *name)
{
    return is_body_name(name) && strstr(name, "_debug__");
}

/* clang declares its helpers for reductions and tasks at the directive too. */
static bool is_users_name(const char *name)
{
    return name[0] != '\0' && name[0] != '.';
}

bool openmp_is_body(struct entries *entries, Dwarf_Die *origin)
{
    return is_body_name(name_of(entries, origin));
}

/* For the last functions that begin at or before a line of a file. */
struct preceding_search {
    struct entries *entries;
    struct lines *lines;
    uint32_t file, line;
    Dwarf_Die parent; /* The last that is neither a body nor local to another function. */
    uint32_t parent_line, directive_line;
};

/* In DWARF 5, the unit's own file may have two numbers. */
static bool is_same_file(const struct preceding_search *search, uint32_t file)
{
    const char *path = search->lines ? lines_file(search->lines, file) : NULL;
    return file == search->file ||
           (path && g_strcmp0(path, lines_file(search->lines, search->file)) == 0);
}

static void consider(struct preceding_search *search, Dwarf_Die *function)
{
    struct entries *entries = search->entries;
    const uint32_t line = entries_declared(entries, function, DW_AT_decl_line);
    if (line <= search->parent_line || line > search->line ||
        dwarf_hasattr(function, DW_AT_declaration) ||
        !is_same_file(search, entries_declared(entries, function, DW_AT_decl_file)))
        return;
    const char *name = name_of(entries, function);
    Dwarf_Die declared = entries_declaration(entries, function).die;
    if (is_body_name(name)) {
        if (!is_inner_body_name(name))
            search->directive_line = MAX(search->directive_line, line);
    } else if (is_users_name(name) && !entries_enclosing_function(entries, &declared)) {
        search->parent = *function;
        search->parent_line = line;
    }
}

static void search_scope(struct preceding_search *search, Dwarf_Die *scope, int depth)
{
    const GArray *children = entries_children(search->entries, scope);
    for (guint i = 0; i < children->len; i++) {
        Dwarf_Die *child = &g_array_index(children, Dwarf_Die, i);
        const int tag = dwarf_tag(child);
        if (tag == DW_TAG_subprogram)
            consider(search, child);
        else if (tag == DW_TAG_namespace && depth < MAX_NAMESPACE_DEPTH)
            search_scope(search, child, depth + 1);
    }
}

/* Each of these two sets the names of *parent and returns the directive's line, or returns 0. */

/* clang's entry has a line, but nothing that leads to the parent. */
static uint32_t place_clang_body(const struct openmp_unit *unit, Dwarf_Die *origin,
                                 struct symbol_frame *parent)
{
    struct preceding_search search = {
        .entries = unit->entries,
        .lines = unit->lines,
        .file = entries_declared(unit->entries, origin, DW_AT_decl_file),
        .line = entries_declared(unit->entries, origin, DW_AT_decl_line),
    };
    Dwarf_Die top;
    if (dwarf_diecu(origin, &top, NULL, NULL))
        search_scope(&search, &top, 0);
    if (!search.parent_line ||
        !functions_name(unit->functions, &search.parent, unit->language, parent))
        return 0;
    /* All the instances of a template begin on one line, so the arguments are unknown. */
    parent->full_name = parent->name;
    return search.directive_line ?: search.line;
}

/* gcc's entry lies inside the parent's, and has no line. */
static uint32_t place_gcc_body(const struct openmp_unit *unit, Dwarf_Die *copy, Dwarf_Die *origin,
                               struct symbol_frame *parent)
{
    Dwarf_Die outer = *origin;
    bool is_nested;
    while ((is_nested = entries_enclosing_function(unit->entries, &outer)) &&
           openmp_is_body(unit->entries, &outer))
        ;
    if (is_nested)
        outer = entries_origin(unit->entries, &outer);
    if (!is_nested || !functions_name(unit->functions, &outer, unit->language, parent)) {
        const char *name = name_of(unit->entries, origin);
        g_autofree char *symbol = g_strndup(name, (gsize)(strstr(name, GCC_SUFFIX) - name));
        demangle_symbol(symbol, unit->strings, parent);
    }
    Dwarf_Addr base, entry, end;
    return unit->lines && dwarf_ranges(copy, 0, &base, &entry, &end) > 0
               ? lines_at_entry(unit->lines, entry)
               : 0;
}

static const char *body_name(const struct openmp_unit *unit, const char *parent, uint32_t line)
{
    g_autofree char *name = g_strdup_printf("%s::{OpenMP line %u}", parent, line);
    return g_string_chunk_insert_const(unit->strings, name);
}

void openmp_name_body(const struct openmp_unit *unit, Dwarf_Die *copy, struct symbol_frame *frame)
{
    Dwarf_Die origin = entries_origin(unit->entries, copy);
    struct symbol_frame parent;
    const uint32_t line = strstr(name_of(unit->entries, &origin), GCC_SUFFIX)
                              ? place_gcc_body(unit, copy, &origin, &parent)
                              : place_clang_body(unit, &origin, &parent);
    if (line == 0)
        return;
    frame->name = body_name(unit, parent.name, line);
    frame->full_name = body_name(unit, parent.full_name, line);
    frame->first_line = line;
}
