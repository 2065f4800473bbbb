/*
 * The one model that every view reads: any number of recordings or folded files, filtered, named,
 * and summed into one call tree.
 *
 *     tally -> node -> frame -> function       which stack, and how much of which event
 *           -> thread -> run                   who ran it
 *           -> region                          under which annotation
 *
 * Things refer to each other by index. Every string is valid UTF-8 without control characters
 * (see text_printable()), and never NULL unless it says so; a view escapes only for its own
 * syntax. sums.h adds tallies up.
 */
#pragma once

#include <glib.h>

#include "format/overhead.h"
#include "format/recording.h"
#include "report/profile/activity.h"
#include "report/profile/filter.h"

enum {
    /* Deeper frames are replaced by one marker, so a view may recurse over the tree. */
    PROFILE_MAX_DEPTH = 10000,
};

enum function_kind {
    FUNCTION_CODE,
    FUNCTION_LABEL,     /* The root, a program's name, or a thread's. */
    FUNCTION_REGION,    /* With `under_regions`. */
    FUNCTION_MARKER,    /* [too deep], [broken stack] or [waiting]. */
    FUNCTION_REMAINDER, /* Weight that no stack was taken for, such as [kernel time]; a leaf. */
};

/* One for each name in each module, so overloads are one function unless `full_names` is set. */
struct profile_function {
    const char *name;      /* The one to show. */
    const char *full_name; /* Of the first overload met. */
    const char *module;    /* Its path; "" if it has none. */
    const char *file;      /* "" if unknown. */
    uint32_t first_line;   /* 0 if unknown. */
    enum function_kind kind;
    enum marker marker; /* MARKER_COUNT unless it is a marker or a remainder. */
};

/* Without `with_lines` there is one frame for each function, with the same index, and no line. */
struct profile_frame {
    uint32_t function;
    uint32_t line;        /* Being run, or calling the next frame; 0 if unknown. */
    const char *file;     /* Of `line`; "" if unknown. */
    const char *raw_file; /* The same, as bytes to open. Not for showing. */
    bool is_inlined;      /* Into the frame above. Without `with_lines`: wherever it was seen. */
};

/*
 * Node 0 is the root, "all", and its children are the programs. Nodes are in depth-first order
 * with siblings sorted by name, so a node's subtree is the range [node, end), and its children are
 *     for (child = node + 1; child < nodes[node].end; child = nodes[child].end)
 * Every leaf has a tally, of one event or another.
 */
struct profile_node {
    uint32_t parent; /* The root's is 0. */
    uint32_t frame;
    uint32_t end;
    uint16_t depth;   /* The root's is 0. */
    uint8_t activity; /* Of the stacks that end here. */
};

/* Samples with one stack. Several tallies may have the same node, thread, event and region. */
struct profile_tally {
    uint64_t weight;  /* In the event's units. */
    uint64_t samples; /* 0 for a remainder. */
    uint32_t node;    /* The innermost frame. */
    uint32_t thread;
    uint32_t event;
    uint32_t region;
};

struct profile_sample {
    uint64_t time_ns; /* Since the start of its run. */
    uint64_t weight;
    uint32_t node;
    uint32_t thread;
    uint32_t event;
    uint32_t region;
};

/* One for each name; different events are never summed. */
struct profile_event {
    /* Of the first run that has it, but with the least threshold of any; that is at least 1. */
    struct recording_event info;
    /* weight * scale is seconds for a time event, and occurrences for any other. */
    double scale;
    uint64_t weight; /* Of its tallies. Below 2^63. */
    uint64_t samples;
    uint64_t unfiltered_weight;
    uint64_t timed_weight;                /* The part of that which totals.cpu_ns stands for. */
    struct recording_event_totals totals; /* Summed over the runs; interrupt_cost_ns is the mean. */
};

/* What one launcher recorded: a rank of a job, or a whole process tree. Or one folded file. */
struct profile_run {
    const char *path;
    const char *command; /* Quoted as for a shell; "" for a folded file. */
    const char *host;
    const char *job; /* NULL outside a job. */
    uint32_t rank;
    uint32_t rank_count;
    int64_t start_unix_ns;
    uint64_t offset_ns; /* Of its start, from that of the first rank of its job. */
    bool is_complete;
    bool is_folded;
    bool has_times;                 /* False if merged or folded: it gives no profile_sample. */
    uint64_t events;                /* Bit N is set if it recorded the profile's event N. */
    const char *const *metadata;    /* Key, value, key, value, NULL. */
    struct recording_totals totals; /* Its `events` are in the run's order, not the profile's. */
};

static const uint32_t NO_RANK = UINT32_MAX;

enum {
    SPAN_WORDS = 4,
    /* MPI_Init and MPI_Finalize poll, so a longer time without a sample is not theirs. */
    LONGEST_MPI_GAP_NS = 100 * 1000 * 1000,
};

/* When a thread was sampled, since the start of its run. All 0 if that is unknown. */
struct thread_span {
    uint64_t first_ns, last_ns; /* For a thread that calls MPI_Init, from there to MPI_Finalize. */
    uint64_t initialised_ns;    /* Its last sample in MPI_Init; or 0. */
    uint64_t outside_ns;        /* From its first sample to MPI_Init, and from MPI_Finalize on. */
    bool has_finalised;
    uint64_t running[SPAN_WORDS]; /* A bit for each equal part of the run in which it ran. */
};

struct profile_thread {
    uint32_t run;
    uint32_t pid;
    uint32_t tid;
    uint32_t rank; /* Its run's, or its own process's under `prof-sample mpirun`; or NO_RANK. */
    const char *program;
    const char *name;
    const char *cpus;        /* Those that it may use, as in "0-3,8"; NULL if unknown. */
    struct thread_span span; /* Unless threads are merged; likewise the next. */
    bool runs_openmp;
};

/* A path of nested regions. Region 0 stands for none; a parent comes before its children. */
struct profile_region {
    uint32_t parent;
    const char *kind;
    const char *name;
};

struct profile {
    struct profile_function *functions; /* Some may have no node, after filtering. */
    struct profile_frame *frames;
    struct profile_node *nodes;
    struct profile_tally *tallies;
    struct profile_event *events; /* A view of a single event shows the first. */
    struct profile_run *runs;
    struct profile_thread *threads; /* Those that the filter lets through. */
    struct profile_region *regions;
    /* Exact, for the selected threads and regions; the other filters cannot apply. */
    struct recording_region_times *region_times;
    struct profile_sample *samples; /* With `with_samples`: sorted by thread, then time. */
    uint32_t function_count;
    uint32_t frame_count;
    uint32_t node_count;
    uint32_t tally_count;
    uint32_t event_count; /* 0 only for a recording of regions alone. */
    uint32_t run_count;
    uint32_t thread_count;
    uint32_t region_count;
    uint32_t region_time_count;
    uint32_t sample_count;

    /* Of the selected runs as a whole, whatever the other filters. */
    uint64_t elapsed_ns; /* The longest run's. */
    uint64_t cpu_ns;     /* Of the process trees; 0 if unknown. */

    uint64_t from_ns, until_ns; /* The filter's range of time. */
    bool has_whole_threads; /* Each thread's tallies are its own, and no stack is filtered out. */

    uint64_t lost_samples;
    struct overhead overhead;
    double overhead_percent; /* Of cpu_ns and the launchers' together; NAN if unknown. */
    double throttle_percent;
    bool is_complete;

    GPtrArray *warnings; /* For the user: incomplete, damaged or missing inputs, and the like. */
    GStringChunk *strings;
};

/* What to load. Zeroed, it asks for everything, summed by function. */
struct profile_request {
    struct profile_filter filter;
    bool full_names;
    bool runtime_frames; /* Keeps the frames within MPI, OpenMP and GPU runtimes. */
    bool with_lines;     /* Frames, and so nodes, differ by file, line and inlining. */
    bool with_samples;   /* Fills `samples`. */
    size_t max_samples;  /* If there are more, `samples` is left empty; 0 for any number. */
    bool
        merge_threads; /* Faster: a tally's thread is only right as to its run, rank and program. */
    bool under_threads; /* Puts each thread's label between the program and its stacks. */
    bool under_regions; /* Likewise the region path. */
};

/*
 * `paths` ends with NULL. Each is a recording, a directory of them, a folded file, or "-". Of
 * several inputs, those that cannot be read become warnings, provided that one can be. The result
 * has at least one run, and borrows nothing from the arguments. Free it with profile_free().
 */
struct profile *profile_load(const char *const *paths, const struct profile_request *request,
                             GError **error);

void profile_free(struct profile *profile);
typedef struct profile Profile; /* For g_autoptr(). */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline const struct profile_function *profile_node_function(const struct profile *profile,
                                                                   uint32_t node)
{
    return &profile->functions[profile->frames[profile->nodes[node].frame].function];
}

/* "name (tid)", after the rank in a job. Free it with g_free(). */
char *profile_thread_label(const struct profile_thread *thread, const struct profile_run *run);

/* "outer/inner". Free it with g_free(). */
char *profile_region_path(const struct profile *profile, uint32_t region);

/* A weight as people read it: "1.25 s", "340 ms" or "12.5 M". Free it with g_free(). */
char *profile_format_weight(const struct profile_event *event, double weight);

/*
 * Sets matches[f], for every function f, to whether the user's pattern names it, and returns how
 * many it names. If some are called exactly that, it names those; otherwise it matches as a regular
 * expression or as a substring, in any letter case.
 */
uint32_t profile_match_functions(const struct profile *profile, const char *pattern, bool *matches);

/* Sets the error for a pattern, or lines of them, that named no function. Returns false. */
bool profile_no_match(const char *patterns, GError **error);

/* A static string, in square brackets as views show it. */
const char *profile_marker_name(enum marker marker);
