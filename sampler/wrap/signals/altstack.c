/* The program's view of its alternate stack, which the kernel is not told of (see onstack.h). */

#include <errno.h>

#include "sampler/handler/signals/onstack.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"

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
    struct sampled_thread *thread = process_start() ? this_thread : NULL;
    if (thread == NULL || !is_own_process())
        return NEXT(sigaltstack)(ss, oss);

    const stack_t ours = thread_altstack(thread);
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    stack_t before = {0};
    SYSCALL(sigaltstack, NULL, &before);
    const bool ours_is_installed = stack_holds(ours, (uintptr_t)before.ss_sp);
    if (ours_is_installed) {
        before = thread->program_altstack;
        if (before.ss_size != 0 && (stack_holds(before, here) || stack_holds(ours, here)))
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
        /* Its handlers mean to switch contexts, so their frames cannot stay on our stack. */
        if (mode != SS_DISABLE && (unsigned)ss->ss_flags & AUTODISARM && ss->ss_size >= ROOMY_SIZE)
            SYSCALL(sigaltstack, ss, NULL);
        else if (!ours_is_installed)
            SYSCALL(sigaltstack, &ours, NULL);
        thread->program_altstack = mode == SS_DISABLE ? (stack_t){.ss_flags = SS_DISABLE} : *ss;
        thread->program_altstack.ss_flags &= ~SS_ONSTACK;
    }
    if (oss != NULL)
        *oss = before;
    return 0;
}
