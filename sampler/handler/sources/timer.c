/* A POSIX timer on the thread's CPU clock. It fires at the kernel's tick, with an overrun count. */

#include "sampler/handler/sources/source.h"
#include "unwind/arch/handler/syscall.h"

static void disarm(struct thread_counter *counter)
{
    SYSCALL(timer_delete, counter->timer);
}

static bool set_period(struct sampled_thread *thread, struct thread_counter *counter)
{
    (void)thread;
    const struct timespec period = timespec_from_ns(counter->period);
    const struct itimerspec setting = {period, period};
    if (SYSCALL(timer_settime, counter->timer, 0, &setting, NULL) == 0)
        return true;
    disarm(counter);
    return false;
}

bool timer_arm(struct sampled_thread *thread, struct thread_counter *counter)
{
    const struct sigevent notice = {
        .sigev_value.sival_ptr = (void *)(uintptr_t)(SIGNAL_TAG + counter->event),
        .sigev_signo = process.signal,
        .sigev_notify = SIGEV_THREAD_ID,
        ._sigev_un._tid = thread->tid,
    };
    if (SYSCALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &notice, &counter->timer) != 0 ||
        !set_period(thread, counter))
        return false;
    counter->attr.exclude_kernel = 0;
    return true;
}

static struct overflow weigh(struct thread_counter *counter, const siginfo_t *info,
                             ucontext_t *context)
{
    (void)context;
    if (info->si_code != SI_TIMER || signal_event(info) != (int)counter->event)
        return (struct overflow){0};
    return (struct overflow){.periods = 1 + (uint64_t)info->si_overrun, .periods_are_exact = true};
}

const struct overflow_source timer_source = {disarm, set_period, weigh};
