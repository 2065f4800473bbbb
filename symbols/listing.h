/* Symbols that are published as text: a JIT's perf map, and the kernel's list. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct listing;

/* Where a process's perf map is, and when that process can have written it. */
struct perf_map {
    uint32_t pid; /* As the process knows it. */
    int tmp_fd;   /* The process's /tmp, or -1 if that is ours. */
    /* In nanoseconds of Unix time, or 0 if unknown: its start, and that of the next with its pid.
     */
    int64_t started_ns, succeeded_ns;
};

/*
 * These read /tmp/perf-PID.map, and a file in the form of /proc/kallsyms. The result is empty,
 * never NULL, if the file cannot be read, or if the map is not to be believed, which alone sets
 * *error. Free it with listing_free().
 */
struct listing *listing_read_perf_map(const struct perf_map *map, GError **error);
struct listing *listing_read_kernel(const char *path);

/* NULL if nothing is listed there. The name lives as long as the listing. */
const char *listing_find(const struct listing *listing, uint64_t address);

void listing_free(struct listing *listing);
