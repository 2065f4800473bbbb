#include "src/record/launch/collection.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "src/record/collectors/outside/outside.h"
#include "src/record/collectors/ring/ring_collector.h"
#include "src/record/collectors/wall/wall.h"
#include "src/record/events/budget.h"
#include "src/record/recorder/costs.h"

enum {
    /* At first, and while there is code to learn ahead. Later, a ring that fills wakes us. */
    LEARNING_SLEEP_NS = 4000000,
    /* While threads and libraries come and go, whose files may soon be gone too. */
    LONGEST_SLEEP_NS = 32000000,
    /* Once none has come for a while. Each waking costs a pinned target its caches. */
    STEADY_SLEEP_NS = 128000000,
    STEADY_AFTER_NS = 250000000,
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
    uint64_t start_cpu_ns, before_ns;
    uint64_t arrivals,
        arrived_ns; /* A number that changes with each thread or module, and when it did. */
    _Atomic bool is_over;
};

static uint64_t cpu_with_children_ns(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + timeval_ns(children.ru_utime) +
           timeval_ns(children.ru_stime);
}

/* Both times survive an exec, and a job script often ends with ours. */
static uint64_t inherited_cpu_ns;

__attribute__((constructor)) static void note_inherited_time(void)
{
    inherited_cpu_ns = cpu_with_children_ns();
}

static struct recording_totals with_times(const struct collection *collection,
                                          struct recording_totals totals)
{
    const uint64_t now_ns = monotonic_ns();
    totals.elapsed_ns = now_ns - collection->recorder->start_ns;
    totals.paused_ns = pause_total_ns(collection->recorder->pause_state, now_ns);
    totals.launcher_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - collection->start_cpu_ns;
    return totals;
}

static struct recording_totals with_costs(const struct collection *collection,
                                          uint64_t context_switches, struct recording_totals totals)
{
    recorder_fill_totals(collection->recorder, &totals);
    costs_estimate(collection->recorder, context_switches, &totals);
    totals.before_after_ns = collection->before_ns;
    return totals;
}

static struct recording_totals totals_so_far(const struct collection *collection)
{
    return with_costs(collection, 0,
                      with_times(collection, (struct recording_totals){.wait_status = -1}));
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

static uint64_t longest_sleep_ns(struct collection *collection, uint64_t now_ns)
{
    const struct shared_state *shared = collection->recorder->session->shared;
    const uint64_t arrivals = (uint64_t)shared->thread_count + shared->descriptions_used;
    if (arrivals != collection->arrivals)
        collection->arrived_ns = now_ns;
    collection->arrivals = arrivals;
    return now_ns - collection->arrived_ns < STEADY_AFTER_NS ? LONGEST_SLEEP_NS : STEADY_SLEEP_NS;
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
        if (recorder->plan->budget != 0 && !recorder->plan->from_outside) {
            const struct recording_totals totals = totals_so_far(collection);
            budget_follow(&collection->budget, recorder->plan, recorder->sums, &totals,
                          recorder_cpu_time(recorder), recorder->session->published->periods);
        }
        const uint64_t now_ns = monotonic_ns();
        sleep_ns = stacks_keep_learning(recorder->stacks)
                       ? LEARNING_SLEEP_NS
                       : MIN(2 * sleep_ns, longest_sleep_ns(collection, now_ns));
        if (now_ns >= flush_due_ns) {
            const struct recording_totals totals = totals_so_far(collection);
            recorder_write_totals(recorder, &totals);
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
    collection->before_ns = cpu_with_children_ns() - inherited_cpu_ns;
    collection->thread = g_thread_new("collector", keep_collecting, collection);
}

struct recording_totals collection_finish(struct collection *collection,
                                          struct recording_totals totals, uint64_t context_switches,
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
    totals = with_costs(collection, context_switches, totals);
    recorder_write_totals(collection->recorder, &totals);
    return totals;
}

void collection_free(struct collection *collection)
{
    for (struct collector **each = collection->collectors; *each != NULL; each++)
        (*each)->free(*each);
    g_free(collection);
}
