/*
 * What a signal handler needs to know of a processor. Each <cpu>/handler/signals.h defines:
 *
 *   arch_saved_syscall(context)   where a signal's saved context holds the parts of a system call
 *   ARCH_SYSCALL_INSTRUCTION      the bytes of the instruction that makes one
 *   arch_enter_handler(context)   clears any flag of the program's that would make our code fault
 *   ARCH_FIRST_GLIBC              the symbol version of the oldest glibc for the processor
 *   ARCH_DEFERS_CPU_TIMERS_SINCE  the first Linux with CONFIG_POSIX_CPU_TIMERS_TASK_WORK
 *   ARCH_RECOVERS_SYSCALLS        whether arch_repeat_syscall() can ever succeed
 *   arch_finished_syscall(context)
 *                                 the number of the call that the context has just returned from,
 *                                 ARCH_UNKNOWN_SYSCALL, or ARCH_NO_SYSCALL if it is elsewhere
 *   arch_repeat_syscall(context, number)
 *                                 winds the context back to make that call again, if it can
 *   ARCH_CALL_ON_STACK            assembly for call_on_stack(argument, function, top). It keeps
 *                                 the old stack pointer at the top of the new stack, and tells
 *                                 unwinders that the frame's base is that plus 16.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "unwind/arch/handler/syscall.h"

enum {
    ARCH_NO_SYSCALL = -1,
    ARCH_UNKNOWN_SYSCALL = -2,
};

/* It means something only if the signal came at a system call. */
struct saved_syscall {
    long long *result, *pc;
    long long number, second_argument;
    int instruction_size; /* 0 unless the kernel may have wound the call back, to restart it. */
};

#if defined(__x86_64__)
#include "unwind/arch/x86_64/handler/signals.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/handler/signals.h"
#else
#error "not ported to this processor"
#endif
