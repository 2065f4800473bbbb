/*
 * Copies the target's regions and metadata from the shared area to the recording. The target may
 * have written over the area, so nothing in it is trusted.
 */
#pragma once

#include "format/writer.h"

struct regions;

/*
 * Borrows `area`, which may be NULL, and `writer` until regions_free(). `only_region` is copied;
 * unless it is NULL, regions_resolve() accepts only samples inside a region of that name.
 */
struct regions *regions_new(void *area, size_t size, struct writer *writer,
                            const char *only_region);

/*
 * Says which thread of the recording, `writer_thread`, gets a sampled thread's region times.
 * `thread_number` is what the sampler's bind_thread() returns in that thread, counted from 1.
 */
void regions_bind_thread(struct regions *regions, uint32_t thread_number, uint32_t writer_thread);

/* Says that the thread is gone. If it was killed or replaced by exec, its open regions end now. */
void regions_end_thread(struct regions *regions, uint32_t thread_number);

/*
 * Sets *writer_region to the recording's id for `current`, the slot that a sample carries, or to
 * WRITER_ROOT if that is no region. False if the sample lies outside `only_region`.
 */
bool regions_resolve(struct regions *regions, uint32_t current, uint32_t *writer_region);

/* A path of regions in the recording. Zeroed, it is none. */
struct region_path {
    uint32_t id;
    bool is_kept; /* As the result of regions_resolve(). */
};

/* The same for a thread whose own regions lie within `outer`, as an OpenMP worker's do. */
struct region_path regions_resolve_within(struct regions *regions, struct region_path outer,
                                          uint32_t current);

/* Writes the times and metadata that changed. Call it once a second, and as the target ends. */
void regions_flush(struct regions *regions, uint64_t now_monotonic_ns);

/* Whether any thread has entered `only_region`; if none has, the user may have misspelt it. */
bool regions_saw_only_region(const struct regions *regions);

/* Accepts NULL. Does not flush. */
void regions_free(struct regions *regions);
