/* The parts of an ELF file that unwinding needs, by their virtual addresses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An entry of .eh_frame_hdr's search table: both are offsets from image.index_base.
 * For a Go function, `entry` is an offset in Go's own table. */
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
    uint64_t go_table; /* 0 without Go code. */
    uint64_t go_start, go_end;
    uint64_t go_module; /* 0 before Go 1.26. */
};

/*
 * Borrows `fd` until image_close(), or reads this process's vDSO if it is -1. A file that is not
 * ELF, or has no unwind table, gives an image without functions.
 */
struct image *image_open(int fd);

static inline uint64_t image_function_start(const struct image *image, size_t index)
{
    return image->index_base + (uint64_t)image->functions[index].start;
}

/* Where the next one starts. */
static inline uint64_t image_function_end(const struct image *image, size_t index)
{
    return index + 1 < image->function_count ? image_function_start(image, index + 1)
                                             : image->code_end;
}

static inline bool image_is_go(const struct image *image, uint64_t address)
{
    return address >= image->go_start && address < image->go_end;
}

/* The index of the last function that starts at or before `address`; 0 if none does. */
size_t image_function_at(const struct image *image, uint64_t address);

/* The virtual address of an executable mapping that starts at this offset in the file. */
bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address);

/* False if any of the bytes is not in the file. */
bool image_read(struct image *image, uint64_t address, void *bytes, size_t size);

void image_close(struct image *image);
