#include "src/launch/modules.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/launch/spawn.h"

struct module {
    uint32_t recording_id;
    bool is_sampler;
    struct image *image;
};

struct modules {
    const struct control *control;
    struct writer *writer;
    GHashTable *anonymous_ids; /* By pid. */
    struct module *by_number[MAX_MODULES];
};

static int open_if_same(const char *path, const struct module_file *file)
{
    struct stat status;
    const int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
                       ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                       : -1;
    if (fd < 0)
        return -1;
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *build_id = NULL;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &build_id);
    const bool same =
        file->build_id_size == 0 || (size == (ssize_t)file->build_id_size &&
                                     memcmp(build_id, file->build_id, file->build_id_size) == 0);
    elf_end(elf);
    if (same)
        return fd;
    close(fd);
    return -1;
}

/* The kernel's name for the file at `address`, and the link that reaches it even if deleted. */
static char *mapped_path(uint32_t pid, uint64_t address, char **link)
{
    g_autofree char *maps_path = g_strdup_printf("/proc/%u/maps", pid);
    g_autofree char *maps = NULL;
    if (!g_file_get_contents(maps_path, &maps, NULL, NULL))
        return NULL;
    for (char *rest = maps, *line; (line = strsep(&rest, "\n")) != NULL;) {
        const uint64_t start = strtoull(line, &line, 16);
        const uint64_t end = *line == '-' ? strtoull(line + 1, &line, 16) : 0;
        if (address >= start && address < end && strchr(line, '/') != NULL) {
            *link = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
            return g_strdup(strchr(line, '/'));
        }
    }
    return NULL;
}

/* The path may be gone by now, or lie in another mount namespace, or have been the loader's. */
static void open_through_process(struct module_file *file, uint32_t pid, uint64_t address,
                                 char **path)
{
    g_autofree char *link = NULL;
    g_autofree char *mapped = mapped_path(pid, address, &link);
    if (mapped == NULL)
        return;
    g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", pid, mapped);
    g_autofree char *program = g_strdup_printf("/proc/%u/exe", pid);
    g_autofree char *program_path = g_file_read_link(program, NULL);
    file->fd = open_if_same(in_its_root, file);
    if (file->fd >= 0) {
        g_free(*path);
        file->path = *path = g_steal_pointer(&mapped);
    } else {
        file->fd = open_if_same(g_strcmp0(mapped, program_path) == 0 ? program : link, file);
    }
}

static struct module *load(struct modules *modules, uint32_t number)
{
    const struct control *control = modules->control;
    /* Acquire: the description was written before its offset. */
    const size_t offset =
        atomic_load_explicit(&control->modules[number].description, memory_order_acquire);
    struct module_description description;
    if (offset == 0 || offset + sizeof description >= DESCRIPTIONS_SIZE)
        return NULL;
    memcpy(&description, &control->descriptions[offset], sizeof description);
    const size_t path_offset = offset + offsetof(struct module_description, path);
    g_autofree char *given = g_strndup(&control->descriptions[path_offset],
                                       MIN(PATH_MAX, DESCRIPTIONS_SIZE - path_offset));
    const bool is_vdso = strcmp(given, "[vdso]") == 0;
    g_autofree char *path = is_vdso ? NULL : realpath(given, NULL);

    struct module_file file = {
        .path = path != NULL ? path : given,
        .build_id = description.build_id,
        .build_id_size = MIN(description.build_id_size, MAX_BUILD_ID),
        .fd = -1,
    };
    if (path != NULL && !g_str_has_prefix(given, "/proc/self/"))
        file.fd = open_if_same(path, &file);
    if (file.fd < 0 && !is_vdso)
        open_through_process(&file, description.pid, description.address, &path);

    struct module *module = g_new0(struct module, 1);
    module->is_sampler = g_str_has_suffix(given, "/" SAMPLER_LIBRARY);
    module->image = file.fd >= 0 || is_vdso ? image_open(file.fd) : NULL;
    module->recording_id = writer_add_module(modules->writer, &file);
    return module;
}

static const struct module *module_at(struct modules *modules, uint32_t number)
{
    if (number == UNWIND_NO_MODULE || number >= MAX_MODULES)
        return NULL;
    if (modules->by_number[number] == NULL)
        modules->by_number[number] = load(modules, number);
    return modules->by_number[number];
}

uint32_t modules_recording_id(struct modules *modules, uint32_t number, uint32_t pid)
{
    const struct module *module = module_at(modules, number);
    if (module != NULL)
        return module->recording_id;
    gpointer id = g_hash_table_lookup(modules->anonymous_ids, GUINT_TO_POINTER(pid));
    if (id == NULL) {
        id = GUINT_TO_POINTER(writer_add_anonymous_module(modules->writer, pid));
        g_hash_table_insert(modules->anonymous_ids, GUINT_TO_POINTER(pid), id);
    }
    return GPOINTER_TO_UINT(id);
}

struct image *modules_image(uint32_t number, void *modules)
{
    const struct module *module = module_at(modules, number);
    return module != NULL ? module->image : NULL;
}

bool modules_is_sampler(struct modules *modules, uint32_t number)
{
    const struct module *module = module_at(modules, number);
    return module != NULL && module->is_sampler;
}

struct modules *modules_new(const struct control *control, struct writer *writer)
{
    elf_version(EV_CURRENT);
    struct modules *modules = g_new0(struct modules, 1);
    modules->control = control;
    modules->writer = writer;
    modules->anonymous_ids = g_hash_table_new(NULL, NULL);
    return modules;
}

void modules_free(struct modules *modules)
{
    for (size_t number = 0; number < MAX_MODULES; number++) {
        struct module *module = modules->by_number[number];
        if (module != NULL && module->image != NULL)
            image_close(module->image);
        g_free(module);
    }
    g_hash_table_unref(modules->anonymous_ids);
    g_free(modules);
}
