/* A process that gives up rights: we prepare for it, or stop where our calls would kill it. */

#include "sampler/wrap/sandbox.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/session.h"
#include "sampler/setup/thread.h"

extern const Elf64_Ehdr __ehdr_start;

WRAPS(prctl);

/* What the sampler calls while it runs, and to follow a new thread or program. */
static const int OUR_CALLS[] = {
    SYS_clock_gettime,  SYS_clone,        SYS_close,           SYS_close_range,
    SYS_faccessat,      SYS_fcntl,        SYS_futex,           SYS_getcwd,
    SYS_geteuid,        SYS_getgid,       SYS_getpid,          SYS_getppid,
    SYS_gettid,         SYS_getrusage,    SYS_getuid,          SYS_getxattr,
    SYS_madvise,        SYS_mmap,         SYS_mprotect,        SYS_munmap,
    SYS_newfstatat,     SYS_openat,       SYS_perf_event_open, SYS_prctl,
    SYS_pread64,        SYS_readlinkat,   SYS_rt_sigaction,    SYS_rt_sigpending,
    SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigtimedwait, SYS_rt_tgsigqueueinfo,
    SYS_shmat,          SYS_shmctl,       SYS_sigaltstack,     SYS_timer_create,
    SYS_timer_delete,   SYS_timer_settime};

/* Runs the filter on a call with no arguments. What we cannot follow counts as fatal. */
static uint32_t verdict(const struct sock_fprog *filter, int call)
{
    const union {
        struct seccomp_data fields;
        uint32_t words[sizeof(struct seccomp_data) / 4];
    } data = {{.nr = call, .arch = __ehdr_start.e_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE}};
    uint32_t value = 0;
    for (size_t at = 0; at < filter->len; at++) {
        const struct sock_filter step = filter->filter[at];
        if (step.code == (BPF_LD | BPF_ABS) && step.k < sizeof data)
            value = data.words[step.k / 4];
        else if (step.code == (BPF_ALU | BPF_AND))
            value &= step.k;
        else if (step.code == BPF_JMP)
            at += step.k;
        else if (step.code == (BPF_JMP | BPF_JEQ))
            at += value == step.k ? step.jt : step.jf;
        else if (step.code == (BPF_JMP | BPF_JGT))
            at += value > step.k ? step.jt : step.jf;
        else if (step.code == (BPF_JMP | BPF_JGE))
            at += value >= step.k ? step.jt : step.jf;
        else if (step.code == (BPF_JMP | BPF_JSET))
            at += value & step.k ? step.jt : step.jf;
        else
            return step.code == BPF_RET ? step.k & SECCOMP_RET_ACTION_FULL : SECCOMP_RET_KILL;
    }
    return SECCOMP_RET_KILL;
}

/* A call that merely fails does no harm. */
static bool kills_sampler(const struct sock_fprog *filter)
{
    for (size_t i = 0; filter != NULL && i < sizeof OUR_CALLS / sizeof *OUR_CALLS; i++) {
        const uint32_t action = verdict(filter, OUR_CALLS[i]);
        if (action == SECCOMP_RET_KILL_PROCESS || action < SECCOMP_RET_ERRNO)
            return true;
    }
    return false;
}

long enter_sandbox(long number, long a, long b, long c, long d, long e)
{
    const bool by_prctl = number == SYS_prctl && (int)a == PR_SET_SECCOMP;
    const bool by_seccomp = number == SYS_seccomp;
    const bool is_strict =
        by_prctl ? b == SECCOMP_MODE_STRICT : by_seccomp && a == SECCOMP_SET_MODE_STRICT;
    const bool is_filter =
        by_prctl ? b == SECCOMP_MODE_FILTER : by_seccomp && a == SECCOMP_SET_MODE_FILTER;
    if (process.is_sandboxed || !(is_strict || (is_filter && kills_sampler((const void *)c))) ||
        !is_own_process())
        return raw_syscall6(number, a, b, c, d, e, 0);

    thread_stop();
    process.is_sandboxed = true;
    const long result = raw_syscall6(number, a, b, c, d, e, 0);
    if (syscall_failed(result)) {
        process.is_sandboxed = false;
        thread_resume();
    } else {
        thread_note_unarmed();
    }
    return result;
}

EXPORT int prctl(int option, ...)
{
    va_list rest;
    va_start(rest, option);
    const long b = va_arg(rest, long), c = va_arg(rest, long), d = va_arg(rest, long),
               e = va_arg(rest, long);
    va_end(rest);
    return option == PR_SET_SECCOMP && process_start()
               ? (int)with_errno(enter_sandbox(SYS_prctl, option, b, c, d, e))
               : NEXT(prctl)(option, b, c, d, e);
}

/* Another user may not attach the rings, but keeps those that are attached. */
#define CHANGES_USER(name, parameters, user, ...)                                                  \
    WRAPS(name);                                                                                   \
    EXPORT int name parameters                                                                     \
    {                                                                                              \
        if (process_start() && launcher_is_reading() && (user) != (uid_t)-1 &&                     \
            (user) != SYSCALL(geteuid))                                                            \
            session_attach_ahead();                                                                \
        return NEXT(name)(__VA_ARGS__);                                                            \
    }

CHANGES_USER(setuid, (uid_t uid), uid, uid)
CHANGES_USER(seteuid, (uid_t uid), uid, uid)
CHANGES_USER(setreuid, (uid_t ruid, uid_t euid), euid, ruid, euid)
CHANGES_USER(setresuid, (uid_t ruid, uid_t euid, uid_t suid), euid, ruid, euid, suid)
