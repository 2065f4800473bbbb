/*
 * Notes which call opened each OpenMP parallel region, and which threads serve it, for
 * handler/sample/openmp.h.
 *
 * libgomp has no OMPT, and in LLVM's runtime merely enabling that adds over a tenth to a region.
 * Exporting the runtime's functions would leave us to choose among the several runtimes of one
 * Python process, where a wrong choice gives wrong results. So the loader binds each call as usual,
 * and we then put a stub into the caller's slot.
 */
#pragma once

#include <stdint.h>

/* For the module that holds `address`. Call it at start-up, or under the loader's lock. */
void openmp_intercept(uint64_t address);
