/* What the sampler knows of the process that it is in, and of each of its threads. */
#pragma once

#include <linux/perf_event.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "base/handler/nanoseconds.h"
#include "sampler/handler/protocol.h"
#include "unwind/arch/handler/syscall.h"

/* Dynamic TLS would allocate at its first use, which may be in the handler. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The state of sample/kernel_time.c for one event. */
struct kernel_time {

    uint64_t recent_unseen_ns; /* What was added to the pooled weight since the last tick. */
    /* For cycles. The thread's system time when `accounted_ns` was read. */
    uint64_t system_ns;
    /* User time and the cycles counted in it, which give their rate; and the same, of late. */
    int64_t user_ns, recent_user_ns;
    uint64_t weight, recent_weight;
    uint64_t user_only_looks; /* How often in a row the system time was found unchanged. */
};

/* The state of sources/timer.c. */
struct counter_timers {
    int cpu;              /* Fires at the kernel's tick. */
    int fine;             /* Fires between ticks; -1 until it is needed. */
    uint64_t fine_due_ns; /* CLOCK_MONOTONIC; 0 while the fine timer is not running. */
    uint64_t fine_since_ns;
    uint32_t spare_firings; /* How many more it may make without finding a sample due. */
    uint32_t ticks_to_wait, last_wait;
};

/* A moment in the calling thread, on its CPU clock and on CLOCK_MONOTONIC. */
struct moment {
    uint64_t cpu_ns, monotonic_ns;
};

/* Tells one call of the program's from another, even if both go through the C library. */
struct call_site {
    uint64_t pc, sp;
};

/* One event in one thread. On a hybrid CPU there is one for each type of core. */
struct thread_counter {
    const struct event_config *config;
    uint32_t event;
    uint32_t part; /* As for encoding_attr(). The parts of an event are neighbours, in order. */
    const struct overflow_source *source; /* NULL while it is not armed. */
    struct event_stats *stats;

    uint64_t base_period;    /* The launcher's, when we last looked. */
    uint64_t adapted_period; /* That, as this thread has lengthened it. */
    uint64_t period;         /* As armed: adapted_period with jitter. */

    /* Time events: the thread's CPU time that has been given a weight, and when we last did. */
    uint64_t accounted_ns, accounted_at_ns;

    /* What the period is adapted by (see sample/pacing.h), since the window began. */
    uint64_t window_interrupts, window_start_ns, window_start_cpu_ns, window_handler_ns;
    /* The thread's context switches when we last looked, and its accounted_ns then. */
    uint64_t switches_seen, switches_seen_at_ns;
    uint32_t calm_windows, returns; /* Since it moved to the timer; and how often it came back. */
    bool has_moved_to_timer, has_papi_failed, uses_sigtrap;
    bool was_slow; /* The last sample took so long that it may have been preempted. */

    struct kernel_time kernel;
    struct counter_timers timers;

    /* The other sources'. A perf event has no descriptor: its mapping keeps it alive. */
    struct perf_event_attr attr;
    struct perf_event_mmap_page *mapping;
    size_t mapping_size;
    uint64_t tail; /* How far we have read its records. */
    int papi_descriptor;
    /* On the thread's CPU clock: when the kernel last restarted it, and then stopped it again. */
    uint64_t unthrottled_at_ns, throttled_at_ns;
    uint64_t overflows_unthrottled;        /* In between. */
    uint64_t enabled_ns, running_ns;       /* The kernel's figures at the last overflow. */
    uint64_t late_weight, late_counted_ns; /* Sums in which older periods fade. */
    uint64_t weight_so_far;
    uint64_t overflowed_at_cpu_ns; /* Kept only once it has had to share its hardware counter. */
};

enum {
    REMEMBERED_FRAMES = 64,
    PAPI_TLS_SIZE = 16 << 10,
};

/* The modules whose system calls come under guards where they need them. */
enum known_module {
    KNOWN_LIBC,
    KNOWN_LIBPTHREAD, /* From glibc 2.34, the same. */
    KNOWN_LOADER,
    KNOWN_VDSO,
    KNOWN_SAMPLER,
    KNOWN_LIBURING,
    KNOWN_MODULE_COUNT,
};

/* A thread's own stack: [low, high). */
struct stack_bounds {
    uint64_t low, high;
};

/* The OpenMP region that a thread last served as a worker. See sample/openmp.h. */
struct openmp_team {
    const struct parallel_region *region; /* NULL if there is none. */
    const struct sampled_thread *opener;  /* The record may since have gone to another thread, */
    uint64_t body;                        /* or to a region that this one has no part in. */
};

struct sampled_thread {
    struct ring *ring; /* NULL if there was none to be had. */
    uint32_t ring_index;
    uint32_t renames_seen; /* process.renames when its name last went into the ring. */
    pid_t pid, tid;
    struct stack_bounds stack;
    struct openmp_team team;
    uint64_t mappings_sent; /* The generation that the launcher has for this ring. */
    uint64_t sample_count, broken_stacks;
    uint64_t ring_pages; /* How many it has written to. */
    uint64_t helper_ns;  /* CPU time that with_private_fds() took, and that has no weight yet. */
    const volatile uint32_t *region;
    unwind_frame last_frames[REMEMBERED_FRAMES]; /* A hint for the next walk. */
    uint32_t last_depth;
    bool armed, ending, has_papi_state, is_suspended;

    stack_t program_altstack; /* As the program set it. Its size is 0 if there is none. */
    void *(*start_routine)(void *);
    void *argument;
    size_t stack_size;
    signal_bits first_mask; /* As the program sees it. */

    /* See sample/deferral.h. */
    struct thread_kind *kind; /* NULL once the thread has been judged. */
    uint64_t started_at_cpu_ns;
    int arming_timer; /* -1 unless arming is deferred. */

    /* The timer that finds kernel time, or -1, and the thread's times at its last signal. */
    int tick_timer;
    uint64_t tick_user_ns, tick_system_ns, tick_faults;
    long tick_sleeps;

    uint32_t user_only_ticks; /* In a row. */

    /* See signals/guard.h. */
    bool is_signalled_in_kernel; /* A source can send its signal in the middle of a system call. */

    volatile bool is_leaving_guard;
    /* See signals/restart.h. */
    volatile bool
        sampled_at_return;         /* Our signal came as a call returned, and may have ended it. */
    volatile bool wrapper_repeats; /* The wrapper knows how much of the call's timeout is left. */
    volatile uint32_t program_handlers_run;
    struct call_site
        interrupted;            /* Where one of the program's signals has just made a call fail. */
    struct call_site restarted; /* Where ours last left a call to be made again, */
    bool restart_is_ours;       /* and whether it would have failed even under SA_RESTART. */

    uint32_t counter_count;
    struct thread_counter counters[MAX_COUNTERS];
    /* PAPI's thread-local storage (see handler/papi/state.h). Untouched pages cost nothing. */
    alignas(64) char papi_tls[PAPI_TLS_SIZE];
};

/* A thread's struct lies at the top of a block that holds these stacks below it. */
enum {
    HELPER_STACK_SIZE = 128 << 10,
    ALTSTACK_SIZE = 512 << 10,
};

static inline stack_t thread_altstack(struct sampled_thread *thread)
{
    return (stack_t){.ss_sp = (char *)thread - ALTSTACK_SIZE, .ss_size = ALTSTACK_SIZE};
}

static inline void *thread_helper_stack_top(struct sampled_thread *thread)
{
    return (char *)thread - ALTSTACK_SIZE;
}

struct process {
    struct shared_state *shared; /* NULL unless there is a launcher to sample for. */
    const struct published_state *published;

    pid_t pid;
    bool has_own_pids; /* As in struct thread_identity. */
    int signal;        /* The one that all sources send. 0 before start-up, and in a sandbox. */
    size_t page_size;
    _Atomic bool paused;
    _Atomic bool is_sandboxed; /* A seccomp filter might kill for our system calls: we make none. */
    _Atomic unsigned busy_threads; /* See sampler_enter(). */
    _Atomic unsigned unloads_under_way;
    _Atomic uint32_t renames;        /* Goes up after any of its threads is given a name. */
    struct sigaction program_action; /* What the program believes that our signal does. */
    bool go_handles_signal;
    bool program_reads_signal; /* From a signalfd. */

    bool has_bare_calls; /* It makes system calls past the C library, where no guard is. */
    bool forbids_tsc;    /* So the vDSO's clocks would fault. */
    bool locks_memory;   /* By mlockall(MCL_FUTURE). */
    bool has_filter;     /* A seccomp filter that may make our calls fail. */
    uint32_t known_modules[KNOWN_MODULE_COUNT];
    const struct papi_plugin *papi; /* NULL unless it is loaded. */

    /* The C library's own, not those of another preloaded library. */
    int (*clock_gettime)(clockid_t, struct timespec *);
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    int (*mutex_init)(pthread_mutex_t *, const pthread_mutexattr_t *);
    int (*mutex_trylock)(pthread_mutex_t *);

    /* The large members come last, so that a forked child copies one page. */
    struct sampler_config config;
    struct unwind_cache cache;
};

extern struct process process;
extern THREAD_LOCAL struct sampled_thread *this_thread;

/* Reads a clock past any other preloaded library, whose version may not be signal-safe. */
static inline uint64_t safe_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    if (process.forbids_tsc || process.clock_gettime == NULL)
        SYSCALL(clock_gettime, clock, &now);
    else
        process.clock_gettime(clock, &now);
    return timespec_ns(now);
}

static inline struct moment moment_now(void)
{
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    return (struct moment){cpu_ns, safe_clock_ns(CLOCK_MONOTONIC)};
}

/* The calling thread's page faults and context switches; zeros if the call is refused. */
static inline struct rusage own_usage(void)
{
    struct rusage usage;
    usage.ru_minflt = usage.ru_majflt = usage.ru_nvcsw = usage.ru_nivcsw = 0;
    SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    return usage;
}

/* Loops over the counters of a thread. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument. */
#define FOR_EACH_COUNTER(counter, thread)                                                          \
    for (struct thread_counter *counter = (thread)->counters;                                      \
         counter < (thread)->counters + (thread)->counter_count; counter++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The call that this thread has our signal blocked for, or NULL. See signals/guard.h. */
extern THREAD_LOCAL const void *volatile guarded_function;

/* As process.is_sandboxed, for a vfork child, which must leave its parent's sampling alone. */
extern THREAD_LOCAL bool is_sandboxed_child;

static inline bool is_sandboxed(void)
{
    return process.is_sandboxed || is_sandboxed_child;
}

static inline void sampler_leave(void)
{
    process.busy_threads--;
}

/*
 * Brackets work on the calling thread's counters, so that another thread does not stop them
 * meanwhile to enter a sandbox. False, with no need to leave, once that has begun.
 */
static inline bool sampler_enter(void)
{
    /* Sequentially consistent: either we see the sandbox, or whoever sets it sees us. */
    process.busy_threads++;
    const bool may_enter = !is_sandboxed();
    if (!may_enter)
        sampler_leave();
    return may_enter;
}

static inline bool launcher_is_reading(void)
{
    return process.shared != NULL && !is_sandboxed() &&
           owner_is_alive(&process.published->launcher);
}

/* False in a vfork child, which shares our memory, and after a fork past the C library. */
static inline bool is_own_process(void)
{
    return is_sandboxed() || SYSCALL(getpid) == process.pid;
}

/* Whether the caller is `thread`, and has a ring. */
static inline bool is_sampled(const struct sampled_thread *thread)
{
    return thread != NULL && thread->ring != NULL && !is_sandboxed() &&
           thread->tid == SYSCALL(gettid);
}

static inline bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Whether our signal may be blocked while the program waits: not if the program awaits it too. */
static inline bool can_guard_calls(void)
{
    return !has_handler(&process.program_action) && !process.program_reads_signal;
}

static inline bool is_paused(void)
{
    return atomic_load_explicit(&process.paused, memory_order_relaxed) ||
           atomic_load_explicit(&process.published->paused, memory_order_relaxed);
}
