#include "sampler/handler/sample/sample.h"

#include <sys/prctl.h>

#include "sampler/handler/ring.h"
#include "sampler/handler/sample/capture.h"
#include "sampler/handler/sample/pacing.h"
#include "sampler/handler/sample/weights.h"

enum {
    PREEMPTED_NS = 500000
};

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
    const uint64_t now_ns = safe_clock_ns(CLOCK_MONOTONIC);
    const struct overflow overflow = meter->source->weigh(meter, info, context);
    if (overflow.periods == 0 && overflow.throttled_periods == 0)
        return;

    const uint64_t start_cpu_ns = meter->was_slow ? safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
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
    /* Never 0, whatever a wild pointer has left in the ring. */
    const uint64_t interrupts = (uint32_t)meter->tally->interrupts++ + UINT64_C(1);
    /*
     * A sample that takes this long was probably preempted, so the mean stands in. In case it was
     * not, the next is timed by the thread's own clock, which costs a system call.
     */
    const uint64_t taken_ns = meter->was_slow
                                  ? safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns
                                  : safe_clock_ns(CLOCK_MONOTONIC) - now_ns;
    const uint64_t handler_ns = meter->was_slow || taken_ns < PREEMPTED_NS
                                    ? taken_ns
                                    : meter->tally->handler_ns / interrupts;
    meter->was_slow = taken_ns >= PREEMPTED_NS;
    meter->tally->handler_ns += handler_ns;
    meter->window_handler_ns += handler_ns;
    ring_touch(thread->ring);
}

void sample_thread(struct thread *thread, const siginfo_t *info, ucontext_t *context)
{
    if (!launcher_listens())
        disarm_meters(thread);
    for (uint32_t event = 0; event < process.config.event_count; event++)
        if (thread->meters[event].source != NULL)
            sample_meter(thread, &thread->meters[event], info, context);
}
