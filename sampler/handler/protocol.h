/*
 * The memory that the launcher shares with every process of a run. It is System V memory, marked
 * for removal at once: that needs no descriptor in the target and leaves nothing behind.
 * The launcher trusts nothing that a target can write.
 */
#pragma once

#include <linux/futex.h>
#include <pthread.h>
#include <stdalign.h>

#include "sampler/handler/encoding.h"
#include "unwind/walk/walk.h"

enum {
    MAX_EVENTS = 8,
    MAX_COUNTERS = MAX_EVENTS * MAX_CORE_TYPES,
    MAX_RINGS = 8192,     /* Threads alive at once. */
    MAX_MODULES = 16384,  /* Distinct programs and libraries in a run. */
    MAX_MAPPINGS = 16384, /* Those loaded in one process at once. */
    MAX_BUILD_ID = 64,
    MAX_UNPRELOADABLE = 256,
    THREAD_NAME_SIZE = 16,
    THREAD_KINDS = 256,
    RING_SPAN = 1 << 20, /* Address space: a ring uses only as much as is waiting in it. */
    RING_SIZE = RING_SPAN - 2048,
    LARGEST_STACK_COPY = 256 << 10,
    DESCRIPTIONS_SIZE = 4 << 20,
    REGION_AREA_SIZE = 256 << 20,
};

/* Rings come in banks, so that a process with few threads maps, and mlockall() fills, little. */
enum {
    BANK_COUNT = 7,
    FIRST_BANK_RINGS = 16,
};
static const uint32_t BANK_FIRST_RING[BANK_COUNT + 1] = {
    0, FIRST_BANK_RINGS, 64, 256, 1024, 2048, 4096, MAX_RINGS};

static inline uint32_t bank_of_ring(uint32_t ring)
{
    uint32_t bank = 0;
    while (bank + 1 < BANK_COUNT && ring >= BANK_FIRST_RING[bank + 1])
        bank++;
    return bank;
}

/* ---- What to sample ---- */

enum source_id {
    SOURCE_NONE,
    SOURCE_PAPI,
    SOURCE_PERF,
    SOURCE_TIMER,
    SOURCE_COUNT,
};

struct event_config {
    enum source_id source;
    enum source_id fallback; /* For a thread that `source` cannot arm. */
    bool is_time;
    bool includes_kernel;  /* The source itself counts there. */
    bool needs_kernel;     /* It is of no use otherwise, as with context switches or a :k. */
    bool adds_kernel_time; /* It counts in user mode, and the thread's system time is added. */
    bool covers_cpu_time;  /* Its weights, remainders included, stand for all the CPU time. */
    struct event_encoding encoding;
    char papi_name[256];

    uint64_t threshold; /* As asked. A longer period counts as throttling, unless follows_rate. */
    /* A thread whose interrupts come closer than this lengthens its period. 0: never. */
    uint64_t min_interval_ns;
    bool follows_rate;       /* min_interval_ns is the aim, not a guard against overload. */
    bool keeps_period;       /* No jitter: a benchmark multiplies interrupts by the period. */
    uint64_t per_cpu_second; /* For a count that follows CPU time (cycles), else 0. */
    /* The most that it adds to a context switch. A thread that pays too much takes the timer. */
    uint64_t switch_cost_ns;
};

/* Whether the user asked for PAPI itself, so that no thread may open its event without it. */
static inline bool event_insists_on_papi(const struct event_config *config)
{
    return config->source == SOURCE_PAPI && config->fallback == SOURCE_NONE;
}

/* The CPU time that `period` takes, if the event is a clock or cycles; else 0. */
static inline uint64_t event_period_ns(const struct event_config *config, uint64_t period)
{
    if (config->is_time)
        return period;
    return config->per_cpu_second >= 1000 ? period * 1000000 / (config->per_cpu_second / 1000) : 0;
}

/* What restarting the event adds to a context switch, on average, at that period. */
static inline uint64_t event_switch_cost_ns(const struct event_config *config, uint64_t period,
                                            uint64_t tick_ns)
{
    const uint64_t cost_ns = config->switch_cost_ns;
    if (!config->is_time)
        return cost_ns;
    /* A clock costs only if it is due before the next tick: the hardware's timer must then be set.
     */
    return period < tick_ns ? cost_ns - cost_ns * period / tick_ns / 2
                            : cost_ns * tick_ns / period / 2;
}

struct sampler_config {
    bool may_use_sigtrap; /* The kernel holds perf's SIGTRAP back until the return to user mode. */
    uint32_t event_count;
    struct event_config events[MAX_EVENTS];
    bool defers_cpu_timers; /* It does so for the signals of CPU timers. */
    bool samples_ticks;     /* Kernel time gets stacks: see sample/kernel_time.h. */
    uint64_t tick_ns;
    uint64_t signal_cost_ns; /* What it takes to deliver a signal and return from it. */
    uint64_t guard_cost_ns;  /* To block and unblock one. */
};

/* What each context switch costs a thread that has, or once had, any perf event. */
static inline uint64_t perf_switch_cost_ns(const struct sampler_config *config)
{
    return config->signal_cost_ns / 14;
}

/*
 * A clock runs 1 to 3% off, at random. Its samples then sweep through work that repeats at the
 * asked period, and do not always land on the same part of it.
 */
static inline uint64_t jittered_period(uint64_t period, uint32_t random)
{
    const uint64_t percent = period / 100;
    const uint64_t change = percent + random / 2 % (2 * percent + 1);
    return random % 2 ? period + change : period - change;
}

/* ---- A thread's ring ---- */

/* Weight that no stack was taken for. */
enum remainder {
    REMAINDER_KERNEL,
    REMAINDER_LOST,
    REMAINDER_THROTTLED,
    REMAINDER_START_UP,
    REMAINDER_THREAD_TAIL,
    REMAINDER_UNARMED,
    REMAINDER_NOT_COUNTED,
    REMAINDER_PROFILER,
    REMAINDER_COUNT,
};

/* Running totals for one event. They lie outside the ring, so a full ring cannot lose them. */
struct event_stats {
    uint64_t interrupts;
    uint64_t handler_ns;
    uint64_t samples_lost;
    uint64_t throttle_records;
    uint64_t unarmed, fell_back; /* 0 or 1 */
    uint64_t withheld_weight;    /* What a longer period than asked spared from interrupting. */
    uint64_t switch_ns;          /* What restarting a perf event has added to context switches. */
    uint64_t by_rate_ns; /* The part of that and of handler_ns which a longer period would spare. */
    uint64_t paused_weight;
    uint64_t helper_ns;                /* Set-up that another task did for the thread. */
    uint64_t setup_ns;                 /* With arming and disarming. Of the first event only. */
    uint64_t covered_ns;               /* For cycles: the CPU time that the weights stand for. */
    uint64_t enabled_ns, uncounted_ns; /* Of a hardware counter; the latter while others had it. */
    uint64_t remainders[REMAINDER_COUNT];
    /* No total: a clock's periods that passed in the kernel and have no stack yet. */
    uint64_t pooled_weight;
};

struct thread_identity {
    uint32_t number; /* Unique in the run, from 1. */
    uint32_t pid, tid;
    bool has_own_pids; /* It is in a pid namespace, so those two mean nothing to the launcher. */
    uint64_t start_ns; /* CLOCK_MONOTONIC */
    unwind_frame start_routine; /* 0 for a main thread. */
    char program[128];
    char name[THREAD_NAME_SIZE];
};

/* One writer, the thread; one reader, the launcher. Positions count bytes and never wrap. */
struct ring {
    pthread_mutex_t owner; /* Robust and held for life: the kernel marks it at death or exec. */
    struct thread_identity identity;
    _Atomic uint64_t region_address; /* Where the thread keeps its current region; or 0. */

    _Atomic uint64_t head;
    _Atomic uint64_t rewound_to; /* The reader skips to here: an empty ring starts over. */
    _Atomic uint64_t version;    /* Goes up after the statistics or the name change. */
    struct event_stats stats[MAX_EVENTS];

    alignas(64) _Atomic uint64_t tail;
    alignas(RING_SPAN - RING_SIZE) uint8_t data[RING_SIZE];
};
_Static_assert(sizeof(struct ring) == RING_SPAN, "a ring's header has outgrown its room");

enum ring_state {
    RING_FREE,
    RING_CLAIMED,
    RING_LIVE,
};

enum record_kind {
    RECORD_PADDING = 1, /* To the end of the ring: a record never wraps. */
    RECORD_MAPPINGS,    /* Followed by a struct unwind_mapping for each loaded module. */
    RECORD_SAMPLE,
    RECORD_NAME, /* Followed by the thread's name, which holds for the samples after it. */
    /* As RECORD_MAPPINGS, for each change since the last. UNWIND_NO_MODULE stands for an unload. */
    RECORD_MAPPING_CHANGES,
    /* As RECORD_SAMPLE, with no weight: the call that opened the next one's OpenMP region. */
    RECORD_OPENER,
};

struct record {
    uint32_t kind;
    uint32_t size; /* In all; a multiple of 8. */
};

struct sample_record {
    struct record header;
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t weight;
    unwind_frame leaf; /* Unless 0, it takes the place of the innermost frame. */
    uint32_t region;
    /* Unless 0, the stack goes on from the RECORD_OPENER before, at its outermost frame in this. */
    uint32_t runtime_module;
    uint8_t event;
    uint8_t end; /* enum unwind_end. With UNWIND_NOT_LEARNED a stack_copy follows the frames. */
    uint16_t depth;
    unwind_frame frames[];
};

/* What the launcher needs to finish a walk that met code without a rule yet. */
struct stack_copy {
    struct unwind_registers registers;
    uint64_t address; /* Of words[0]. They run to the end of the record. */
    uint64_t words[];
};

/* ---- The run's programs and libraries ---- */

struct module_description {
    uint32_t pid;         /* One process that has it loaded, */
    uint64_t address;     /* and where. */
    uint64_t modified_ns; /* Without a build id, its file's time of modification; else 0. */
    uint32_t build_id_size;
    uint8_t build_id[MAX_BUILD_ID];
    char path[];
};

/* Open addressing by identity. A slot's index is the module's number; slot 0 stays empty. */
struct module_slot {
    _Atomic uint64_t identity;
    _Atomic uint32_t description; /* An offset into `descriptions`; 0 until it is written. */
};

/* ---- All of it ---- */

/* Added to such a pid: its sampler has stopped, so there is no exec to wait for. */
enum {
    UNPRELOADABLE_SANDBOXED = 1 << 30
};

/* See sample/deferral.h. A race between two threads costs one of them its count. */
struct thread_kind {
    _Atomic uint16_t brief_streak, wrong_guesses;
};

/* What targets write. It is one segment with the first bank of rings. */
struct shared_state {
    _Atomic uint32_t launcher_asleep; /* A futex. */
    _Atomic uint32_t thread_count;
    _Atomic uint32_t rings_reached; /* None from this index on has ever been claimed. */
    _Atomic pid_t first_pid;
    _Atomic uint32_t threads_without_ring;
    _Atomic uint32_t descriptions_used;
    /* Processes to sample from outside, by the pids that they know themselves by. 0 is free. */
    _Atomic uint32_t unpreloadable[MAX_UNPRELOADABLE];
    struct thread_kind kinds[THREAD_KINDS];
    struct module_slot modules[MAX_MODULES];

    /* What every process touches lies close together, so that it needs one page table. */
    _Atomic uint8_t ring_states[MAX_RINGS];
    struct ring first_rings[FIRST_BANK_RINGS];
    alignas(8) char descriptions[DESCRIPTIONS_SIZE];
};

struct file_identity {
    uint64_t device, inode;
};

/*
 * What the launcher writes. Targets attach it read-only, so one that has given up the launcher's
 * user cannot write it: the launcher follows the pointers in its mutex.
 */
struct published_state {
    struct unwind_table table;
    uint64_t cookie;          /* Segment numbers get reused; this tells that it is still ours. */
    int bank_ids[BANK_COUNT]; /* The first is the struct shared_state. -1 where there is none. */
    int region_area_id;
    struct file_identity loader; /* The launcher's dynamic loader. */
    struct sampler_config config;
    pthread_mutex_t launcher; /* Robust, and held for as long as anyone reads the rings. */
    _Atomic uint32_t paused;
    _Atomic uint64_t periods[MAX_EVENTS]; /* Threads follow a change at their next sample. */
};

static inline size_t bank_size(uint32_t bank)
{
    return bank == 0 ? sizeof(struct shared_state)
                     : (BANK_FIRST_RING[bank + 1] - BANK_FIRST_RING[bank]) * sizeof(struct ring);
}

/* Reads the lock word, which is the kernel's robust-futex protocol, without taking the lock. */
static inline bool owner_is_alive(const pthread_mutex_t *mutex)
{
    return (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_ACQUIRE) & FUTEX_TID_MASK) != 0;
}

/* A target passes the C library's own functions: a sanitizer's would find fault with a ring. */
static inline void hold_until_exit(pthread_mutex_t *mutex, __typeof__(pthread_mutex_init) *init,
                                   __typeof__(pthread_mutex_trylock) *trylock)
{
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    init(mutex, &attributes);
    trylock(mutex);
}
