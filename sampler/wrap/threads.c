/* Follows the start of threads, their names, and the ends that run no destructor. */

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <threads.h>
#include <unistd.h>

#include "sampler/handler/signals/masks.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/thread.h"

WRAPS(pthread_create);
WRAPS(thrd_create);
WRAPS(pthread_setname_np);
WRAPS(_exit);
WRAPS(ptrace);

/* glibc 2.32's. It returns 0 if the attributes have a mask. */
int get_first_mask(const pthread_attr_t *attributes,
                   sigset_t *mask) __asm__("pthread_attr_getsigmask_np") __attribute__((weak));

static void *run_thread(void *argument)
{
    struct sampled_thread *thread = argument;
    /* glibc keeps a thread's descriptor at the top of its stack. */
    thread->stack.high = (uint64_t)pthread_self();
    thread->stack.low = thread->stack.high - thread->stack_size + 2 * process.page_size;
    thread_begin(thread,
                 (struct thread_start){.own_since.monotonic_ns = safe_clock_ns(CLOCK_MONOTONIC)});
    errno = 0;
    return thread->start_routine(thread->argument);
}

static struct sampled_thread *prepare(const pthread_attr_t *attributes, void *(*routine)(void *),
                                      void *argument)
{
    struct sampled_thread *thread =
        process_start() && launcher_is_reading() ? thread_allocate() : NULL;
    if (thread == NULL)
        return NULL;
    thread->start_routine = routine;
    thread->argument = argument;

    pthread_attr_t defaults;
    pthread_attr_init(&defaults);
    if (attributes == NULL)
        attributes = &defaults;
    /* A sanitizer watches this call, and does not know that `thread` is a fresh mapping. */
    size_t stack_size = 0;
    pthread_attr_getstacksize(attributes, &stack_size);
    thread->stack_size = stack_size;
    sigset_t own_mask;
    thread->first_mask = get_first_mask == NULL || get_first_mask(attributes, &own_mask) != 0
                             ? program_mask(change_mask(SIG_BLOCK, 0))
                             : *bits_of(&own_mask);
    return thread;
}

EXPORT int pthread_create(pthread_t *newthread, const pthread_attr_t *attr,
                          void *(*start_routine)(void *), void *arg)
{
    struct sampled_thread *thread = prepare(attr, start_routine, arg);
    if (thread == NULL)
        return NEXT(pthread_create)(newthread, attr, start_routine, arg);
    const int error = NEXT(pthread_create)(newthread, attr, run_thread, thread);
    if (error != 0)
        thread_free(thread);
    return error;
}

EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    /* The two kinds of routine return in the same register, so one trampoline serves both. */
    struct sampled_thread *thread = prepare(NULL, (void *(*)(void *))(void *)func, arg);
    if (thread == NULL)
        return NEXT(thrd_create)(thr, func, arg);
    const int result = NEXT(thrd_create)(thr, (thrd_start_t)(void *)run_thread, thread);
    if (result != thrd_success)
        thread_free(thread);
    return result;
}

EXPORT int pthread_setname_np(pthread_t target_thread, const char *name)
{
    const int error = NEXT(pthread_setname_np)(target_thread, name);
    process.renames++;
    return error;
}

EXPORT void _exit(int status)
{
    thread_account();
    is_sandboxed_child = false;
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* A debugger's child asks to be traced before its exec; the debugger must see no trap of ours. */
EXPORT long ptrace(enum __ptrace_request request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    const pid_t pid = va_arg(arguments, pid_t);
    void *const address = va_arg(arguments, void *);
    void *const data = va_arg(arguments, void *);
    va_end(arguments);
    if (request == PTRACE_TRACEME)
        thread_stop();
    return NEXT(ptrace)(request, pid, address, data);
}
