#include "sampler/wrap/hooks.h"

#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/session.h"

static uint32_t bind_thread(const volatile uint32_t *current)
{
    struct sampled_thread *thread = this_thread;
    if (thread == NULL || thread->ring == NULL)
        return 0;
    thread->region = current;
    thread->ring->region_address = (uint64_t)current;
    return thread->ring->identity.number;
}

static void set_paused(bool paused)
{
    process.paused = paused;
}

EXPORT const struct sampler_hooks *prof_sample_hooks_v1(void)
{
    static const struct sampler_hooks hooks = {session_region_area, bind_thread, set_paused};
    return process_start() ? &hooks : NULL;
}
