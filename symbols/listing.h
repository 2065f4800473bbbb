/* Symbols that are published as text: a JIT's perf map, and the kernel's list. */
#pragma once

#include <stdint.h>

struct listing;

/*
 * These read /tmp/perf-PID.map, and a file in the form of /proc/kallsyms. The result is empty,
 * never NULL, if the file cannot be read. Free it with listing_free().
 */
struct listing *listing_read_perf_map(uint32_t pid);
struct listing *listing_read_kernel(const char *path);

/* NULL if nothing is listed there. The name lives as long as the listing. */
const char *listing_find(const struct listing *listing, uint64_t address);

void listing_free(struct listing *listing);
