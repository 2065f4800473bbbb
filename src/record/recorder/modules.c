#include "src/record/recorder/modules.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/message.h"
#include "src/record/session/spawn.h"

#define VDSO "[vdso]"

/* The targets hand out the numbers below MAX_MODULES, and we those above. */
enum {
    NUMBER_COUNT = 1 << (64 - UNWIND_ADDRESS_BITS)
};

struct module {
    char *path;
    uint8_t build_id[MAX_BUILD_ID];
    size_t build_id_size;
    struct elf_file *file; /* NULL if it cannot be read. */
    struct image *image;   /* NULL until it is needed. */
    uint32_t recording_id; /* 0 until a sample needs it. */
    bool is_sampler;
};

struct modules {
    const struct shared_state *shared;
    struct writer *writer;
    GHashTable *anonymous_ids; /* By pid. */
    GHashTable *own_numbers;   /* By path, inode and time of change. */
    GPtrArray *by_number;
};

/*
 * Opens `path` as the module's file, unless the module has a build id and the file lacks that id. A
 * module without one takes the file's.
 */
static bool try_file(struct module *module, const char *path)
{
    struct elf_file *file = elf_file_open(path, -1);
    const struct build_id wanted = {module->build_id, module->build_id_size};
    if (file == NULL || (wanted.size != 0 && !elf_file_has_build_id(file, wanted))) {
        elf_file_close(file);
        return false;
    }
    const struct build_id id = elf_file_build_id(file);
    if (id.size != 0 && id.size <= MAX_BUILD_ID) {
        module->build_id_size = id.size;
        memcpy(module->build_id, id.bytes, id.size);
    }
    module->file = file;
    return true;
}

/* The file may be deleted by now, or lie in another mount namespace. */
static bool try_through_process(struct module *module, uint32_t pid,
                                const struct proc_mapping *mapped)
{
    g_autofree char *link =
        proc_path(pid, "map_files/%" PRIx64 "-%" PRIx64, mapped->start, mapped->end);
    g_autofree char *in_its_root = proc_path(pid, "root%s", mapped->path);
    g_autofree char *program = proc_path(pid, "exe");
    const char *const paths[] = {mapped->path, in_its_root, program, link};
    struct stat status;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (stat(paths[i], &status) == 0 && status.st_ino == mapped->inode &&
            try_file(module, paths[i]))
            return true;
    /* An overlay file system shows another inode in the maps than stat() does. */
    return try_file(module, in_its_root) || try_file(module, mapped->path);
}

/*
 * For a module that is not at the path given, and is sought in the maps of a process that has it.
 */
struct module_search {
    struct module *module;
    const struct module_description *description;
};

static void try_if_mapped_there(const struct proc_mapping *mapped, void *context)
{
    const struct module_search *search = context;
    const uint64_t address = search->description->address;
    if (address >= mapped->start && address < mapped->end && mapped->path[0] == '/' &&
        try_through_process(search->module, search->description->pid, mapped)) {
        g_free(search->module->path);
        search->module->path = g_strdup(mapped->path);
    }
}

static struct module *module_new(const char *path)
{
    struct module *module = g_new0(struct module, 1);
    module->path = g_strdup(path);
    module->file = strcmp(path, VDSO) == 0 ? elf_file_open_vdso() : NULL;
    module->is_sampler = g_str_has_suffix(path, "/" SAMPLER_LIBRARY);
    return module;
}

static void module_free(gpointer data)
{
    struct module *module = data;
    if (module == NULL)
        return;
    g_clear_pointer(&module->image, image_free);
    elf_file_close(module->file);
    g_free(module->path);
    g_free(module);
}

static const struct image *image_of(struct module *module)
{
    if (module->image == NULL && module->file != NULL)
        module->image = image_new(module->file);
    return module->image;
}

/*
 * A target that has given up root must not have us take names from a private file. So it has to
 * know the file's build id, or the file's own mode has to let all read it.
 */
static bool may_open_for_target(const struct module *module)
{
    enum {
        SHORTEST_BUILD_ID = 8
    };
    struct stat status;
    return geteuid() != 0 || module->build_id_size >= SHORTEST_BUILD_ID ||
           (stat(module->path, &status) == 0 && status.st_mode & S_IROTH);
}

/* Makes the module from what a target wrote of it in shared memory. NULL if there is nothing yet.
 */
static struct module *load_described(const struct shared_state *shared, uint32_t number)
{
    /* Acquire: the description was written before its offset. */
    const size_t offset =
        atomic_load_explicit(&shared->modules[number].description, memory_order_acquire);
    struct module_description description;
    if (offset == 0 || offset + sizeof description >= DESCRIPTIONS_SIZE)
        return NULL;
    memcpy(&description, &shared->descriptions[offset], sizeof description);
    const size_t path_offset = offset + offsetof(struct module_description, path);
    g_autofree char *given = g_strndup(&shared->descriptions[path_offset],
                                       MIN(PATH_MAX, DESCRIPTIONS_SIZE - path_offset));
    /* "/proc/self/fd/N" names one of the target's files, not one of ours. */
    g_autofree char *path =
        given[0] == '/' && !g_str_has_prefix(given, "/proc/self/") ? realpath(given, NULL) : NULL;

    struct module *module = module_new(path != NULL ? path : given);
    module->build_id_size = MIN(description.build_id_size, MAX_BUILD_ID);
    memcpy(module->build_id, description.build_id, module->build_id_size);
    const bool may_open = strcmp(given, VDSO) == 0 || may_open_for_target(module);
    if (strcmp(given, VDSO) != 0 && (path == NULL || !may_open || !try_file(module, path)) &&
        proc_is_descendant(description.pid))
        proc_mappings(description.pid, try_if_mapped_there,
                      &(struct module_search){module, &description});
    if (!may_open && module->file == NULL) {
        /* Under its own path it would still be opened, for names. Under this one nothing can be. */
        g_autofree char *name = g_path_get_basename(module->path);
        g_free(module->path);
        module->path = g_strconcat("/dev/null/", name, NULL);
    }
    return module;
}

static struct module *module_at(struct modules *modules, uint32_t number)
{
    if (number == UNWIND_NO_MODULE || number >= modules->by_number->len)
        return NULL;
    if (modules->by_number->pdata[number] == NULL)
        modules->by_number->pdata[number] = load_described(modules->shared, number);
    return modules->by_number->pdata[number];
}

bool modules_identify(struct modules *modules, uint32_t pid, const struct proc_mapping *mapped,
                      struct unwind_mapping *mapping)
{
    if (mapped->inode == 0 && strcmp(mapped->path, VDSO) != 0)
        return false;
    /* A file that is overwritten in place keeps its inode. */
    struct stat status = {0};
    stat(mapped->path, &status);
    g_autofree char *key =
        g_strdup_printf("%" PRIu64 " %ld.%ld %s", mapped->inode, status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec, mapped->path);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(modules->own_numbers, key));
    if (number == 0 && modules->by_number->len < NUMBER_COUNT) {
        struct module *module = module_new(mapped->path);
        if (mapped->inode != 0 && !try_through_process(module, pid, mapped) &&
            strstr(mapped->path, ".so") != NULL)
            print_message("cannot read %s, so stacks end there.\n"
                          "If it was replaced, restart the process, or run prof-sample as root.",
                          mapped->path);
        number = modules->by_number->len;
        g_ptr_array_add(modules->by_number, module);
        g_hash_table_insert(modules->own_numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    const struct image *image = modules_image(number, modules);
    uint64_t address;
    if (image == NULL || !image_code_address(image, mapped->offset, &address))
        return false;
    *mapping = (struct unwind_mapping){mapped->start, mapped->end, mapped->start - address, number};
    return true;
}

uint32_t modules_recording_id(struct modules *modules, uint32_t number, uint32_t pid)
{
    struct module *module = module_at(modules, number);
    if (module != NULL && module->recording_id == 0) {
        /* The writer may close the descriptor that it is given, if it knows the module already. */
        const int fd = module->file != NULL ? fcntl(module->file->fd, F_DUPFD_CLOEXEC, 0) : -1;
        const struct module_file file = {module->path, module->build_id, module->build_id_size, fd};
        module->recording_id = writer_add_module(modules->writer, &file);
    }
    if (module != NULL)
        return module->recording_id;
    gpointer id = g_hash_table_lookup(modules->anonymous_ids, GUINT_TO_POINTER(pid));
    if (id == NULL) {
        id = GUINT_TO_POINTER(writer_add_anonymous_module(modules->writer, pid, 0));
        g_hash_table_insert(modules->anonymous_ids, GUINT_TO_POINTER(pid), id);
    }
    return GPOINTER_TO_UINT(id);
}

const struct image *modules_image(uint32_t number, void *modules)
{
    struct module *module = module_at(modules, number);
    return module != NULL ? image_of(module) : NULL;
}

bool modules_is_sampler(struct modules *modules, uint32_t number)
{
    const struct module *module = module_at(modules, number);
    return module != NULL && module->is_sampler;
}

struct modules *modules_new(const struct shared_state *shared, struct writer *writer)
{
    struct modules *modules = g_new(struct modules, 1);
    *modules = (struct modules){
        .shared = shared,
        .writer = writer,
        .anonymous_ids = g_hash_table_new(NULL, NULL),
        .own_numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .by_number = g_ptr_array_new_with_free_func(module_free),
    };
    g_ptr_array_set_size(modules->by_number, MAX_MODULES);
    return modules;
}

void modules_free(struct modules *modules)
{
    g_ptr_array_unref(modules->by_number);
    g_hash_table_unref(modules->own_numbers);
    g_hash_table_unref(modules->anonymous_ids);
    g_free(modules);
}
