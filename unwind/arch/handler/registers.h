/*
 * A processor's registers, as the walk needs them. Each <cpu>/handler/registers.h defines:
 *
 *   REGISTER_SP, REGISTER_PC, REGISTER_FP   DWARF's numbers, all below REGISTER_COUNT
 *   ARCH_SAVED_REGISTERS, ARCH_SAVED_COUNT  the others that a function saves for its caller
 *   ARCH_RED_ZONE                           how many live bytes lie below the stack pointer
 *   arch_code_address(return_address)       that address without any signature
 *   arch_read_context(context, value)       copies a signal's saved registers to value[number]
 *
 * libunwind must number the registers the same way, with one for the program counter, and there
 * may be 63 at most: the walk keeps a bit for each.
 */
#pragma once

#if defined(__x86_64__)
#include "unwind/arch/x86_64/handler/registers.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/handler/registers.h"
#else
#error "not ported to this processor"
#endif
