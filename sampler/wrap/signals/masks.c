/* The program's signal masks and waits: it sees what it set, while our signal stays unblocked. */

#include "sampler/wrap/signals/masks.h"

#include <errno.h>
#include <sys/signalfd.h>

#include "sampler/handler/signals/entry.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/handler/signals/restart.h"
#include "sampler/handler/sources/source.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/status.h"
#include "sampler/setup/thread.h"
#include "sampler/wrap/guard/guarded.h"
#include "sampler/wrap/signals/actions.h"
#include "unwind/arch/handler/signals.h"

WRAPS(pthread_sigmask);
WRAPS(sigprocmask);
WRAPS_VERSION(pthread_kill, pthread_kill, "GLIBC_2.34");
WRAPS_VERSION(first_pthread_kill, pthread_kill, ARCH_FIRST_GLIBC);
WRAPS(raise);
WRAPS(sigtimedwait);
WRAPS(sigsuspend);
WRAPS(signalfd);

void resume_sampling(void)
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

/* Not pthread_sigmask(), which in an old glibc differs in leaving out that library's own signals.
 */
static int next_sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
    return NEXT(sigprocmask)(how, set, before) == 0 ? 0 : errno;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    const int error = process_start() ? change_through(next_sigprocmask, how, set, oset)
                                      : next_sigprocmask(how, set, oset);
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

/* If a sample comes first, the old mask is back before the awaited signal has had its turn. */
static int suspend(const sigset_t *set)
{
    for (;;) {
        const struct attempt attempt = attempt_begin();
        const int result = NEXT(sigsuspend)(set);
        if (!attempt_end(attempt))
            return result;
    }
}

EXPORT int sigsuspend(const sigset_t *set)
{
    struct sampled_thread *thread = thread_to_guard();
    if (thread != NULL)
        return (int)call_guarded(thread, NEXT(sigsuspend), (long[ARGUMENT_COUNT]){(long)set}, 0);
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
        return (int)call_guarded(thread_to_guard(), NEXT(sigtimedwait),
                                 (long[ARGUMENT_COUNT]){(long)set, (long)info, (long)timeout},
                                 NO_MASK);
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

/* The kernel hands a signal to a signalfd only while it is really blocked. */
EXPORT int signalfd(int fd, const sigset_t *mask, int flags)
{
    static _Atomic signal_bits read_signals;
    if (process_start() && sigismember(mask, process.signal) && is_own_process()) {
        const int saved_errno = errno;
        /* Like SIGURG, SIGWINCH is ignored by default and passed on silently by debuggers. */
        const bool moves = process.signal == SIGURG &&
                           thread_status_has(process.pid, "\nThreads:\t1\n", false) &&
                           !((read_signals | *bits_of(mask)) & signal_bit(SIGWINCH)) &&
                           !process.program_reads_signal;
        thread_stop();
        if (moves) {
            signals_release();
            signals_take(SIGWINCH);
        }
        process.program_reads_signal = !moves;
        thread_resume();
        errno = saved_errno;
    }
    read_signals |= *bits_of(mask);
    return NEXT(signalfd)(fd, mask, flags);
}

/* Static thread-local storage lies at the same distance from every thread's descriptor. */
static void *in_thread(pthread_t thread, void *variable)
{
    return (void *)((uintptr_t)variable - pthread_self() + thread);
}

/* A guard that began before the program had a handler would hold its signal back. */
static int signal_that_reaches(pthread_t target)
{
    struct sigaction ours, stand_in;
    if (!has_handler(&process.program_action) ||
        *(const void *volatile *)in_thread(target, (void *)&guarded_function) == NULL ||
        process.sigaction(SIGSTKFLT, NULL, &stand_in) != 0 ||
        (stand_in.sa_handler != SIG_DFL && stand_in.sa_sigaction != handle_signal))
        return process.signal;
    process.sigaction(process.signal, NULL, &ours);
    process.sigaction(SIGSTKFLT, &ours, NULL);
    return SIGSTKFLT;
}

/* Whether a sample could fall due in the very call by which this thread signals itself. */
static bool may_absorb_own_signal(void)
{
    const struct sampled_thread *thread = this_thread;
    return is_sampled(thread) && thread->is_signalled_in_kernel && !thread->is_suspended;
}

/* Whether a pending sample could swallow the signal, if it were sent as usual. */
static bool must_queue(pthread_t target, int signal)
{
    return process_start() && signal == process.signal &&
           (target != pthread_self() || may_absorb_own_signal());
}

static int queue_signal(pthread_t target)
{
    *(_Atomic bool *)in_thread(target, &has_deferred_signal) = true;
    const int saved_errno = errno;
    const int error = pthread_sigqueue(target, signal_that_reaches(target),
                                       (union sigval){.sival_ptr = (void *)SIGNAL_TAG});
    errno = saved_errno;
    return error;
}

/* glibc 2.34's version of it (see versions.map) does not tell of a thread that has ended. */
EXPORT int pthread_kill(pthread_t threadid, int signo)
{
    if (!must_queue(threadid, signo))
        return NEXT(pthread_kill)(threadid, signo);
    queue_signal(threadid);
    return 0;
}

EXPORT int wrapper_of_first_pthread_kill(pthread_t target, int signal);
EXPORT_VERSION(wrapper_of_first_pthread_kill, pthread_kill, ARCH_FIRST_GLIBC);
int wrapper_of_first_pthread_kill(pthread_t target, int signal)
{
    __typeof__(pthread_kill) *const next = wrap_next(&wrapped_first_pthread_kill);
    return must_queue(target, signal) ? queue_signal(target) : next(target, signal);
}

EXPORT int raise(int sig)
{
    return sig == process.signal && may_absorb_own_signal() ? pthread_kill(pthread_self(), sig)
                                                            : NEXT(raise)(sig);
}
