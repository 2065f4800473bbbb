/*
 * A call's result takes the place of its number, so the number is read from the code before it. It
 * counts only if nothing but plain moves lies between its load and the call.
 */

#include <stddef.h>

#include "unwind/arch/handler/signals.h"

enum {
    SEARCHED_BYTES = 32,
    LARGEST_NUMBER = 1023,
};

/* The encoding's numbers of registers. */
enum {
    RAX = 0,
    RCX = 1,
    R11 = 11,
    NO_REGISTER = 16,
};

struct move {
    size_t size; /* 0 if the instruction is no move into a register. */
    unsigned to;
    unsigned from; /* NO_REGISTER unless it copies a register. */
    long constant; /* -1 unless it loads one. */
};

static long constant_at(const uint8_t *code)
{
    return code[2] == 0 && code[3] == 0 ? code[0] | code[1] << 8 : -1;
}

/* The bytes of a ModRM field, with any index and displacement. */
static size_t operand_size(const uint8_t *code)
{
    const unsigned mode = code[0] >> 6, base = code[0] & 7U;
    const bool has_index = mode != 3 && base == 4;
    const bool is_absolute = mode == 0 && (has_index ? code[1] & 7U : base) == 5;
    return 1U + has_index + (mode == 1 ? 1U : mode == 2 || is_absolute ? 4U : 0U);
}

static struct move decode_move(const uint8_t *code)
{
    const bool has_prefix = (code[0] & 0xf0) == 0x40;
    const unsigned prefix = has_prefix ? *code++ : 0, opcode = code[0];
    const unsigned reg = (code[1] >> 3 & 7U) | (prefix & 4) << 1;
    const unsigned other = (code[1] & 7U) | (prefix & 1) << 3;
    const bool is_direct = code[1] >> 6 == 3;
    const size_t size = has_prefix + 1U + operand_size(code + 1);
    if ((opcode & 0xf8) == 0xb8 && !(prefix & 8)) /* mov $constant, reg */
        return (struct move){has_prefix + 5U, (opcode & 7) | (prefix & 1) << 3, NO_REGISTER,
                             constant_at(code + 1)};
    if (opcode == 0xc7 && is_direct) /* The same, to 64 bits. */
        return (struct move){size + 4, other, NO_REGISTER, constant_at(code + 2)};
    if ((opcode == 0x89 || opcode == 0x31) && is_direct) /* mov and xor between registers */
        return (struct move){size, other, opcode == 0x89 ? reg : NO_REGISTER,
                             opcode == 0x31 && reg == other ? 0 : -1};
    if (opcode == 0x8b || opcode == 0x8d || opcode == 0x63) /* A load, lea and movslq. */
        return (struct move){size, reg, NO_REGISTER, -1};
    return (struct move){0};
}

/* The number that the moves in [code, end) leave in rax, if the first one loads it; else -1. */
static long number_from(const uint8_t *code, const uint8_t *end, const ucontext_t *context)
{
    static const uint8_t slots[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                    REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                    REG_R12, REG_R13, REG_R14, REG_R15};
    const struct move load = decode_move(code);
    /* The call itself overwrites these three. */
    if (load.size == 0 || load.to != RAX || load.from == RAX || load.from == RCX ||
        load.from == R11)
        return -1;
    for (code += load.size; code < end;) {
        const struct move move = decode_move(code);
        if (move.size == 0 || move.to == RAX || move.to == load.from)
            return -1;
        code += move.size;
    }
    const long number = load.from != NO_REGISTER
                            ? (long)context->uc_mcontext.gregs[slots[load.from]]
                            : load.constant;
    return code == end && number <= LARGEST_NUMBER ? number : -1;
}

long arch_finished_syscall(const ucontext_t *context)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    /* The instruction leaves the address that follows it in rcx. */
    if (registers[REG_RCX] != registers[REG_RIP])
        return ARCH_NO_SYSCALL;
    const uint8_t *call = (const uint8_t *)registers[REG_RIP] - sizeof ARCH_SYSCALL_INSTRUCTION;
    if (!is_readable((uint64_t)(call - SEARCHED_BYTES - 1)) || !is_readable((uint64_t)call))
        return ARCH_UNKNOWN_SYSCALL;
    if (call[0] != ARCH_SYSCALL_INSTRUCTION[0] || call[1] != ARCH_SYSCALL_INSTRUCTION[1])
        return ARCH_NO_SYSCALL;

    /* Instructions have no marked boundaries, so every reading that fits has to agree. */
    long number = -1;
    for (const uint8_t *code = call - SEARCHED_BYTES; code < call - 1; code++) {
        /* After such a prefix, the same bytes would name other registers. */
        const bool may_be_extended = (code[-1] & 0xf0) == 0x40 && code[-1] & 5;
        const long found = may_be_extended ? -1 : number_from(code, call, context);
        if (found >= 0 && number >= 0 && found != number)
            return ARCH_UNKNOWN_SYSCALL;
        number = found >= 0 ? found : number;
    }
    return number >= 0 ? number : ARCH_UNKNOWN_SYSCALL;
}
