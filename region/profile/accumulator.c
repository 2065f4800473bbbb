#include "region/profile/accumulator.h"

#include <pthread.h>

#include "region/mark/thread.h"
#include "region/support/errors.h"

/* Taken before the control's lock. Annotations never take it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct accumulator *accumulators;
static struct table counted; /* What the timers showed when they were last read. */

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
    table_free(&counted);
    for (struct accumulator *accumulator = accumulators; accumulator != NULL;
         accumulator = accumulator->next)
        table_free(&accumulator->sum);
    unlock();
}

static void watch_forks(void)
{
    pthread_atfork(lock, unlock, clear_after_fork);
}

/* What a thread left open in an earlier session stopped counting when that session ended. */
static uint64_t read_ticks(const struct region_thread *thread, const struct node *node,
                           uint64_t now)
{
    if (node->depth > 0 && thread->session != control.session) {
        const uint64_t ended = control.session_ended;
        const uint64_t ticks = region_timer_ticks(&node->timer, ended, ended);
        /* Pairs with the thread's store of its session, which comes before any new begin. */
        atomic_thread_fence(memory_order_acquire);
        if (thread->session != control.session)
            return ticks;
    }
    return region_timer_ticks(&node->timer, now, LOAD(control.timed_since));
}

static uint64_t take_extreme(_Atomic uint64_t *extreme)
{
    return LOAD(*extreme) != 0 ? atomic_exchange_explicit(extreme, 0, memory_order_relaxed) : 0;
}

static struct reading take_gain(const struct region_thread *thread, struct row *last, uint64_t now,
                                bool was_timed)
{
    struct region_timer *timer = (struct region_timer *)&last->node->timer;
    const uint64_t ticks = read_ticks(thread, last->node, now);
    /* A visit that began after `now` makes the timer read low; the next reading makes it up. */
    const int64_t gained = (int64_t)(ticks - last->reading.ticks);
    const struct reading gain = {
        .ticks = gained > 0 ? (uint64_t)gained : 0,
        .visits = LOAD(timer->visits) - last->reading.visits,
        .shortest_inverted = take_extreme(&timer->shortest_inverted),
        .longest = take_extreme(&timer->longest),
    };
    if (gained > 0 || !was_timed)
        last->reading.ticks = ticks;
    last->reading.visits += gain.visits;
    return gain;
}

/* Reads every timer, and gives what it gained to the accumulators that are running. */
static int settle(void)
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
        bool has_room = table_reserve(&counted, thread->number, &thread->paths.root, count);
        for (struct accumulator *accumulator = accumulators; accumulator != NULL && has_room;
             accumulator = accumulator->next)
            has_room = !accumulator->is_running ||
                       table_reserve(&accumulator->sum, thread->number, &thread->paths.root, count);
        if (!has_room)
            return set_no_memory();

        const uint64_t now = control_now();
        for (size_t i = 0; i < count; i++) {
            const struct reading gain =
                take_gain(thread, &counted.threads[thread->number].at[i], now, was_timed);
            for (struct accumulator *accumulator = accumulators; accumulator != NULL;
                 accumulator = accumulator->next)
                if (accumulator->is_running)
                    reading_add(&accumulator->sum.threads[thread->number].at[i].reading, &gain);
        }
    }
    return 0;
}

void accumulator_init(struct accumulator *accumulator, struct trace *trace)
{
    control_add_watcher(trace);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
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
    control_remove_watcher(accumulator->trace);
    table_free(&accumulator->sum);
}

int accumulator_set_running(struct accumulator *accumulator, bool running)
{
    lock();
    int result = 0;
    if (running && !accumulator->is_running) {
        control_set_running(accumulator->trace, true);
        /* The caller's time is being profiled from now, whether or not it has annotated yet. */
        thread_follow_control();
        result = settle();
        accumulator->is_running = result == 0;
        if (!accumulator->is_running)
            control_set_running(accumulator->trace, false);
    } else if (!running && accumulator->is_running) {
        result = settle();
        accumulator->is_running = false;
        control_set_running(accumulator->trace, false);
    }
    unlock();
    return result;
}

int accumulator_read(struct accumulator *accumulator, struct table *table, struct timescale *scale,
                     bool clear)
{
    lock();
    int result = accumulator->is_running ? settle() : 0;
    if (result == 0 && table != NULL && !table_add(table, &accumulator->sum))
        result = set_no_memory();
    if (result == 0 && clear)
        table_free(&accumulator->sum);
    if (scale != NULL)
        *scale = accumulator->scale;
    unlock();
    return result;
}
