/*
 * A profile while its inputs are being read. For the files of this folder only.
 *
 * Functions, frames and nodes are interned: asking for one that exists returns its index, and
 * otherwise adds it.
 */
#pragma once

#include "base/pair_map.h"
#include "format/reader.h"
#include "report/profile/profile.h"
#include "symbols/naming.h"

enum {
    BUILDER_MAX_EVENTS = 64,
    NOT_SELECTED = -1
};

struct builder {
    const struct profile_request *request;
    /* The filter's range of time, [from_ns, until_ns). */
    uint64_t from_ns;
    uint64_t until_ns;
    /* Holds the raw strings, which are known here by their ids, and the regions. */
    struct catalog *catalog;
    struct naming naming;
    struct profile *profile; /* Until builder_finish(), it has only its strings and warnings. */

    /* These become the profile's arrays. */
    GArray *functions;
    GArray *frames;
    GArray *tallies;
    GArray *events;
    GArray *runs;
    GArray *threads;
    GArray *region_times;
    GArray *samples;
    struct tree tree;    /* Its keys are frames. */
    GArray *depths;      /* uint16_t, for each node. */
    uint8_t *activities; /* Likewise, from builder_find_activities(). */

    GPtrArray *printable; /* Each string's printable copy, by id; NULL until it is needed. */
    struct pair_map function_ids;
    struct pair_map frame_ids;
    struct pair_map tally_ids; /* Of the run that is being read. */
    GArray *last_tallies;      /* uint32_t, by node: its latest tally. May be stale. */
    GArray *location_spans;    /* struct span into location_frames, by the catalog's location. */
    GArray *location_frames;   /* uint32_t */
    GArray *location_phases;   /* uint8_t, by the catalog's location: see spans.c. */
    GArray *region_selected;   /* bool, by the catalog's region. */
    GHashTable *events_seen;   /* Names, selected or not. */
    GHashTable *ranks_seen;    /* Of recording_rank_key(). */
    uint32_t repeated_ranks;
    bool has_too_many_samples;
    struct builder_costs {

        double cpu_ns; /* Where a run did not end, as far as its samples tell. */
        double thresholds_due;
        double thresholds_throttled;
        uint64_t lost_samples;
    } costs;
};

struct span {
    uint32_t first;
    uint32_t count;
};

/* Borrows `request` until builder_clear(), which also frees a profile that was not handed over. */
void builder_init(struct builder *builder, const struct profile_request *request);
void builder_clear(struct builder *builder);

/* A printable copy that the profile owns. Equal strings give the same pointer. */
const char *builder_text(struct builder *builder, const char *raw);

/* Adds the message's first line to the profile's warnings. */
void builder_warn(struct builder *builder, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The frame for something that has only a name. */
uint32_t builder_plain_frame(struct builder *builder, const char *name, enum function_kind kind);

/* The frame called `name` that stands for others, such as the function `like`, in its module. */
uint32_t builder_stand_in_frame(struct builder *builder, const char *name, uint32_t like);

/* The frames of one of the catalog's locations, outermost first. Valid until the next call. */
const uint32_t *builder_location_frames(struct builder *builder, uint32_t location,
                                        uint32_t *count);

/* The frame for a name from a folded file. One such as "[waiting]" becomes a marker again. */
uint32_t builder_folded_frame(struct builder *builder, const char *name);

/*
 * The node for `frame` under the node `parent`; 0 is the root. All frames from PROFILE_MAX_DEPTH on
 * share one [too deep] node.
 */
uint32_t builder_child(struct builder *builder, uint32_t parent, uint32_t frame);

/*
 * The index of the profile's event of this name, which is added if it is new. NOT_SELECTED if the
 * filter leaves it out or there are too many.
 */
int builder_add_event(struct builder *builder, const struct recording_event *event);

/*
 * Adds a run's costs and losses. Both arrays are indexed by the run's own events: `events` holds
 * what builder_add_event() returned, and `weights` the sum of the samples before any filter.
 */
void builder_note_totals(struct builder *builder, const struct recorded_run *run, const int *events,
                         const uint64_t *weights);

/*
 * Each adds one input, whose contents are `bytes`; `path` names it in messages. On failure, part of
 * it may have been added. builder_add_folded() takes over the caller's reference to `bytes`.
 */
bool builder_add_recording(struct builder *builder, const char *path, GBytes *bytes,
                           GError **error);
bool builder_add_folded(struct builder *builder, const char *path, GBytes *bytes, GError **error);

/*
 * Sets builder->activities, and each thread's `runs_openmp`. Unless the request keeps them, it also
 * adds each stack again without the frames of runtimes, and returns that node for each one that
 * there was; else NULL. Free it with g_free().
 */
uint32_t *builder_find_activities(struct builder *builder);

/*
 * Applies the filters on stacks, orders everything, and hands the profile over to the caller. Only
 * builder_clear() may follow, and it must.
 */
struct profile *builder_finish(struct builder *builder, GError **error);
