/*
 * What the launcher reads from machine code, for the processor that it runs on. Each <cpu>/code.c
 * implements it. All addresses are the image's own, and no call reads outside the image.
 */
#pragma once

#include "elf/image.h"
#include "unwind/arch/handler/rules.h"

/*
 * Whether a call instruction seems to end at `return_address`; always false where calls are not
 * decoded. If so, *target is the address that it calls, or 0 for a call through a pointer.
 */
bool arch_read_call(const struct image *image, uint64_t return_address, uint64_t *target);

/* Whether the code at `address` is a stub that jumps to another module. */
bool arch_is_plt_entry(const struct image *image, uint64_t address);

/*
 * Whether the code from `from` to its function's end may go on in image->functions[function]: by
 * a tail call, or into a part that the compiler has moved out.
 */
bool arch_jumps_into(const struct image *image, uint64_t from, size_t function);

/*
 * Sets *size to what the function that starts at `function` has taken from the stack by `pc`, after
 * setting its frame pointer, as far as its prologue shows. False where prologues are not decoded.
 */
bool arch_least_frame_size(const struct image *image, uint64_t function, uint64_t pc,
                           uint64_t *size);

/* The rule inside a Go function at a place where its frame has `size` bytes. */
struct unwind_rule arch_go_rule(int32_t size);

/*
 * For the code that a signal handler returns to, where that has no unwind entry. If it starts at
 * `address`, sets *rule and returns its size. Otherwise 0.
 */
size_t arch_signal_return(const struct image *image, uint64_t address, struct unwind_rule *rule);
