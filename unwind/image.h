/* The parts of an ELF file that unwinding needs, by their virtual addresses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An entry of .eh_frame_hdr's search table: both are offsets from image.index_base. */
struct image_function {
    int32_t start;
    int32_t entry;
};

struct image {
    uint64_t entry_point; /* 0 if it has none. */
    uint64_t code_start, code_end;
    uint64_t index_base;
    struct image_function *functions; /* In order of start. */
    size_t function_count;
};

/*
 * Borrows `fd` until image_close(), or reads this process's vDSO if it is -1. A file that is not
 * ELF, or has no unwind table, gives an image without functions.
 */
struct image *image_open(int fd);

/* False if any of the bytes is not in the file. */
bool image_read(struct image *image, uint64_t address, void *bytes, size_t size);

void image_close(struct image *image);
