#include "symbols/object/debug_file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>

#include "symbols/object/debuginfod.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum {
    MAX_MINI_DEBUG_SIZE = 256 << 20
};

struct debug_file_search {
    struct build_id id;
    const char *link;  /* The name in the debug link, or NULL. */
    GElf_Word crc;     /* From that link. It decides where there is no build id. */
    bool any_contents; /* dwz's shared file may hold strings alone. */
    struct elf_file *found;
    bool done; /* Until then, `found` has at best a symbol table, and the search goes on. */
};

bool debug_file_has_dwarf(const struct elf_file *file)
{
    struct elf_section section;
    return elf_file_find_section(file, ".debug_info", &section) ||
           elf_file_find_section(file, ".zdebug_info", &section);
}

static bool matches(const struct debug_file_search *search, const struct elf_file *file)
{
    if (search->id.size)
        return elf_file_has_build_id(file, search->id);
    const struct cursor bytes = elf_file_bytes(file);
    return search->link && crc32_z(0, bytes.at, cursor_left(&bytes)) == search->crc;
}

/* Takes over `path`, which may be NULL. */
static void try_path(struct debug_file_search *search, char *path)
{
    struct elf_file *file = path && !search->done ? elf_file_open(path, -1) : NULL;
    g_free(path);
    if (file && matches(search, file)) {
        struct elf_section symbols;
        search->done = search->any_contents || debug_file_has_dwarf(file);
        if (search->done || elf_file_find_section(file, ".symtab", &symbols)) {
            elf_file_close(search->found);
            search->found = g_steal_pointer(&file);
        }
    }
    elf_file_close(file);
}

static void try_build_id(struct debug_file_search *search, const char *directory)
{
    if (search->id.size < 2)
        return;
    g_autofree char *hex = build_id_text(search->id);
    try_path(search, g_strdup_printf("%s/.build-id/%.2s/%s.debug", directory, hex, hex + 2));
}

/* What the user named: a file, or a directory with the file under any name or by build id. */
static void try_debug_paths(struct debug_file_search *search, const char *const *paths)
{
    for (; paths && *paths; paths++) {
        try_path(search, g_strdup(*paths));
        try_build_id(search, *paths);
        g_autoptr(GDir) directory = g_dir_open(*paths, 0, NULL);
        for (const char *name; directory && !search->done && (name = g_dir_read_name(directory));)
            try_path(search, g_build_filename(*paths, name, NULL));
    }
}

static void try_debuginfod(struct debug_file_search *search, const char *const *debug_paths)
{
    if (!search->done && search->id.size)
        try_path(search, debuginfod_fetch(search->id, debug_paths != NULL));
}

/* `binary` may be NULL. */
static struct debug_file_search search_for(struct build_id id, const struct elf_file *binary)
{
    struct debug_file_search search = {.id = id};
    search.link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &search.crc) : NULL;
    return search;
}

static void try_usual_places(struct debug_file_search *search, const char *root, const char *path)
{
    g_autofree char *system = g_strconcat(root, SYSTEM_DEBUG_DIRECTORY, NULL);
    try_build_id(search, system);
    if (!search->link)
        return;
    g_autofree char *directory = g_path_get_dirname(path);
    try_path(search, g_build_filename(root, directory, search->link, NULL));
    try_path(search, g_build_filename(root, directory, ".debug", search->link, NULL));
    try_path(search, g_build_filename(system, directory, search->link, NULL));
}

struct elf_file *debug_file_find(const char *path, struct build_id id,
                                 const struct elf_file *binary, const char *const *debug_paths)
{
    struct debug_file_search search = search_for(id, binary);
    try_debug_paths(&search, debug_paths);
    try_usual_places(&search, "", path);
    try_debuginfod(&search, debug_paths);
    return search.found;
}

struct elf_file *debug_file_find_in_root(const char *root, const char *path,
                                         const struct elf_file *binary)
{
    struct debug_file_search search = search_for(elf_file_build_id(binary), binary);
    try_usual_places(&search, root, path);
    return search.found;
}

struct elf_file *debug_file_reopen(int fd, struct build_id id, const struct elf_file *binary)
{
    const struct debug_file_search search = search_for(id, binary);
    struct elf_file *file = fd >= 0 ? elf_file_open(NULL, fd) : NULL;
    if (file && !matches(&search, file))
        g_clear_pointer(&file, elf_file_close);
    return file;
}

struct elf_file *debug_file_find_shared(const struct elf_file *debug, const char *name,
                                        struct build_id id, const char *const *debug_paths)
{
    struct debug_file_search search = {.id = id, .any_contents = true};
    /* A relative name starts from the file itself, not from its link under .build-id. */
    g_autofree char *real_path = debug->path ? realpath(debug->path, NULL) : NULL;
    g_autofree char *directory = g_path_get_dirname(real_path ?: "/");
    try_path(&search,
             g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(directory, name, NULL));
    try_debug_paths(&search, debug_paths);
    try_build_id(&search, SYSTEM_DEBUG_DIRECTORY);
    try_debuginfod(&search, debug_paths);
    return search.found;
}

struct elf_file *debug_file_find_package(const char *path, const char *const *debug_paths)
{
    g_autofree char *beside = g_strconcat(path, ".dwp", NULL);
    g_autofree char *name = g_path_get_basename(beside);
    for (; debug_paths && *debug_paths; debug_paths++) {
        g_autofree char *given = g_path_get_basename(*debug_paths);
        g_autofree char *inside = g_build_filename(*debug_paths, name, NULL);
        struct elf_file *file = elf_file_open(g_str_equal(given, name) ? *debug_paths : inside, -1);
        if (file)
            return file;
    }
    return elf_file_open(beside, -1);
}

struct elf_file *debug_file_unpack_mini(const struct elf_file *binary)
{
    struct elf_section section;
    if (!elf_file_find_section(binary, ".gnu_debugdata", &section))
        return NULL;
    const struct cursor packed = elf_section_bytes(&section);
    /* Only the pages that are written cost memory. */
    uint8_t *image = g_try_malloc(MAX_MINI_DEBUG_SIZE);
    uint64_t memory_limit = MAX_MINI_DEBUG_SIZE;
    size_t read = 0, size = 0;
    if (!image ||
        lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.at, &read, cursor_left(&packed),
                                  image, &size, MAX_MINI_DEBUG_SIZE) != LZMA_OK) {
        g_free(image);
        return NULL;
    }
    return elf_file_from_image(g_bytes_new_take(g_realloc(image, size), size));
}
