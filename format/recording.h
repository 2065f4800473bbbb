/* What a recording holds: the types that its writer and its reader share. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DEFAULT_RECORDING "prof-sample.prof"
#define DEFAULT_JOB_DIRECTORY "prof-sample.job"

/* The metadata that says why some of a run's code has no names. */
#define UNNAMED_KEY "prof-sample.unnamed"

/* With a pid, the key of that process's rank; with a tid, of the processors that it may use. */
#define RANK_KEY_PREFIX "prof-sample.rank."
#define CPUS_KEY_PREFIX "prof-sample.cpus."

enum {
    RECORDING_MAX_EVENTS = 8,
    RECORDING_MAX_FIELDS = 8,
};

/* An event that a run samples. */
struct recording_event {
    const char *name;
    const char *source; /* "papi", "perf", "timer" or "outside" */
    const char *reason; /* Why this event and source, as a phrase for the summary. */
    bool is_time;       /* Weights are nanoseconds, not occurrences. */
    bool is_wall;       /* Elapsed time, so weights do not add up to CPU time. */
    bool includes_kernel;
    uint64_t threshold; /* As the user asked. A folded count is weight / threshold. */
};

/* What is known of one launcher's run when it starts. */
struct recording_run {
    char *const *argv; /* Ends with NULL. */
    const char *host;
    int64_t start_unix_ns;
    const char *job; /* Tells the ranks of one job from those of another; NULL outside a job. */
    uint32_t rank;
    uint32_t rank_count; /* 0 outside a job, or if unknown. */
    const struct recording_event *events;
    size_t event_count;
    /* The names of the optional columns: further numbers that each of its samples carries. */
    const char *const *fields;
    size_t field_count;
};

/* The program or library that a module stands for. */
struct module_file {
    const char *path; /* Absolute, or "[vdso]" for this machine's vDSO. */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if it has none. */
    int fd;               /* Open on the file that ran, even if since replaced; or -1. */
};

/* The ids of the modules that every writer starts with. Those added to it come after them. */
enum {
    MODULE_MARKER, /* The address is an enum marker. */
    MODULE_KERNEL, /* The address is the kernel's own. */
    MODULE_FIRST_ADDED,
};

/* Frames that stand for something other than code. Views show them in square brackets. */
enum marker {
    /* The outermost frame of a sampled stack that does not reach the entry point. */
    MARKER_TOO_DEEP,     /* Deeper than the limit. */
    MARKER_BROKEN_STACK, /* No usable unwind rule, or memory that cannot be read. */

    /* The innermost frame of a wall sample of a thread that is off the processor. */
    MARKER_WAITING,

    /*
     * The innermost frame of a remainder: weight that no stack was taken for. With remainders, a
     * time event's weights add up to the process tree's CPU time. A remainder is not a sample.
     */
    MARKER_KERNEL,      /* Kernel time that we may not sample. */
    MARKER_LOST,        /* Samples that found their ring full. */
    MARKER_THROTTLED,   /* The kernel had stopped the counter. */
    MARKER_START_UP,    /* exec and the dynamic loader, before the sampler runs. */
    MARKER_THREAD_TAIL, /* After a thread's last sample; its caller is the start routine. */
    MARKER_UNARMED,     /* No counter could be opened; its caller is the start routine. */
    MARKER_UNPROFILED,  /* Processes and threads that the sampler never entered, and exits. */
    MARKER_PREEMPTED,   /* Of wall time: ready to run, but with no processor. */
    MARKER_NOT_COUNTED, /* Other events had the hardware counter. */
    MARKER_PROFILER,    /* Our own set-up, and our wrappers of the C library's functions. */
    MARKER_COUNT,
    MARKER_FIRST_REMAINDER = MARKER_KERNEL,
};

static inline bool marker_is_waiting(enum marker marker)
{
    return marker == MARKER_WAITING || marker == MARKER_PREEMPTED;
}

struct recording_thread {
    uint32_t pid;
    uint32_t tid;
    const char *program; /* The root frame. After an exec, a thread is added anew. */
    const char *name;
};

struct recording_sample {
    uint64_t time_ns;       /* Since the start. Samples come in order within a thread only. */
    uint64_t weight;        /* In the event's units. */
    uint32_t thread;        /* Its id in the run, not its tid. */
    uint32_t event;         /* An index into the run's events. */
    uint32_t stack;         /* The innermost frame's node. */
    uint32_t region;        /* 0 outside any region. */
    const uint64_t *fields; /* One for each of the run's; NULL if it has none, or for zeros. */
};

enum loss_cause {
    LOSS_RING_FULL,    /* The launcher did not drain in time. */
    LOSS_RING_CORRUPT, /* The target overwrote its ring; counts rings, not samples. */
    LOSS_CAUSE_COUNT,
};

struct recording_event_totals {
    uint64_t interrupts;
    uint64_t interrupt_cost_ns; /* What one costs outside our handler, as measured here. */
    uint64_t handler_ns;
    uint64_t lost[LOSS_CAUSE_COUNT];
    /* throttle_percent is thresholds_throttled / thresholds_due. */
    uint64_t thresholds_due;       /* Interrupts that the asked threshold called for. */
    uint64_t thresholds_throttled; /* Those that back-off or the kernel's throttle withheld. */
    uint64_t kernel_throttle_records;
    uint64_t threads_unarmed;   /* Their counter could not be opened. */
    uint64_t threads_fell_back; /* Sampled through the next source, as `--source auto` allows. */
    uint64_t cpu_ns; /* For cycles, the CPU time that all of the weight stands for; else 0. */
    /* How long it should have had a hardware counter, and for how much of that it had none. */
    uint64_t enabled_ns, uncounted_ns;
};

/* Figures for the run so far. Each set replaces the one before. */
struct recording_totals {
    uint64_t elapsed_ns;
    uint64_t paused_ns; /* Elapsed time with recording off: --delay, --duration, pause. */
    /* The process tree's CPU time; 0 until the run ends. */
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t paused_cpu_ns;   /* The part of it that was spent with recording off. */
    uint64_t launcher_cpu_ns; /* Ours, outside the target, while it ran. */
    uint64_t page_faults;     /* The process tree's; 0 until the run ends. */
    /* The rest of the overhead, beside the launcher's time and the events' interrupts. */
    uint64_t set_up_ns;       /* Entering processes, and arming and disarming threads. */
    uint64_t switch_ns;       /* What events added to context switches. */
    uint64_t refill_ns;       /* An estimate for the caches that the target had to refill. */
    uint64_t before_after_ns; /* The launcher's trials before the run, and naming after it. */
    uint32_t processes_left_running;
    int32_t wait_status; /* As waitpid() gives it; -1 while the target runs, or if we detached. */
    struct recording_event_totals events[RECORDING_MAX_EVENTS];
};

/* Exact times of one region path in one thread, so far. Each replaces the one before. */
struct recording_region_times {
    uint32_t thread;
    uint32_t region;
    uint64_t visits;
    uint64_t inclusive_ns;
    uint64_t shortest_ns;
    uint64_t longest_ns;
};
