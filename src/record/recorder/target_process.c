#include "src/record/recorder/target_process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "symbols/object/debug_file.h"

enum {
    /* The maps are read again after this, and no sooner than so many times what a read took. */
    MAPS_LIFETIME_NS = 20000000,
    MAPS_COST_FACTOR = 200,
    /* A JIT's code is asked for all the time, and seldom gives way to a file. */
    ANONYMOUS_LIFETIME_NS = 1000000000,
};

struct target_process {
    uint32_t pid; /* In our namespace; 0 if it was not found. */
    uint32_t own_pid;
    bool is_nested;
    uint32_t anonymous_id; /* 0 until a sample needs it. */
    GArray *mappings;      /* struct code_mapping, in order of address. They own their paths. */
    uint64_t maps_due_ns;
    int64_t program_start_unix_ns; /* Of its last exec; 0 if unknown. */
};

/* The one descendant that knows itself by `own_pid`; 0 if there is none, or several. */
static uint32_t find_nested(uint32_t own_pid)
{
    g_autoptr(GArray) descendants = proc_descendants();
    uint32_t found = 0;
    for (guint i = 0; i < descendants->len; i++) {
        const uint32_t pid = g_array_index(descendants, uint32_t, i);
        if (pid == own_pid || proc_innermost_pid(pid) != own_pid)
            continue;
        if (found != 0)
            return 0;
        found = pid;
    }
    return found;
}

struct target_process *target_process_new(uint32_t pid, uint64_t program_start_ns)
{
    const uint32_t bare = pid & ~(uint32_t)PID_FLAGS;
    struct target_process *process = g_new0(struct target_process, 1);
    /* A process in a time namespace has a clock of its own. */
    const uint64_t now_ns = monotonic_ns();
    if (program_start_ns != 0 && program_start_ns <= now_ns)
        process->program_start_unix_ns =
            (int64_t)(clock_ns(CLOCK_REALTIME) - (now_ns - program_start_ns));
    process->is_nested = pid & PID_NESTED;
    if (process->is_nested)
        process->pid = find_nested(bare);
    else if (!(pid & PID_CLAIMED) || proc_is_descendant(bare))
        process->pid = bare;
    process->own_pid = proc_innermost_pid(process->pid) ?: bare;
    process->is_nested |= process->own_pid != bare;
    return process;
}

void target_process_free(struct target_process *process)
{
    g_clear_pointer(&process->mappings, g_array_unref);
    g_free(process);
}

uint32_t target_process_thread(const struct target_process *process)
{
    return process->pid != 0 ? proc_live_thread(process->pid) : 0;
}

/* Whether /proc/TID/NAME exists and is another file than `ours`. */
static bool differs(uint32_t tid, const char *name, const char *ours)
{
    g_autofree char *path = proc_path(tid, "%s", name);
    struct stat its, own;
    return stat(path, &its) == 0 &&
           (stat(ours, &own) != 0 || its.st_dev != own.st_dev || its.st_ino != own.st_ino);
}

static bool has_own_files(uint32_t tid)
{
    return differs(tid, "root", "/") || differs(tid, "ns/mnt", "/proc/self/ns/mnt");
}

/* In Unix time; 0 if the process has gone. */
static int64_t start_of(uint32_t pid)
{
    /* Taken once, so that a process has the same start each time that it is asked for. */
    static int64_t boot_unix_ns;
    if (boot_unix_ns == 0)
        boot_unix_ns = (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME));
    struct proc_stat stat;
    return proc_stat(pid, &stat) ? boot_unix_ns + (int64_t)stat.started_ns : 0;
}

uint32_t target_process_anonymous_id(struct target_process *process, struct writer *writer)
{
    if (process->anonymous_id != 0)
        return process->anonymous_id;
    const uint32_t tid = target_process_thread(process);
    struct anonymous_process found = {process->own_pid,
                                      MAX(start_of(process->pid), process->program_start_unix_ns),
                                      .pid = process->pid, .tmp_fd = -1};
    g_autofree char *path = proc_path(tid, "root/tmp");
    if (differs(tid, "root/tmp", "/tmp")) {
        /* Held open, since its mounts go with the process, which may write its map last of all. */
        found.tmp_fd = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        found.has_own_tmp = true;
    } else {
        /* Under a pid of another namespace, a map in our /tmp is likely to be a stranger's. */
        found.has_own_tmp = process->is_nested && access(path, F_OK) != 0;
    }
    return process->anonymous_id = writer_add_process_module(writer, &found);
}

int target_process_open_debug_file(const struct target_process *process, const char *path,
                                   const struct elf_file *binary)
{
    const uint32_t tid = target_process_thread(process);
    if (!has_own_files(tid))
        return -1;
    /* /proc gives the paths in a chroot as we see them. */
    g_autofree char *root = proc_path(tid, "root");
    g_autofree char *prefix = g_file_read_link(root, NULL);
    if (prefix != NULL && g_str_has_prefix(path, prefix) && path[strlen(prefix)] == '/')
        path += strlen(prefix);
    struct elf_file *file = debug_file_find_in_root(root, path, binary);
    const int fd = file != NULL ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0) : -1;
    elf_file_close(file);
    return fd;
}

static void clear_mapping(void *mapping)
{
    g_free((char *)((struct code_mapping *)mapping)->mapped.path);
}

static void add_if_code(const struct proc_mapping *mapped, void *mappings)
{
    if (!mapped->is_executable)
        return;
    struct code_mapping mapping = {.mapped = *mapped};
    mapping.mapped.path = g_strdup(mapped->path);
    g_array_append_val((GArray *)mappings, mapping);
}

static void read_mappings(struct target_process *process)
{
    const uint64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    GArray *mappings = g_array_new(FALSE, FALSE, sizeof(struct code_mapping));
    g_array_set_clear_func(mappings, clear_mapping);
    proc_mappings(target_process_thread(process), add_if_code, mappings);
    /* A process that has gone may still have samples waiting. */
    if (mappings->len != 0) {
        g_clear_pointer(&process->mappings, g_array_unref);
        process->mappings = mappings;
    } else {
        g_array_unref(mappings);
    }
    const uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns;
    process->maps_due_ns = monotonic_ns() + MAX(MAPS_LIFETIME_NS, MAPS_COST_FACTOR * cost_ns);
}

static int compare_with_mapping(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct proc_mapping *mapped = &((const struct code_mapping *)element)->mapped;
    return (address >= mapped->end) - (address < mapped->start);
}

static struct code_mapping *known_mapping(const struct target_process *process, uint64_t address)
{
    return process->mappings != NULL
               ? bsearch(&address, process->mappings->data, process->mappings->len,
                         sizeof(struct code_mapping), compare_with_mapping)
               : NULL;
}

struct code_mapping *target_process_file_at(struct target_process *process, uint64_t address)
{
    struct code_mapping *mapping = known_mapping(process, address);
    const bool is_anonymous = mapping != NULL && mapping->mapped.inode == 0;
    if (monotonic_ns() > process->maps_due_ns + (is_anonymous ? ANONYMOUS_LIFETIME_NS : 0)) {
        read_mappings(process);
        mapping = known_mapping(process, address);
    }
    return mapping != NULL && mapping->mapped.inode != 0 ? mapping : NULL;
}
