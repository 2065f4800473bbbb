/*
 * Reads the stubs through which a module calls others. A recording can be named on a machine with
 * another processor, so every <cpu>/plt.c is built everywhere.
 */
#pragma once

#include "elf/file.h"

/*
 * Linkers differ in the order and size of stubs, so this decodes the stub's own code. Returns the
 * address of the slot in the global offset table through which the stub at `offset` in `section`
 * jumps, or 0 if there is no such stub.
 */
typedef uint64_t plt_slot_reader(const struct elf_section *section, uint64_t offset);

plt_slot_reader aarch64_plt_slot, x86_64_plt_slot;

/* The reader for files with that e_machine, or NULL. */
static inline plt_slot_reader *arch_plt_slot_reader(unsigned machine)
{
    return machine == EM_AARCH64 ? aarch64_plt_slot : machine == EM_X86_64 ? x86_64_plt_slot : NULL;
}
