/* The program's signal masks and waits: it sees what it set, while our signal stays unblocked. */

#include "sampler/wrap/signals/masks.h"

#include <errno.h>

#include "sampler/handler/signals/foreign.h"
#include "sampler/handler/signals/restart.h"
#include "sampler/handler/sources/source.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"

WRAPS(pthread_sigmask);
WRAPS(pthread_kill);
WRAPS(sigtimedwait);
WRAPS(sigsuspend);

/* Ends a real block of our signal, unless one of the program's own has to go on waiting. */
static void resume_sampling(void)
{
    const signal_bits ours = signal_bit(process.signal);
    change_mask(SIG_UNBLOCK, ours);
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    if (!(mask & ours))
        resume_counters();
    change_mask(SIG_SETMASK, mask);
}

static bool is_suspended(void)
{
    return this_thread != NULL && this_thread->is_suspended;
}

static int change_through(__typeof__(pthread_sigmask) *change, int how, const sigset_t *set,
                          sigset_t *before)
{
    if (set != NULL && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK)
        return EINVAL;
    const signal_bits meant = program_mask(stand_in_bit());
    signal_bits asked = set != NULL ? *bits_of(set) : 0;
    if (set == NULL)
        how = SIG_BLOCK;
    if (how != SIG_SETMASK && asked & paired_bits() && ~asked & paired_bits()) {
        const signal_bits current = program_mask(change_mask(SIG_BLOCK, 0));
        asked = how == SIG_BLOCK ? current | asked : current & ~asked;
        how = SIG_SETMASK;
    }

    sigset_t wanted, real;
    *bits_of(&wanted) =
        how == SIG_SETMASK || asked & paired_bits() ? adopt_program_mask(asked) : asked;
    const int error = change(how, &wanted, &real);
    if (error != 0)
        return error;
    const signal_bits was = *bits_of(&real);
    if ((was & signal_bit(process.signal) && set != NULL) || is_suspended())
        resume_sampling();
    if (before != NULL)
        *bits_of(before) = was & stand_in_bit() ? (was & ~stand_in_bit()) | meant : was;
    return 0;
}

static int change_directly(int how, const sigset_t *set, sigset_t *before)
{
    *bits_of(before) = change_mask(how, *bits_of(set));
    return 0;
}

int change_mask_for_program(int how, const sigset_t *set, sigset_t *before)
{
    return change_through(change_directly, how, set, before);
}

EXPORT int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    return process_start() ? change_through(NEXT(pthread_sigmask), how, newmask, oldmask)
                           : NEXT(pthread_sigmask)(how, newmask, oldmask);
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    const int error = pthread_sigmask(how, set, oset);
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

/* Inside the C library, the older calls reach sigprocmask() without passing through us. */

static int change_low_bits(int how, int bits)
{
    sigset_t set = {.__val = {(unsigned)bits}};
    sigprocmask(how, &set, &set);
    return (int)*bits_of(&set);
}

static int change_one(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    return sigaddset(&set, number) == 0 ? sigprocmask(how, &set, NULL) : -1;
}

EXPORT int sigblock(int mask)
{
    return change_low_bits(SIG_BLOCK, mask);
}

EXPORT int sigsetmask(int mask)
{
    return change_low_bits(SIG_SETMASK, mask);
}

EXPORT int sighold(int sig)
{
    return change_one(SIG_BLOCK, sig);
}

EXPORT int sigrelse(int sig)
{
    return change_one(SIG_UNBLOCK, sig);
}

/* If a sample came first, the old mask was back before the awaited signal had its turn. */
static int suspend(const sigset_t *set)
{
    sigset_t pending;
    int result;
    do {
        sampled_at_interruption = false;
        result = NEXT(sigsuspend)(set);
    } while (sampled_at_interruption && sigpending(&pending) == 0 &&
             *bits_of(&pending) & ~*bits_of(set));
    return result;
}

EXPORT int sigsuspend(const sigset_t *set)
{
    if (!process_start() || !has_handler(&process.program_action) ||
        sigismember(set, process.signal))
        return suspend(set);
    /* If the program blocks it, it must come in during the call and not just before. */
    const signal_bits ours = signal_bit(process.signal);
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    const bool blocked = program_mask(mask) & ours;
    if (blocked)
        suspend_counters();
    change_mask(SIG_SETMASK, blocked ? mask | ours : mask);
    const int result = suspend(set);
    resume_sampling();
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
    while (number == process.signal && signal_is_ours(&taken) && !take_deferred_signal(&taken));
    if (is_suspended())
        resume_sampling();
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

/* Only glibc 2.34's version of it (see versions.map): the older one tells of an ended thread. */
EXPORT int pthread_kill(pthread_t threadid, int signo)
{
    if (!process_start() || signo != process.signal || threadid == pthread_self() ||
        process.is_sandboxed)
        return NEXT(pthread_kill)(threadid, signo);
    /* Static thread-local storage lies at the same distance from every thread's descriptor. */
    *(_Atomic bool *)((uintptr_t)&has_deferred_signal - pthread_self() + threadid) = true;
    const int saved_errno = errno;
    pthread_sigqueue(threadid, signo, (union sigval){.sival_ptr = (void *)SIGNAL_TAG});
    errno = saved_errno;
    return 0;
}
