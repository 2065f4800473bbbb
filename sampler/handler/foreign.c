#include "sampler/handler/foreign.h"

#include "sampler/handler/handler.h"

/*
 * Masks also change behind our back: in and out of handlers, by siglongjmp(). A signal that only
 * "block everything" ever blocks is the witness: if its bit has changed, so would ours have.
 */
enum {
    WITNESS = SIGSTKFLT
};

static THREAD_LOCAL signal_bits noted_mask;

signal_bits program_mask(signal_bits real)
{
    const bool witness_changed = (real ^ noted_mask) & signal_bit(WITNESS);
    const bool blocked =
        witness_changed ? real & signal_bit(WITNESS) : noted_mask & signal_bit(process.signal);
    return blocked ? real | signal_bit(process.signal) : real;
}

void set_program_mask(signal_bits mask)
{
    const signal_bits relevant = signal_bit(WITNESS) | signal_bit(process.signal);
    /* A vfork child shares its parent's thread-local storage, but not its mask. */
    if ((mask & relevant) != noted_mask && SYSCALL(getpid) == process.pid)
        noted_mask = mask & relevant;
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

void install_handler(void)
{
    const struct sigaction *program = &process.program_action;
    struct sigaction action;
    action.sa_sigaction = handle_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK |
                      (has_handler(program) ? program->sa_flags & SA_RESTART : SA_RESTART);
    *bits_of(&action.sa_mask) = UINT64_MAX;
    process.sigaction(process.signal, &action, NULL);
}

/* Makes the signal pending again; it is blocked until the handler returns. */
static void send_again(int number, const siginfo_t *info, bool to_this_thread)
{
    const long pid = SYSCALL(getpid);
    if (to_this_thread)
        SYSCALL(rt_tgsigqueueinfo, pid, SYSCALL(gettid), number, info);
    else if (SYSCALL(rt_sigqueueinfo, pid, number, info) != 0)
        SYSCALL(kill, pid, number);
}

static void call_program_handler(int number, siginfo_t *info, ucontext_t *context)
{
    struct sigaction *action = &process.program_action;
    void (*const handler)(int, siginfo_t *, void *) = action->sa_sigaction;
    signal_bits mask = *bits_of(&context->uc_sigmask) | *bits_of(&action->sa_mask);
    if (!(action->sa_flags & SA_NODEFER))
        mask |= signal_bit(number);
    if ((unsigned)action->sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    change_mask(SIG_SETMASK, mask);
    handler(number, info, context);
}

void deliver_foreign_signal(int number, siginfo_t *info, ucontext_t *context)
{
    const struct sigaction *action = &process.program_action;
    signal_bits *mask_on_return = bits_of(&context->uc_sigmask);
    /* If it is really blocked and still came, a call like sigsuspend() has let it in. */
    const bool blocked = (program_mask(*mask_on_return) & ~*mask_on_return) != 0;
    const bool is_fault = number == SIGTRAP && info->si_code > 0;

    if (blocked && !is_fault) {
        /* It has to wait, so this thread really blocks it until it next sets its mask. */
        *mask_on_return |= signal_bit(number);
        send_again(number, info, info->si_code == SI_TKILL);
    } else if (has_handler(action) && !blocked) {
        call_program_handler(number, info, context);
    } else if (is_fault || (number == SIGTRAP && action->sa_handler == SIG_DFL)) {
        /* The program's own trap ends it, as it would have without us. */
        static const struct sigaction fatal = {.sa_handler = SIG_DFL};
        process.sigaction(number, &fatal, NULL);
        *mask_on_return &= ~signal_bit(number);
        send_again(number, info, true);
    }
}
