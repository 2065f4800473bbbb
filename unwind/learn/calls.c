#include "unwind/learn/calls.h"

#include <glib.h>
#include <string.h>

enum {
    LONGEST_CALL = 7,
    DIRECT_CALL = 0xe8,
    NEAR_JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    SCANNED_CODE = 8192,
};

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

/*
 * A tail call, or the way into a part that the compiler has moved out. In Go a call counts too:
 * the function that switches stacks may have no frame, which hides its caller.
 */
static bool jumps_into(struct image *image, uint64_t from, size_t function)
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

/* Sets *target to 0 for a call through a pointer. */
static bool read_call(struct image *image, uint64_t return_address, uint64_t *target)
{
    uint8_t code[LONGEST_CALL];
    if (ARCH_LINK_REGISTER >= 0 || image == NULL || return_address > image->code_end ||
        !image_read(image, return_address - sizeof code, code, sizeof code))
        return false;
    *target = code[2] == DIRECT_CALL ? target_of(&code[3], return_address) : 0;
    if (*target >= image->code_start && *target != 0 && *target < image->code_end)
        return true;
    *target = 0;
    return is_indirect_call(code);
}

bool call_ends_at(struct image *image, uint64_t return_address)
{
    uint64_t target;
    return read_call(image, return_address, &target);
}

/* It jumps through memory, perhaps after endbr64 and a prefix. */
static bool is_plt_entry(struct image *image, uint64_t address)
{
    uint8_t stub[7];
    return image_read(image, address, stub, sizeof stub) &&
           memmem(stub, sizeof stub, "\xff\x25", 2) != NULL;
}

enum call_fit call_fit(const struct learner *learner, unwind_frame caller, unwind_frame callee)
{
    struct image *image = learner_image(learner, unwind_frame_module(caller));
    uint64_t target;
    if (!read_call(image, unwind_frame_address(caller) + 1, &target))
        return NOT_A_CALL;
    if (target == 0 || is_plt_entry(image, target))
        return MAY_CALL_IT;
    /* What it calls may leave the module by a tail call, which we cannot follow. */
    if (unwind_frame_module(caller) != unwind_frame_module(callee) || image->function_count == 0)
        return CALLS_ANOTHER;
    const size_t function = image_function_at(image, unwind_frame_address(callee));
    if (target == image_function_start(image, function))
        return CALLS_IT;
    return jumps_into(image, target, function) ? MAY_CALL_IT : CALLS_ANOTHER;
}
