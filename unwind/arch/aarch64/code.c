/*
 * Calls and prologues are not decoded: compilers find frames through the stack pointer here, so a
 * walk without the frame pointer has nothing to search for.
 */

#include "unwind/arch/code.h"

#include <signal.h>
#include <stddef.h>

enum {
    WORD = sizeof(uint64_t),
    INSTRUCTION_SIZE = 4,
};

/* NOLINTBEGIN(readability-non-const-parameter): the header sets the types. */

bool arch_read_call(const struct image *image G_GNUC_UNUSED, uint64_t return_address G_GNUC_UNUSED,
                    uint64_t *target G_GNUC_UNUSED)
{
    return false;
}

bool arch_is_plt_entry(const struct image *image G_GNUC_UNUSED, uint64_t address G_GNUC_UNUSED)
{
    return false;
}

bool arch_jumps_into(const struct image *image G_GNUC_UNUSED, uint64_t from G_GNUC_UNUSED,
                     size_t function G_GNUC_UNUSED)
{
    return false;
}

bool arch_least_frame_size(const struct image *image G_GNUC_UNUSED, uint64_t function G_GNUC_UNUSED,
                           uint64_t pc G_GNUC_UNUSED, uint64_t *size G_GNUC_UNUSED)
{
    return false;
}

/* NOLINTEND(readability-non-const-parameter) */

struct unwind_rule arch_go_rule(int32_t size)
{
    struct unwind_rule rule = arch_frameless_rule(0);
    rule.spare = (struct unwind_value){.base = BASE_UNKNOWN};
    if (size != 0) {
        rule.sp.offset = size;
        rule.pc = (struct unwind_value){.base = REGISTER_SP, .loads = true};
        rule.fp = (struct unwind_value){.base = REGISTER_SP, .offset = -WORD, .loads = true};
    }
    return rule;
}

/* A register of the interrupted code, in the signal's frame above the stack pointer. */
static struct unwind_value saved_register(size_t number)
{
    const size_t offset =
        sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) + number * WORD;
    return (struct unwind_value){.base = REGISTER_SP, .offset = (int32_t)offset, .loads = true};
}

size_t arch_signal_return(const struct image *image, uint64_t address, struct unwind_rule *rule)
{
    /* `mov x8, #139; svc #0`, in the vDSO. */
    static const uint64_t RETURN_CODE = UINT64_C(0xd4000001d2801168);
    uint64_t code;
    if (address % INSTRUCTION_SIZE != 0 || !image_read(image, address, &code, sizeof code) ||
        code != RETURN_CODE)
        return 0;
    *rule = (struct unwind_rule){saved_register(REGISTER_SP), saved_register(REGISTER_PC),
                                 saved_register(REGISTER_FP), saved_register(REGISTER_SPARE)};
    return sizeof code;
}
