/*
 * POSIX timers, for where perf is forbidden.
 *
 * Linux looks at a CPU timer only at its tick, so work that keeps step with the tick would always
 * be met at the same place. Between ticks a fine timer on the real clock therefore stands in. It is
 * set for the CPU time that is left until the next sample. If the thread has slept or been
 * preempted meanwhile, no sample is due when it fires, and it is set again for the rest.
 *
 * That timer also fires while the thread sleeps. A guarded call holds it back until the thread
 * wakes (see signals/guard.h); any other wait is woken, and goes on. If it keeps firing in vain, it
 * is stopped, and the CPU timer samples alone for a while: the longer, the sooner that happens
 * again.
 */

#include "sampler/handler/sources/source.h"
#include "unwind/arch/handler/signals.h"

enum {
    MOST_SPARE_FIRINGS = 16,
    SPARE_FIRINGS_PER_SAMPLE = 4,
    SHORTEST_DELAY_NS = 10000,
    /* A run this long has paid off. Each start favours the end of a burst a little. */
    LONG_RUN_NS = 100000000,
    LONGEST_WAIT = 256,
};

int tagged_timer_create(const struct sampled_thread *thread, clockid_t clock)
{
    const struct sigevent notice = {
        .sigev_value.sival_ptr = (void *)SIGNAL_TAG,
        .sigev_signo = process.signal,
        .sigev_notify = SIGEV_THREAD_ID,
        ._sigev_un._tid = thread->tid,
    };
    int timer = -1;
    return SYSCALL(timer_create, clock, &notice, &timer) == 0 ? timer : -1;
}

bool tagged_timer_set(int timer, uint64_t first_ns, uint64_t interval_ns)
{
    const struct itimerspec setting = {timespec_from_ns(interval_ns), timespec_from_ns(first_ns)};
    return SYSCALL(timer_settime, timer, 0, &setting, NULL) == 0;
}

void tagged_timer_delete(int *timer)
{
    if (*timer >= 0)
        SYSCALL(timer_delete, *timer);
    *timer = -1;
}

static bool may_use_fine_timer(const struct thread_counter *counter)
{
    /* A thread that moved here from perf switches too often to gain from it. */
    return ARCH_RECOVERS_SYSCALLS && can_guard_calls() && !process.has_bare_calls &&
           !counter->has_moved_to_timer;
}

static void set_fine_timer(struct sampled_thread *thread, struct thread_counter *counter,
                           uint64_t delay_ns, uint64_t now_ns)
{
    struct counter_timers *timers = &counter->timers;
    if (timers->fine < 0)
        timers->fine = tagged_timer_create(thread, CLOCK_MONOTONIC);
    if (timers->fine_due_ns == 0) {
        timers->fine_since_ns = now_ns;
        timers->spare_firings = MOST_SPARE_FIRINGS;
    }
    delay_ns = delay_ns > SHORTEST_DELAY_NS ? delay_ns : SHORTEST_DELAY_NS;
    timers->fine_due_ns = tagged_timer_set(timers->fine, delay_ns, 0) ? now_ns + delay_ns : 0;
}

/* After it has fired. */
static void stop_fine_timer(struct counter_timers *timers, uint64_t now_ns)
{
    const uint32_t wait =
        now_ns - timers->fine_since_ns < LONG_RUN_NS ? 2 * timers->last_wait + 1 : 0;
    timers->ticks_to_wait = timers->last_wait = wait < LONGEST_WAIT ? wait : LONGEST_WAIT;
    timers->fine_due_ns = 0;
}

static void disarm(struct sampled_thread *thread, struct thread_counter *counter)
{
    (void)thread;
    tagged_timer_delete(&counter->timers.cpu);
    tagged_timer_delete(&counter->timers.fine);
}

static bool set_period(struct sampled_thread *thread, struct thread_counter *counter)
{
    if (!tagged_timer_set(counter->timers.cpu, counter->period, counter->period)) {
        disarm(thread, counter);
        return false;
    }
    if (counter->timers.fine_due_ns != 0 ||
        (counter->timers.last_wait == 0 && may_use_fine_timer(counter)))
        set_fine_timer(thread, counter, counter->period, safe_clock_ns(CLOCK_MONOTONIC));
    return true;
}

bool timer_arm(struct sampled_thread *thread, struct thread_counter *counter)
{
    counter->timers = (struct counter_timers){
        .cpu = tagged_timer_create(thread, CLOCK_THREAD_CPUTIME_ID), .fine = -1};
    if (counter->timers.cpu < 0 || !set_period(thread, counter))
        return false;
    thread->is_signalled_in_kernel |=
        !process.config.defers_cpu_timers || may_use_fine_timer(counter);
    return true;
}

/* Whether the fine timer, which has just fired, is to run on. */
static bool keeps_running(struct thread_counter *counter, bool found_sample)
{
    struct counter_timers *timers = &counter->timers;
    if (!may_use_fine_timer(counter) || timers->spare_firings-- == 0)
        return false;
    const uint32_t spare =
        timers->spare_firings + (found_sample ? 1 + SPARE_FIRINGS_PER_SAMPLE : 0U);
    timers->spare_firings = spare < MOST_SPARE_FIRINGS ? spare : MOST_SPARE_FIRINGS;
    return true;
}

/* Whether it is to start again at this tick. */
static bool starts_again(struct thread_counter *counter)
{
    uint32_t *ticks = &counter->timers.ticks_to_wait;
    return may_use_fine_timer(counter) && (*ticks == 0 || --*ticks == 0);
}

static struct overflow weigh(struct sampled_thread *thread, struct thread_counter *counter,
                             const struct interrupt *interrupt)
{
    struct counter_timers *timers = &counter->timers;
    const uint64_t now_ns = interrupt->time_ns, period = counter->period;
    const bool is_fine = is_from_timer(interrupt->info, timers->fine);
    /* The CPU timer takes over if the fine one's signal was lost, as to a sigwait(). */
    if (!is_fine && (!is_from_timer(interrupt->info, timers->cpu) ||
                     now_ns < timers->fine_due_ns + process.config.tick_ns))
        return (struct overflow){0};

    /* The thread is not running here, so whatever is due waits for the next firing. */
    if (is_fine && interrupt->woke_thread) {
        if (!interrupt->disturbed_wait && keeps_running(counter, false))
            set_fine_timer(thread, counter, period, now_ns);
        else
            stop_fine_timer(timers, now_ns);
        return (struct overflow){0};
    }

    /* A sample may be taken a little early, but not where the thread has been waiting. */
    const uint64_t early_ns = is_fine && thread->is_leaving_guard ? 0 : period / (is_fine ? 4 : 2);
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t periods = cpu_ns + early_ns > counter->accounted_ns
                                 ? (cpu_ns + early_ns - counter->accounted_ns) / period
                                 : 0;

    if (is_fine ? keeps_running(counter, periods != 0) : starts_again(counter))
        set_fine_timer(thread, counter, counter->accounted_ns + (periods + 1) * period - cpu_ns,
                       now_ns);
    else if (timers->fine_due_ns != 0)
        stop_fine_timer(timers, now_ns);
    return (struct overflow){.periods = periods, .periods_are_exact = true};
}

const struct overflow_source timer_source = {disarm, set_period, weigh};
