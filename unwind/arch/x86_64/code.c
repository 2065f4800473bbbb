#include "unwind/arch/code.h"

#include <string.h>

enum {
    WORD = sizeof(uint64_t)
};

const unsigned ARCH_FUNCTION_ALIGNMENT = 16;

/* A push of a caller's register or, to align, of %rax; or `sub $N, %rsp`. Perhaps after endbr64. */
bool arch_may_open_frame(struct cursor code)
{
    if (cursor_left(&code) >= 4 && memcmp(code.at, "\xf3\x0f\x1e\xfa", 4) == 0)
        code = cursor_from(code, 4);
    const uint64_t bytes = cursor_get_fixed(&code, 3);
    return (bytes & 0xff) == 0x50 || (bytes & 0xff) == 0x53 || (bytes & 0xff) == 0x55 ||
           (bytes & 0xfcff) == 0x5441 || (bytes & 0xfffdff) == 0xec8148;
}

/* `sub $N, %rsp`, with an operand of one byte or of four. */
bool arch_may_take_room_within(struct cursor code)
{
    const uint8_t *const end = code.at + cursor_left(&code);
    for (const uint8_t *at = code.at;
         end - at > 4 && (at = memchr(at + 2, 0xec, (size_t)(end - at - 2))) != NULL; at--)
        if (at[-2] == 0x48 &&
            ((at[-1] == 0x83 && end - at > 2) || (at[-1] == 0x81 && end - at > 5)))
            return true;
    return false;
}

bool arch_may_end_in_return(const struct image *image, uint64_t end)
{
    uint8_t last[2];
    /* The same byte can be a short jump's distance. */
    return image_read(image, end - sizeof last, last, sizeof last) && last[1] == 0xc3 &&
           last[0] != 0xeb;
}

unsigned arch_vector_size(void)
{
    return 0;
}

struct unwind_rule arch_go_rule(int32_t size)
{
    const struct unwind_value saved_fp = {
        .base = REGISTER_SP, .offset = size - WORD, .loads = true};
    return (struct unwind_rule){
        .sp = {.base = REGISTER_SP, .offset = size + WORD},
        .pc = {.base = REGISTER_SP, .offset = size, .loads = true},
        .fp = size != 0 ? saved_fp : (struct unwind_value){.base = REGISTER_FP},
        .saved = {[0 ... ARCH_SAVED_COUNT - 1] = SAVED_LOST},
    };
}

/* The C library has that code, with an unwind entry. */
size_t arch_signal_return(const struct image *image G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED,
                          struct unwind_rule *rule G_GNUC_UNUSED)
{
    return 0;
}
