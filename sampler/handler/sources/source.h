/* The interface of an overflow source. All calls come with every signal blocked. */
#pragma once

#include "sampler/handler/state.h"

/* What a source found when the signal came. */
struct overflow {
    uint64_t periods;           /* How many have ended since it last looked; 0 if none. */
    bool periods_are_exact;     /* If not, several may have collapsed into one. */
    uint64_t throttled_periods; /* An estimate of those that the kernel's throttle hid. */
};

/* What the handler asks of an armed counter's source. sampler/setup/arm.c does the arming. */
struct overflow_source {
    void (*disarm)(struct thread_counter *counter);
    /* Moves to a new counter->period. After a failure the counter is disarmed. */
    bool (*set_period)(struct sampled_thread *thread, struct thread_counter *counter);
    /*
     * For each of our signals, whose `info` and `context` these are: what the counter has done
     * since.
     */
    struct overflow (*weigh)(struct thread_counter *counter, const siginfo_t *info,
                             ucontext_t *context);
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

/* The event whose tag the signal carries, or -1. */
static inline int signal_event(const siginfo_t *info)
{
    enum {
        TRAP_BY_PERF = 6
    };
    uint64_t tag = 0;
    if (info->si_code == SI_TIMER)
        tag = (uint64_t)info->si_value.sival_ptr;
    else if (info->si_signo == SIGTRAP && info->si_code == TRAP_BY_PERF)
        tag = ((const uint64_t *)&info->si_addr)[1]; /* si_perf_data, which glibc does not name. */
    return tag - SIGNAL_TAG < MAX_EVENTS ? (int)(tag - SIGNAL_TAG) : -1;
}

static inline bool signal_is_ours(const siginfo_t *info)
{
    /* Signal-driven I/O carries no tag, but no program asks for it on these signals. */
    return signal_event(info) >= 0 ||
           (info->si_code == SI_QUEUE && info->si_value.sival_ptr == (void *)SIGNAL_TAG) ||
           info->si_code == (info->si_signo == SIGTRAP ? SI_SIGIO : POLL_IN);
}
