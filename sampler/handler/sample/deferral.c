#include "sampler/handler/sample/deferral.h"

#include "sampler/handler/sample/arm.h"
#include "sampler/handler/sample/weights.h"

enum {
    STREAK_THAT_DEFERS = 8,
    /* A wrong guess leaves up to a tick without stacks, so it must stay rare. */
    STREAK_AFTER_WRONG_GUESS = -56,
};

/* The CPU time before which no counter would interrupt; 0 if one cannot be deferred. */
static uint64_t first_period_ns(struct sampled_thread *thread)
{
    uint64_t shortest_ns = UINT64_MAX;
    FOR_EACH_COUNTER (counter, thread) {
        const struct event_config *config = counter->config;
        /* The handler could not arm it: PAPI allocates. */
        const bool needs_papi = config->source == SOURCE_PAPI && config->fallback == SOURCE_NONE;
        const uint64_t period_ns =
            config->covers_cpu_time && !needs_papi ? event_period_ns(config, counter->period) : 0;
        shortest_ns = period_ns < shortest_ns ? period_ns : shortest_ns;
    }
    return shortest_ns;
}

void deferral_set_kind(struct sampled_thread *thread, uint64_t kind)
{
    thread->brief_streak =
        &process.shared->brief_streaks[(kind * UINT64_C(0x9e3779b97f4a7c15) >> 32) % THREAD_KINDS];
}

bool deferral_begin(struct sampled_thread *thread)
{
    const uint64_t period_ns = first_period_ns(thread);
    if (thread->brief_streak == NULL || *thread->brief_streak < STREAK_THAT_DEFERS ||
        period_ns == 0)
        return false;
    thread->arming_timer = tagged_timer_create(thread, CLOCK_THREAD_CPUTIME_ID);
    /* It repeats, in case a signal is lost, as to a sigwait(). */
    if (!tagged_timer_set(thread->arming_timer, period_ns, period_ns))
        tagged_timer_delete(&thread->arming_timer);
    thread->is_signalled_in_kernel |= !process.config.defers_cpu_timers;
    return thread->arming_timer >= 0;
}

void deferral_end(struct sampled_thread *thread, const struct interrupt *interrupt)
{
    if (!is_from_timer(interrupt->info, thread->arming_timer))
        return;
    const struct moment start = moment_now();
    deferral_judge(thread, start.cpu_ns);
    tagged_timer_delete(&thread->arming_timer);
    thread_account_until(thread, REMAINDER_START_UP, start.cpu_ns);
    arm_counters(thread, false);
    thread_account_set_up(thread, start);
}

void deferral_judge(struct sampled_thread *thread, uint64_t cpu_ns)
{
    _Atomic int8_t *streak = thread->brief_streak;
    thread->brief_streak = NULL;
    if (streak == NULL)
        return;
    /* A race between two threads costs the streak one step. */
    const int8_t before = *streak;
    if (cpu_ns < thread->started_at_cpu_ns + first_period_ns(thread)) {
        if (before < STREAK_THAT_DEFERS)
            *streak = (int8_t)(before + 1);
    } else if (thread->arming_timer >= 0) {
        *streak = STREAK_AFTER_WRONG_GUESS;
    } else if (before > 0) {
        *streak = 0;
    }
}
