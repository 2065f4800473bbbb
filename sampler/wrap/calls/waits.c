/* The C library's waits that any handled signal would end with EINTR. */

#include <sys/time.h>

#include "sampler/handler/signals/restart.h"
#include "sampler/wrap/guard/guarded.h"

#define WAITS(name, mask_index)                                                                    \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        return call_guarded(thread_to_guard(), NEXT_ANY(name), (long[]){ARGUMENTS}, mask_index);   \
    }

/* A busy loop's polls are spared the guard's two system calls, unless our signal did end one. */
#define POLLS(name, is_instant, mask_index)                                                        \
    WRAPPER(name)                                                                                  \
    {                                                                                              \
        struct sampled_thread *thread = thread_to_guard();                                         \
        if (thread != NULL && (is_instant)) {                                                      \
            const int saved_errno = errno;                                                         \
            sampled_at_return = false;                                                             \
            const long result = NEXT_ANY(name)(ARGUMENTS);                                         \
            if ((int)result != -1 || errno != EINTR || !sampled_at_return)                         \
                return result;                                                                     \
            errno = saved_errno;                                                                   \
        }                                                                                          \
        return call_guarded(thread, NEXT_ANY(name), (long[]){ARGUMENTS}, mask_index);              \
    }

/* For a struct timespec or timeval, which are laid out alike. */
static bool is_zero(long timeout)
{
    const struct timespec *time = (const struct timespec *)timeout;
    return time != NULL && time->tv_sec == 0 && time->tv_nsec == 0;
}

POLLS(poll, (int)c == 0, NO_MASK)
POLLS(__poll_chk, (int)c == 0, NO_MASK)
POLLS(ppoll, d == 0 && is_zero(c), 3)
POLLS(__ppoll_chk, d == 0 && is_zero(c), 3)
POLLS(select, is_zero(e), NO_MASK)
POLLS(pselect, f == 0 && is_zero(e), 5)
POLLS(epoll_wait, (int)d == 0, NO_MASK)
POLLS(epoll_pwait, e == 0 && (int)d == 0, 4)
POLLS(epoll_pwait2, e == 0 && is_zero(d), 4)

WAITS(sleep, NO_MASK)
WAITS(usleep, NO_MASK)
WAITS(nanosleep, NO_MASK)
WAITS(clock_nanosleep, NO_MASK)
WAITS(thrd_sleep, NO_MASK)
WAITS(pause, NO_MASK)
WAITS(sem_timedwait, NO_MASK)
WAITS(sem_clockwait, NO_MASK)
WAITS(semop, NO_MASK)
WAITS(semtimedop, NO_MASK)
WAITS(msgrcv, NO_MASK)
WAITS(msgsnd, NO_MASK)
WAITS(aio_suspend, NO_MASK)
WAITS(aio_suspend64, NO_MASK)
