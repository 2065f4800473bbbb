#include "sampler/handler/signals/foreign.h"

#include "sampler/handler/ring.h"
#include "sampler/handler/sample/deferral.h"
#include "sampler/handler/sample/kernel_time.h"
#include "sampler/handler/sample/pacing.h"
#include "sampler/handler/signals/entry.h"
#include "sampler/handler/signals/onstack.h"
#include "sampler/handler/signals/restart.h"

THREAD_LOCAL _Atomic bool has_deferred_signal;

void install_handler(void)
{
    const struct sigaction *program = &process.program_action;
    struct sigaction action;
    action.sa_sigaction = handle_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK |
                      (has_handler(program) ? program->sa_flags & SA_RESTART : SA_RESTART);
    *bits_of(&action.sa_mask) = UINT64_MAX;
    process.sigaction(process.signal, &action, NULL);
    process.go_handles_signal = process.signal == SIGURG && is_go_code(program->sa_sigaction);
}

bool take_deferred_signal(siginfo_t *info)
{
    if (!has_deferred_signal || !atomic_exchange(&has_deferred_signal, false))
        return false;
    info->si_signo = process.signal;
    info->si_code = SI_TKILL;
    info->si_pid = process.pid;
    info->si_uid = (uid_t)SYSCALL(getuid);
    info->si_value.sival_ptr = NULL;
    return true;
}

/* Makes the signal pending again. */
static void send_again(const siginfo_t *info, bool to_this_thread)
{
    const long pid = SYSCALL(getpid);
    if (to_this_thread)
        SYSCALL(rt_tgsigqueueinfo, pid, SYSCALL(gettid), process.signal, info);
    else if (SYSCALL(rt_sigqueueinfo, pid, process.signal, info) != 0)
        SYSCALL(kill, pid, process.signal);
}

static void discard_pending_interrupts(void)
{
    const signal_bits ours = signal_bit(process.signal);
    siginfo_t info = {0};
    while (SYSCALL(rt_sigtimedwait, &ours, &info, &(struct timespec){0}, sizeof ours) > 0) {
        if (!signal_is_ours(&info) || take_deferred_signal(&info)) {
            send_again(&info, info.si_code == SI_TKILL);
            return;
        }
    }
}

static void set_suspended(bool suspended)
{
    struct sampled_thread *thread = this_thread;
    if (thread == NULL || thread->is_suspended == suspended || !is_sampled(thread) ||
        !sampler_enter())
        return;
    deferral_end(thread);
    thread->is_suspended = suspended;
    FOR_EACH_COUNTER (counter, thread)
        if (counter->source != NULL)
            counter_set_suspended(thread, counter, suspended);
    if (suspended)
        tick_timer_stop(thread);
    else
        tick_timer_start(thread);
    ring_touch(thread->ring);
    sampler_leave();
}

void suspend_counters(void)
{
    set_suspended(true);
    discard_pending_interrupts();
}

void resume_counters(void)
{
    set_suspended(false);
}

static void call_program_handler(siginfo_t *info, ucontext_t *context)
{
    struct sigaction *action = &process.program_action;
    signal_handler *const handler = action->sa_sigaction;
    if (this_thread != NULL)
        note_program_handler(this_thread, context, action->sa_flags & SA_RESTART);
    const signal_bits before = program_mask(*bits_of(&context->uc_sigmask));
    signal_bits mask = before | *bits_of(&action->sa_mask);
    if (!(action->sa_flags & SA_NODEFER))
        mask |= signal_bit(process.signal);
    if ((unsigned)action->sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    change_mask(SIG_SETMASK, adopt_program_mask(mask));
    if (wants_own_altstack(handler, action->sa_flags))
        call_on_program_altstack(handler, process.signal, info, context);
    else
        handler(process.signal, info, context);
    adopt_program_mask(before);
}

void deliver_coalesced_signal(siginfo_t *info, ucontext_t *context)
{
    if (take_deferred_signal(info))
        deliver_foreign_signal(info, context);
    /* Go sends its SIGURG past the C library and hangs if one is lost, but ignores extra ones. */
    else if (process.go_handles_signal && !(*bits_of(&context->uc_sigmask) & paired_bits()))
        process.program_action.sa_sigaction(process.signal, info, context);
}

void deliver_foreign_signal(siginfo_t *info, ucontext_t *context)
{
    if (process.signal == 0)
        return;
    const struct sigaction *action = &process.program_action;
    const signal_bits ours = signal_bit(process.signal);
    signal_bits *mask_on_return = bits_of(&context->uc_sigmask);
    /* If it is really blocked and still came, a call like sigsuspend() has let it in. */
    const bool blocked = program_mask(*mask_on_return) & ~*mask_on_return & ours;
    const bool is_fault = process.signal == SIGTRAP && info->si_code > 0;

    /* Without us it would have ended no call. */
    if ((blocked || !has_handler(action)) && !is_fault && this_thread != NULL)
        repair_call(this_thread, &(struct interrupt){.info = info, .context = context});
    if (blocked && !is_fault) {
        /* It has to wait, so this thread really blocks it meanwhile. */
        suspend_counters();
        *mask_on_return |= ours;
        send_again(info, info->si_code == SI_TKILL);
        return;
    }
    resume_counters();
    *mask_on_return = real_mask(*mask_on_return);
    if (has_handler(action) && !blocked) {
        /* Any that were sent while this one was pending have merged with it. */
        has_deferred_signal = false;
        call_program_handler(info, context);
    } else if (is_fault || (process.signal == SIGTRAP && action->sa_handler == SIG_DFL)) {
        /* The program's own trap ends it, as it would have without us. */
        static const struct sigaction fatal = {.sa_handler = SIG_DFL};
        process.sigaction(SIGTRAP, &fatal, NULL);
        send_again(info, true);
    }
}
