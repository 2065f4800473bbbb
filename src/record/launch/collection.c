#include "src/record/launch/collection.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "src/record/collectors/outside/outside.h"
#include "src/record/collectors/ring/ring_collector.h"
#include "src/record/collectors/wall/wall.h"
#include "src/record/events/budget.h"

enum {
    /* Until we have learned a page of code, each sample in it costs a copy of the stack. */
    LEARNING_SLEEP_NS = 4000000,
    LONGEST_SLEEP_NS = 32000000,
    /*
     * The first flush is early, since a job that is killed as a whole leaves only what was written.
     */
    FIRST_FLUSH_NS = 100000000,
    LONGEST_FLUSH_INTERVAL_NS = 900000000,
};

/* The wall collector comes last, since it follows the threads that the others find. */
static collector_constructor *const CONSTRUCTORS[] = {ring_collector_new, outside_collector_new,
                                                      wall_collector_new};

struct collection {
    struct recorder *recorder;
    struct collector *collectors[G_N_ELEMENTS(CONSTRUCTORS) + 1]; /* Ends with NULL. */
    struct budget budget;
    GThread *thread;
    uint64_t start_cpu_ns;
    _Atomic bool is_over;
};

static struct recording_totals with_times(const struct collection *collection,
                                          struct recording_totals totals)
{
    const uint64_t now_ns = monotonic_ns();
    totals.elapsed_ns = now_ns - collection->recorder->start_ns;
    totals.paused_ns = pause_total_ns(collection->recorder->pause_state, now_ns);
    totals.launcher_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - collection->start_cpu_ns;
    return totals;
}

/* Runs each collector once, and returns the nanoseconds within which to do so again. */
static uint64_t collect(struct collection *collection, bool is_last)
{
    uint64_t timeout_ns = UINT64_MAX;
    for (struct collector **each = collection->collectors; *each != NULL; each++) {
        const uint64_t its_ns = (*each)->collect(*each, is_last);
        timeout_ns = MIN(timeout_ns, its_ns);
    }
    return timeout_ns;
}

static gpointer keep_collecting(gpointer argument)
{
    struct collection *collection = argument;
    struct recorder *recorder = collection->recorder;
    _Atomic uint32_t *asleep = &recorder->session->shared->launcher_asleep;
    uint64_t flush_due_ns = recorder->start_ns + FIRST_FLUSH_NS, sleep_ns = LEARNING_SLEEP_NS;
    for (;;) {
        /* Set first: whoever clears it from here on has made work for the next round. */
        *asleep = 1;
        if (collection->is_over)
            return NULL;
        const uint64_t timeout_ns = collect(collection, false);
        budget_follow(&collection->budget, recorder->plan, recorder->sums,
                      recorder->session->published->periods);
        sleep_ns = stacks_keep_learning(recorder->stacks) ? LEARNING_SLEEP_NS
                                                          : MIN(2 * sleep_ns, LONGEST_SLEEP_NS);
        const uint64_t now_ns = monotonic_ns();
        if (now_ns >= flush_due_ns) {
            recorder_write_totals(
                recorder, with_times(collection, (struct recording_totals){.wait_status = -1}));
            writer_flush(recorder->writer);
            flush_due_ns =
                now_ns + MIN(2 * (now_ns - recorder->start_ns), LONGEST_FLUSH_INTERVAL_NS);
        }
        syscall(SYS_futex, asleep, FUTEX_WAIT, 1,
                &(struct timespec){.tv_nsec = (long)MIN(sleep_ns, timeout_ns)});
    }
}

struct collection *collection_new(struct recorder *recorder)
{
    struct collection *collection = g_new0(struct collection, 1);
    collection->recorder = recorder;
    struct collector **next = collection->collectors;
    for (size_t i = 0; i < G_N_ELEMENTS(CONSTRUCTORS); i++)
        if ((*next = CONSTRUCTORS[i](recorder)) != NULL)
            next++;
    return collection;
}

bool collection_follow(struct collection *collection, uint32_t pid, GError **error)
{
    for (struct collector **each = collection->collectors; *each != NULL; each++)
        if ((*each)->follow != NULL && !(*each)->follow(*each, pid, error))
            return false;
    return true;
}

void collection_start(struct collection *collection)
{
    collection->start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    collection->thread = g_thread_new("collector", keep_collecting, collection);
}

void collection_finish(struct collection *collection, struct recording_totals totals,
                       const struct recording_thread *target)
{
    _Atomic uint32_t *asleep = &collection->recorder->session->shared->launcher_asleep;
    collection->is_over = true;
    *asleep = 0;
    syscall(SYS_futex, asleep, FUTEX_WAKE, 1);
    g_thread_join(collection->thread);

    collect(collection, true);
    for (struct collector **each = collection->collectors; *each != NULL; each++)
        if (totals.wait_status != -1 && (*each)->process_count != NULL)
            totals.processes_left_running += (*each)->process_count(*each);
    totals = with_times(collection, totals);
    recorder_add_unaccounted(collection->recorder, &totals, target);
    recorder_write_totals(collection->recorder, totals);
}

void collection_free(struct collection *collection)
{
    for (struct collector **each = collection->collectors; *each != NULL; each++)
        (*each)->free(*each);
    g_free(collection);
}
