/* Where every sampler's findings go: into the recording, and into the run's totals. */
#pragma once

#include "format/writer.h"
#include "src/record/events/plan.h"
#include "src/record/recorder/stacks.h"
#include "src/record/session/pause.h"
#include "src/record/session/session.h"

/* A thread whose waits can be followed. */
struct new_thread {
    struct recording_thread names;
    uint64_t start_ns; /* CLOCK_MONOTONIC; 0 if it is older than the recording. */
    const _Atomic uint64_t *region_address; /* Or NULL. */
    bool has_own_pids;                      /* Its ids are those of another pid namespace. */
};

struct thread_watcher {
    void (*on_thread)(const struct new_thread *thread, uint32_t id, void *context);
    void (*on_activity)(uint32_t tid, void *context);
    void *context;
};

struct recorder {
    const struct plan *plan;
    struct session *session;
    const struct pause_state *pause_state;
    struct writer *writer;
    struct modules *modules;
    struct stacks *stacks;
    struct regions *regions;
    uint64_t start_ns;
    const char *only_region;

    const struct thread_watcher *watcher; /* Or NULL. */

    /* For each event. Samplers add to `sums` themselves, except for the remainders. */
    struct event_stats sums[MAX_EVENTS];
    uint64_t sampled_weight[MAX_EVENTS];
    uint64_t corrupt_rings;
    _Atomic uint64_t context_switches; /* The process tree's; 0 until the run ends. */
    uint32_t thread_count;
    _Atomic uint64_t last_activity_ns; /* When a thread was last seen to run. */
};

/* `start_ns` is the time that the recording counts from. `only_region` may be NULL. */
struct recorder *recorder_new(struct session *session, const struct plan *plan,
                              struct writer *writer, uint64_t start_ns, const char *only_region);

/* Returns its id in the recording. */
uint32_t recorder_add_thread(struct recorder *recorder, const struct new_thread *thread);

/* The thread has run, or ended. */
void recorder_note_activity(struct recorder *recorder, uint32_t tid);

/*
 * In the sample, time_ns is on CLOCK_MONOTONIC and region is the region library's value. The first
 * form counts it towards the CPU time accounted for; the second, for waits, does not.
 */
void recorder_add_sample(struct recorder *recorder, struct recording_sample sample);
void recorder_add_wait(struct recorder *recorder, struct recording_sample sample);

/* Weight without a stack, under the function at `caller` unless that is 0. */
void recorder_add_remainder(struct recorder *recorder, uint32_t thread, uint32_t event,
                            unwind_frame caller, enum remainder cause, uint64_t weight);

/*
 * Records the CPU time in `totals` that no thread accounted for, under the target's name. If the
 * threads account for more (some were never waited for), it raises the totals.
 */
void recorder_add_unaccounted(struct recorder *recorder, struct recording_totals *totals,
                              const struct recording_thread *target);

/* Fills in the totals' events and paused_cpu_ns, and writes them with the regions' times. */
void recorder_write_totals(struct recorder *recorder, struct recording_totals totals);

void recorder_free(struct recorder *recorder);

/* The context switches at which the event had to be restarted. */
static inline uint64_t recorder_restarting_switches(const struct recorder *recorder, uint32_t event)
{
    const uint64_t all = recorder->context_switches;
    return all - MIN(all, recorder->sums[event].switches_on_timer);
}
