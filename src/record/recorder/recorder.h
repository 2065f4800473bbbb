/* Takes what the collectors find into the recording, and into the run's totals. */
#pragma once

#include "format/writer.h"
#include "src/record/events/plan.h"
#include "src/record/recorder/placement.h"
#include "src/record/recorder/regions.h"
#include "src/record/recorder/stacks.h"
#include "src/record/recorder/thread_names.h"
#include "src/record/session/pause.h"
#include "src/record/session/session.h"

/* A thread that a collector has found. */
struct new_thread {
    struct recording_thread names;
    uint64_t start_ns; /* CLOCK_MONOTONIC; 0 if it is older than the recording. */
    const _Atomic uint64_t *region_address; /* The field of that name in its ring, or NULL. */
    bool has_own_pids;                      /* Its ids are those of another pid namespace. */
};

/*
 * Lets the wall collector hear of each recorder_add_thread() and recorder_note_activity(). `id` is
 * the thread's id in the recording.
 */
struct thread_watcher {
    void (*on_thread)(const struct new_thread *thread, uint32_t id, void *context);
    void (*on_activity)(uint32_t tid, void *context);
    void *context;
};

struct recorder {
    const struct plan *plan;
    struct session *session;
    const struct pause_state *pause_state; /* The caller sets it after recorder_new(). */
    struct writer *writer;
    struct modules *modules;
    struct stacks *stacks;
    struct regions *regions;
    struct thread_names *thread_names;
    struct placement *placement;
    uint64_t start_ns;
    const char *only_region;

    const struct thread_watcher *watcher; /* Or NULL. */

    /* For each event. Collectors add to `sums` themselves, except for the remainders. */
    struct event_stats sums[MAX_EVENTS];
    uint64_t sampled_weight[MAX_EVENTS];
    uint64_t unaccounted_weight[MAX_EVENTS]; /* What recorder_add_unaccounted() recorded. */
    /* As event_stats.covered_ns. It may be too much: a thread can inherit what it is also given. */
    uint64_t covered_outside_ns[MAX_EVENTS];
    uint64_t corrupt_rings;

    uint32_t thread_count;
    _Atomic uint64_t last_activity_ns; /* When a thread was last seen to run. */
};

/*
 * Borrows every argument until recorder_free(). `start_ns` is the time that the recording counts
 * from. Unless `only_region` is NULL, only samples inside a region of that name are kept.
 */
struct recorder *recorder_new(struct session *session, const struct plan *plan,
                              struct writer *writer, uint64_t start_ns, const char *only_region);

/* Returns the thread's id in the recording. */
uint32_t recorder_add_thread(struct recorder *recorder, const struct new_thread *thread);

/* Notes that the thread has just run, or ended. */
void recorder_note_activity(struct recorder *recorder, uint32_t tid);

/*
 * In the sample, time_ns is on CLOCK_MONOTONIC and region is the region library's value. The first
 * form counts it towards the CPU time accounted for; the second, for waits, does not.
 */
void recorder_add_sample(struct recorder *recorder, struct recording_sample sample);
void recorder_add_wait(struct recorder *recorder, struct recording_sample sample);

/* As recorder_add_sample(), within the regions `outer` of the thread that opened its team. */
void recorder_add_worker_sample(struct recorder *recorder, struct recording_sample sample,
                                struct region_path outer);

/*
 * Records weight that has no stack, under the marker for `cause`. The marker is called from the
 * function at `caller`, unless that is 0.
 */
void recorder_add_remainder(struct recorder *recorder, uint32_t thread, uint32_t event,
                            unwind_frame caller, enum remainder cause, uint64_t weight);

/*
 * Records the CPU time in `totals` that no thread accounted for, as the first thread's. If there is
 * none, it adds `target` as that. If the threads account for more (some were never waited for), it
 * raises the totals.
 */
void recorder_add_unaccounted(struct recorder *recorder, struct recording_totals *totals,
                              const struct recording_thread *target);

/* Fills in the totals' events and paused_cpu_ns. */
void recorder_fill_totals(const struct recorder *recorder, struct recording_totals *totals);

/* The target's CPU time so far, as far as the weights tell; 0 if no event stands for it. */
uint64_t recorder_cpu_time(const struct recorder *recorder);

/* Writes the totals with the regions' times. */
void recorder_write_totals(struct recorder *recorder, const struct recording_totals *totals);

void recorder_free(struct recorder *recorder);
