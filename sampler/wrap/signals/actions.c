/* The program's signal handlers: it sees and gets its own, while ours stays installed. */

#include "sampler/wrap/signals/actions.h"

#include <errno.h>

#include "sampler/handler/signals/entry.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/handler/signals/program_handlers.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum {
    RESTORER_FLAG = 0x04000000
};

WRAPS(sigaction);

/* The signals that siginterrupt() has asked to end calls. */
static _Atomic signal_bits interrupting;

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
    if (action->sa_sigaction == enter_program_handler)
        return;
    const bool is_entered = has_handler(action) && !is_go_code(action->sa_sigaction);
    original->lacks_siginfo = is_entered && !(action->sa_flags & SA_SIGINFO);
    if (is_entered) {
        original->handler = action->sa_sigaction;
        original->restarts = action->sa_flags & SA_RESTART;
        original->wants_altstack = action->sa_flags & SA_ONSTACK;
        action->sa_sigaction = enter_program_handler;
        action->sa_flags |= SA_SIGINFO;
    }
}

static void restore(int number, struct sigaction *action, const struct program_handler *original)
{
    signal_bits *mask = bits_of(&action->sa_mask);
    if (original->paired_mask != 0 && *mask & stand_in_bit())
        *mask = (*mask & ~paired_bits()) | original->paired_mask;
    /* SA_RESETHAND leaves the flags as they were. */
    if (original->lacks_siginfo)
        action->sa_flags &= ~SA_SIGINFO;
    if (action->sa_sigaction == enter_program_handler)
        action->sa_sigaction = original->handler;
    else if (action->sa_sigaction == handle_signal)
        *action = number == process.signal ? process.program_action : (struct sigaction){0};
}

EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (is_ours(sig)) {
        exchange_action(act, oact);
        return 0;
    }
    if (!process_start() || sig < 1 || sig >= NSIG)
        return NEXT(sigaction)(sig, act, oact);

    const struct program_handler before = program_handlers[sig];
    struct sigaction adapted;
    if (act != NULL) {
        struct program_handler original = before;
        adapted = *act;
        adapt(&adapted, &original);
        const bool differs =
            original.handler != before.handler || original.lacks_siginfo != before.lacks_siginfo ||
            original.wants_altstack != before.wants_altstack ||
            original.restarts != before.restarts || original.paired_mask != before.paired_mask;
        if (differs && is_own_process())
            program_handlers[sig] = original;
        else if (differs)
            adapted = *act;
        act = &adapted;
    }
    if (NEXT(sigaction)(sig, act, oact) != 0)
        return -1;
    if (oact != NULL)
        restore(sig, oact, &before);
    return 0;
}
EXPORT_ALIAS(__sigaction, sigaction);

void signals_release(void)
{
    const int ours = process.signal;
    /* Discards what is pending in every thread, unless one of the program's own is waiting. */
    if (this_thread == NULL || !this_thread->is_suspended)
        process.sigaction(ours, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction real, original;
        if (process.sigaction(number, NULL, &real) != 0)
            continue;
        original = number == ours ? process.program_action : real;
        restore(number, &original, &program_handlers[number]);
        if (number == ours || has_handler(&real))
            process.sigaction(number, &original, NULL);
    }
    const signal_bits mask = program_mask(change_mask(SIG_BLOCK, 0));
    process.signal = 0;
    change_mask(SIG_SETMASK, mask);
}

void signals_take(int signal)
{
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    process.sigaction(signal, NULL, &process.program_action);
    process.signal = signal;
    program_handlers[signal] = (struct program_handler){0};
    install_handler();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (number != signal && process.sigaction(number, NULL, &action) == 0 &&
            has_handler(&action)) {
            adapt(&action, &program_handlers[number]);
            process.sigaction(number, &action, NULL);
        }
    }
    change_mask(SIG_SETMASK, adopt_program_mask(mask));
}

/* Inside the C library, all that follow reach sigaction() without passing through us. */

static sighandler_t exchange_handler(int number, sighandler_t handler, unsigned flags,
                                     bool blocks_itself)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
    if (handler == SIG_ERR || (blocks_itself && sigaddset(&action.sa_mask, number) != 0)) {
        errno = EINVAL;
        return SIG_ERR;
    }
    return sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    const bool interrupts = sig >= 1 && sig < NSIG && interrupting & signal_bit(sig);
    return exchange_handler(sig, handler, interrupts ? 0 : SA_RESTART, true);
}
EXPORT_ALIAS(bsd_signal, signal);
EXPORT_ALIAS(ssignal, signal);

EXPORT int siginterrupt(int sig, int interrupt)
{
    struct sigaction action;
    if (sigaction(sig, NULL, &action) != 0)
        return -1;
    interrupting = interrupt ? interrupting | signal_bit(sig) : interrupting & ~signal_bit(sig);
    action.sa_flags = interrupt ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(sig, &action, NULL);
}

EXPORT sighandler_t sysv_signal(int sig, sighandler_t handler)
{
    return exchange_handler(sig, handler, SA_RESETHAND | SA_NODEFER, false);
}
EXPORT_ALIAS(__sysv_signal, sysv_signal);

EXPORT sighandler_t sigset(int sig, sighandler_t disp)
{
    sigset_t set, before;
    struct sigaction previous;
    sigemptyset(&set);
    if (sigaddset(&set, sig) != 0 ||
        sigaction(sig, disp == SIG_HOLD ? NULL : &(struct sigaction){.sa_handler = disp},
                  &previous) != 0)
        return SIG_ERR;
    sigprocmask(disp == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &set, &before);
    return sigismember(&before, sig) ? SIG_HOLD : previous.sa_handler;
}

EXPORT int sigignore(int sig)
{
    return exchange_handler(sig, SIG_IGN, 0, false) != SIG_ERR ? 0 : -1;
}
