#include "src/record/launch/attached.h"

#include <string.h>

#include "base/error.h"
#include "base/proc.h"
#include "src/record/session/session.h"

enum {
    POLL_NS = 50000000
};

char **attached_command(uint32_t pid, GError **error)
{
    size_t size = 0;
    g_autofree char *line = proc_read(proc_live_thread(pid), "cmdline", &size);
    g_autofree char *status = proc_read(pid, "status", NULL);
    const char *group = status != NULL ? strstr(status, "\nTgid:") : NULL;
    if (size == 0 || group == NULL) {
        fail(error, "there is no process %u that runs a program.\nFind its pid with pgrep or ps.",
             pid);
        return NULL;
    }
    const unsigned long owner = strtoul(group + strlen("\nTgid:"), NULL, 10);
    if (owner != pid) {
        fail(error, "%u is a thread.\nUse --pid %lu, and --thread %u in the views.", pid, owner,
             pid);
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = line; word < line + size; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

char *attached_children(uint32_t pid)
{
    g_autoptr(GArray) tids = proc_threads(pid);
    GString *all = g_string_new(NULL);
    for (guint i = 0; i < tids->len; i++) {
        g_autofree char *name =
            g_strdup_printf("task/%u/children", g_array_index(tids, uint32_t, i));
        g_autofree char *children = proc_read(pid, name, NULL);
        g_string_append(all, children != NULL ? children : "");
    }
    return g_strchomp(g_string_free(all, FALSE));
}

static bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

struct recording_totals attached_wait(uint32_t pid, struct gate *gate, uint64_t until_ns)
{
    uint64_t first_user_ns = 0, first_system_ns = 0;
    bool is_alive = proc_cpu_time(pid, &first_user_ns, &first_system_ns);
    uint64_t user_ns = first_user_ns, system_ns = first_system_ns;
    sigset_t all;
    sigfillset(&all);
    siginfo_t info = {0};
    for (uint64_t now_ns;
         is_alive && !asks_to_stop(info.si_signo) && (now_ns = session_now_ns()) < until_ns;) {
        const uint64_t next_ns = gate_advance(gate, now_ns);
        const uint64_t wait_ns = MIN(MIN(next_ns, until_ns) - now_ns, POLL_NS);
        if (sigtimedwait(&all, &info, &(struct timespec){.tv_nsec = (long)wait_ns}) > 0)
            gate_obey(gate, &info, session_now_ns());
        is_alive = proc_cpu_time(pid, &user_ns, &system_ns);
    }
    return (struct recording_totals){.user_ns = user_ns - first_user_ns,
                                     .system_ns = system_ns - first_system_ns,
                                     .wait_status = -1};
}
