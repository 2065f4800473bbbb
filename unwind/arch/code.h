/*
 * What the launcher knows of the code of the processor that it runs on, besides its instructions.
 * Each <cpu>/code.c implements it. Addresses are the image's own.
 */
#pragma once

#include "elf/image.h"
#include "unwind/arch/handler/rules.h"

/* A function that a compiler has optimised starts at a multiple of this. */
extern const unsigned ARCH_FUNCTION_ALIGNMENT;

/* Whether `code` seems to begin by taking room on the stack. It is quick, and decodes nothing. */
bool arch_may_open_frame(struct cursor code);

/* Whether an instruction of `code` other than its last seems to take room there. Likewise. */
bool arch_may_take_room_within(struct cursor code);

/* Whether the instruction that ends at `end` seems to be a return. Likewise. */
bool arch_may_end_in_return(const struct image *image, uint64_t end);

/* The bytes in a vector register, where a frame's size can depend on that; else 0. */
unsigned arch_vector_size(void);

/* The rule inside a Go function at a place where its frame has `size` bytes. */
struct unwind_rule arch_go_rule(int32_t size);

/*
 * For the code that a signal handler returns to, where that has no unwind entry. If it starts at
 * `address`, sets *rule and returns its size. Otherwise 0.
 */
size_t arch_signal_return(const struct image *image, uint64_t address, struct unwind_rule *rule);
