#include "src/record/recorder/modules.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/message.h"
#include "src/record/session/spawn.h"
#include "symbols/object/debug_file.h"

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
    uint64_t modified_ns; /* Its file's time as the target saw it, if it has no build id; else 0. */
    bool is_replaced;     /* A file was found in its place that is not the one that ran. */
};

struct modules {
    const struct shared_state *shared;
    struct writer *writer;
    GHashTable *processes;      /* struct target_process, by pid. */
    GHashTable *program_starts; /* On CLOCK_MONOTONIC, by pid. */
    GHashTable *own_numbers;    /* By path, inode and time of change. */
    GPtrArray *by_number;
};

/* Whether the file was changed after the time `since_ns` on CLOCK_MONOTONIC, unless that is 0. */
static bool has_changed_since(const struct stat *status, uint64_t since_ns)
{
    /* A time in the future comes from a file server's clock, and says nothing. */
    const uint64_t now_ns = clock_ns(CLOCK_REALTIME), changed_ns = timespec_ns(status->st_ctim);
    return since_ns != 0 && changed_ns <= now_ns && now_ns - changed_ns < monotonic_ns() - since_ns;
}

/*
 * Opens `path` as the module's file, unless it lacks the module's build id or time, or has changed
 * since `mapped_ns`. A module without a build id takes the file's.
 */
static bool try_file(struct module *module, const char *path, uint64_t mapped_ns)
{
    struct stat status = {0};
    if (stat(path, &status) == 0 &&
        (has_changed_since(&status, mapped_ns) ||
         (module->modified_ns != 0 && module->modified_ns != timespec_ns(status.st_mtim)))) {
        module->is_replaced = true;
        return false;
    }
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
    /* A descriptor keeps the names of a file that is deleted, but a run may have more files. */
    if (proc_fd_is_beyond(file->fd, 4))
        elf_file_close_fd(file);
    if (id.size == 0)
        module->modified_ns = timespec_ns(status.st_mtim);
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
    /* The last two lead to what is mapped now, whatever has become of its name. */
    const uint64_t mapped_ns[] = {mapped->made_ns, mapped->made_ns, 0, 0};
    struct stat status;
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        if (stat(paths[i], &status) == 0 && status.st_ino == mapped->inode &&
            try_file(module, paths[i], mapped_ns[i]))
            return true;
    /* An overlay file system shows another inode in the maps than stat() does. */
    return try_file(module, in_its_root, mapped->made_ns) ||
           try_file(module, mapped->path, mapped->made_ns);
}

/*
 * For a module that is not at the path given, and is sought in the maps of a process that has it.
 */
struct module_search {
    struct module *module;
    uint32_t pid;
    uint64_t address;
};

static void try_if_mapped_there(const struct proc_mapping *mapped, void *context)
{
    const struct module_search *search = context;
    const uint64_t address = search->address;
    if (address >= mapped->start && address < mapped->end && mapped->path[0] == '/' &&
        try_through_process(search->module, search->pid, mapped)) {
        g_free(search->module->path);
        search->module->path = g_strdup(mapped->path);
    }
}

static void search_processes(struct module *module, const struct module_description *description)
{
    struct module_search search = {module, description->pid, description->address};
    if (proc_is_descendant(search.pid))
        proc_mappings(search.pid, try_if_mapped_there, &search);
    /* From another pid namespace there is no pid, so the file itself has to prove that it is the
     * one. */
    if (description->pid != 0 || (module->build_id_size == 0 && module->modified_ns == 0))
        return;
    g_autoptr(GArray) pids = proc_descendants();
    for (guint i = 0; i < pids->len && module->file == NULL; i++) {
        search.pid = g_array_index(pids, uint32_t, i);
        proc_mappings(search.pid, try_if_mapped_there, &search);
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
    module->modified_ns = description.modified_ns;
    const bool may_open = strcmp(given, VDSO) == 0 || may_open_for_target(module);
    if (strcmp(given, VDSO) != 0 && (path == NULL || !may_open || !try_file(module, path, 0)))
        search_processes(module, &description);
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

static void tell_why_unread(struct modules *modules, const struct module *module)
{
    if (module->is_replaced) {
        g_autofree char *message = g_strdup_printf(
            "%s changed just after it was loaded, so its functions have no names", module->path);
        writer_add_problem(modules->writer, message);
    } else if (strstr(module->path, ".so") != NULL) {
        print_message("cannot read %s, so stacks end there.\n"
                      "If it was replaced, restart the process, or run prof-sample as root.",
                      module->path);
    }
}

/* A program that maps a file by itself may start well before the code. */
static bool find_bias(const struct image *image, const struct proc_mapping *mapped, uint64_t *bias)
{
    const struct cursor bytes = elf_file_bytes(image->file);
    for (uint64_t at = mapped->start, offset = mapped->offset, address;
         at < mapped->end && offset < cursor_left(&bytes);
         at += (uint64_t)getpagesize(), offset += (uint64_t)getpagesize())
        if (image_code_address(image, offset, &address)) {
            *bias = at - address;
            return true;
        }
    return false;
}

bool modules_identify(struct modules *modules, uint32_t pid, const struct proc_mapping *mapped,
                      struct unwind_mapping *mapping)
{
    if (mapped->inode == 0 && strcmp(mapped->path, VDSO) != 0)
        return false;
    /* A file that is overwritten in place keeps its inode. */
    struct stat status = {0};
    stat(mapped->path, &status);
    g_autofree char *key = g_strdup_printf(
        "%" PRIu64 " %ld.%ld %d %s", mapped->inode, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
        has_changed_since(&status, mapped->made_ns), mapped->path);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(modules->own_numbers, key));
    if (number == 0 && modules->by_number->len < NUMBER_COUNT) {
        struct module *module = module_new(mapped->path);
        if (mapped->inode != 0 && !try_through_process(module, pid, mapped))
            tell_why_unread(modules, module);
        number = modules->by_number->len;
        g_ptr_array_add(modules->by_number, module);
        g_hash_table_insert(modules->own_numbers, g_steal_pointer(&key), GUINT_TO_POINTER(number));
    }
    const struct image *image = modules_image(number, modules);
    uint64_t bias;
    if (image == NULL || !find_bias(image, mapped, &bias))
        return false;
    *mapping = (struct unwind_mapping){mapped->start, mapped->end, bias, number};
    return true;
}

static struct target_process *process_of(struct modules *modules, uint32_t pid)
{
    struct target_process *process = g_hash_table_lookup(modules->processes, GUINT_TO_POINTER(pid));
    if (process == NULL) {
        process = target_process_new(
            pid, GPOINTER_TO_SIZE(g_hash_table_lookup(
                     modules->program_starts, GUINT_TO_POINTER(pid & ~(uint32_t)PID_FLAGS))));
        g_hash_table_insert(modules->processes, GUINT_TO_POINTER(pid), process);
    }
    return process;
}

void modules_begin_program(struct modules *modules, uint32_t pid, uint64_t start_ns)
{
    g_hash_table_insert(modules->program_starts, GUINT_TO_POINTER(pid), GSIZE_TO_POINTER(start_ns));
    const uint32_t keys[] = {pid, pid | PID_CLAIMED, pid | PID_NESTED};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        g_hash_table_remove(modules->processes, GUINT_TO_POINTER(keys[i]));
}

unwind_frame modules_find_in_file(struct modules *modules, uint32_t pid, unwind_frame frame)
{
    if (unwind_frame_module(frame) != UNWIND_NO_MODULE)
        return frame;
    const uint64_t address = unwind_frame_address(frame);
    struct target_process *process = process_of(modules, pid);
    struct code_mapping *code = target_process_file_at(process, address);
    if (code == NULL)
        return frame;
    if (!code->is_identified)
        modules_identify(modules, target_process_thread(process), &code->mapped, &code->found);
    code->is_identified = true;
    return unwind_frame_at((uint32_t)code->found.module, address - code->found.bias);
}

static uint32_t add_to_recording(struct modules *modules, const struct module *module, uint32_t pid)
{
    /* It may have been overwritten between its opening and its first sample. */
    struct stat status;
    const bool has_changed = module->file != NULL && module->modified_ns != 0 &&
                             fstat(module->file->fd, &status) == 0 &&
                             timespec_ns(status.st_mtim) != module->modified_ns;
    if (has_changed || (module->file == NULL && module->is_replaced))
        return writer_add_replaced_module(modules->writer, module->path);
    /* The writer may close the descriptor that it is given, if it knows the module already. */
    const int fd = module->file != NULL ? fcntl(module->file->fd, F_DUPFD_CLOEXEC, 0) : -1;
    const struct module_file file = {module->path, module->build_id, module->build_id_size, fd};
    const uint32_t id = writer_add_module(modules->writer, &file);
    /* Names are looked up at the end, when the process's mounts have gone. */
    const int debug_fd =
        fd >= 0 && !debug_file_has_dwarf(module->file)
            ? target_process_open_debug_file(process_of(modules, pid), module->path, module->file)
            : -1;
    if (debug_fd >= 0)
        writer_set_debug_file(modules->writer, id, debug_fd);
    return id;
}

uint32_t modules_recording_id(struct modules *modules, uint32_t number, uint32_t pid)
{
    struct module *module = module_at(modules, number);
    if (module == NULL)
        return target_process_anonymous_id(process_of(modules, pid), modules->writer);
    if (module->recording_id == 0)
        module->recording_id = add_to_recording(modules, module, pid);
    return module->recording_id;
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
        .processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)target_process_free),
        .program_starts = g_hash_table_new(NULL, NULL),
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
    g_hash_table_unref(modules->program_starts);
    g_hash_table_unref(modules->processes);
    g_free(modules);
}
