/* A process that gives up rights: we prepare for it, or stop where our calls might kill it. */

#include "sampler/wrap/sandbox.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/session.h"
#include "sampler/setup/thread.h"
#include "sampler/wrap/filter.h"
#include "sampler/wrap/signals/actions.h"

WRAPS(prctl);

/* Leaves the process to the launcher. Other threads keep the masks and stacks that we gave them. */
static void withdraw(void)
{
    if (!is_own_process()) {
        session_report_unpreloadable((pid_t)SYSCALL(getpid), true);
        is_sandboxed_child = true;
        return;
    }
    threads_stop_for_good();
    signals_release();
    /* The filter may come down on them too, and forbid their return. */
    threads_await_handlers();
    if (this_thread != NULL)
        SYSCALL(sigaltstack, &this_thread->program_altstack, NULL);
    session_report_unpreloadable(process.pid, true);
}

/* Libraries probe for features with calls that are bound to fail, and sampling should outlive
 * those. */
static bool would_install(long number, long operation, long flags, const struct sock_fprog *filter)
{
    /* The kernel checks the flags and the caller's rights before it reads the instructions. */
    const struct sock_fprog unreadable = {1, (struct sock_filter *)sizeof(struct sock_filter)};
    return is_readable((uint64_t)filter) && is_readable((uint64_t)filter->filter) &&
           raw_syscall6(number, operation, flags, (long)&unreadable, 0, 0, 0) == -EFAULT;
}

long enter_sandbox(long number, long a, long b, long c)
{
    const bool by_prctl = number == SYS_prctl;
    const bool is_strict =
        by_prctl ? b == SECCOMP_MODE_STRICT
                 : (unsigned)a == SECCOMP_SET_MODE_STRICT && (unsigned)b == 0 && c == 0;
    const bool is_filter =
        by_prctl ? b == SECCOMP_MODE_FILTER : (unsigned)a == SECCOMP_SET_MODE_FILTER;
    const struct sock_fprog *filter = (const struct sock_fprog *)c;
    const int saved_errno = errno;
    if (is_filter && would_install(number, a, b, filter)) {
        process.has_filter = true;
        if (filter_is_harmless(filter))
            thread_arm_if_deferred();
        else
            withdraw();
    } else if (is_strict && SYSCALL(prctl, PR_GET_SECCOMP) == SECCOMP_MODE_DISABLED) {
        withdraw();
    }
    errno = saved_errno;
    return raw_syscall6(number, a, b, c, 0, 0, 0);
}

EXPORT int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    const long b = va_arg(rest, long), c = va_arg(rest, long), d = va_arg(rest, long),
               e = va_arg(rest, long);
    va_end(rest);
    if (option == PR_SET_TSC && b == PR_TSC_SIGSEGV)
        process.forbids_tsc = true;
    if (option == PR_SET_SECCOMP && process_start())
        return (int)with_errno(enter_sandbox(SYS_prctl, option, b, c));
    const int result = NEXT(prctl)(option, b, c, d, e);
    if (option == PR_SET_NAME)
        process.renames++;
    return result;
}

/* Another user may not attach the rings, but keeps those that are attached. */
#define CHANGES_USER(name, parameters, user, ...)                                                  \
    WRAPS(name);                                                                                   \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        if (process_start() && launcher_is_reading() && (user) != (uid_t)-1 &&                     \
            (user) != SYSCALL(geteuid)) {                                                          \
            session_attach_ahead();                                                                \
            thread_arm_if_deferred();                                                              \
        }                                                                                          \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }

CHANGES_USER(setuid, (uid_t uid), uid, uid)
CHANGES_USER(seteuid, (uid_t uid), uid, uid)
CHANGES_USER(setreuid, (uid_t ruid, uid_t euid), euid, ruid, euid)
CHANGES_USER(setresuid, (uid_t ruid, uid_t euid, uid_t suid), euid, ruid, euid, suid)
