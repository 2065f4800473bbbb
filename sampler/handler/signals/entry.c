#include "sampler/handler/signals/entry.h"

#include "sampler/handler/sample/sample.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/handler/signals/restart.h"
#include "sampler/handler/sources/source.h"
#include "unwind/arch/handler/signals.h"

void handle_signal(int number, siginfo_t *info, void *context)
{
    if (!signal_is_ours(info)) {
        deliver_foreign_signal(info, context);
        return;
    }
    /* The stand-in comes only to end a guard: see pthread_kill(). */
    if (number != process.signal)
        *bits_of(&((ucontext_t *)context)->uc_sigmask) &= ~signal_bit(process.signal);
    arch_enter_handler(context);
    struct sampled_thread *thread = this_thread;
    if (thread != NULL && sampler_enter()) {
        struct interrupt interrupt = {.info = info, .context = context};
        repair_call(thread, &interrupt);
        if (!thread->is_suspended && thread->ring != NULL)
            sample_thread(thread, &interrupt);
        sampler_leave();
    }
    deliver_coalesced_signal(info, context);
}
