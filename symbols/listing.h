/* Symbols that are published as text: a JIT's perf map, and the kernel's list. */
#pragma once

#include <stdint.h>

struct listing;

/* Either is empty, never NULL, if its file cannot be read. */
struct listing *listing_read_perf_map(uint32_t pid);
struct listing *listing_read_kernel(const char *path);

/* NULL if nothing is listed there. The name lives as long as the listing. */
const char *listing_find(const struct listing *listing, uint64_t address);

void listing_free(struct listing *listing);
