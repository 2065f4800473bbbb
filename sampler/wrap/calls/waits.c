/* The C library's waits that any handled signal would end with EINTR. */

#include <gnu/lib-names.h>
#include <limits.h>

#include "sampler/wrap/guard/guarded.h"

/* How a call takes its timeout. */
enum timeout_form {
    MILLISECONDS,
    TIMESPEC,
    SELF_UPDATING, /* The call leaves in it what is left. */
};

static bool is_worth_timing(enum timeout_form form, long timeout)
{
    return form == MILLISECONDS ? (int)timeout > 0 : form == TIMESPEC && timeout != 0;
}

/* An event loop's polls mostly return at once, so they start without a guard. */
static inline long poll_through(any_function *function, long arguments[ARGUMENT_COUNT],
                                enum timeout_form form, int timeout_index, int mask_index)
{
    const long timeout = arguments[timeout_index];
    const bool is_timed = this_thread != NULL && !is_sandboxed() && is_worth_timing(form, timeout);
    const uint64_t start_ns = is_timed ? safe_clock_ns(CLOCK_MONOTONIC) : 0;
    struct timespec left;
    for (struct sampled_thread *guarded = NULL;; guarded = thread_to_guard()) {
        const struct attempt attempt = attempt_begin();
        const long result = call_guarded(guarded, function, arguments, mask_index);
        if (!attempt_was_interrupted(attempt, result))
            return result;
        if (!is_timed)
            continue;
        const uint64_t passed_ns = safe_clock_ns(CLOCK_MONOTONIC) - start_ns;
        if (form == MILLISECONDS) {
            const long passed_ms = (long)(passed_ns / 1000000);
            arguments[timeout_index] = passed_ms < (int)timeout ? (int)timeout - passed_ms : 0;
        } else if (((const struct timespec *)timeout)->tv_sec < INT_MAX) {
            const uint64_t whole_ns = timespec_ns(*(const struct timespec *)timeout);
            left = timespec_from_ns(passed_ns < whole_ns ? whole_ns - passed_ns : 0);
            arguments[timeout_index] = (long)&left;
        }
    }
}

#define POLLS(name, form, timeout_index, mask_index)                                               \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return poll_through(NEXT_ANY(name), (long[]){ARGUMENTS}, form, timeout_index, mask_index); \
    }

POLLS(poll, MILLISECONDS, 2, NO_MASK)
POLLS(__poll_chk, MILLISECONDS, 2, NO_MASK)
POLLS(ppoll, TIMESPEC, 2, 3)
POLLS(__ppoll_chk, TIMESPEC, 2, 3)
POLLS(select, SELF_UPDATING, 4, NO_MASK)
POLLS(pselect, TIMESPEC, 4, 5)
POLLS(epoll_wait, MILLISECONDS, 3, NO_MASK)
POLLS(epoll_pwait, MILLISECONDS, 3, 4)

WRAPPER_SINCE(epoll_pwait2, "GLIBC_2.35")
{
    return poll_through(NEXT_ANY(epoll_pwait2), (long[]){ARGUMENTS}, TIMESPEC, 3, 4);
}

#define WAITS(name)                                                                                \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return call_guarded(thread_to_guard(), NEXT_ANY(name), (long[]){ARGUMENTS}, NO_MASK);      \
    }

WAITS(sleep)
WAITS(usleep)
WAITS(nanosleep)
WAITS(clock_nanosleep)
WAITS(thrd_sleep)
WAITS(pause)
WAITS(semtimedop)

/* Before glibc 2.34 these are in librt, which may have been loaded later, and with RTLD_LOCAL. */
#define WAITS_IN_LIBRT(name)                                                                       \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        if (NEXT_ANY(name) == NULL)                                                                \
            wrapped_##name.next = dlsym(dlopen(LIBRT_SO, RTLD_LAZY), #name);                       \
        return call_guarded(thread_to_guard(), NEXT_ANY(name), (long[]){ARGUMENTS}, NO_MASK);      \
    }

WAITS_IN_LIBRT(aio_suspend)
WAITS_IN_LIBRT(aio_suspend64)

/* These often need not wait, and have no timeout or an absolute one. */
REPEATS(sem_timedwait)
REPEATS(semop)
REPEATS(msgsnd)
REPEATS(msgrcv)

WRAPPER_SINCE(sem_clockwait, "GLIBC_2.30")
{
    return call_repeating(NEXT_ANY(sem_clockwait), (long[]){ARGUMENTS}, &(bool){false});
}

/* It got a new version as it moved from libpthread to libc. */
EXPORT long wrapper_of_moved_sem_clockwait(PARAMETERS)
    __attribute__((alias("wrapper_of_sem_clockwait")));
EXPORT_VERSION(wrapper_of_moved_sem_clockwait, sem_clockwait, "GLIBC_2.34");
