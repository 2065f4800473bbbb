#include "sampler/wrap/filter.h"

#include <elf.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

extern const Elf64_Ehdr __ehdr_start;

enum {
    CALL_NUMBERS = 1024
};

/* In rising order of harm. */
enum outcome {
    SUCCEEDS,
    FAILS,
    HARMS,
};

/* What the accumulator can hold when an instruction is reached. */
struct accumulator {
    enum {
        UNREACHED,
        KNOWN,
        UNKNOWN
    } state;
    uint32_t value;
};

static void merge(struct accumulator *into, struct accumulator from)
{
    if (into->state == UNREACHED)
        *into = from;
    else if (from.state != KNOWN || from.value != into->value)
        into->state = UNKNOWN;
}

static enum outcome outcome_of(uint32_t result)
{
    const uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return SUCCEEDS;
    /* With no error number, a call that was never made would seem to have succeeded. */
    return action == SECCOMP_RET_ERRNO && result != action ? FAILS : HARMS;
}

static bool holds(struct sock_filter jump, uint32_t value)
{
    switch (BPF_OP(jump.code)) {
    case BPF_JEQ:
        return value == jump.k;
    case BPF_JGT:
        return value > jump.k;
    case BPF_JGE:
        return value >= jump.k;
    default:
        return value & jump.k;
    }
}

static struct accumulator after(struct sock_filter step, struct accumulator before, uint32_t call)
{
    const bool loads = step.code == (BPF_LD | BPF_ABS);
    if (loads && step.k == offsetof(struct seccomp_data, nr))
        return (struct accumulator){KNOWN, call};
    if (loads && step.k == offsetof(struct seccomp_data, arch))
        return (struct accumulator){KNOWN,
                                    __ehdr_start.e_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE};
    if (step.code == (BPF_ALU | BPF_AND))
        return (struct accumulator){before.state, before.value & step.k};
    return (struct accumulator){UNKNOWN, 0};
}

/* The worst that the call can meet, with any arguments. Jumps go forward, so one pass tells. */
static enum outcome worst_outcome(const struct sock_fprog *filter, uint32_t call)
{
    const size_t length = filter->len;
    struct accumulator at[length];
    memset(at, 0, sizeof at);
    at[0].state = KNOWN;
    enum outcome worst = SUCCEEDS;
    for (size_t i = 0; i < length; i++) {
        const struct sock_filter step = filter->filter[i];
        if (at[i].state == UNREACHED)
            continue;
        if (BPF_CLASS(step.code) == BPF_RET) {
            const enum outcome outcome = step.code == BPF_RET ? outcome_of(step.k) : HARMS;
            worst = outcome > worst ? outcome : worst;
            continue;
        }
        const bool jumps = BPF_CLASS(step.code) == BPF_JMP;
        size_t if_true = !jumps ? 0 : step.code == BPF_JMP ? step.k : step.jt;
        size_t if_false = !jumps || step.code == BPF_JMP ? if_true : step.jf;
        if (jumps && at[i].state == KNOWN && BPF_SRC(step.code) == BPF_K)
            if_true = if_false = holds(step, at[i].value) ? if_true : if_false;
        if (i + 1 + if_true >= length || i + 1 + if_false >= length)
            return HARMS;
        const struct accumulator next = jumps ? at[i] : after(step, at[i], call);
        merge(&at[i + 1 + if_true], next);
        merge(&at[i + 1 + if_false], next);
    }
    return worst;
}

bool filter_is_harmless(const struct sock_fprog *filter)
{
    if (filter->len == 0 || filter->len > BPF_MAXINSNS)
        return false;
    for (uint32_t call = 0; call < CALL_NUMBERS; call++) {
        const bool must_succeed = call == SYS_rt_sigreturn || call == SYS_rt_sigprocmask ||
                                  call == SYS_exit || call == SYS_getpid || call == SYS_gettid;
        if (worst_outcome(filter, call) > (must_succeed ? SUCCEEDS : FAILS))
            return false;
    }
    return true;
}
