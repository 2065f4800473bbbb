/* What the sampler knows of the process that it is in, and of each of its threads. */
#pragma once

#include <linux/perf_event.h>
#include <signal.h>
#include <time.h>

#include "base/handler/nanoseconds.h"
#include "sampler/handler/protocol.h"
#include "unwind/arch/handler/syscall.h"

/* Dynamic TLS would allocate at its first use, which may be in the handler. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* One event in one thread. */
struct thread_counter {
    const struct event_config *config;
    uint32_t event;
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
    bool has_moved_to_timer;
    bool was_slow; /* The last sample took so long that it may have been preempted. */

    int timer; /* The timer source's. */

    /* The other sources'. A perf event has no descriptor: its mapping keeps it alive. */
    struct perf_event_attr attr;
    struct perf_event_mmap_page *mapping;
    size_t mapping_size;
    uint64_t tail; /* How far we have read its records. */
    int papi_descriptor;
    /* On the thread's CPU clock: when the kernel last restarted it, and then stopped it again. */
    uint64_t unthrottled_at_ns, throttled_at_ns;
    uint64_t overflows_unthrottled; /* In between. */
};

enum {
    REMEMBERED_FRAMES = 64,
    PAPI_TLS_SIZE = 16 << 10,
};

struct sampled_thread {
    struct ring *ring; /* NULL if there was none to be had. */
    pid_t tid;
    uint64_t stack_low, stack_high; /* All of it is readable above the stack pointer. */
    uint64_t mappings_sent;         /* The generation that the launcher has for this ring. */
    uint64_t sample_count;
    uint32_t last_depth;
    unwind_frame last_frames[REMEMBERED_FRAMES]; /* A hint for the next walk. */
    const volatile uint32_t *region;
    bool armed, ending, has_papi_state, is_suspended;

    stack_t program_altstack; /* As the program set it. Its size is 0 if there is none. */
    void *(*start_routine)(void *);
    void *argument;
    size_t stack_size;
    signal_bits first_mask; /* As the program sees it. */

    struct thread_counter counters[MAX_EVENTS];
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
    struct sampler_config config;
    pid_t pid;
    bool has_own_pids; /* As in struct thread_identity. */
    int signal;        /* The one that all sources send: SIGTRAP or SIGURG. 0 before start-up. */
    size_t page_size;
    _Atomic bool paused;
    _Atomic bool is_sandboxed; /* A seccomp filter would kill for our system calls: we make none. */
    _Atomic unsigned unloads_under_way;
    struct sigaction program_action; /* What the program believes that our signal does. */
    bool go_handles_signal;
    const struct papi_plugin *papi; /* NULL unless it is loaded. */
    struct unwind_cache cache;

    /* The C library's own, not those of another preloaded library. */
    int (*clock_gettime)(clockid_t, struct timespec *);
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    int (*mutex_init)(pthread_mutex_t *, const pthread_mutexattr_t *);
    int (*mutex_trylock)(pthread_mutex_t *);
};

extern struct process process;
extern THREAD_LOCAL struct sampled_thread *this_thread;

/* Reads a clock past any other preloaded library, whose version may not be signal-safe. */
static inline uint64_t safe_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    process.clock_gettime(clock, &now);
    return timespec_ns(now);
}

static inline bool launcher_is_reading(void)
{
    return process.shared != NULL && !process.is_sandboxed &&
           owner_is_alive(&process.published->launcher);
}

/* False in a vfork child, which shares our memory, and after a fork past the C library. */
static inline bool is_own_process(void)
{
    return process.is_sandboxed || SYSCALL(getpid) == process.pid;
}

/* Whether the caller is `thread`, and has a ring. */
static inline bool is_sampled(const struct sampled_thread *thread)
{
    return thread != NULL && thread->ring != NULL && !process.is_sandboxed &&
           thread->tid == SYSCALL(gettid);
}

static inline bool is_paused(void)
{
    return atomic_load_explicit(&process.paused, memory_order_relaxed) ||
           atomic_load_explicit(&process.published->paused, memory_order_relaxed);
}
