/* Sends the calls that would end sampling, or the program, through our wrappers. */

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sampler/handler/signals/call_kinds.h"
#include "sampler/handler/signals/guard.h"
#include "sampler/handler/signals/masks.h"
#include "sampler/setup/interpose.h"
#include "sampler/wrap/exec.h"
#include "sampler/wrap/sandbox.h"
#include "sampler/wrap/signals/masks.h"

WRAPS(syscall);

/* As the kernel takes it on both architectures. */
struct kernel_sigaction {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    signal_bits mask;
};

EXPORT long wrapper_of_syscall(long number, long a, long b, long c, long d, long e,
                               long f) __asm__("syscall");

static long raw_sigaction(int number, const struct kernel_sigaction *action,
                          struct kernel_sigaction *before)
{
    struct sigaction given = {0}, previous;
    if (action != NULL) {
        given.sa_handler = action->handler;
        given.sa_flags = (int)action->flags;
        *bits_of(&given.sa_mask) = action->mask;
    }
    const int result = sigaction(number, action != NULL ? &given : NULL, &previous);
    if (result == 0 && before != NULL)
        *before = (struct kernel_sigaction){previous.sa_handler, (unsigned)previous.sa_flags,
                                            previous.sa_restorer, *bits_of(&previous.sa_mask)};
    return result;
}

static bool needs_guard(const struct sampled_thread *thread, long number, long second, long fourth)
{
    if (number == SYS_futex)
        return fourth != 0 && is_futex_wait(second);
    return is_wait_call(number) || (thread->is_signalled_in_kernel && is_restartable_call(number));
}

long wrapper_of_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (process.signal != 0 && !is_sandboxed_child) {
        if (number == SYS_rt_sigaction && (int)a == process.signal && d == sizeof(signal_bits))
            return raw_sigaction((int)a, (const void *)b, (void *)c);
        /* With a `how` that is none of the three, callers test whether an address is readable. */
        if (number == SYS_rt_sigprocmask && (unsigned)a <= SIG_SETMASK && d == sizeof(signal_bits))
            return change_mask_for_program((int)a, (const void *)b, (void *)c);
        if (number == SYS_prctl && (a == PR_SET_SECCOMP || a == PR_SET_TSC || a == PR_SET_NAME))
            return prctl((int)a, b, c, d, e);
        if (number == SYS_seccomp)
            return with_errno(enter_sandbox(number, a, b, c));
        if (number == SYS_mlockall)
            return mlockall((int)a);
        if (number == SYS_execve && a != 0)
            return execve((const char *)a, (char *const *)b, (char *const *)c);
        if (number == SYS_execveat && b != 0)
            return wrapper_of_execveat((int)a, (const char *)b, (char *const *)c, (char *const *)d,
                                       (int)e);
    }
    struct sampled_thread *thread = thread_to_guard();
    /* An allocator may call this before dlsym() can run. */
    if (process.signal == 0)
        return with_errno(raw_syscall6(number, a, b, c, d, e, f));
    /* The time in the call must not pass for ours. */
    if (thread == NULL || !needs_guard(thread, number, b, d))
        return NEXT(syscall)(number, a, b, c, d, e, f);
    const void *outer_function = guard_begin(NEXT(syscall));
    const long result = raw_syscall6(number, a, b, c, d, e, f);
    guard_end(thread, outer_function);
    return with_errno(result);
}
