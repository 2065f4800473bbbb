#include "sampler/handler/sources/private_fds.h"

#include <errno.h>
#include <linux/close_range.h>
#include <sched.h>

#include "unwind/arch/handler/syscall.h"

/* clone() under the name that sanitizers do not take for a fork. */
extern int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

struct errand {
    void (*job)(void *);
    void *argument;
};

static int run_errand(void *argument)
{
    const struct errand *errand = argument;
    /* close_range() spares copying the program's table; kernels before 5.9 lack it. */
    if (SYSCALL(close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE) == 0 ||
        SYSCALL(unshare, CLONE_FILES) == 0)
        errand->job(errand->argument);
    return 0;
}

void run_aside(struct thread *thread, bool alone, void (*job)(void *), void *argument)
{
    if (alone) {
        job(argument);
        return;
    }
    const int saved_errno = errno;
    struct errand errand = {job, argument};
    __clone(run_errand, thread_helper_stack_top(thread),
            CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM |
                CLONE_VFORK | CLONE_UNTRACED,
            &errand);
    errno = saved_errno;
}
