/*
 * The baseline: the profiler that one would write from the manuals of PAPI and libunwind.
 * Preloaded, it arms PAPI_overflow in each thread, every PLAIN_PERIOD_NS of CPU time, and its
 * handler calls unw_backtrace. In the folder PLAIN_OUTPUT it appends addresses to "stacks", and a
 * line for each thread to "tallies": samples, whole stacks, and nanoseconds in unw_backtrace.
 */

#define UNW_LOCAL_ONLY

#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libunwind.h>
#include <limits.h>
#include <papi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    MAX_DEPTH = 1024,
    BUFFER_WORDS = 8 * MAX_DEPTH,
    ENTRY_CODE_BYTES = 64,
};

struct thread {
    void *(*start)(void *);
    void *argument;
    int event_set;
    const void *outermost; /* Of a stack that was taken outside the handler. */
    uint64_t samples, whole, unwind_ns;
    size_t used;
    void *words[BUFFER_WORDS]; /* Each stack ends in a null. */
};

static __thread struct thread *self __attribute__((tls_model("initial-exec")));
static int stacks_file, tallies_file, period_ns, event;
/* Threads take turns to change PAPI's tables. */
static pthread_mutex_t papi_lock = PTHREAD_MUTEX_INITIALIZER;
static uintptr_t entry;

static void check(int status, const char *call)
{
    if (status < PAPI_OK)
        errx(1, "%s: %s", call, PAPI_strerror(status));
}

static void flush(void)
{
    if (write(stacks_file, self->words, self->used * sizeof *self->words) < 0)
        _exit(1);
    self->used = 0;
}

static void on_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)event_set, (void)address, (void)vector, (void)context;
    void **stack = &self->words[self->used];
    const uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
    const int depth = unw_backtrace(stack, MAX_DEPTH);
    self->unwind_ns += clock_ns(CLOCK_MONOTONIC) - began_ns;
    self->samples++;
    if (depth <= 0)
        return;
    const void *outermost = stack[depth - 1];
    self->whole += outermost == self->outermost || (uintptr_t)outermost - entry < ENTRY_CODE_BYTES;
    stack[depth] = NULL;
    self->used += (size_t)depth + 1;
    if (self->used + MAX_DEPTH >= BUFFER_WORDS)
        flush();
}

static void arm(struct thread *thread)
{
    self = thread;
    /* This also sets libunwind up, which the handler could not do safely. */
    const int depth = unw_backtrace(self->words, MAX_DEPTH);
    self->outermost = depth > 0 ? self->words[depth - 1] : NULL;
    self->event_set = PAPI_NULL;
    pthread_mutex_lock(&papi_lock);
    check(PAPI_create_eventset(&self->event_set), "PAPI_create_eventset");
    check(PAPI_add_event(self->event_set, event), "PAPI_add_event");
    check(PAPI_overflow(self->event_set, event, period_ns, 0, on_overflow), "PAPI_overflow");
    check(PAPI_start(self->event_set), "PAPI_start");
    pthread_mutex_unlock(&papi_lock);
}

__attribute__((destructor)) static void disarm(void)
{
    if (self == NULL)
        return;
    long long count;
    PAPI_stop(self->event_set, &count);
    flush();
    dprintf(tallies_file, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", self->samples, self->whole,
            self->unwind_ns);
}

static void *run_thread(void *thread)
{
    arm(thread);
    void *result = self->start(self->argument);
    pthread_mutex_lock(&papi_lock);
    disarm();
    PAPI_unregister_thread();
    pthread_mutex_unlock(&papi_lock);
    self = NULL;
    free(thread);
    return result;
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
                   void *arg)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    struct thread *thread = calloc(1, sizeof *thread);
    if (thread == NULL)
        return EAGAIN;
    thread->start = start_routine;
    thread->argument = arg;
    return create(newthread, attr, run_thread, thread);
}

static int open_output(const char *folder, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    const int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        err(1, "%s", path);
    return file;
}

__attribute__((constructor)) static void start_profiling(void)
{
    static struct thread main_thread;
    const char *folder = getenv("PLAIN_OUTPUT"), *period = getenv("PLAIN_PERIOD_NS");
    if (folder == NULL || period == NULL)
        errx(1, "set PLAIN_OUTPUT and PLAIN_PERIOD_NS");
    period_ns = (int)strtol(period, NULL, 10);
    stacks_file = open_output(folder, "stacks");
    tallies_file = open_output(folder, "tallies");
    entry = getauxval(AT_ENTRY);
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_PER_THREAD);
    check(PAPI_library_init(PAPI_VER_CURRENT), "PAPI_library_init");
    check(PAPI_thread_init(pthread_self), "PAPI_thread_init");
    check(PAPI_event_name_to_code("perf::TASK-CLOCK", &event), "perf::TASK-CLOCK");
    arm(&main_thread);
}
