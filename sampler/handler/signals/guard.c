#include "sampler/handler/signals/guard.h"

#include "sampler/handler/sample/deferral.h"

const void *guard_begin(const void *function)
{
    const void *outer_function = guarded_function;
    /* Set first: a handler of the program's that starts from here on has to unblock. */
    guarded_function = function;
    change_mask(SIG_BLOCK, signal_bit(process.signal));
    return outer_function;
}

static void unblock(struct sampled_thread *thread)
{
    const int signal = process.signal;
    /* While the counters are suspended, the block is the program's. */
    if (thread->is_suspended || is_sandboxed())
        return;
    thread->is_leaving_guard = true;
    change_mask(SIG_UNBLOCK, signal_bit(signal));
    thread->is_leaving_guard = false;
}

void guard_end(struct sampled_thread *thread, const void *outer_function)
{
    /* A handler may have forked, and the child got no ring. */
    if (thread->ring != NULL)
        thread->ring->stats[0].handler_ns += process.config.guard_cost_ns;
    deferral_check(thread);
    unblock(thread);
    guarded_function = outer_function;
}

void guard_enter_handler(void)
{
    struct sampled_thread *thread = this_thread;
    if (thread == NULL)
        return;

    thread->is_leaving_guard = false;
    if (guarded_function != NULL)
        unblock(thread);
}
