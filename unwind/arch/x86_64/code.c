/* Instructions are recognised by their bytes, without decoding from a known boundary. */

#include "unwind/arch/code.h"

#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    LONGEST_CALL = 7,
    DIRECT_CALL = 0xe8,
    NEAR_JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    SCANNED_CODE = 8192,
    PROLOGUE_SIZE = 64,
    LONGEST_INSTRUCTION = 7, /* Of those that a prologue is searched for. */
};

/*
 * Whether `code` ends with a call through a pointer: 0xff, then a ModRM byte whose reg field is 2.
 */
static bool is_indirect_call(const uint8_t code[LONGEST_CALL])
{
    for (int length = 2; length <= LONGEST_CALL; length++)
        if (length != 5 && code[LONGEST_CALL - length] == 0xff &&
            (code[LONGEST_CALL - length + 1] & 0x38) == 0x10)
            return true;
    return false;
}

static uint64_t target_of(const uint8_t distance[sizeof(int32_t)], uint64_t next_instruction)
{
    int32_t value;
    memcpy(&value, distance, sizeof value);
    return next_instruction + (uint64_t)value;
}

bool arch_read_call(const struct image *image, uint64_t return_address, uint64_t *target)
{
    uint8_t code[LONGEST_CALL];
    if (return_address > image->code_end ||
        !image_read(image, return_address - sizeof code, code, sizeof code))
        return false;
    *target = code[2] == DIRECT_CALL ? target_of(&code[3], return_address) : 0;
    if (*target >= image->code_start && *target != 0 && *target < image->code_end)
        return true;
    *target = 0;
    return is_indirect_call(code);
}

/* It jumps through memory, perhaps after endbr64 and a prefix. */
bool arch_is_plt_entry(const struct image *image, uint64_t address)
{
    uint8_t stub[7];
    return image_read(image, address, stub, sizeof stub) &&
           memmem(stub, sizeof stub, "\xff\x25", 2) != NULL;
}

/*
 * In Go a call counts too: the function that switches stacks may have no frame, which hides its
 * caller.
 */
bool arch_jumps_into(const struct image *image, uint64_t from, size_t function)
{
    const uint64_t end = image_function_end(image, image_function_at(image, from));
    uint8_t code[SCANNED_CODE];
    const size_t size = MIN(end - from, sizeof code);
    if (!image_read(image, from, code, size))
        return false;
    for (size_t i = 1; i < size; i++) {
        const bool is_near =
            i + sizeof(int32_t) <= size &&
            (code[i - 1] == NEAR_JUMP || (code[i - 1] == DIRECT_CALL && image_is_go(image, from)) ||
             (i > 1 && code[i - 2] == 0x0f && (code[i - 1] & 0xf0) == 0x80));
        if (is_near &&
            image_function_at(image, target_of(&code[i], from + i + sizeof(int32_t))) == function)
            return true;
        if (code[i - 1] == SHORT_JUMP &&
            from + i + 1 + (uint64_t)(int8_t)code[i] == image_function_start(image, function))
            return true;
    }
    return false;
}

/*
 * Finds `mov %rsp, %rbp`, then adds up the pushes of rbx and r12 to r15 that follow it, and each
 * `sub $N, %rsp` before the first call. alloca() and realignment are not seen, so the frame may be
 * larger.
 */
static uint64_t least_frame_size(const struct image *image, uint64_t function, uint64_t pc)
{
    uint8_t code[PROLOGUE_SIZE + LONGEST_INSTRUCTION];
    const size_t length = pc - function < PROLOGUE_SIZE ? pc - function : PROLOGUE_SIZE;
    const uint8_t *at = image_read(image, function, code, sizeof code)
                            ? memmem(code, length, "\x48\x89\xe5", 3)
                            : NULL;
    if (at == NULL)
        return 0;
    uint64_t size = 0;
    for (at += 3; at < code + length; size += WORD) {
        const bool pushes_high_register = at[0] == 0x41 && (at[1] & 0xfc) == 0x54;
        if (!pushes_high_register && at[0] != 0x53)
            break;
        at += pushes_high_register ? 2 : 1;
    }
    /* Other instructions are scheduled among the pushes, and stack probes split the subtraction. */
    for (; at < code + length && at[0] != 0xe8; at++) {
        int32_t large;
        memcpy(&large, at + 3, sizeof large);
        if (memcmp(at, "\x48\x83\xec", 3) == 0 && at[3] < 0x80)
            size += at[3];
        else if (memcmp(at, "\x48\x81\xec", 3) == 0 && large > 0)
            size += (uint64_t)large;
    }
    return size;
}

bool arch_least_frame_size(const struct image *image, uint64_t function, uint64_t pc,
                           uint64_t *size)
{
    *size = least_frame_size(image, function, pc);
    return true;
}

struct unwind_rule arch_go_rule(int32_t size)
{
    const struct unwind_value saved_fp = {
        .base = REGISTER_SP, .offset = size - WORD, .loads = true};
    return (struct unwind_rule){
        .sp = {.base = REGISTER_SP, .offset = size + WORD},
        .pc = {.base = REGISTER_SP, .offset = size, .loads = true},
        .fp = size != 0 ? saved_fp : (struct unwind_value){.base = REGISTER_FP},
        .spare = {.base = BASE_UNKNOWN},
    };
}

/* The C library has that code, with an unwind entry. */
size_t arch_signal_return(const struct image *image G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
                          struct unwind_rule *rule G_GNUC_UNUSED)
{
    return 0;
}
