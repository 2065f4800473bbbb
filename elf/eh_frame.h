/*
 * Unwind entries: those of .eh_frame, which a program needs to throw exceptions and so keeps if
 * stripped, and those of .debug_frame.
 */
#pragma once

#include "base/ranges.h"
#include "elf/image.h"

/*
 * For image.c. Appends a struct image_function to `functions` for each unwind entry, and sets
 * image->index_base. True if they are known to be in order.
 */
bool eh_frame_list_functions(struct image *image, GArray *functions);

/* An entry, with what it has from its common one. The cursors borrow from the file. */
struct cfi_entry {
    uint64_t start, size; /* Of its code. */
    uint64_t code_alignment, return_address_column;
    int64_t data_alignment;
    struct cursor initial_instructions, instructions;
};

/* Reads that of image->functions[index]. False if it is damaged. */
bool eh_frame_entry(const struct image *image, size_t index, struct cfi_entry *entry);

/* The size of the code that the entry of image->functions[index] covers; 0 if it is damaged. */
uint64_t eh_frame_function_size(const struct image *image, size_t index);

/* Sets *start and *end to the one of image->functions that holds `address`, or returns false. */
bool eh_frame_extent(const struct image *image, uint64_t address, uint64_t *start, uint64_t *end);

/* The index of a file's .debug_frame. */
struct debug_frame {
    const struct elf_file *file;
    struct cursor bytes;
    uint8_t *inflated;     /* Holds those, if the section is compressed. */
    struct ranges entries; /* Each value is an offset in `bytes`. */
};

/* Borrows `file` until debug_frame_clear(). False, with nothing to clear, if it has no entries. */
bool debug_frame_open(const struct elf_file *file, struct debug_frame *frame);
void debug_frame_clear(struct debug_frame *frame);

/* Reads the entry that covers `address`, or returns false. */
bool debug_frame_entry(const struct debug_frame *frame, uint64_t address, struct cfi_entry *entry);
