/*
 * Awkward programs, in one binary: `target NAME` runs one. Each checks that it sees what it would
 * see unprofiled, and calls work() where programs.py expects to find it in the profile.
 */
#pragma once

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/handler/call_numbers.h"

/* A function that keeps its own frame and name. */
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline))
#endif

#define PROGRAM(name)                                                                              \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void enlist_##name(void)                                   \
    {                                                                                              \
        enlist(#name, name);                                                                       \
    }                                                                                              \
    FRAME static void name(void)

/* Stand-ins for what is newer than glibc 2.28. */
#if !__GLIBC_PREREQ(2, 34)
#define _Fork fork
#define closefrom(lowest)                                                                          \
    for (int fd = lowest; fd < 1024; fd++)                                                         \
    close(fd)
#define LEAST_SIGNAL_STACK (getauxval(51 /* AT_MINSIGSTKSZ */) ?: 3584)
#define USUAL_SIGNAL_STACK (4 * LEAST_SIGNAL_STACK)
#else
#define LEAST_SIGNAL_STACK sysconf(_SC_MINSIGSTKSZ)
#define USUAL_SIGNAL_STACK sysconf(_SC_SIGSTKSZ)
#endif

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))

/*
 * Repeats the statement until this thread has used that much more CPU time. It seldom reads the
 * clock: each look lets the scheduler switch threads, which on a busy machine turns a quarter of
 * the loop into kernel time.
 */
#define FOR_CPU_MS(ms) for (struct countdown left = countdown_start(ms); countdown_goes_on(&left);)

struct countdown {
    double end_ms, looked_ms;
    unsigned rounds, rounds_left; /* Between two looks. */
};

struct countdown countdown_start(double ms);
bool countdown_goes_on(struct countdown *countdown);

enum {
    WORK_MS = 24,
    STORM_MS = 40,
};

extern char *self;     /* This binary's path. */
extern char *argument; /* What follows the program's name, or NULL. */

void enlist(const char *name, void (*program)(void));
__attribute__((noreturn)) void check_failed(const char *file, int line, const char *condition);

double cpu_ms(void);
void spin(unsigned rounds);
void burn(double ms); /* CPU time, nearly all in user mode. */
void work(void);      /* Burns WORK_MS. */
void *just_work(void *unused);

/* After short bursts: a timer gives the time of those that no tick met to its next sample. */
void meet_a_tick(void);

pthread_t start_thread(void *(*routine)(void *), void *value, size_t stack_size);
void in_threads(size_t count, void *(*routine)(void *));
void expect_success(pid_t child);
sigset_t only(int number);
bool is_blocked(int number);
void handle(int number, void (*handler)(int), int flags);
