#include "sampler/handler/sample/sample.h"

#include <sys/prctl.h>

#include "sampler/handler/ring.h"
#include "sampler/handler/sample/capture.h"
#include "sampler/handler/sample/pacing.h"
#include "sampler/handler/sample/weights.h"

enum {
    PREEMPTED_NS = 500000
};

void disarm_counters(struct sampled_thread *thread)
{
    for (uint32_t event = 0; event < process.config.event_count; event++) {
        struct thread_counter *counter = &thread->counters[event];
        if (counter->source != NULL)
            counter->source->disarm(counter);
        counter->source = NULL;
    }
}

void refresh_thread_name(struct sampled_thread *thread)
{
    SYSCALL(prctl, PR_GET_NAME, thread->ring->identity.name);
}

static void sample_counter(struct sampled_thread *thread, struct thread_counter *counter,
                           const siginfo_t *info, ucontext_t *context)
{
    const uint64_t now_ns = safe_clock_ns(CLOCK_MONOTONIC);
    const struct overflow overflow = counter->source->weigh(counter, info, context);
    if (overflow.periods == 0 && overflow.throttled_periods == 0)
        return;

    const uint64_t start_cpu_ns = counter->was_slow ? safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) : 0;
    const uint64_t weight = counter_weigh(counter, overflow, now_ns);
    if (weight != 0 && !capture_sample(thread, context, counter->event, weight, now_ns)) {
        counter->stats->samples_lost++;
        counter_add_remainder(counter, REMAINDER_LOST, weight);
    }
    /* Names are set early, if at all: look at samples 1, 2, 4, 8 and so on. */
    if ((thread->sample_count & (thread->sample_count + 1)) == 0)
        refresh_thread_name(thread);
    thread->sample_count++;

    counter_adapt_period(thread, counter, now_ns);
    /* Never 0, whatever a wild pointer has left in the ring. */
    const uint64_t interrupts = (uint32_t)counter->stats->interrupts++ + UINT64_C(1);
    /*
     * A sample that takes this long was probably preempted, so the mean stands in. In case it was
     * not, the next is timed by the thread's own clock, which costs a system call.
     */
    const uint64_t taken_ns = counter->was_slow
                                  ? safe_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns
                                  : safe_clock_ns(CLOCK_MONOTONIC) - now_ns;
    const uint64_t handler_ns = counter->was_slow || taken_ns < PREEMPTED_NS
                                    ? taken_ns
                                    : counter->stats->handler_ns / interrupts;
    counter->was_slow = taken_ns >= PREEMPTED_NS;
    counter->stats->handler_ns += handler_ns;
    counter->window_handler_ns += handler_ns;
    ring_touch(thread->ring);
}

void sample_thread(struct sampled_thread *thread, const siginfo_t *info, ucontext_t *context)
{
    if (!launcher_is_reading())
        disarm_counters(thread);
    for (uint32_t event = 0; event < process.config.event_count; event++)
        if (thread->counters[event].source != NULL)
            sample_counter(thread, &thread->counters[event], info, context);
}
