/*
 * Gives stacks to the time that a thread spends in the kernel, with no signal from inside it.
 *
 * Clocks and cycles count in user mode only. Beside them runs a CPU timer, whose signal the kernel
 * holds back until the thread returns to user mode. The kernel books each of its ticks as user or
 * system time, so the handler can tell that a tick fell in the kernel; the interrupted stack is
 * then the one that entered it. A clock gives that stack the periods that it has not seen, which
 * keeps its total exact. Cycles give it the system time, at the rate at which the thread's cycles
 * have come. While a thread stays in user mode the timer slows down. Kernel time that no such tick
 * claims, or all of it where there is no such timer, becomes a remainder.
 *
 * `thread` is the calling thread's, and `counter` the first part of one of its events.
 */
#pragma once

#include "sampler/handler/sources/source.h"

/* A thread's time as the kernel's ticks have booked it. */
struct tick_times {
    uint64_t user_ns, system_ns;
};

struct tick_times read_tick_times(void);

/* Starts the timer, if the run uses it and one of the thread's counters has a use for it. */
void tick_timer_start(struct sampled_thread *thread);

/* Harmless if it is not running. Another thread may call this while `thread` is not busy. */
void tick_timer_stop(struct sampled_thread *thread);

/* What the timer's signal found. */
struct tick {
    uint64_t system_ns; /* The thread's, in all. */
    uint64_t new_system_ns;
    bool fell_in_kernel;
    bool fell_in_own_work; /* If so: in a system call or among page faults, not in an interrupt. */
    bool follows_kernel;   /* The signal before this one found new system time. */
};

struct tick tick_timer_read(struct sampled_thread *thread, const struct interrupt *interrupt);

/* Returns the weight for the interrupted stack, which may be 0, and counts any remainder. */
uint64_t kernel_time_at_tick(struct thread_counter *counter, const struct tick *tick);

/*
 * A clock has missed `periods` since its last sample, `elapsed_ns` ago. Returns how many of them
 * the thread did not spend in the kernel, and so belong to this sample; it keeps the rest.
 */
uint64_t kernel_time_take_unseen(struct sampled_thread *thread, struct thread_counter *counter,
                                 uint64_t periods, uint64_t elapsed_ns);

/* Cycles have been given `weight`. */
void kernel_time_note_cycles(const struct sampled_thread *thread, struct thread_counter *counter,
                             uint64_t weight);

/* As counter_account_until(), for cycles. */
void kernel_time_account_cycles(struct thread_counter *counter, enum remainder cause,
                                uint64_t cpu_ns);
