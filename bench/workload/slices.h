/*
 * The target of `bench throttle`, which works in slices: short spells of a length that it is told.
 * Its stdout is a socket, from which it reads a slice_setup and then the length of each slice, as a
 * uint64_t of nanoseconds. It answers each with a slice_result.
 */
#pragma once

#include <stdint.h>

enum {
    SLICES_MOST_THREADS = 256,
    SLICES_MOST_DEPTH = 4000,
};

struct slice_setup {
    uint32_t threads;
    uint32_t depth;    /* Frames between a thread's start and its work. */
    uint32_t is_mixed; /* A unit is work_faulting(), not work_floating_point(). */
};

/* Summed over the threads. */
struct slice_result {
    uint64_t units; /* Of work done. */
    uint64_t ns;    /* On a processor. */
};

/* Runs slices until the socket closes, and returns the exit status. */
int slices_serve(void);

/* Calls job(argument) from `depth` frames further down. */
void slices_descend(unsigned depth, void (*job)(void *), void *argument);
