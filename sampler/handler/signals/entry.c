#include "sampler/handler/signals/entry.h"

#include "sampler/handler/sample/sample.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/handler/signals/restart.h"
#include "sampler/handler/sources/source.h"

void handle_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    if (!signal_is_ours(info)) {
        deliver_foreign_signal(info, context);
        return;
    }
    keep_interruption(context);
    struct sampled_thread *thread = this_thread;
    if (thread != NULL && !thread->is_suspended && !process.is_sandboxed)
        sample_thread(thread, info, context);
    deliver_coalesced_signal(info, context);
}
