#include "sampler/handler/sample/deferral.h"

#include "sampler/handler/sample/arm.h"
#include "sampler/handler/sample/weights.h"

enum {
    FIRST_STREAK = 8,
    MOST_WRONG_GUESSES = 6, /* After more, no streak is long enough. */
};

/* The CPU time before which no counter would interrupt; 0 if one cannot be deferred. */
static uint64_t first_period_ns(struct sampled_thread *thread)
{
    uint64_t shortest_ns = UINT64_MAX;
    FOR_EACH_COUNTER (counter, thread) {
        const struct event_config *config = counter->config;
        /* The handler could not arm it: PAPI allocates. */
        const bool needs_papi = event_insists_on_papi(config);
        const uint64_t period_ns =
            config->covers_cpu_time && !needs_papi ? event_period_ns(config, counter->period) : 0;
        shortest_ns = period_ns < shortest_ns ? period_ns : shortest_ns;
    }
    return shortest_ns;
}

void deferral_set_kind(struct sampled_thread *thread, uint64_t kind)
{
    thread->kind =
        &process.shared->kinds[(kind * UINT64_C(0x9e3779b97f4a7c15) >> 32) % THREAD_KINDS];
}

static bool is_likely_brief(const struct thread_kind *kind)
{
    const unsigned wrong_guesses = kind->wrong_guesses;
    return wrong_guesses <= MOST_WRONG_GUESSES && kind->brief_streak >= FIRST_STREAK
                                                                            << 2 * wrong_guesses;
}

bool deferral_begin(struct sampled_thread *thread)
{
    const uint64_t period_ns =
        thread->kind != NULL && is_likely_brief(thread->kind) ? first_period_ns(thread) : 0;
    if (period_ns == 0)
        return false;
    thread->arming_timer = tagged_timer_create(thread, CLOCK_THREAD_CPUTIME_ID);
    /* It repeats, in case a signal is lost, as to a sigwait(). */
    if (!tagged_timer_set(thread->arming_timer, period_ns, period_ns))
        tagged_timer_delete(&thread->arming_timer);
    thread->is_signalled_in_kernel |= !process.config.defers_cpu_timers;
    return thread->arming_timer >= 0;
}

void deferral_check(struct sampled_thread *thread)
{
    if (thread->arming_timer < 0 || !is_sampled(thread))
        return;
    /* Set to a time that has passed, a CPU timer fires at once. */
    const uint64_t period_ns = first_period_ns(thread);
    const struct itimerspec due = {timespec_from_ns(period_ns),
                                   timespec_from_ns(thread->started_at_cpu_ns + period_ns)};
    SYSCALL(timer_settime, thread->arming_timer, TIMER_ABSTIME, &due, NULL);
}

void deferral_end(struct sampled_thread *thread)
{
    if (thread->arming_timer < 0)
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
    struct thread_kind *kind = thread->kind;
    thread->kind = NULL;
    if (kind == NULL)
        return;
    if (cpu_ns < thread->started_at_cpu_ns + first_period_ns(thread)) {
        /* Written only if need be, since every thread of the run reads it. */
        if (!is_likely_brief(kind) && kind->brief_streak < UINT16_MAX)
            kind->brief_streak++;
        return;
    }
    /* Threads that were deferred together are one wrong guess. */
    if (thread->arming_timer >= 0 && is_likely_brief(kind))
        kind->wrong_guesses++;
    kind->brief_streak = 0;
}
