/* The interface of an overflow source. All calls come with every signal blocked. */
#pragma once

#include "sampler/handler/state.h"

/* One of our signals, as it arrived. */
struct interrupt {
    const siginfo_t *info;
    ucontext_t *context;
    uint64_t time_ns;    /* CLOCK_MONOTONIC */
    bool woke_thread;    /* It came in a wait that no guard covers. */
    bool disturbed_wait; /* That wait has failed, or its time counts anew. */
    bool is_at_call_return;
};

/* What a source found when the signal came. */
struct overflow {
    uint64_t periods;           /* How many have ended since it last looked; 0 if none. */
    bool periods_are_exact;     /* If not, several may have collapsed into one. */
    uint64_t throttled_periods; /* An estimate of those that the kernel's throttle hid. */
    uint64_t uncounted_ns; /* Since the last, for how long other events had the hardware counter, */
    uint64_t counted_ns;   /* and for how long this one had. */
    uint64_t address;      /* Where a precise event occurred; else 0. */
};

/* What the handler asks of an armed counter's source. sampler/setup/arm.c does the arming. */
struct overflow_source {
    void (*disarm)(struct sampled_thread *thread, struct thread_counter *counter);
    /* Moves to a new counter->period. After a failure the counter is disarmed. */
    bool (*set_period)(struct sampled_thread *thread, struct thread_counter *counter);
    /* For each of our signals: what the counter has done since the last. */
    struct overflow (*weigh)(struct sampled_thread *thread, struct thread_counter *counter,
                             const struct interrupt *interrupt);
};

extern const struct overflow_source papi_source, perf_source, timer_source;

/* Starts a timer for the calling thread, at counter->period. False if the kernel refuses. */
bool timer_arm(struct sampled_thread *thread, struct thread_counter *counter);

/*
 * Opens counter->attr as perf_buffer_open() does. If this process may no longer sample the kernel,
 * it leaves the kernel out.
 */
bool perf_open(struct sampled_thread *thread, struct thread_counter *counter,
               bool is_single_threaded);

/* Comes with the signal of a timer or of perf's sigtrap, to tell it from the program's own. */
enum {
    SIGNAL_TAG = 0x70726f00
};

/* Creates a timer on `clock` that signals `thread`, and returns its id; -1 if the kernel refuses.
 */
int tagged_timer_create(const struct sampled_thread *thread, clockid_t clock);

/* Has it fire after `first_ns`, and from then on every `interval_ns` unless that is 0. */
bool tagged_timer_set(int timer, uint64_t first_ns, uint64_t interval_ns);

/* Deletes it and sets *timer to -1, unless it is that already. */
void tagged_timer_delete(int *timer);

static inline bool is_from_timer(const siginfo_t *info, int timer)
{
    return info->si_code == SI_TIMER && info->si_timerid == timer;
}

/* Signal-driven I/O carries no tag, but no program asks for it on our signals. */
static inline bool is_from_descriptor(const siginfo_t *info)
{
    return info->si_code == (info->si_signo == SIGTRAP ? SI_SIGIO : POLL_IN);
}

static inline bool signal_is_ours(const siginfo_t *info)
{
    enum {
        TRAP_BY_PERF = 6
    };
    if (info->si_code == SI_TIMER || info->si_code == SI_QUEUE)
        return info->si_value.sival_ptr == (void *)SIGNAL_TAG;
    /* The second word is si_perf_data, which glibc does not name. */
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_BY_PERF)
        return ((const uint64_t *)&info->si_addr)[1] == SIGNAL_TAG;
    return is_from_descriptor(info);
}
