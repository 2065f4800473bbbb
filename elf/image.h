/*
 * An ELF file as it is loaded: its bytes and its functions by virtual address. The functions come
 * from the tables that a program needs at run time, so a stripped file has them too.
 */
#pragma once

#include "elf/file.h"

/*
 * As an entry of .eh_frame_hdr's search table: the offsets from image.index_base of a function's
 * code and of its unwind entry. For a Go function, `entry` is an offset in go_table.functions.
 */
struct image_function {
    int32_t start;
    int32_t entry;
};

/* The part of a PT_LOAD segment that comes from the file. */
struct image_segment {
    uint64_t address, offset; /* Its virtual address, and its offset in the file. */
    struct cursor bytes;
    bool is_code;
};

/* Where Go's code lies, and the parts of its table that go_table.c reads. Zero without Go code. */
struct go_table {
    uint64_t start, end;
    struct cursor names, pc_values, functions;
    uint32_t instruction_size, flags_offset;
};

struct image {
    const struct elf_file *file;
    GArray *segments;                 /* struct image_segment */
    uint64_t entry_point;             /* 0 if it has none. */
    uint64_t code_start, code_end;    /* The span of the executable segments. */
    uint64_t eh_frame_header;         /* The address of .eh_frame_hdr, or 0. */
    uint64_t index_base;              /* The address that the offsets in `functions` count from. */
    struct image_function *functions; /* In order of start. */
    size_t function_count;
    struct go_table go;
};

/*
 * Borrows `file` until image_free(). Never NULL: a file that is damaged or has no such tables gives
 * an image without functions. One that is not 64-bit has only its segments.
 */
struct image *image_new(const struct elf_file *file);
void image_free(struct image *image);

/* NULL if no byte of the file is loaded at `address`. */
const struct image_segment *image_segment_at(const struct image *image, uint64_t address);

/* From `address` to the end of its segment; a failed cursor if it is in none. */
struct cursor image_bytes_from(const struct image *image, uint64_t address);

/* Copies the `size` bytes at `address`. False unless all are in one segment. */
bool image_read(const struct image *image, uint64_t address, void *bytes, size_t size);

/*
 * Sets *address to the virtual address of an executable mapping that starts at `offset` in the
 * file. False if no code lies there.
 */
bool image_code_address(const struct image *image, uint64_t offset, uint64_t *address);

/* The index of the last function that starts at or before `address`; 0 if none does. */
size_t image_function_at(const struct image *image, uint64_t address);

/* Here and below, `index` is less than image->function_count. */
static inline uint64_t image_function_start(const struct image *image, size_t index)
{
    return image->index_base + (uint64_t)image->functions[index].start;
}

/* Where the next function starts. Padding, or code without an unwind entry, may lie before that. */
static inline uint64_t image_function_end(const struct image *image, size_t index)
{
    return index + 1 < image->function_count ? image_function_start(image, index + 1)
                                             : image->code_end;
}

static inline bool image_is_go(const struct image *image, uint64_t address)
{
    return address >= image->go.start && address < image->go.end;
}
