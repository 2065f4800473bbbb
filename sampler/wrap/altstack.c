/*
 * Our handler never runs on a thread's own stack, which may be a fibre's or nearly full. It takes
 * the alternate stack: the program's if that has room for us on top of its own handler, else ours.
 */

#include <errno.h>

#include "sampler/handler/syscall.h"
#include "sampler/process.h"
#include "sampler/wrap/wrap.h"

enum {
    ROOMY_SIZE = 64 << 10,
    KERNEL_MINIMUM_SIZE = 2048,
};

#define AUTODISARM (1U << 31)

WRAPS(sigaltstack);

static int refuse(int error)
{
    errno = error;
    return -1;
}

EXPORT int sigaltstack(const stack_t *ss, stack_t *oss)
{
    struct thread *thread = process_start() ? this_thread : NULL;
    if (thread == NULL || SYSCALL(getpid) != process.pid)
        return NEXT(sigaltstack)(ss, oss);

    const stack_t ours = thread_altstack(thread);
    stack_t before = {0};
    SYSCALL(sigaltstack, NULL, &before);
    const bool in_use = before.ss_flags & SS_ONSTACK;
    if (before.ss_sp == ours.ss_sp) {
        before = thread->program_altstack;
        if (in_use && !(before.ss_flags & SS_DISABLE))
            before.ss_flags |= SS_ONSTACK;
    }

    if (ss != NULL) {
        const unsigned mode = (unsigned)ss->ss_flags & ~AUTODISARM;
        if (before.ss_flags & SS_ONSTACK)
            return refuse(EPERM);
        if (mode != 0 && mode != SS_DISABLE && mode != SS_ONSTACK)
            return refuse(EINVAL);
        if (mode != SS_DISABLE && ss->ss_size < KERNEL_MINIMUM_SIZE)
            return refuse(ENOMEM);
        const bool roomy = mode != SS_DISABLE && ss->ss_size >= ROOMY_SIZE;
        if (!in_use && NEXT(sigaltstack)(roomy ? ss : &ours, NULL) != 0)
            return -1;
        thread->program_altstack = mode == SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *ss;
        thread->program_altstack.ss_flags &= ~SS_ONSTACK;
    }
    if (oss != NULL)
        *oss = before;
    return 0;
}
