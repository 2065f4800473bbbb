#include "base/proc.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"

char *proc_path(uint32_t pid, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_strdup_printf("/proc/%u/%s", pid, name);
}

/* Takes over `path`. Returns the contents, to g_free(), or NULL. `size` may be NULL. */
static char *read_file(char *path, size_t *size)
{
    char *contents = NULL;
    const bool is_read = g_file_get_contents(path, &contents, size, NULL);
    g_free(path);
    return is_read ? contents : NULL;
}

char *proc_thread_name(uint32_t tid)
{
    size_t size = 0;
    g_autofree char *name = read_file(proc_path(tid, "comm"), &size);
    return size != 0 ? g_strndup(name, size - 1) : g_strdup("");
}

char *proc_program(uint32_t pid)
{
    g_autofree char *link = proc_path(pid, "exe");
    g_autofree char *path = g_file_read_link(link, NULL);
    if (path != NULL && g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    return path != NULL ? g_path_get_basename(path) : proc_thread_name(pid);
}

/* The names in one of a process's directories, as uint32_t. */
static GArray *list_numbers(uint32_t pid, const char *name)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *path = proc_path(pid, "%s", name);
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *entry; directory != NULL && (entry = g_dir_read_name(directory)) != NULL;) {
        const uint32_t number = (uint32_t)strtoul(entry, NULL, 10);
        g_array_append_val(numbers, number);
    }
    return numbers;
}

GArray *proc_threads(uint32_t pid)
{
    return list_numbers(pid, "task");
}

bool proc_fd_is_beyond(int fd, unsigned parts)
{
    struct rlimit limit;
    return fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd > limit.rlim_cur / parts;
}

void proc_close_from(int lowest)
{
    g_autoptr(GArray) open_fds = list_numbers((uint32_t)getpid(), "fd");
    for (guint i = 0; i < open_fds->len; i++)
        if (g_array_index(open_fds, int, i) >= lowest)
            close(g_array_index(open_fds, int, i));
}

uint32_t proc_live_thread(uint32_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        g_autofree char *link = proc_path(g_array_index(tids, uint32_t, i), "exe");
        if (access(link, F_OK) == 0)
            return g_array_index(tids, uint32_t, i);
    }
    return pid;
}

/* For a file of strings that each end in a NUL. */
static char **read_strings(uint32_t pid, const char *name)
{
    size_t size = 0;
    g_autofree char *line = read_file(proc_path(proc_live_thread(pid), "%s", name), &size);
    if (size == 0)
        return NULL;
    GPtrArray *words = g_ptr_array_new();
    for (const char *word = line; word < line + size; word += strlen(word) + 1)
        g_ptr_array_add(words, g_strdup(word));
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, FALSE);
}

char **proc_arguments(uint32_t pid)
{
    return read_strings(pid, "cmdline");
}

char **proc_environment(uint32_t pid)
{
    return read_strings(pid, "environ");
}

/* The last field on the line of /proc/PID/status that starts with `key`, or NULL. */
static char *status_field(uint32_t pid, const char *key)
{
    g_autofree char *status = read_file(proc_path(pid, "status"), NULL);
    char *line = status != NULL ? strstr(status, key) : NULL;
    if (line == NULL)
        return NULL;
    *strchrnul(line + 1, '\n') = '\0';
    const char *tab = strrchr(line, '\t');
    return tab != NULL ? g_strdup(tab + 1) : NULL;
}

char *proc_allowed_cpus(uint32_t tid)
{
    return status_field(tid, "\nCpus_allowed_list:");
}

static uint32_t status_number(uint32_t pid, const char *key)
{
    g_autofree char *field = status_field(pid, key);
    return (uint32_t)strtoul(field ?: "", NULL, 10);
}

uint32_t proc_process_of(uint32_t tid)
{
    return status_number(tid, "\nTgid:");
}

uint32_t proc_innermost_pid(uint32_t pid)
{
    return status_number(pid, "\nNSpid:");
}

char *proc_children(uint32_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < tids->len; i++) {
        g_autofree char *children =
            read_file(proc_path(pid, "task/%u/children", g_array_index(tids, uint32_t, i)), NULL);
        g_string_append(all, children != NULL ? children : "");
    }
    return g_strchomp(g_string_free(all, FALSE));
}

bool proc_stat(uint32_t pid, struct proc_stat *stat)
{
    /* Fields are counted from the one after the name, since the name may hold spaces. */
    enum {
        STATE,
        PARENT,
        USER = 11,
        SYSTEM,
        THREADS = 17,
        STARTED = 19
    };
    *stat = (struct proc_stat){0};
    g_autofree char *line = read_file(proc_path(pid, "stat"), NULL);
    const char *name_end = line != NULL ? strrchr(line, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end != NULL ? name_end + 2 : "", " ", 0);
    if (g_strv_length(fields) <= STARTED)
        return false;
    const uint64_t tick_ns = SECOND_NS / (uint64_t)sysconf(_SC_CLK_TCK);
    *stat = (struct proc_stat){
        .parent = (uint32_t)strtoul(fields[PARENT], NULL, 10),
        .is_stopped = g_ascii_tolower(fields[STATE][0]) == 't',
        .has_ended = fields[STATE][0] == 'Z' && strcmp(fields[THREADS], "1") == 0,
        .user_ns = tick_ns * strtoull(fields[USER], NULL, 10),
        .system_ns = tick_ns * strtoull(fields[SYSTEM], NULL, 10),
        .started_ns = tick_ns * strtoull(fields[STARTED], NULL, 10),
    };
    return true;
}

GArray *proc_descendants(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (guint next = 0; next <= pids->len; next++) {
        g_autofree char *children =
            proc_children(next == 0 ? (uint32_t)getpid() : g_array_index(pids, uint32_t, next - 1));
        uint32_t child;
        for (char *rest = children; (child = (uint32_t)strtoul(rest, &rest, 10)) != 0;)
            g_array_append_val(pids, child);
    }
    return pids;
}

bool proc_is_descendant(uint32_t pid)
{
    if (pid == (uint32_t)getpid())
        return false;
    for (struct proc_stat stat; pid != 0 && pid != (uint32_t)getpid(); pid = stat.parent)
        proc_stat(pid, &stat);
    return pid != 0;
}

void proc_mappings(uint32_t pid, void (*callback)(const struct proc_mapping *, void *),
                   void *context)
{
    g_autofree char *maps = read_file(proc_path(pid, "maps"), NULL);
    for (char *rest = maps, *line; (line = strsep(&rest, "\n")) != NULL && *line != '\0';) {
        /* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
        struct proc_mapping mapping = {.start = strtoull(line, &line, 16)};
        mapping.end = strtoull(line + 1, &line, 16);
        mapping.is_executable = line[3] == 'x';
        mapping.offset = strtoull(line + 5, &line, 16);
        mapping.inode = strtoull(line + 1 + strcspn(line + 1, " "), &line, 10);
        mapping.path = line + strspn(line, " ");
        callback(&mapping, context);
    }
}

long proc_sysctl(const char *name, long otherwise)
{
    g_autofree char *text = read_file(g_build_filename("/proc/sys", name, NULL), NULL);
    return text != NULL ? strtol(text, NULL, 10) : otherwise;
}

char *proc_boot_id(void)
{
    char *id = read_file(g_strdup("/proc/sys/kernel/random/boot_id"), NULL);
    return id != NULL ? g_strchomp(id) : g_strdup(g_get_host_name());
}

char *proc_own_program(void)
{
    return g_file_read_link("/proc/self/exe", NULL);
}

bool proc_has_seccomp(uint32_t pid)
{
    return status_number(pid, "\nSeccomp:") != 0;
}
