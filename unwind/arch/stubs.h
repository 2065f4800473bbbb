/*
 * Entry stubs that stand in for a function of any signature with integer arguments, and calls that
 * are put together at run time. Each <cpu>/stubs.c implements it, for the sampler. Each
 * <cpu>/stubs.h defines:
 *
 *   ARCH_ARGUMENT_REGISTERS, ARCH_ARGUMENT_COUNT   those of the first arguments, by DWARF's numbers
 *   ARCH_JUMP_SLOT, ARCH_GLOBAL_DATA               the relocations by which a function is imported
 */
#pragma once

#include <elf.h>
#include <stddef.h>

#include "unwind/arch/handler/registers.h"

#if defined(__x86_64__)
#include "unwind/arch/x86_64/stubs.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/stubs.h"
#else
#error "not ported to this processor"
#endif

enum {
    STUB_COUNT = 256, /* The assembly has this number too. */
    FEWEST_ARGUMENTS = 8,
};

extern const char arch_stubs[STUB_COUNT][16] __attribute__((visibility("hidden")));

/*
 * What each stub calls, and returns the result of. `registers` has the arguments, and the program
 * counter, stack pointer and saved registers as the caller will have them after the return.
 */
uint64_t on_stub_call(uint32_t stub, const uint64_t registers[REGISTER_COUNT]);

/* An argument of that call, counted from 0. */
static inline uint64_t stub_argument(const uint64_t registers[REGISTER_COUNT], size_t index)
{
    return index < ARCH_ARGUMENT_COUNT
               ? registers[ARCH_ARGUMENT_REGISTERS[index]]
               : ((const uint64_t *)registers[REGISTER_SP])[index - ARCH_ARGUMENT_COUNT];
}

/*
 * Calls `function` with `count` arguments, from an array of at least FEWEST_ARGUMENTS. If it is the
 * loader's lazy binder, `slot` is the entry of the global offset table that held it.
 */
uint64_t arch_call(uint64_t function, const uint64_t *arguments, size_t count, const void *slot);
