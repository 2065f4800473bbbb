/* The program's signal handlers: it sees and gets its own, while ours stays installed. */

#include <errno.h>

#include "sampler/handler/foreign.h"
#include "sampler/handler/handler.h"
#include "sampler/process.h"
#include "sampler/wrap/wrap.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

WRAPS(sigaction);
WRAPS(signal);
WRAPS(sysv_signal);
WRAPS(sigset);
WRAPS(sigignore);

/* The signals whose handlers asked to run with ours blocked. */
static _Atomic signal_bits masked_ours;

/* A vfork child shares our memory but has its own handlers, and takes no samples. */
static bool is_ours(int number)
{
    return process_start() && number == process.signal && SYSCALL(getpid) == process.pid;
}

static void exchange_action(const struct sigaction *action, struct sigaction *before)
{
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    const struct sigaction previous = process.program_action;
    if (action != NULL) {
        process.program_action = *action;
        install_handler();
    }
    change_mask(SIG_SETMASK, mask);
    if (before != NULL)
        *before = previous;
}

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (is_ours(sig)) {
        exchange_action(act, oact);
        return 0;
    }
    if (process.signal == 0 || sig < 1 || sig >= NSIG)
        return NEXT(sigaction)(sig, act, oact);

    /* Time in the program's handlers is sampled like any other. */
    const signal_bits ours = signal_bit(process.signal), its = signal_bit(sig);
    const bool masked_before = masked_ours & its;
    const bool masks = act != NULL && *bits_of(&act->sa_mask) & ours;
    struct sigaction unmasked;
    if (masks) {
        unmasked = *act;
        *bits_of(&unmasked.sa_mask) &= ~ours;
    }
    if (NEXT(sigaction)(sig, masks ? &unmasked : act, oact) != 0)
        return -1;
    if (act != NULL && masks != masked_before && SYSCALL(getpid) == process.pid)
        masked_ours ^= its;
    if (oact != NULL && masked_before)
        *bits_of(&oact->sa_mask) |= ours;
    if (oact != NULL && sig == process.signal && oact->sa_sigaction == handle_signal)
        *oact = process.program_action;
    return 0;
}
EXPORT_ALIAS(__sigaction, sigaction);

static sighandler_t exchange_handler(sighandler_t handler, unsigned flags)
{
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    if (flags & SA_RESTART)
        sigaddset(&action.sa_mask, process.signal);
    exchange_action(&action, &action);
    return action.sa_handler;
}

/* Inside the C library these reach sigaction() without passing through us. */

EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    if (is_ours(sig))
        return exchange_handler(handler, SA_RESTART);
    if (sig >= 1 && sig < NSIG)
        masked_ours &= ~signal_bit(sig);
    return NEXT(signal)(sig, handler);
}
EXPORT_ALIAS(bsd_signal, signal);
EXPORT_ALIAS(ssignal, signal);

EXPORT sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return is_ours(sig) ? exchange_handler(handler, SA_RESETHAND | SA_NODEFER)
                        : NEXT(sysv_signal)(sig, handler);
}
EXPORT_ALIAS(__sysv_signal, sysv_signal);

EXPORT sighandler_t sigset(int sig, sighandler_t disp)
{
    if (!is_ours(sig))
        return NEXT(sigset)(sig, disp);
    const sighandler_t previous =
        disp == SIG_HOLD ? process.program_action.sa_handler : exchange_handler(disp, 0);
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, sig);
    sigprocmask(disp == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &before);
    return sigismember(&before, sig) ? SIG_HOLD : previous;
}

EXPORT int sigignore(int sig)
{
    if (!is_ours(sig))
        return NEXT(sigignore)(sig);
    exchange_handler(SIG_IGN, 0);
    return 0;
}
