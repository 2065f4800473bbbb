#include "src/record/launch/attached.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/proc.h"

enum {
    POLL_NS = 50000000
};

char **attached_command(uint32_t pid, GError **error)
{
    g_auto(GStrv) words = proc_arguments(pid);
    const uint32_t process = proc_process_of(pid);
    if (words == NULL || process == 0)
        fail(error, "there is no process %u that runs a program.\nFind its pid with pgrep or ps.",
             pid);
    else if (process != pid)
        fail(error, "%u is a thread.\nUse --pid %u, and --thread %u in the views.", pid, process,
             pid);
    else
        return g_steal_pointer(&words);
    return NULL;
}

static bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

struct recording_totals attached_wait(uint32_t pid, struct pause_state *pause_state,
                                      uint64_t until_ns)
{
    struct proc_stat first;
    bool is_alive = proc_stat(pid, &first) && !first.has_ended;
    struct proc_stat last = first;
    sigset_t all;
    sigfillset(&all);
    siginfo_t info = {0};
    for (uint64_t now_ns;
         is_alive && !asks_to_stop(info.si_signo) && (now_ns = monotonic_ns()) < until_ns;) {
        const uint64_t next_ns = pause_advance(pause_state, now_ns);
        const uint64_t wait_ns = MIN(MIN(next_ns, until_ns) - now_ns, POLL_NS);
        if (sigtimedwait(&all, &info, &(struct timespec){.tv_nsec = (long)wait_ns}) > 0)
            pause_handle_request(pause_state, &info, monotonic_ns());
        struct proc_stat now;
        const bool exists = proc_stat(pid, &now);
        last = exists ? now : last;
        is_alive = exists && !now.has_ended;
    }
    return (struct recording_totals){.user_ns = last.user_ns - first.user_ns,
                                     .system_ns = last.system_ns - first.system_ns,
                                     .wait_status = -1};
}
