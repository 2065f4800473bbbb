#include "sampler/handler/sources/private_fds.h"

#include <errno.h>
#include <sched.h>

#include "unwind/arch/handler/syscall.h"

/* clone() under the name that sanitizers do not take for a fork. */
extern int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

enum {
    UNSHARE_FIRST = 2 /* CLOSE_RANGE_UNSHARE, which old headers lack. */
};

struct call {
    void (*job)(void *);
    void *argument;
    uint64_t cpu_ns;
};

static int run_with_private_fds(void *argument)
{
    struct call *call = argument;
    /* close_range() spares copying the program's table; kernels before 5.9 lack it. */
    if (SYSCALL(close_range, 0, UINT32_MAX, UNSHARE_FIRST) == 0 ||
        SYSCALL(unshare, CLONE_FILES) == 0)
        call->job(call->argument);
    call->cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return 0;
}

void with_private_fds(struct sampled_thread *thread, bool is_single_threaded, void (*job)(void *),
                      void *argument)
{
    if (is_single_threaded) {
        job(argument);
        return;
    }
    const int saved_errno = errno;
    struct call call = {job, argument, 0};
    __clone(run_with_private_fds, thread_helper_stack_top(thread),
            CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                CLONE_VFORK | CLONE_UNTRACED,
            &call);
    thread->helper_ns += call.cpu_ns;
    errno = saved_errno;
}
