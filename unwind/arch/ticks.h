/*
 * The processor's own counter of time. Needs libc alone. Each <cpu>/ticks.h defines:
 *
 *   arch_ticks()             reads it
 *   arch_ticks_are_steady()  whether it runs at one rate, and in step on all processors;
 *                            this may take system calls
 */
#pragma once

#if defined(__x86_64__)
#include "unwind/arch/x86_64/ticks.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/ticks.h"
#else
#error "not ported to this processor"
#endif
