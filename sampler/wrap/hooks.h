/* What the preloaded sampler offers the region library, which finds it by a weak reference. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sampler_hooks {
    /*
     * Memory that every process of the run shares with the launcher, zero at first and outliving
     * its writers. Its layout is the region library's. NULL if it cannot be had.
     */
    void *(*region_area)(size_t *size);

    /*
     * From now on each sample of the calling thread carries the value of *current (0: no region),
     * which must stay readable until the thread ends or binds NULL. A forked child binds again.
     * Returns a number that names the thread to the launcher, or 0 if it is not being sampled.
     */
    uint32_t (*bind_thread)(const volatile uint32_t *current);

    /* Stops or resumes recording in this process. */
    void (*set_paused)(bool paused);
};

/* NULL when nothing is recording. */
const struct sampler_hooks *prof_sample_hooks_v1(void);
