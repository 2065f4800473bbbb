/* A POSIX timer on the thread's CPU clock. It fires at the kernel's tick, with an overrun count. */

#include "sampler/handler/sources/source.h"
#include "unwind/arch/handler/syscall.h"

static void disarm(struct meter *meter)
{
    SYSCALL(timer_delete, meter->timer);
}

static bool retune(struct thread *thread, struct meter *meter)
{
    (void)thread;
    const struct timespec period = timespec_from_ns(meter->period);
    const struct itimerspec setting = {period, period};
    if (SYSCALL(timer_settime, meter->timer, 0, &setting, NULL) == 0)
        return true;
    disarm(meter);
    return false;
}

bool timer_arm(struct thread *thread, struct meter *meter)
{
    const struct sigevent notice = {
        .sigev_value.sival_ptr = (void *)(uintptr_t)(SIGNAL_TAG + meter->event),
        .sigev_signo = process.signal,
        .sigev_notify = SIGEV_THREAD_ID,
        ._sigev_un._tid = thread->tid,
    };
    if (SYSCALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &notice, &meter->timer) != 0 ||
        !retune(thread, meter))
        return false;
    meter->attr.exclude_kernel = 0;
    return true;
}

static struct overflow weigh(struct meter *meter, const siginfo_t *info, ucontext_t *context)
{
    (void)context;
    if (info->si_code != SI_TIMER || signal_event(info) != (int)meter->event)
        return (struct overflow){0};
    return (struct overflow){.periods = 1 + (uint64_t)info->si_overrun, .periods_are_exact = true};
}

const struct source timer_source = {disarm, retune, weigh};
