#include "unwind/arch/code.h"

#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>

enum {
    WORD = sizeof(uint64_t),
    INSTRUCTION_SIZE = 4,
};

const unsigned ARCH_FUNCTION_ALIGNMENT = INSTRUCTION_SIZE;

/* A store that lowers sp first, or `sub sp, sp, N`; perhaps after a hint, such as paciasp. */
bool arch_may_open_frame(struct cursor code)
{
    uint64_t word = cursor_get_fixed(&code, INSTRUCTION_SIZE);
    if ((word & 0xfffff01f) == 0xd503201f && word != 0xd503201f)
        word = cursor_get_fixed(&code, INSTRUCTION_SIZE);
    return (word & 0x3be003e0) == 0x29a003e0 || (word & 0xfbf00fe0) == 0xf8100fe0 ||
           (word & 0xff8003ff) == 0xd10003ff;
}

/* `sub sp, sp, N`. */
bool arch_may_take_room_within(struct cursor code)
{
    while (cursor_left(&code) > INSTRUCTION_SIZE)
        if ((cursor_get_fixed(&code, INSTRUCTION_SIZE) & 0xff8003ff) == 0xd10003ff)
            return true;
    return false;
}

bool arch_may_end_in_return(const struct image *image, uint64_t end)
{
    uint8_t last[INSTRUCTION_SIZE];
    return image_read(image, end - sizeof last, last, sizeof last) &&
           arch_may_return(last, sizeof last);
}

/* Ours, which a target inherits. */
unsigned arch_vector_size(void)
{
    const int setting = prctl(PR_SVE_GET_VL);
    return setting > 0 ? setting & PR_SVE_VL_LEN_MASK : 0;
}

struct unwind_rule arch_go_rule(int32_t size)
{
    struct unwind_rule rule = ARCH_FRAMELESS_RULE;
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        rule.saved[i] = SAVED_LOST;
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
                                 saved_register(REGISTER_FP), .saved_base = REGISTER_SP};
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        rule->saved[i] = (int16_t)(saved_register(ARCH_SAVED_REGISTERS[i]).offset / WORD);
    return sizeof code;
}
