#include "sampler/handler/sample/sample.h"

#include <sys/prctl.h>

#include "sampler/handler/ring.h"
#include "sampler/handler/sample/arm.h"
#include "sampler/handler/sample/capture.h"
#include "sampler/handler/sample/deferral.h"
#include "sampler/handler/sample/kernel_time.h"
#include "sampler/handler/sample/pacing.h"
#include "sampler/handler/sample/weights.h"

enum {
    PREEMPTED_NS = 500000
};

void refresh_thread_name(struct sampled_thread *thread)
{
    SYSCALL(prctl, PR_GET_NAME, thread->ring->identity.name);
}

/*
 * Our wrappers tell of most renamings. One that goes past them is found at samples 1, 2, 4, 8 and
 * so on, since names are mostly set early.
 */
static void send_name_if_due(struct sampled_thread *thread)
{
    /* Relaxed: the name itself comes from the kernel. */
    const uint32_t renames = atomic_load_explicit(&process.renames, memory_order_relaxed);
    if (renames == thread->renames_seen && (thread->sample_count & (thread->sample_count + 1)) != 0)
        return;
    refresh_thread_name(thread);
    const size_t size = sizeof(struct record) + THREAD_NAME_SIZE;
    size_t room;
    struct record *record = ring_reserve(thread->ring, size, &room);
    if (record == NULL)
        return;
    raw_copy(record + 1, thread->ring->identity.name, THREAD_NAME_SIZE);
    ring_commit(thread->ring, record, RECORD_NAME, size);
    thread->renames_seen = renames;
}

/* `address` is where the event occurred, or 0 if that is where the thread was interrupted. */
static void record_sample(struct sampled_thread *thread, struct thread_counter *counter,
                          const struct interrupt *interrupt, uint64_t weight, uint64_t address)
{
    /* A signal that a guard has held back belongs to the guarded call, not to our wrapper. */
    if (address == 0 && thread->is_leaving_guard)
        address = (uint64_t)guarded_function;
    send_name_if_due(thread);
    if (is_paused()) {
        counter->stats->paused_weight += weight;
    } else if (weight != 0 && !capture_sample(thread, interrupt->context, counter->event, weight,
                                              interrupt->time_ns, address)) {
        counter->stats->samples_lost++;
        counter_add_remainder(counter, REMAINDER_LOST, weight);
    }
    thread->sample_count++;
}

/* Returns false if the signal brought nothing for this counter. */
static bool sample_counter(struct sampled_thread *thread, struct thread_counter *counter,
                           const struct interrupt *interrupt, const struct tick *tick)
{
    const struct overflow overflow = counter->source->weigh(thread, counter, interrupt);
    const bool has_overflowed = overflow.periods != 0 || overflow.throttled_periods != 0;
    if (has_overflowed) {
        record_sample(thread, counter, interrupt,
                      counter_weigh(thread, counter, overflow, interrupt->time_ns),
                      overflow.address);
        counter->stats->interrupts++;
        counter_adapt_period(thread, counter, interrupt->time_ns);
    }
    if (tick != NULL && counter->config->adds_kernel_time && counter->part == 0 &&
        counter->source != &timer_source) {
        const uint64_t weight = kernel_time_at_tick(counter, tick);
        if (weight != 0)
            record_sample(thread, counter, interrupt, weight, 0);
        /* A thread that mostly switches is seldom in user mode, where alone the clock overflows. */
        if (counter->config->is_time && counter->source != NULL)
            counter_choose_source(thread, counter);
    }
    return has_overflowed;
}

/* Charges the counter with the time since `start`, which is on the clock that `was_slow` chose. */
static void charge_handler_time(struct thread_counter *counter, uint64_t start_ns, bool was_slow,
                                bool has_overflowed)
{
    /*
     * A sample that takes this long was probably preempted, so the mean stands in. In case it was
     * not, the next is timed by the thread's own clock, which costs a system call.
     */
    const uint64_t taken_ns =
        safe_clock_ns(was_slow ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC) - start_ns;
    /* Never 0, whatever a wild pointer has left in the ring. */
    const uint64_t interrupts = (uint32_t)counter->stats->interrupts + UINT64_C(1);
    const uint64_t handler_ns =
        was_slow || taken_ns < PREEMPTED_NS ? taken_ns : counter->stats->handler_ns / interrupts;
    counter->was_slow = taken_ns >= PREEMPTED_NS;
    counter->stats->handler_ns += handler_ns;
    counter->stats->by_rate_ns += has_overflowed ? handler_ns : 0;
    counter->window_handler_ns += handler_ns;
}

void sample_thread(struct sampled_thread *thread, struct interrupt *interrupt)
{
    if (!launcher_is_reading())
        disarm_counters(thread);
    if (thread->arming_timer >= 0) {
        if (is_from_timer(interrupt->info, thread->arming_timer))
            deferral_end(thread);
        return;
    }
    interrupt->time_ns = safe_clock_ns(CLOCK_MONOTONIC);
    const bool is_tick =
        thread->tick_timer >= 0 && is_from_timer(interrupt->info, thread->tick_timer);
    const struct tick tick = is_tick ? tick_timer_read(thread, interrupt) : (struct tick){0};
    bool has_overflowed = false, is_first = true;
    FOR_EACH_COUNTER (counter, thread) {
        if (counter->source == NULL)
            continue;
        const bool was_slow = counter->was_slow;
        const uint64_t start_ns = was_slow   ? safe_clock_ns(CLOCK_THREAD_CPUTIME_ID)
                                  : is_first ? interrupt->time_ns
                                             : safe_clock_ns(CLOCK_MONOTONIC);
        is_first = false;
        const bool is_due = sample_counter(thread, counter, interrupt, is_tick ? &tick : NULL);
        charge_handler_time(counter, start_ns, was_slow, is_due);
        has_overflowed |= is_due;
    }
    /* The launcher knows what an overflow costs outside the handler, but not of other signals. */
    if (!has_overflowed)
        thread->ring->stats[0].handler_ns += process.config.signal_cost_ns;
    /* A tick would cut those calls short, or a stop and continue would. */
    if (process.has_bare_calls)
        tick_timer_stop(thread);
    ring_touch(thread->ring);
}
