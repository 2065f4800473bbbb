#include "sampler/handler/sample/kernel_time.h"

#include <sys/resource.h>

#include "sampler/handler/sample/weights.h"

enum {
    /* The calling thread's clocks that go by ticks: user and system time, and user time alone. */
    CLOCK_THREAD_TICKS = -4,
    CLOCK_THREAD_USER_TICKS = -3,
};

enum {
    USER_TICKS_BEFORE_SLOWING = 64,
    SLOWDOWN = 8,
    /* Kernel time that waits for a tick. More than this is not being met by ticks. */
    POOLED_TICKS = 4,
    FAULTS_THAT_MATTER = 32, /* In one tick. The sampler causes some itself, besides its ring's. */
    SAMPLES_PER_CHECK = 16,  /* Without the timer, how often cycles look at the system time. */
    TRIAL_WEIGHT_NS = 16000000, /* The trial's rate of cycles counts as if seen for this long. */
    LOOKS_BEFORE_TRUST = 8,
    MIXED_DISCOUNT = 64,
    MOST_SILENT_PERIODS = 4,
    /* A thread this young has met too few ticks for them to tell its kernel time. */
    YOUNG_TICKS = 2,
};

struct tick_times read_tick_times(void)
{
    const uint64_t user_ns = safe_clock_ns(CLOCK_THREAD_USER_TICKS);
    const uint64_t all_ns = safe_clock_ns(CLOCK_THREAD_TICKS);
    /* A tick between the two reads is booked as system time, which it is. */
    return (struct tick_times){user_ns, all_ns > user_ns ? all_ns - user_ns : 0};
}

static void set_interval(const struct sampled_thread *thread, uint64_t ticks)
{
    /* Shorter than a tick, or one that came early would be skipped. */
    const uint64_t interval_ns = ticks * process.config.tick_ns - process.config.tick_ns / 2;
    tagged_timer_set(thread->tick_timer, ticks == 1 ? 1 : interval_ns,
                     ticks == 1 ? interval_ns / 64 : interval_ns);
}

static uint64_t faults_in(struct rusage usage)
{
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

void tick_timer_start(struct sampled_thread *thread)
{
    bool is_needed = false;
    FOR_EACH_COUNTER (counter, thread)
        is_needed |= counter->config->adds_kernel_time && counter->source != NULL &&
                     counter->source != &timer_source;
    const struct tick_times times = is_needed ? read_tick_times() : (struct tick_times){0};
    thread->tick_user_ns = times.user_ns;
    thread->tick_system_ns = times.system_ns;
    thread->tick_faults = is_needed ? faults_in(own_usage()) : 0;
    thread->user_only_ticks = 0;
    if (is_needed && process.config.samples_ticks && !process.has_bare_calls &&
        (thread->tick_timer = tagged_timer_create(thread, CLOCK_THREAD_CPUTIME_ID)) >= 0)
        set_interval(thread, 1);
}

void tick_timer_stop(struct sampled_thread *thread)
{
    tagged_timer_delete(&thread->tick_timer);
}

static uint64_t growth(uint64_t now, uint64_t *seen)
{
    const uint64_t grown = now > *seen ? now - *seen : 0;
    *seen += grown;
    return grown;
}

struct tick tick_timer_read(struct sampled_thread *thread, const struct interrupt *interrupt)
{
    const struct tick_times times = read_tick_times();
    const uint64_t user_ns = growth(times.user_ns, &thread->tick_user_ns);
    const uint64_t system_ns = growth(times.system_ns, &thread->tick_system_ns);
    const bool follows_kernel = thread->user_only_ticks == 0 && times.system_ns != 0;
    if (system_ns != 0 && thread->user_only_ticks >= USER_TICKS_BEFORE_SLOWING)
        set_interval(thread, 1);
    if (system_ns != 0)
        thread->user_only_ticks = 0;
    else if (++thread->user_only_ticks == USER_TICKS_BEFORE_SLOWING)
        set_interval(thread, SLOWDOWN);
    const struct rusage usage = own_usage();
    const uint64_t faults = growth(faults_in(usage), &thread->tick_faults);
    thread->tick_sleeps = usage.ru_nvcsw;
    /* With several ticks since the last signal, only a long call tells where the last one fell. */
    return (struct tick){times.system_ns, system_ns, system_ns > SLOWDOWN * user_ns,
                         interrupt->is_at_call_return || faults >= FAULTS_THAT_MATTER,
                         follows_kernel};
}

static uint64_t cycles_in(const struct thread_counter *counter, uint64_t ns)
{
    const struct kernel_time *kernel = &counter->kernel;
    const uint64_t weight =
        kernel->weight + counter->config->per_cpu_second / 1000 * TRIAL_WEIGHT_NS / 1000000;
    const uint64_t user_us =
        ((uint64_t)(kernel->user_ns > 0 ? kernel->user_ns : 0) + TRIAL_WEIGHT_NS) / 1000;
    const uint64_t per_us = weight / user_us;
    return ns / 1000 * per_us + ns % 1000 * per_us / 1000;
}

static bool is_young(const struct thread_counter *counter, uint64_t more_ns)
{
    return counter->stats->covered_ns + more_ns < YOUNG_TICKS * process.config.tick_ns;
}

/* Brings cycles up to these times. Returns the weight of the system time among them. */
static uint64_t advance_cycles(struct thread_counter *counter, uint64_t cpu_ns, uint64_t system_ns)
{
    struct kernel_time *kernel = &counter->kernel;
    const uint64_t new_ns = growth(cpu_ns, &counter->accounted_ns);
    const uint64_t booked_ns = growth(system_ns, &kernel->system_ns);
    /* Its first tick is booked whole, though it has run for only a part of one. */
    const uint64_t new_system_ns =
        is_young(counter, new_ns) && booked_ns > new_ns ? new_ns : booked_ns;
    counter->stats->covered_ns += new_ns;
    kernel->user_only_looks = new_system_ns == 0 ? kernel->user_only_looks + 1 : 0;
    kernel->recent_user_ns += (int64_t)(new_ns - new_system_ns);
    return counter->config->adds_kernel_time ? cycles_in(counter, new_system_ns) : 0;
}

/* Takes recent cycles into their rate. Time in which none came stays recent, to be accounted for.
 */
static void update_rate(struct kernel_time *kernel)
{
    if (kernel->recent_weight == 0)
        return;
    /* Ticks tell user time only roughly where it is mixed with kernel time. */
    const int64_t discount = kernel->user_only_looks >= LOOKS_BEFORE_TRUST ? 1 : MIXED_DISCOUNT;
    kernel->user_ns += kernel->recent_user_ns / discount;
    kernel->weight += kernel->recent_weight / (uint64_t)discount;
    kernel->recent_user_ns = 0;
    kernel->recent_weight = 0;
}

static uint64_t clock_at_tick(struct thread_counter *counter, const struct tick *tick)
{
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint64_t due_ns = cpu_ns > counter->accounted_ns ? cpu_ns - counter->accounted_ns : 0;
    const uint64_t unseen_ns = due_ns - due_ns % counter->period;
    counter->accounted_ns += unseen_ns;
    /* The next overflow may be for one of those periods, so it has to look at the clock. */
    counter->accounted_at_ns = 0;
    /* A tick speaks for little more than its own length, or it would take an earlier phase's time.
     */
    const uint64_t most = tick->new_system_ns + process.config.tick_ns / 2 + counter->period - 1;
    uint64_t *pooled = &counter->stats->pooled_weight;
    *pooled += unseen_ns;
    /* One that fell in an interrupt, a signal's delivery or a stall takes only what was just
     * missed. */
    const uint64_t claim = !tick->fell_in_kernel    ? 0
                           : tick->fell_in_own_work ? most - most % counter->period
                                                    : counter->kernel.recent_unseen_ns + unseen_ns;
    const uint64_t weight = *pooled < claim ? *pooled : claim;
    *pooled -= weight;
    return weight;
}

uint64_t kernel_time_at_tick(struct thread_counter *counter, const struct tick *tick)
{
    if (counter->config->is_time) {
        /* Left unseen past the next tick too, the kernel's periods would pass for a stall. */
        const uint64_t weight =
            tick->new_system_ns != 0 || tick->follows_kernel ? clock_at_tick(counter, tick) : 0;
        counter->kernel.recent_unseen_ns = 0;
        return weight;
    }
    const uint64_t weight =
        advance_cycles(counter, safe_clock_ns(CLOCK_THREAD_CPUTIME_ID), tick->system_ns);
    update_rate(&counter->kernel);
    if (tick->fell_in_kernel && tick->fell_in_own_work)
        return weight;
    counter_add_remainder(counter, REMAINDER_KERNEL, weight);
    return 0;
}

uint64_t kernel_time_take_unseen(struct sampled_thread *thread, struct thread_counter *counter,
                                 uint64_t periods, uint64_t elapsed_ns)
{
    const uint64_t tick_ns = process.config.tick_ns, unseen_ns = periods * counter->period;
    /*
     * Had it run in the kernel for more than a tick on end, a tick would have found it there. So it
     * was held up right here, as when a hypervisor takes the processor away and does not say so.
     * Short calls between sleeps could add up to as much without meeting a tick.
     */
    if (unseen_ns > tick_ns &&
        (elapsed_ns < 2 * unseen_ns || own_usage().ru_nvcsw == thread->tick_sleeps)) {
        const uint64_t system_ns = read_tick_times().system_ns;
        if (system_ns == thread->tick_system_ns)
            return periods;
        if (thread->tick_timer < 0)
            thread->tick_system_ns = system_ns;
    }
    uint64_t *pooled = &counter->stats->pooled_weight;
    const uint64_t most = thread->tick_timer >= 0 ? POOLED_TICKS * tick_ns + counter->period : 0;
    *pooled += unseen_ns;
    counter->kernel.recent_unseen_ns += unseen_ns;
    if (*pooled > most) {
        counter_add_remainder(counter, REMAINDER_KERNEL, *pooled - most);
        *pooled = most;
    }
    return 0;
}

static uint64_t system_time_of(const struct thread_counter *counter)
{
    return counter->config->adds_kernel_time && counter->source != NULL
               ? read_tick_times().system_ns
               : 0;
}

void kernel_time_note_cycles(const struct sampled_thread *thread, struct thread_counter *counter,
                             uint64_t weight)
{
    counter->kernel.recent_weight += weight;
    if (thread->tick_timer >= 0 || counter->stats->interrupts % SAMPLES_PER_CHECK != 0)
        return;
    counter_add_remainder(
        counter, REMAINDER_KERNEL,
        advance_cycles(counter, safe_clock_ns(CLOCK_THREAD_CPUTIME_ID), system_time_of(counter)));
    update_rate(&counter->kernel);
}

void kernel_time_account_cycles(struct thread_counter *counter, enum remainder cause,
                                uint64_t cpu_ns)
{
    struct kernel_time *kernel = &counter->kernel;
    /* Time in which the counter was not armed has one cause, whichever mode it was spent in. */
    const bool goes_by_ticks = cause == REMAINDER_THREAD_TAIL && counter->source != NULL &&
                               !is_young(counter, cpu_ns - counter->accounted_ns);
    const uint64_t system_ns = system_time_of(counter);
    if (!goes_by_ticks)
        kernel->system_ns = system_ns;
    counter_add_remainder(counter, REMAINDER_KERNEL, advance_cycles(counter, cpu_ns, system_ns));

    /* The cycles since the last overflow cannot be read, but the time tells. */
    const uint64_t due =
        cycles_in(counter, (uint64_t)(kernel->recent_user_ns > 0 ? kernel->recent_user_ns : 0));
    const uint64_t missing = due > kernel->recent_weight ? due - kernel->recent_weight : 0;
    kernel->recent_user_ns = 0;
    kernel->recent_weight = 0;
    if (cause != REMAINDER_THREAD_TAIL || counter->source == NULL || missing <= counter->period) {
        counter_add_remainder(counter, cause, missing);
    } else if (missing > MOST_SILENT_PERIODS * counter->period +
                             cycles_in(counter, POOLED_TICKS * process.config.tick_ns)) {
        counter_add_remainder(counter, REMAINDER_NOT_COUNTED, missing);
    } else {
        counter_add_remainder(counter, cause, counter->period);
        counter_add_remainder(counter, REMAINDER_KERNEL,
                              goes_by_ticks ? 0 : missing - counter->period);
    }
}
