#include "sampler/handler/signals/restart.h"

#include "sampler/handler/signals/foreign.h"
#include "unwind/arch/handler/signals.h"

enum {
    FIRST_QUEUED_SIGNAL = 32
};

THREAD_LOCAL volatile bool sampled_at_interruption;

static bool is_at_call_instruction(const struct saved_syscall *call)
{
    bool is = is_readable((uint64_t)*call->pc);
    for (size_t i = 0; i < sizeof ARCH_SYSCALL_INSTRUCTION && is; i++)
        is = ((const uint8_t *)*call->pc)[i] == ARCH_SYSCALL_INSTRUCTION[i];
    return is;
}

/* Those that signal(7) says SA_RESTART decides on. Others restart always, or never. */
static bool heeds_sa_restart(const struct saved_syscall *call)
{
    static const short CALLS[] = {
        SYS_read,     SYS_readv,     SYS_write,        SYS_writev,          SYS_ioctl,
        SYS_openat,   SYS_wait4,     SYS_waitid,       SYS_accept,          SYS_accept4,
        SYS_connect,  SYS_recvfrom,  SYS_recvmsg,      SYS_recvmmsg,        SYS_sendto,
        SYS_sendmsg,  SYS_sendmmsg,  SYS_flock,        SYS_fcntl,           SYS_splice,
        SYS_sendfile, SYS_getrandom, SYS_mq_timedsend, SYS_mq_timedreceive,
    };
    const long long operation = call->second_argument & FUTEX_CMD_MASK;
    bool heeds =
        call->number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET);
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
        heeds |= call->number == CALLS[i];
    return heeds;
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

void keep_interruption(ucontext_t *context)
{
    const struct saved_syscall call = arch_saved_syscall(context);
    if (*call.result == -EINTR)
        sampled_at_interruption = true;
    if (call.instruction_size == 0 || process.is_sandboxed || !heeds_sa_restart(&call))
        return;
    signal_bits pending = 0;
    SYSCALL(rt_sigpending, &pending, sizeof pending);
    pending &= ~*bits_of(&context->uc_sigmask) & ~signal_bit(process.signal);
    if (pending == 0 || !is_at_call_instruction(&call))
        return;

    const int number = 1 + __builtin_ctzll(pending);
    struct sigaction action;
    /* The C library keeps the first two queued signals to itself, and would set errno. */
    if (number == FIRST_QUEUED_SIGNAL || number == FIRST_QUEUED_SIGNAL + 1 ||
        process.sigaction(number, NULL, &action) != 0 || !has_handler(&action) ||
        action.sa_flags & SA_RESTART || !claim(number))
        return;
    *call.result = -EINTR;
    *call.pc += call.instruction_size;
}
