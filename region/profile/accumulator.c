#include "region/profile/accumulator.h"

#include <pthread.h>

#include "region/mark/thread.h"
#include "region/support/errors.h"

/* Taken before the control's lock. Annotations never take it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct accumulator *accumulators;
static struct timer_table last_readings; /* What the timers showed when they were last read. */

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

static void clear_after_fork(void)
{
    timer_table_free(&last_readings);
    for (struct accumulator *accumulator = accumulators; accumulator != NULL;
         accumulator = accumulator->next)
        timer_table_free(&accumulator->sum);
    unlock();
}

static void register_fork_handlers(void)
{
    pthread_atfork(lock, unlock, clear_after_fork);
}

/* What a thread had open when tracking was disabled stopped counting at that time. */
static uint64_t read_ticks(const struct region_thread *thread, const struct node *node,
                           uint64_t now)
{
    if (node->depth > 0 && thread->disable_count != control.disable_count) {
        const uint64_t ended = control.disabled_at;
        const uint64_t ticks = region_timer_ticks(&node->timer, ended, ended);
        /* Pairs with the thread's store of disable_count, which comes before any new begin. */
        atomic_thread_fence(memory_order_acquire);
        if (thread->disable_count != control.disable_count)
            return ticks;
    }
    return region_timer_ticks(&node->timer, now, LOAD(control.timed_since));
}

/* Resets it, so that each reading has the extremes of only the visits since the last. */
static uint64_t take_extreme(_Atomic uint64_t *extreme)
{
    return LOAD(*extreme) != 0 ? atomic_exchange_explicit(extreme, 0, memory_order_relaxed) : 0;
}

/*
 * Returns the change in a timer since `last`, and updates `last`. `was_timed` says whether any
 * accumulator ran in between.
 */
static struct timer_reading take_delta(const struct region_thread *thread, struct timer_row *last,
                                       uint64_t now, bool was_timed)
{
    struct region_timer *timer = (struct region_timer *)&last->node->timer;
    const uint64_t ticks = read_ticks(thread, last->node, now);
    /* A visit that began after `now` makes the timer read low; the next reading makes it up. */
    const int64_t increase = (int64_t)(ticks - last->reading.ticks);
    const struct timer_reading delta = {
        .ticks = increase > 0 ? (uint64_t)increase : 0,
        .visits = LOAD(timer->visits) - last->reading.visits,
        .shortest_inverted = take_extreme(&timer->shortest_inverted),
        .longest = take_extreme(&timer->longest),
    };
    if (increase > 0 || !was_timed)
        last->reading.ticks = ticks;
    last->reading.visits += delta.visits;
    return delta;
}

/* Reads every timer, and adds its change to the accumulators that are running. Needs the mutex. */
static int read_timers(void)
{
    bool was_timed = false;
    const struct timescale scale = control_timescale();
    for (struct accumulator *accumulator = accumulators; accumulator != NULL;
         accumulator = accumulator->next)
        if (accumulator->is_running) {
            was_timed = true;
            accumulator->scale = scale;
        }

    for (const struct region_thread *thread = first_thread(); thread;
         thread = next_thread(thread)) {
        const size_t count = paths_count(&thread->paths);
        bool has_room =
            timer_table_reserve(&last_readings, thread->number, &thread->paths.root, count);
        for (struct accumulator *accumulator = accumulators; accumulator != NULL && has_room;
             accumulator = accumulator->next)
            has_room =
                !accumulator->is_running ||
                timer_table_reserve(&accumulator->sum, thread->number, &thread->paths.root, count);
        if (!has_room)
            return set_no_memory();

        const uint64_t now = control_now();
        for (size_t i = 0; i < count; i++) {
            const struct timer_reading delta =
                take_delta(thread, &last_readings.threads[thread->number].at[i], now, was_timed);
            for (struct accumulator *accumulator = accumulators; accumulator != NULL;
                 accumulator = accumulator->next)
                if (accumulator->is_running)
                    timer_reading_add(&accumulator->sum.threads[thread->number].at[i].reading,
                                      &delta);
        }
    }
    return 0;
}

void accumulator_init(struct accumulator *accumulator, struct trace *trace)
{
    control_add_consumer(trace);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handlers);
    lock();
    *accumulator =
        (struct accumulator){.scale = control_timescale(), .trace = trace, .next = accumulators};
    accumulators = accumulator;
    unlock();
}

void accumulator_destroy(struct accumulator *accumulator)
{
    lock();
    struct accumulator **link = &accumulators;
    while (*link != accumulator)
        link = &(*link)->next;
    *link = accumulator->next;
    if (accumulator->is_running)
        control_set_running(accumulator->trace, false);
    unlock();
    control_remove_consumer(accumulator->trace);
    timer_table_free(&accumulator->sum);
}

int accumulator_set_running(struct accumulator *accumulator, bool running)
{
    lock();
    int result = 0;
    if (running && !accumulator->is_running) {
        control_set_running(accumulator->trace, true);
        /* The caller's time is being profiled from now, whether or not it has annotated yet. */
        thread_follow_control();
        result = read_timers();
        accumulator->is_running = result == 0;
        if (!accumulator->is_running)
            control_set_running(accumulator->trace, false);
    } else if (!running && accumulator->is_running) {
        result = read_timers();
        accumulator->is_running = false;
        control_set_running(accumulator->trace, false);
    }
    unlock();
    return result;
}

int accumulator_read(struct accumulator *accumulator, struct timer_table *table,
                     struct timescale *scale, bool clear)
{
    lock();
    int result = accumulator->is_running ? read_timers() : 0;
    if (result == 0 && table != NULL && !timer_table_add(table, &accumulator->sum))
        result = set_no_memory();
    if (result == 0 && clear)
        timer_table_free(&accumulator->sum);
    if (scale != NULL)
        *scale = accumulator->scale;
    unlock();
    return result;
}
