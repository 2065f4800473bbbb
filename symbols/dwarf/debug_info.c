#include "symbols/dwarf/debug_info.h"

#include <dwarf.h>

#include "base/ranges.h"
#include "symbols/dwarf/functions.h"
#include "symbols/dwarf/lines.h"
#include "symbols/dwarf/openmp.h"
#include "symbols/dwarf/package.h"
#include "symbols/object/debug_file.h"

struct function_facts {
    Dwarf_Die origin;
    uint32_t first_line;
    bool is_lambda;
    struct symbol_frame openmp_body; /* Its name is NULL unless the function is one. */
};

/* A unit, a function or an inlined call. Its inner scopes are listed when one is first needed. */
struct scope {
    Dwarf_Die die;
    Dwarf_Addr base;      /* The unit's address, if libdw does not know it: see package.h. */
    GArray *inner;        /* struct scope */
    struct ranges ranges; /* Values index `inner`. */
    struct function_facts *facts; /* NULL until they are needed. */
};

struct compile_unit {
    struct scope scope;
    bool searched_deep; /* Its functions were listed with collect()'s `deep`. */
    int language;
    struct sections *packed; /* Its entries, if they come from the package; else NULL. */
    struct lines *lines;     /* Or NULL. */
};

struct debug_info {
    struct sections *sections;
    struct elf_file *shared_file; /* Where dwz moved shared entries, or NULL. */
    struct sections *shared_sections;
    struct elf_file *package; /* Or NULL. */
    struct entries *entries;
    struct functions *functions;
    GStringChunk *strings;
    /* Values are the offsets of units. */
    struct ranges listed_ranges; /* From .debug_aranges, which clang and Go leave out. */
    struct ranges unit_ranges;   /* From the units themselves, once that list has failed. */
    GHashTable *units;           /* offset -> struct compile_unit */
};

/* Linkers move the code that they drop to address 0, or to 1 in range lists. */
static void add_live_range(struct ranges *ranges, uint64_t start, uint64_t end, uint64_t value)
{
    if (start > 1)
        ranges_add(ranges, start, end, value);
}

static void add_die_ranges(struct ranges *ranges, Dwarf_Die *die, Dwarf_Addr unit_base,
                           uint64_t value)
{
    const bool is_list = unit_base != 0 && dwarf_hasattr(die, DW_AT_ranges);
    Dwarf_Addr base = 0, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        const Dwarf_Addr shift = is_list && base == 0 ? unit_base : 0;
        add_live_range(ranges, start + shift, end + shift, value);
    }
}

/* libdw's own reader of this section visits every unit, which would inflate them all. */
static void read_listed_ranges(struct debug_info *info)
{
    for (struct cursor all = sections_whole(info->sections, SECTION_ARANGES); cursor_left(&all);) {
        size_t offset_size;
        struct cursor set = sections_take_contribution(&all, &offset_size);
        cursor_take(&set, 2); /* The version. */
        const uint64_t unit = cursor_get_fixed(&set, offset_size);
        if (cursor_get_fixed(&set, 2) != 8) /* The sizes of an address and of a segment. */
            continue;
        cursor_take(&set, offset_size); /* Pads the header to a whole number of pairs. */
        while (cursor_left(&set)) {
            const uint64_t start = cursor_get_fixed(&set, 8);
            add_live_range(&info->listed_ranges, start, start + cursor_get_fixed(&set, 8), unit);
        }
    }
    ranges_sort(&info->listed_ranges);
}

static bool unit_die(const struct sections *sections, Dwarf_Off offset, Dwarf_Off *next,
                     Dwarf_Die *die)
{
    Dwarf *dwarf = sections_dwarf(sections);
    size_t header_size;
    return dwarf_nextcu(dwarf, offset, next, &header_size, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(dwarf, offset + header_size, die);
}

static void read_unit_ranges(struct debug_info *info)
{
    sections_whole(info->sections, SECTION_INFO);
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    const GArray *entries = info->listed_ranges.entries;
    for (guint i = 0; entries && i < entries->len; i++)
        g_hash_table_add(listed, GSIZE_TO_POINTER(g_array_index(entries, struct range, i).value));
    Dwarf_Die die;
    for (Dwarf_Off offset = 0, next; unit_die(info->sections, offset, &next, &die); offset = next)
        if (!g_hash_table_contains(listed, GSIZE_TO_POINTER(offset)))
            add_die_ranges(&info->unit_ranges, &die, 0, offset);
    ranges_sort(&info->unit_ranges);
}

/* Where the unit is only a skeleton, goes on to its entries in a .dwo file or in the package. */
static void follow_skeleton(struct debug_info *info, struct compile_unit *unit)
{
    Dwarf_Die skeleton = unit->scope.die, split;
    Dwarf_Off next;
    uint8_t type;
    if (dwarf_cu_info(skeleton.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return;
    if (split.addr) {
        unit->scope.die = split;
    } else if (info->package &&
               (unit->packed = package_open_unit(info->package, info->sections, &skeleton)) &&
               unit_die(unit->packed, 0, &next, &split)) {
        unit->scope.die = split;
        dwarf_lowpc(&skeleton, &unit->scope.base);
    }
}

static struct compile_unit *open_unit(struct debug_info *info, uint64_t offset)
{
    sections_need_unit(info->sections, offset);
    Dwarf_Die die;
    Dwarf_Off next;
    if (!unit_die(info->sections, offset, &next, &die))
        return NULL;
    struct compile_unit *unit = g_new0(struct compile_unit, 1);
    Dwarf_Attribute value;
    Dwarf_Word table;
    if (dwarf_formudata(dwarf_attr(&die, DW_AT_stmt_list, &value), &table) == 0)
        unit->lines =
            lines_open(info->sections, table,
                       dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &value)), info->strings);
    unit->scope.die = die;
    follow_skeleton(info, unit);
    unit->language = dwarf_srclang(&unit->scope.die);
    return unit;
}

static struct compile_unit *find_unit(struct debug_info *info, uint64_t address)
{
    const struct range *range = ranges_find(&info->listed_ranges, address);
    if (!range && !info->unit_ranges.sorted)
        read_unit_ranges(info);
    if (!range && !(range = ranges_find(&info->unit_ranges, address)))
        return NULL;
    void *key = GSIZE_TO_POINTER(range->value);
    struct compile_unit *unit = g_hash_table_lookup(info->units, key);
    if (!unit && (unit = open_unit(info, range->value)))
        g_hash_table_insert(info->units, key, unit);
    return unit;
}

static void clear_scope(void *opaque)
{
    struct scope *scope = opaque;
    g_clear_pointer(&scope->inner, g_array_unref);
    ranges_clear(&scope->ranges);
    g_clear_pointer(&scope->facts, g_free);
}

static void free_unit(void *opaque)
{
    struct compile_unit *unit = opaque;
    clear_scope(&unit->scope);
    lines_close(unit->lines);
    sections_close(unit->packed);
    g_free(unit);
}

/*
 * Lists the entries with tag `wanted` below `parent`. Nearly all functions sit in namespaces
 * alone; `deep` looks inside types and other functions too. Returns the last entry it read.
 */
static const void *collect(struct scope *scope, Dwarf_Die *parent, int wanted, bool deep, int depth)
{
    const void *last = parent->addr;
    Dwarf_Die die;
    /* Forged sibling links could lead back into the children, and double the work at each level. */
    for (int end = dwarf_child(parent, &die); !end && (const void *)die.addr > last;
         end = dwarf_siblingof(&die, &die)) {
        last = die.addr;
        const int tag = dwarf_tag(&die);
        if (tag == wanted &&
            (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))) {
            const struct scope inner = {.die = die, .base = scope->base};
            add_die_ranges(&scope->ranges, &die, scope->base, scope->inner->len);
            g_array_append_val(scope->inner, inner);
        }
        const bool is_container = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                                  tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                                  tag == DW_TAG_catch_block;
        if ((is_container || deep) && depth < MAX_DWARF_DEPTH)
            last = collect(scope, &die, wanted, deep, depth + 1);
    }
    return last;
}

static struct scope *inner_scope(struct scope *scope, uint64_t address, int wanted, bool deep)
{
    if (!scope->inner) {
        scope->inner = g_array_new(false, false, sizeof(struct scope));
        g_array_set_clear_func(scope->inner, clear_scope);
        collect(scope, &scope->die, wanted, deep, 0);
        ranges_sort(&scope->ranges);
    }
    const struct range *range = ranges_find(&scope->ranges, address);
    return range ? &g_array_index(scope->inner, struct scope, range->value) : NULL;
}

static struct scope *find_function(struct compile_unit *unit, uint64_t address)
{
    struct scope *function = inner_scope(&unit->scope, address, DW_TAG_subprogram, false);
    if (function || unit->searched_deep)
        return function;
    unit->searched_deep = true;
    clear_scope(&unit->scope);
    return inner_scope(&unit->scope, address, DW_TAG_subprogram, true);
}

static uint64_t number_attribute(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &value), &number) == 0 ? number : otherwise;
}

static struct symbol_frame *last_frame(GArray *frames)
{
    return &g_array_index(frames, struct symbol_frame, frames->len - 1);
}

/* Works out, once, what is the same at all the addresses of a function or an inlined call. */
static const struct function_facts *facts_of(struct debug_info *info,
                                             const struct compile_unit *unit, struct scope *scope)
{
    if (scope->facts)
        return scope->facts;
    struct function_facts *facts = scope->facts = g_new0(struct function_facts, 1);
    facts->origin = entries_origin(info->entries, &scope->die);
    facts->first_line = functions_first_line(info->functions, &facts->origin);
    facts->is_lambda = functions_is_lambda(info->functions, &facts->origin);
    const struct openmp_unit context = {info->entries, info->functions, info->strings, unit->lines,
                                        unit->language};
    if (openmp_is_body(info->entries, &facts->origin))
        openmp_name_body(&context, &scope->die, &facts->openmp_body);
    return facts;
}

/* Improves on what the symbol says of the real function. */
static void name_real_function(struct debug_info *info, const struct compile_unit *unit,
                               const struct function_facts *facts, struct symbol_frame *frame)
{
    if (facts->openmp_body.name) {
        *frame = facts->openmp_body;
        return;
    }
    Dwarf_Die origin = facts->origin;
    struct symbol_frame lambda;
    /* A Fortran symbol is not the name in the source: `MAIN__`, `solve_`. */
    if (!frame->name || functions_is_fortran(unit->language))
        functions_name(info->functions, &origin, unit->language, frame);
    else if (facts->is_lambda && functions_name(info->functions, &origin, unit->language, &lambda))
        frame->name = lambda.name;
    frame->first_line = facts->first_line;
}

/* Completes the frame of the real function `scope`, and appends those inlined at `address`. */
static void add_frames(struct debug_info *info, const struct compile_unit *unit,
                       struct scope *scope, uint64_t address, GArray *frames)
{
    const struct function_facts *real = facts_of(info, unit, scope);
    name_real_function(info, unit, real, last_frame(frames));
    const struct symbol_frame real_frame = *last_frame(frames);

    for (int depth = 0; depth < MAX_DWARF_DEPTH &&
                        (scope = inner_scope(scope, address, DW_TAG_inlined_subroutine, false));
         depth++) {
        const struct function_facts *inlined = facts_of(info, unit, scope);
        struct symbol_frame frame = inlined->openmp_body;
        /* clang makes two functions of one body. */
        if (frame.name && g_strcmp0(frame.name, last_frame(frames)->name) == 0)
            continue;
        if (!frame.name) {
            Dwarf_Die origin = inlined->origin;
            /* Inlined into itself, a function keeps the alias that was chosen for it. */
            frame = real_frame;
            if ((origin.addr != real->origin.addr || !frame.name) &&
                !functions_name(info->functions, &origin, unit->language, &frame))
                frame.name = frame.full_name = "[inlined]";
            frame.first_line = inlined->first_line;
        }

        struct symbol_frame *caller = last_frame(frames);
        caller->line = (uint32_t)number_attribute(&scope->die, DW_AT_call_line, 0);
        if (unit->lines)
            caller->file =
                lines_file(unit->lines, number_attribute(&scope->die, DW_AT_call_file, UINT64_MAX));
        g_array_append_val(frames, frame);
    }
}

void debug_info_lookup(struct debug_info *info, uint64_t address, GArray *frames)
{
    struct compile_unit *unit = find_unit(info, address);
    if (!unit)
        return;
    struct scope *function = find_function(unit, address);
    if (function)
        add_frames(info, unit, function, address, frames);
    if (unit->lines)
        lines_find(unit->lines, address, &last_frame(frames)->file, &last_frame(frames)->line);
}

/*
 * False if the DWARF needs a shared file that is missing. It is found here, by build id, because
 * libdw would accept any file of the right name.
 */
static bool attach_shared_file(struct debug_info *info, const struct elf_file *file,
                               const char *const *debug_paths)
{
    struct elf_section section;
    if (!elf_file_find_section(file, ".gnu_debugaltlink", &section))
        return true;
    struct cursor link = elf_section_bytes(&section);
    const char *name = cursor_get_string(&link);
    if (*name)
        info->shared_file = debug_file_find_shared(
            file, name, (struct build_id){link.at, cursor_left(&link)}, debug_paths);
    if (!info->shared_file || !(info->shared_sections = sections_open(info->shared_file)))
        return false;
    sections_whole(info->shared_sections, SECTION_INFO);
    dwarf_setalt(sections_dwarf(info->sections), sections_dwarf(info->shared_sections));
    return true;
}

struct debug_info *debug_info_open(const struct elf_file *file, const char *path,
                                   const char *const *debug_paths, GStringChunk *strings)
{
    struct sections *sections = debug_file_has_dwarf(file) ? sections_open(file) : NULL;
    if (!sections)
        return NULL;
    struct debug_info *info = g_new0(struct debug_info, 1);
    info->sections = sections;
    info->strings = strings;
    info->package = debug_file_find_package(path, debug_paths);
    info->entries = entries_new(sections);
    info->functions = functions_new(info->entries, strings);
    info->units = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
    if (attach_shared_file(info, file, debug_paths))
        read_listed_ranges(info);
    else
        g_clear_pointer(&info, debug_info_close);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    g_hash_table_unref(info->units);
    ranges_clear(&info->listed_ranges);
    ranges_clear(&info->unit_ranges);
    functions_free(info->functions);
    entries_free(info->entries);
    sections_close(info->sections);
    sections_close(info->shared_sections);
    elf_file_close(info->shared_file);
    elf_file_close(info->package);
    g_free(info);
}
