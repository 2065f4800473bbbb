#include "symbols/symbols.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "elf/eh_frame.h"
#include "elf/go_table.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/names/demangle.h"
#include "symbols/object/debug_file.h"
#include "symbols/object/openmp_entries.h"
#include "symbols/object/plt.h"

struct symbols {
    char *module_name;
    GStringChunk *strings;
    GHashTable *demangled; /* A symbol's place in memory -> struct symbol_frame */

    struct listing *listing; /* For code outside ELF files, which has none of the below. */
    bool is_kernel;

    struct elf_file *binary, *debug, *mini_debug; /* Any may be NULL. */
    bool is_go;
    struct symtab *symtab;
    struct debug_info *debug_info; /* Or NULL. */
    struct image *image;           /* Of the binary, once the symbols have missed an address. */
    GHashTable *openmp_entries;    /* NULL until it is needed. */
};

/* Takes over `module_name`. */
static struct symbols *symbols_new(char *module_name)
{
    struct symbols *symbols = g_new0(struct symbols, 1);
    symbols->module_name = module_name;
    symbols->strings = g_string_chunk_new(1 << 14);
    symbols->demangled = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    symbols->symtab = symtab_new();
    return symbols;
}

static struct elf_file *open_binary(const struct module_file *module, GError **error)
{
    const struct build_id id = {module->build_id, module->build_id_size};
    struct elf_file *file = strcmp(module->path, "[vdso]") == 0
                                ? elf_file_open_vdso()
                                : elf_file_open(module->path, module->fd);
    if (!file) {
        fail(error, "cannot read %s: %s", module->path, g_strerror(errno));
    } else if (id.size && !elf_file_has_build_id(file, id)) {
        g_autofree char *found = build_id_text(elf_file_build_id(file));
        g_autofree char *wanted = build_id_text(id);
        fail(error, "%s is not the file that ran: its build id is %s, not %s", module->path,
             *found ? found : "missing", wanted);
        g_clear_pointer(&file, elf_file_close);
    }
    return file;
}

struct symbols *symbols_open(const struct module_file *module, int debug_fd,
                             const char *const *debug_paths, GError **error)
{
    struct symbols *symbols = symbols_new(g_path_get_basename(module->path));
    g_autoptr(GError) failure = NULL;
    struct elf_file *binary = symbols->binary = open_binary(module, &failure);
    if (!binary || !debug_file_has_dwarf(binary)) {
        const struct build_id id = binary
                                       ? elf_file_build_id(binary)
                                       : (struct build_id){module->build_id, module->build_id_size};
        symbols->debug = debug_file_reopen(debug_fd, id, binary)
                             ?: debug_file_find(module->path, id, binary, debug_paths);
    }
    const struct elf_file *richest = symbols->debug ?: binary;
    if (!richest) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return symbols;
    }

    struct elf_section section;
    symbols->is_go = elf_file_find_section(richest, ".note.go.buildid", &section);
    if (symbols->debug && elf_file_find_section(symbols->debug, ".symtab", &section)) {
        symtab_add_file(symbols->symtab, symbols->debug);
    } else if (binary) {
        symtab_add_file(symbols->symtab, binary);
        if ((symbols->mini_debug = debug_file_unpack_mini(binary)))
            symtab_add_file(symbols->symtab, symbols->mini_debug);
    }
    symbols->debug_info = debug_info_open(richest, module->path, debug_paths, symbols->strings);
    return symbols;
}

struct symbols *symbols_open_anonymous(const struct perf_map *map, GError **error)
{
    struct symbols *symbols = symbols_new(g_strdup("[anonymous code]"));
    symbols->listing = listing_read_perf_map(map, error);
    return symbols;
}

struct symbols *symbols_open_kernel(void)
{
    struct symbols *symbols = symbols_new(g_strdup("[kernel]"));
    symbols->listing = listing_read_kernel("/proc/kallsyms");
    symbols->is_kernel = true;
    return symbols;
}

/* Takes over `name`. */
static const char *keep(struct symbols *symbols, char *name)
{
    const char *kept = g_string_chunk_insert_const(symbols->strings, name);
    g_free(name);
    return kept;
}

static struct symbol_frame frame_named(const char *name)
{
    return (struct symbol_frame){.name = name, .full_name = name};
}

static struct symbol_frame frame_of_symbol(struct symbols *symbols, const char *symbol)
{
    struct symbol_frame *frame = g_hash_table_lookup(symbols->demangled, symbol);
    if (frame)
        return *frame;
    frame = g_new0(struct symbol_frame, 1);
    if (symbols->is_go && !demangle_is_mangled(symbol)) {
        /* Go's names are dotted already: `main.cold` is no piece of `main`. */
        const size_t suffix = g_str_has_suffix(symbol, ".abi0") ? strlen(".abi0") : 0;
        *frame = frame_named(keep(symbols, g_strndup(symbol, strlen(symbol) - suffix)));
    } else {
        demangle_symbol(symbol, symbols->strings, frame);
    }
    g_hash_table_insert(symbols->demangled, (void *)symbol, frame);
    return *frame;
}

static struct symbol_frame frame_from_listing(struct symbols *symbols, uint64_t address)
{
    const char *name = listing_find(symbols->listing, address);
    if (name && (symbols->is_kernel || demangle_is_mangled(name)))
        return frame_of_symbol(symbols, name);
    return frame_named(name ?: symbols->module_name);
}

static bool in_one_section(const struct elf_file *file, uint64_t start, uint64_t address)
{
    struct elf_section section;
    return elf_file_code_section(file, address, &section) && start >= section.header.sh_addr;
}

/* The last function that starts at or before an address, as the run-time tables know it. */
struct nearest_function {
    uint64_t start; /* 0 if there is none. */
    bool holds_address;
    const char *go_name; /* Or NULL. */
};

static struct nearest_function find_nearest(struct symbols *symbols, uint64_t address)
{
    if (symbols->binary && !symbols->image)
        symbols->image = image_new(symbols->binary);
    const struct image *image = symbols->image;
    const size_t index = image ? image_function_at(image, address) : 0;
    if (!image || !image->function_count || image_function_start(image, index) > address)
        return (struct nearest_function){0};
    const uint64_t start = image_function_start(image, index);
    if (!image_is_go(image, start))
        return (struct nearest_function){
            start, address - start < eh_frame_function_size(image, index), NULL};
    const char *name = go_function(image, index).name;
    const bool holds = image_is_go(image, address);
    return (struct nearest_function){start, holds, holds && *name ? name : NULL};
}

static struct symbol_frame frame_by_address(struct symbols *symbols, uint64_t address)
{
    struct symbol_frame frame =
        frame_named(keep(symbols, g_strdup_printf("%s+0x%" PRIx64, symbols->module_name, address)));
    if (!symbols->openmp_entries && symbols->image && strstr(symbols->module_name, "omp"))
        symbols->openmp_entries = openmp_entries_find(symbols->image, symbols->symtab);
    const char *entry = symbols->openmp_entries ? g_hash_table_lookup(symbols->openmp_entries,
                                                                      GSIZE_TO_POINTER(address))
                                                : NULL;
    if (entry)
        frame.full_name = keep(symbols, g_strconcat(frame.name, JUMPED_TO_FROM, entry, NULL));
    return frame;
}

/* For an address that no sized symbol holds. The nearest symbol would be only a guess. */
static struct symbol_frame frame_without_symbol(struct symbols *symbols, uint64_t address)
{
    const struct nearest_function nearest = find_nearest(symbols, address);
    if (nearest.go_name)
        return frame_named(nearest.go_name);

    /* A symbol without a size reaches to the next function, if all functions are known. */
    const struct elf_file *file = symbols->debug ?: symbols->binary;
    struct elf_section table;
    uint64_t start;
    const char *label = symtab_find_label(symbols->symtab, address, &start);
    if (label && nearest.start <= start &&
        (nearest.holds_address || elf_file_find_section(file, ".symtab", &table)) &&
        in_one_section(file, start, address))
        return frame_of_symbol(symbols, label);

    return frame_by_address(symbols, nearest.holds_address ? nearest.start : address);
}

static struct symbol_frame frame_of_stub(struct symbols *symbols, const char *target)
{
    struct symbol_frame frame = frame_of_symbol(symbols, target);
    frame.name = keep(symbols, g_strconcat(frame.name, "@plt", NULL));
    frame.full_name = keep(symbols, g_strconcat(frame.full_name, "@plt", NULL));
    return frame;
}

void symbols_lookup(struct symbols *symbols, uint64_t address, GArray *frames)
{
    const guint real = frames->len;
    const char *symbol = symtab_find(symbols->symtab, address);
    const char *stub_target =
        !symbol && symbols->binary ? plt_target(symbols->binary, symbols->symtab, address) : NULL;
    const struct symbol_frame frame = symbols->listing ? frame_from_listing(symbols, address)
                                      : symbol         ? frame_of_symbol(symbols, symbol)
                                      : stub_target    ? frame_of_stub(symbols, stub_target)
                                                       : frame_named(NULL);
    g_array_append_val(frames, frame);
    if (symbols->debug_info && !stub_target)
        debug_info_lookup(symbols->debug_info, address, frames);

    struct symbol_frame *outermost = &g_array_index(frames, struct symbol_frame, real);
    if (!outermost->name) {
        const struct symbol_frame fallback = frame_without_symbol(symbols, address);
        outermost->name = fallback.name;
        outermost->full_name = fallback.full_name;
    }
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    debug_info_close(symbols->debug_info);
    g_clear_pointer(&symbols->openmp_entries, g_hash_table_unref);
    symtab_free(symbols->symtab);
    g_clear_pointer(&symbols->image, image_free);
    elf_file_close(symbols->mini_debug);
    elf_file_close(symbols->debug);
    elf_file_close(symbols->binary);
    g_clear_pointer(&symbols->listing, listing_free);
    g_hash_table_unref(symbols->demangled);
    g_string_chunk_free(symbols->strings);
    g_free(symbols->module_name);
    g_free(symbols);
}
