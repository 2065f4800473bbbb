/* The program's signal masks and waits: it sees what it set, while our signal stays unblocked. */

#include <errno.h>

#include "sampler/handler/foreign.h"
#include "sampler/process.h"
#include "sampler/source/source.h"
#include "sampler/wrap/wrap.h"

WRAPS(pthread_sigmask);
WRAPS(sigtimedwait);
WRAPS(sigsuspend);

EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    if (!process_start())
        return NEXT(pthread_sigmask)(how, newmask, oldmask);
    const signal_bits ours = signal_bit(process.signal);
    const signal_bits asked = newmask != NULL ? *bits_of(newmask) : 0;
    if (newmask == NULL)
        how = SIG_BLOCK;
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;

    /* Our signal's own bit changes last, once the handler can tell what the program wants. */
    sigset_t set, real;
    *bits_of(&set) = asked & ~ours;
    const int error = NEXT(pthread_sigmask)(how, &set, &real);
    if (error != 0)
        return error;
    const signal_bits before = program_mask(*bits_of(&real));
    set_program_mask(how == SIG_BLOCK     ? before | asked
                     : how == SIG_UNBLOCK ? before & ~asked
                                          : asked);
    if (*bits_of(&real) & ours && newmask != NULL)
        change_mask(SIG_UNBLOCK, ours);
    if (oldmask != NULL)
        *bits_of(oldmask) = before;
    return 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    const int error = pthread_sigmask(how, set, oset);
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

/* Really blocks our signal if the program has; returns whether it did. */
static bool block_as_program_does(void)
{
    const signal_bits ours = signal_bit(process.signal);
    if (!(program_mask(change_mask(SIG_BLOCK, 0)) & ours))
        return false;
    change_mask(SIG_BLOCK, ours);
    return true;
}

EXPORT int sigsuspend(const sigset_t *set)
{
    const bool blocked = process_start() && block_as_program_does();
    const int result = NEXT(sigsuspend)(set);
    if (blocked)
        change_mask(SIG_UNBLOCK, signal_bit(process.signal));
    return result;
}

EXPORT int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    if (!process_start() || !sigismember(set, process.signal))
        return NEXT(sigtimedwait)(set, info, timeout);
    siginfo_t taken;
    int number;
    do
        number = NEXT(sigtimedwait)(set, &taken, timeout);
    while (number == process.signal && signal_is_ours(&taken));
    /* It was really blocked if one of the program's own was waiting. */
    if (number == process.signal)
        change_mask(SIG_UNBLOCK, signal_bit(process.signal));
    if (number > 0 && info != NULL)
        *info = taken;
    return number;
}

EXPORT int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

EXPORT int sigwait(const sigset_t *set, int *sig)
{
    int number;
    do
        number = sigtimedwait(set, NULL, NULL);
    while (number < 0 && errno == EINTR);
    if (number < 0)
        return errno;
    *sig = number;
    return 0;
}
