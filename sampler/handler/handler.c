#include "sampler/handler/handler.h"

#include <sys/prctl.h>

#include "sampler/handler/capture.h"
#include "sampler/handler/foreign.h"
#include "sampler/handler/meter.h"
#include "sampler/handler/ring.h"
#include "sampler/handler/syscall.h"

struct process process;
THREAD_LOCAL struct thread *this_thread;

void disarm_meters(struct thread *thread)
{
    for (uint32_t event = 0; event < process.config.event_count; event++) {
        struct meter *meter = &thread->meters[event];
        if (meter->source != NULL)
            meter->source->disarm(meter);
        meter->source = NULL;
    }
}

void refresh_thread_name(struct thread *thread)
{
    SYSCALL(prctl, PR_GET_NAME, thread->ring->identity.name);
}

static void sample_meter(struct thread *thread, struct meter *meter, const siginfo_t *info,
                         ucontext_t *context)
{
    const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    const struct overflow overflow = meter->source->weigh(meter, info, context);
    if (overflow.periods == 0 && overflow.throttled_periods == 0)
        return;

    const uint64_t weight = meter_weigh(meter, overflow, now_ns);
    if (weight != 0 && !capture_sample(thread, context, meter->event, weight, now_ns)) {
        meter->tally->samples_lost++;
        meter_add_remainder(meter, REMAINDER_LOST, weight);
    }
    /* Names are set early, if at all: look at samples 1, 2, 4, 8 and so on. */
    if ((thread->sample_count & (thread->sample_count + 1)) == 0)
        refresh_thread_name(thread);
    thread->sample_count++;

    meter_pace(thread, meter, now_ns);
    meter->tally->interrupts++;
    meter->tally->handler_ns += clock_ns(CLOCK_MONOTONIC) - now_ns;
    ring_touch(thread->ring);
}

void handle_signal(int number, siginfo_t *info, void *context)
{
    if (!signal_is_ours(info)) {
        deliver_foreign_signal(number, info, context);
        return;
    }
    struct thread *thread = this_thread;
    if (thread == NULL)
        return;
    if (!launcher_listens())
        disarm_meters(thread);
    for (uint32_t event = 0; event < process.config.event_count; event++)
        if (thread->meters[event].source != NULL)
            sample_meter(thread, &thread->meters[event], info, context);
}
