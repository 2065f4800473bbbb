#include "sampler/handler/signals/restart.h"

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/signals/call_kinds.h"
#include "sampler/handler/signals/foreign.h"
#include "unwind/arch/handler/signals.h"

enum {
    FIRST_QUEUED_SIGNAL = 32
};

static bool is_at_call_instruction(const struct saved_syscall *call)
{
    bool is = is_readable((uint64_t)*call->pc);
    for (size_t i = 0; i < sizeof ARCH_SYSCALL_INSTRUCTION && is; i++)
        is = ((const uint8_t *)*call->pc)[i] == ARCH_SYSCALL_INSTRUCTION[i];
    return is;
}

static bool heeds_sa_restart(const struct saved_syscall *call)
{
    return call->number == SYS_futex ? is_futex_wait(call->second_argument)
                                     : is_restartable_call(call->number);
}

/* While we block everything, the kernel offers a signal for the process to the other threads. */
static bool claim(int number)
{
    const signal_bits set = signal_bit(number);
    siginfo_t info;
    return number >= FIRST_QUEUED_SIGNAL ||
           (SYSCALL(rt_sigtimedwait, &set, &info, &(struct timespec){0}, sizeof set) == number &&
            SYSCALL(rt_tgsigqueueinfo, SYSCALL(getpid), SYSCALL(gettid), number, &info) == 0);
}

/* The program's signals that it will get as soon as our handler returns. */
static signal_bits deliverable_signals(const ucontext_t *context)
{
    signal_bits pending = 0;
    SYSCALL(rt_sigpending, &pending, sizeof pending);
    return pending & ~*bits_of(&context->uc_sigmask) & ~signal_bit(process.signal);
}

/* For one that is about to be made again. */
static void fail_call(const struct saved_syscall *call)
{
    *call->result = -EINTR;
    *call->pc += call->instruction_size;
}

static void keep_interruption(const struct saved_syscall *call, const ucontext_t *context)
{
    const signal_bits pending = deliverable_signals(context);
    if (pending == 0)
        return;
    const int number = 1 + __builtin_ctzll(pending);
    struct sigaction action;
    /* The C library keeps the first two queued signals to itself, and would set errno. */
    if (number == FIRST_QUEUED_SIGNAL || number == FIRST_QUEUED_SIGNAL + 1 ||
        process.sigaction(number, NULL, &action) != 0 || !has_handler(&action) ||
        action.sa_flags & SA_RESTART || !claim(number))
        return;
    fail_call(call);
}

/* Futex calls do not count: threading libraries make their own, and expect spurious wake-ups. */
static void note_if_bare(long number, uint64_t pc)
{
    if (process.has_bare_calls ||
        !(number == ARCH_UNKNOWN_SYSCALL || is_wait_call(number) || is_restartable_call(number)))
        return;
    const uint32_t module = unwind_frame_module(mappings_frame(pc));
    bool is_known = false;
    for (size_t i = 0; i < KNOWN_MODULE_COUNT; i++)
        is_known |= module == process.known_modules[i];
    process.has_bare_calls = !is_known;
}

static struct call_site site_of(const ucontext_t *context)
{
    uint64_t registers[REGISTER_COUNT];
    arch_read_context(context, registers);
    return (struct call_site){registers[REGISTER_PC], registers[REGISTER_SP]};
}

static bool is_same_site(struct call_site left, struct call_site right)
{
    return left.pc == right.pc && left.sp == right.sp;
}

void note_program_handler(struct sampled_thread *thread, ucontext_t *context, bool restarts)
{
    thread->program_handlers_run++;
    thread->wrapper_repeats = false;
    if (context == NULL)
        return;
    /* It came while our handler ran, so the kernel found no call for it to end. */
    const struct saved_syscall call = arch_saved_syscall(context);
    if (is_same_site(site_of(context), thread->restarted) && call.instruction_size != 0 &&
        (!restarts || thread->restart_is_ours))
        fail_call(&call);
    if (*call.result == -EINTR)
        thread->interrupted = site_of(context);
}

/* Whether the program's own signal has made this call fail. That is forgotten once it has moved on.
 */
static bool was_interrupted_by_program(struct sampled_thread *thread, struct call_site site)
{
    const bool was = is_same_site(site, thread->interrupted);
    /* Its handler runs further down the stack, or on another. */
    if (!was && site.sp >= thread->interrupted.sp && site.sp < thread->stack.high)
        thread->interrupted = (struct call_site){0};
    return was;
}

/* A connection goes on being made, so a second connect() would fail. */
static bool can_repeat(long number)
{
    return number == SYS_futex || is_wait_call(number) ||
           (is_restartable_call(number) && number != SYS_connect);
}

void repair_call(struct sampled_thread *thread, struct interrupt *interrupt)
{
    ucontext_t *context = interrupt->context;
    const struct call_site site = site_of(context);
    const bool is_programs_doing = was_interrupted_by_program(thread, site);
    interrupt->is_at_call_return = thread->is_leaving_guard;
    if (thread->is_leaving_guard)
        return;
    const struct saved_syscall call = arch_saved_syscall(context);
    if (call.instruction_size != 0 && heeds_sa_restart(&call) && is_at_call_instruction(&call)) {
        thread->restart_is_ours &= is_same_site(site, thread->restarted);
        thread->restarted = site;
        keep_interruption(&call, context);
        interrupt->woke_thread = true;
        return;
    }
    const long number = arch_finished_syscall(context);
    if (number == ARCH_NO_SYSCALL) {
        interrupt->woke_thread = call.instruction_size != 0 && ARCH_RECOVERS_SYSCALLS;
        return;
    }
    note_if_bare(number, site.pc);
    interrupt->is_at_call_return = true;
    interrupt->woke_thread = *call.result == -EINTR;
    /* The program's own signal may be the cause too, whether it has been handled yet or not. */
    if (!interrupt->woke_thread || thread->wrapper_repeats || !can_repeat(number) ||
        is_programs_doing || has_deferred_signal || deliverable_signals(context) != 0 ||
        !arch_repeat_syscall(context, number)) {
        thread->sampled_at_return = true;
        interrupt->disturbed_wait = interrupt->woke_thread && !thread->wrapper_repeats;
        return;
    }
    thread->restarted = site_of(context);
    thread->restart_is_ours = true;
    interrupt->disturbed_wait =
        number != SYS_futex || (call.second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT;
}
