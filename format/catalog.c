#include "format/catalog.h"

#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* Longer strings are cut, so that no name can overfill a chunk. */
enum {
    MAX_STRING_SIZE = 64 << 10
};

static void clear_module(void *element)
{
    struct catalog_module *module = element;
    if (module->file.fd >= 0)
        close(module->file.fd);
    if (module->debug_fd >= 0)
        close(module->debug_fd);
    g_free((void *)module->file.build_id);
}

char *catalog_file_origin(const struct stat *status)
{
    return g_strdup_printf("%jd:%jd.%09ld", (intmax_t)status->st_size, (intmax_t)status->st_mtime,
                           status->st_mtim.tv_nsec);
}

bool catalog_file_has_origin(const struct stat *status, const char *origin)
{
    g_autofree char *own = catalog_file_origin(status);
    /* Older recordings have whole seconds. */
    if (strchr(origin, '.') == NULL)
        *strchrnul(own, '.') = '\0';
    return *origin == '\0' || strcmp(own, origin) == 0;
}

int64_t catalog_process_start(const struct catalog_module *module)
{
    const char *word = strstr(module->origin, ORIGIN_STARTED);
    return word != NULL ? MAX(g_ascii_strtoll(word + strlen(ORIGIN_STARTED), NULL, 10), 0) : 0;
}

bool catalog_has_own_tmp(const struct catalog_module *module)
{
    return strstr(module->origin, ORIGIN_TMP_OF) != NULL;
}

void catalog_add_problem(struct catalog *catalog, const char *message)
{
    if (!g_ptr_array_find_with_equal_func(catalog->problems, message, g_str_equal, NULL))
        g_ptr_array_add(catalog->problems, g_strdup(message));
}

char *catalog_problem_lines(const struct catalog *catalog)
{
    const GPtrArray *problems = catalog->problems;
    GString *lines = g_string_new(NULL);
    for (guint i = 0; i < MIN(problems->len, CATALOG_MAX_PROBLEM_LINES - 1); i++) {
        const char *message = problems->pdata[i];
        g_string_append_printf(lines, "%.*s\n", (int)strcspn(message, "\n"), message);
    }
    if (problems->len >= CATALOG_MAX_PROBLEM_LINES)
        g_string_append_printf(lines, "%u more of the run's modules could not be named\n",
                               problems->len - (CATALOG_MAX_PROBLEM_LINES - 1));
    return g_string_free(lines, FALSE);
}

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_new0(struct catalog, 1);
    catalog->strings = g_ptr_array_new_with_free_func(g_free);
    catalog->modules = g_array_new(FALSE, FALSE, sizeof(struct catalog_module));
    g_array_set_clear_func(catalog->modules, clear_module);
    catalog->locations = g_array_new(FALSE, TRUE, sizeof(struct catalog_location));
    g_array_set_size(catalog->locations, 1);
    catalog->first_unnamed = 1;
    catalog->frames = g_array_new(FALSE, FALSE, sizeof(struct catalog_frame));
    catalog->regions = g_array_new(FALSE, TRUE, sizeof(struct catalog_region));
    g_array_set_size(catalog->regions, 1);
    catalog->problems = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&catalog->lock);
    g_rec_mutex_init(&catalog->shared_names_lock);
    catalog->string_ids = g_hash_table_new(g_str_hash, g_str_equal);
    catalog->module_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    catalog->shared_names_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    catalog_intern_string(catalog, "");
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    g_array_unref(catalog->modules);
    g_array_unref(catalog->locations);
    g_array_unref(catalog->frames);
    g_array_unref(catalog->regions);
    g_ptr_array_unref(catalog->problems);
    g_hash_table_unref(catalog->string_ids);
    g_hash_table_unref(catalog->module_ids);
    g_hash_table_unref(catalog->shared_names_seen);
    g_ptr_array_unref(catalog->strings);
    pair_map_clear(&catalog->location_ids);
    pair_map_clear(&catalog->region_ids);
    g_mutex_clear(&catalog->lock);
    g_rec_mutex_clear(&catalog->shared_names_lock);
    g_free(catalog);
}

uint32_t catalog_intern_string(struct catalog *catalog, const char *string)
{
    if (string == NULL)
        return 0;
    if (strnlen(string, MAX_STRING_SIZE + 1) > MAX_STRING_SIZE) {
        g_autofree char *cut = g_strndup(string, MAX_STRING_SIZE);
        return catalog_intern_string(catalog, cut);
    }
    void *id;
    if (!g_hash_table_lookup_extended(catalog->string_ids, string, NULL, &id)) {
        char *copy = g_strdup(string);
        id = GUINT_TO_POINTER(catalog->strings->len);
        g_ptr_array_add(catalog->strings, copy);
        g_hash_table_insert(catalog->string_ids, copy, id);
    }
    return GPOINTER_TO_UINT(id);
}

const char *catalog_keep_string(struct catalog *catalog, const char *string)
{
    return catalog_string(catalog, catalog_intern_string(catalog, string));
}

/* With a build id the directory does not count, since each node may run its own copy. */
static char *module_key(const struct catalog_module *module)
{
    const struct module_file *file = &module->file;
    const char *slash = file->build_id_size > 0 ? strrchr(file->path, '/') : NULL;
    g_autofree char *build_id = text_base64(file->build_id, file->build_id_size);
    return g_strdup_printf("%d %u %s %s %s", module->kind, module->pid, build_id, module->origin,
                           slash != NULL ? slash : file->path);
}

uint32_t catalog_intern_module(struct catalog *catalog, const struct catalog_module *module)
{
    struct catalog_module copy = {
        .kind = module->kind, .pid = module->pid, .file = module->file, .debug_fd = -1};
    copy.file.path = catalog_keep_string(catalog, module->file.path);
    copy.origin = catalog_keep_string(catalog, module->origin);

    g_autofree char *key = module_key(&copy);
    void *id;
    if (g_hash_table_lookup_extended(catalog->module_ids, key, NULL, &id)) {
        struct module_file *known = &catalog_module(catalog, GPOINTER_TO_UINT(id))->file;
        if (known->fd < 0)
            known->fd = copy.file.fd;
        else if (copy.file.fd >= 0)
            close(copy.file.fd);
        return GPOINTER_TO_UINT(id);
    }
    copy.file.build_id = memory_copy(copy.file.build_id, copy.file.build_id_size);
    g_hash_table_insert(catalog->module_ids, g_steal_pointer(&key),
                        GUINT_TO_POINTER(catalog->modules->len));
    g_array_append_val(catalog->modules, copy);
    return catalog->modules->len - 1;
}

uint32_t catalog_intern_location(struct catalog *catalog, uint32_t module, uint64_t address)
{
    const uint32_t id =
        pair_map_intern(&catalog->location_ids, address, module, catalog->locations->len);
    if (id == catalog->locations->len) {
        const struct catalog_location location = {.address = address, .module = module};
        g_array_append_val(catalog->locations, location);
    }
    return id;
}

uint32_t catalog_intern_region(struct catalog *catalog, uint32_t parent, const char *kind,
                               const char *name)
{
    struct catalog_region region = {parent, .depth = catalog_region(catalog, parent)->depth + 1};
    if (region.depth > CATALOG_MAX_REGION_DEPTH)
        return parent;
    region.kind = catalog_intern_string(catalog, kind);
    region.name = catalog_intern_string(catalog, name);
    const uint32_t id = pair_map_intern(&catalog->region_ids, pair_of(region.kind, region.name),
                                        parent, catalog->regions->len);
    if (id == catalog->regions->len)
        g_array_append_val(catalog->regions, region);
    return id;
}

/*
 * Ranks names for catalog_offer_names(): 1 for an offset or placeholder, 2 for a symbol, more with
 * lines.
 */
static uint32_t detail_level(const struct catalog *catalog, const struct catalog_frame *frames,
                             uint32_t count)
{
    if (frames[count - 1].line != 0)
        return 2 + count;
    const char *name = catalog_string(catalog, frames[0].name);
    return name[0] == '[' || strstr(name, "+0x") != NULL ? 1 : 2;
}

bool catalog_offer_names(struct catalog *catalog, uint32_t id, const struct catalog_frame *frames,
                         uint32_t count)
{
    struct catalog_location *location = catalog_location(catalog, id);
    if (location->frame_count > 0 &&
        detail_level(catalog, frames, count) <=
            detail_level(catalog, catalog_frames(catalog, location), location->frame_count))
        return false;
    location->first_frame = catalog->frames->len;
    location->frame_count = count;
    g_array_append_vals(catalog->frames, frames, count);
    return true;
}
