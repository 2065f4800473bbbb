#include "base/proc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *proc_read(uint32_t pid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
    char *contents = NULL;
    return g_file_get_contents(path, &contents, size, NULL) ? contents : NULL;
}

char *proc_thread_name(uint32_t tid)
{
    size_t size = 0;
    g_autofree char *name = proc_read(tid, "comm", &size);
    return size != 0 ? g_strndup(name, size - 1) : g_strdup("");
}

char *proc_program(uint32_t pid)
{
    g_autofree char *link = g_strdup_printf("/proc/%u/exe", pid);
    g_autofree char *path = g_file_read_link(link, NULL);
    if (path != NULL && g_str_has_suffix(path, " (deleted)"))
        *strrchr(path, ' ') = '\0';
    return path != NULL ? g_path_get_basename(path) : proc_thread_name(pid);
}

GArray *proc_threads(uint32_t pid)
{
    GArray *tids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(path, 0, NULL);
    for (const char *name; tasks != NULL && (name = g_dir_read_name(tasks)) != NULL;) {
        const uint32_t tid = (uint32_t)strtoul(name, NULL, 10);
        g_array_append_val(tids, tid);
    }
    return tids;
}

uint32_t proc_live_thread(uint32_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    for (guint i = 0; i < tids->len; i++) {
        g_autofree char *link = g_strdup_printf("/proc/%u/exe", g_array_index(tids, uint32_t, i));
        if (access(link, F_OK) == 0)
            return g_array_index(tids, uint32_t, i);
    }
    return pid;
}

/* The fields of /proc/PID/stat, counted from the one after the name, which may hold anything. */
enum {
    STATE,
    PARENT,
    USER = 11,
    SYSTEM,
    THREADS = 17
};

static char **read_stat(uint32_t pid)
{
    g_autofree char *stat = proc_read(pid, "stat", NULL);
    const char *name_end = stat != NULL ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end != NULL ? name_end + 2 : "", " ", 0);
    return g_strv_length(fields) > THREADS ? g_steal_pointer(&fields) : NULL;
}

bool proc_is_descendant(uint32_t pid)
{
    while (pid != 0 && pid != (uint32_t)getpid()) {
        g_auto(GStrv) fields = read_stat(pid);
        pid = fields != NULL ? (uint32_t)strtoul(fields[PARENT], NULL, 10) : 0;
    }
    return pid != 0;
}

bool proc_cpu_time(uint32_t pid, uint64_t *user_ns, uint64_t *system_ns)
{
    g_auto(GStrv) fields = read_stat(pid);
    if (fields == NULL)
        return false;
    const uint64_t tick_ns = 1000000000 / (uint64_t)sysconf(_SC_CLK_TCK);
    *user_ns = tick_ns * strtoull(fields[USER], NULL, 10);
    *system_ns = tick_ns * strtoull(fields[SYSTEM], NULL, 10);
    return fields[STATE][0] != 'Z' || strcmp(fields[THREADS], "1") != 0;
}

void proc_mappings(uint32_t pid, void (*callback)(const struct proc_mapping *, void *),
                   void *context)
{
    g_autofree char *maps = proc_read(pid, "maps", NULL);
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
