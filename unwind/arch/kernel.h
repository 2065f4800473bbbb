/* How the kernel tells of another thread's registers. Each <cpu>/kernel.c implements it. */
#pragma once

/* perf's number for the register that DWARF numbers `dwarf`, which is below REGISTER_COUNT. */
int arch_perf_register(int dwarf);

/*
 * DWARF's number for the register that still holds a system call's first argument while the thread
 * is blocked in it, if an unwind rule may need that; else -1.
 */
int arch_first_argument_register(void);
