/* The program's signal handlers: it sees and gets its own, while ours stays installed. */

#include <errno.h>

#include "sampler/handler/signals/entry.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/handler/signals/onstack.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    RESTORER_FLAG = 0x04000000
};

WRAPS(sigaction);
WRAPS(signal);
WRAPS(sysv_signal);
WRAPS(sigset);
WRAPS(sigignore);

/* A vfork child shares our memory but has its own handlers, and takes no samples. */
static bool is_ours(int number)
{
    return process_start() && number == process.signal && is_own_process();
}

static void exchange_action(const struct sigaction *action, struct sigaction *before)
{
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    const struct sigaction previous = process.program_action;
    if (action != NULL) {
        process.program_action = *action;
        install_handler();
        /* It reads back as the C library and the kernel would have left it. */
        struct sigaction installed, *kept = &process.program_action;
        process.sigaction(process.signal, NULL, &installed);
        kept->sa_flags |= installed.sa_flags & RESTORER_FLAG;
        kept->sa_restorer = installed.sa_restorer;
        *bits_of(&kept->sa_mask) &= *bits_of(&installed.sa_mask);
    }
    change_mask(SIG_SETMASK, mask);
    if (before != NULL)
        *before = previous;
}

/* Time in the program's handlers is sampled like any other, so ours is never in their masks. */
static void adapt(struct sigaction *action, struct program_handler *original)
{
    signal_bits *mask = bits_of(&action->sa_mask);
    original->paired_mask = *mask & signal_bit(process.signal) ? *mask & paired_bits() : 0;
    *mask = real_mask(*mask);
    if (has_handler(action) && action->sa_sigaction != enter_on_altstack &&
        wants_own_altstack(action->sa_sigaction, action->sa_flags)) {
        original->handler = action->sa_sigaction;
        original->lacks_siginfo = !(action->sa_flags & SA_SIGINFO);
        action->sa_sigaction = enter_on_altstack;
        action->sa_flags |= SA_SIGINFO;
    }
}

static void restore(struct sigaction *action, const struct program_handler *original)
{
    signal_bits *mask = bits_of(&action->sa_mask);
    if (original->paired_mask != 0 && *mask & stand_in_bit())
        *mask = (*mask & ~paired_bits()) | original->paired_mask;
    if (action->sa_sigaction == enter_on_altstack) {
        action->sa_sigaction = original->handler;
        action->sa_flags &= original->lacks_siginfo ? ~SA_SIGINFO : ~0;
    } else if (action->sa_sigaction == handle_signal) {
        *action = process.program_action;
    }
}

static sighandler_t restored_handler(int number, sighandler_t handler)
{
    return (void *)handler == (void *)enter_on_altstack
               ? (sighandler_t)(void *)program_handlers[number].handler
               : handler;
}

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (is_ours(sig)) {
        exchange_action(act, oact);
        return 0;
    }
    if (process.signal == 0 || sig < 1 || sig >= NSIG)
        return NEXT(sigaction)(sig, act, oact);

    const struct program_handler before = program_handlers[sig];
    struct sigaction adapted;
    if (act != NULL) {
        struct program_handler original = before;
        adapted = *act;
        adapt(&adapted, &original);
        const bool differs = original.handler != before.handler ||
                             original.lacks_siginfo != before.lacks_siginfo ||
                             original.paired_mask != before.paired_mask;
        if (differs && is_own_process())
            program_handlers[sig] = original;
        else if (differs)
            adapted = *act;
        act = &adapted;
    }
    if (NEXT(sigaction)(sig, act, oact) != 0)
        return -1;
    if (oact != NULL)
        restore(oact, &before);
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
    return is_ours(sig) ? exchange_handler(handler, SA_RESTART)
                        : restored_handler(sig, NEXT(signal)(sig, handler));
}
EXPORT_ALIAS(bsd_signal, signal);
EXPORT_ALIAS(ssignal, signal);

EXPORT sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return is_ours(sig) ? exchange_handler(handler, SA_RESETHAND | SA_NODEFER)
                        : restored_handler(sig, NEXT(sysv_signal)(sig, handler));
}
EXPORT_ALIAS(__sysv_signal, sysv_signal);

EXPORT sighandler_t sigset(int sig, sighandler_t disp)
{
    if (!is_ours(sig))
        return restored_handler(sig, NEXT(sigset)(sig, disp));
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
