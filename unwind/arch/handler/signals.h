/*
 * What a signal handler needs to know of a processor. Each <cpu>/handler/signals.h defines:
 *
 *   arch_saved_syscall(context)   where a signal's saved context holds the parts of a system call
 *   ARCH_SYSCALL_INSTRUCTION      the bytes of the instruction that makes one
 *   ARCH_CALL_ON_STACK            assembly for call_on_stack(argument, function, top). It keeps the
 * old stack pointer at the top of the new stack, and tells unwinders that the frame's base is that
 * plus 16.
 */
#pragma once

#include <stdint.h>
#include <ucontext.h>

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
