#include "region/profile/tally.h"

#include <pthread.h>

#include "region/mark/thread.h"
#include "region/support/errors.h"

/* Taken before the control's lock. Annotations never take it. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct tally *tallies;
static struct table counted; /* What the meters showed when they were last read. */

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
    for (struct tally *tally = tallies; tally != NULL; tally = tally->next)
        table_free(&tally->sum);
    unlock();
}

static void watch_forks(void)
{
    pthread_atfork(lock, unlock, clear_after_fork);
}

/* What a thread left open in an earlier session stopped counting when that session ended. */
static uint64_t read_ticks(const struct thread *thread, const struct node *node, uint64_t now)
{
    if (node->depth > 0 && thread->session != control.session) {
        const uint64_t ended = control.session_ended;
        const uint64_t ticks = meter_ticks(&node->meter, ended, ended);
        /* Pairs with the thread's store of its session, which comes before any new begin. */
        atomic_thread_fence(memory_order_acquire);
        if (thread->session != control.session)
            return ticks;
    }
    return meter_ticks(&node->meter, now, LOAD(control.timed_since));
}

static uint64_t take_extreme(_Atomic uint64_t *extreme)
{
    return LOAD(*extreme) != 0 ? atomic_exchange_explicit(extreme, 0, memory_order_relaxed) : 0;
}

static struct reading take_gain(const struct thread *thread, struct row *last, uint64_t now,
                                bool was_timed)
{
    struct meter *meter = (struct meter *)&last->node->meter;
    const uint64_t ticks = read_ticks(thread, last->node, now);
    /* A visit that began after `now` makes the meter read low; the next reading makes it up. */
    const int64_t gained = (int64_t)(ticks - last->reading.ticks);
    const struct reading gain = {
        .ticks = gained > 0 ? (uint64_t)gained : 0,
        .visits = LOAD(meter->visits) - last->reading.visits,
        .shortest_inverted = take_extreme(&meter->shortest_inverted),
        .longest = take_extreme(&meter->longest),
    };
    if (gained > 0 || !was_timed)
        last->reading.ticks = ticks;
    last->reading.visits += gain.visits;
    return gain;
}

/* Reads every meter, and gives what it gained to the tallies that are running. */
static int settle(void)
{
    bool was_timed = false;
    const struct timescale scale = control_timescale();
    for (struct tally *tally = tallies; tally != NULL; tally = tally->next)
        if (tally->is_running) {
            was_timed = true;
            tally->scale = scale;
        }

    for (const struct thread *thread = first_thread(); thread; thread = next_thread(thread)) {
        const size_t count = paths_count(&thread->paths);
        bool has_room = table_reserve(&counted, thread->number, &thread->paths.root, count);
        for (struct tally *tally = tallies; tally != NULL && has_room; tally = tally->next)
            has_room = !tally->is_running ||
                       table_reserve(&tally->sum, thread->number, &thread->paths.root, count);
        if (!has_room)
            return set_no_memory();

        const uint64_t now = control_now();
        for (size_t i = 0; i < count; i++) {
            const struct reading gain =
                take_gain(thread, &counted.threads[thread->number].at[i], now, was_timed);
            for (struct tally *tally = tallies; tally != NULL; tally = tally->next)
                if (tally->is_running)
                    reading_add(&tally->sum.threads[thread->number].at[i].reading, &gain);
        }
    }
    return 0;
}

void tally_init(struct tally *tally, struct trace *trace)
{
    control_add_watcher(trace);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    lock();
    *tally = (struct tally){.scale = control_timescale(), .trace = trace, .next = tallies};
    tallies = tally;
    unlock();
}

void tally_destroy(struct tally *tally)
{
    lock();
    struct tally **link = &tallies;
    while (*link != tally)
        link = &(*link)->next;
    *link = tally->next;
    if (tally->is_running)
        control_set_running(tally->trace, false);
    unlock();
    control_remove_watcher(tally->trace);
    table_free(&tally->sum);
}

int tally_set_running(struct tally *tally, bool running)
{
    lock();
    int result = 0;
    if (running && !tally->is_running) {
        control_set_running(tally->trace, true);
        /* The caller's time is being profiled from now, whether or not it has annotated yet. */
        thread_follow_control();
        result = settle();
        tally->is_running = result == 0;
        if (!tally->is_running)
            control_set_running(tally->trace, false);
    } else if (!running && tally->is_running) {
        result = settle();
        tally->is_running = false;
        control_set_running(tally->trace, false);
    }
    unlock();
    return result;
}

int tally_read(struct tally *tally, struct table *table, struct timescale *scale, bool clear)
{
    lock();
    int result = tally->is_running ? settle() : 0;
    if (result == 0 && table != NULL && !table_add(table, &tally->sum))
        result = set_no_memory();
    if (result == 0 && clear)
        table_free(&tally->sum);
    if (scale != NULL)
        *scale = tally->scale;
    unlock();
    return result;
}
