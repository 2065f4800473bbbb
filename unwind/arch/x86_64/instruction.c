#include "unwind/arch/instruction.h"

#include <elf.h>

enum {
    WORD = sizeof(uint64_t)
};

/* For each of DWARF's registers: its names from 64 bits down. */
static const uint16_t NAMES[REGISTER_PC][5] = {
    {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
    {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
    {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
    {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
    {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
    {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
    {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
    {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B},
    {X86_REG_R9, X86_REG_R9D, X86_REG_R9W, X86_REG_R9B},
    {X86_REG_R10, X86_REG_R10D, X86_REG_R10W, X86_REG_R10B},
    {X86_REG_R11, X86_REG_R11D, X86_REG_R11W, X86_REG_R11B},
    {X86_REG_R12, X86_REG_R12D, X86_REG_R12W, X86_REG_R12B},
    {X86_REG_R13, X86_REG_R13D, X86_REG_R13W, X86_REG_R13B},
    {X86_REG_R14, X86_REG_R14D, X86_REG_R14W, X86_REG_R14B},
    {X86_REG_R15, X86_REG_R15D, X86_REG_R15W, X86_REG_R15B},
};

/* The register of which `name` is one of the first `widths`. */
static unsigned number_of(unsigned name, size_t widths)
{
    for (unsigned number = 0; number < REGISTER_PC && name != X86_REG_INVALID; number++)
        for (size_t width = 0; width < widths; width++)
            if (NAMES[number][width] == name)
                return number;
    return REGISTER_OTHER;
}

static unsigned whole_register(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG ? number_of(operand->reg, 1) : REGISTER_OTHER;
}

/* Of an address that is a register plus a number. */
static unsigned base_of(const cs_x86_op *operand)
{
    return operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
                   operand->mem.segment == X86_REG_INVALID
               ? number_of(operand->mem.base, 1)
               : REGISTER_OTHER;
}

static void add_pop(struct instruction *out, unsigned to)
{
    instruction_add(out, EFFECT_LOAD, to, REGISTER_SP, 0);
    if (to != REGISTER_SP)
        instruction_add(out, EFFECT_ADD, REGISTER_SP, REGISTER_SP, WORD);
}

static bool describe_move(const cs_x86_op *left, const cs_x86_op *right, struct instruction *out)
{
    const unsigned to = whole_register(left);
    if (left->type == X86_OP_MEM && left->size == WORD)
        instruction_add(out, EFFECT_STORE, whole_register(right), base_of(left), left->mem.disp);
    else if (left->type == X86_OP_REG && left->reg == X86_REG_SPL) /* GCC's way to align to 256. */
        instruction_add(out, EFFECT_ALIGN, REGISTER_SP, REGISTER_SP, 0);
    else if (left->type == X86_OP_REG && right->type == X86_OP_IMM &&
             number_of(left->reg, 2) != REGISTER_OTHER)
        instruction_add(out, EFFECT_ADD, number_of(left->reg, 2), REGISTER_ZERO, right->imm);
    else if (to == REGISTER_OTHER)
        return false;
    else if (right->type == X86_OP_MEM)
        instruction_add(out, EFFECT_LOAD, to, base_of(right), right->mem.disp);
    else
        instruction_add(out, EFFECT_ADD, to, whole_register(right), 0);
    return true;
}

static bool describe_arithmetic(unsigned id, unsigned to, const cs_x86_op *right,
                                struct instruction *out)
{
    if (to == REGISTER_OTHER)
        return false;
    if (id == X86_INS_LEA)
        instruction_add(out, EFFECT_ADD, to, base_of(right), right->mem.disp);
    else if (id == X86_INS_AND)
        instruction_add(out, EFFECT_ALIGN, to, to, 0);
    else if (right->type == X86_OP_IMM)
        instruction_add(out, EFFECT_ADD, to, to, id == X86_INS_ADD ? right->imm : -right->imm);
    else
        instruction_add(out, id == X86_INS_ADD ? EFFECT_ADD_REGISTER : EFFECT_SUB_REGISTER, to, to,
                        whole_register(right));
    return true;
}

/* False if it only changes registers in ways that are not followed. */
static bool describe(csh handle, const cs_insn *in, struct instruction *out)
{
    const cs_x86_op *left = &in->detail->x86.operands[0], *right = left + 1;
    const bool has_operand = in->detail->x86.op_count != 0;
    const uint64_t target = has_operand && left->type == X86_OP_IMM ? (uint64_t)left->imm : 0;
    switch (in->id) {
    case X86_INS_PUSH:
    case X86_INS_PUSHFQ:
        instruction_add(out, EFFECT_STORE, has_operand ? whole_register(left) : REGISTER_OTHER,
                        REGISTER_SP, -WORD);
        instruction_add(out, EFFECT_ADD, REGISTER_SP, REGISTER_SP, -WORD);
        return true;
    case X86_INS_POP:
    case X86_INS_POPFQ:
        add_pop(out, has_operand ? whole_register(left) : REGISTER_OTHER);
        return true;
    case X86_INS_LEAVE:
        instruction_add(out, EFFECT_ADD, REGISTER_SP, REGISTER_FP, 0);
        add_pop(out, REGISTER_FP);
        return true;
    case X86_INS_MOV:
    case X86_INS_MOVQ:
        return describe_move(left, right, out);
    case X86_INS_ADD:
        /* The zeros between two sections. */
        if (in->bytes[0] == 0 && in->bytes[1] == 0)
            out->flow = FLOW_STOP;
        __attribute__((fallthrough));
    case X86_INS_SUB:
    case X86_INS_AND:
    case X86_INS_LEA:
        return describe_arithmetic(in->id, whole_register(left), right, out);
    case X86_INS_NOP:
        out->flow = FLOW_PADDING;
        return true;
    case X86_INS_CALL:
        *out = (struct instruction){target, .changed = 1, .size = out->size, .flow = FLOW_CALL};
        return true;
    case X86_INS_JMP:
        out->target = target;
        out->flow = target != 0 ? FLOW_JUMP
                    : left->type == X86_OP_MEM && left->mem.base == X86_REG_RIP
                        ? FLOW_LEAVE
                        : FLOW_JUMP_THROUGH_POINTER;
        return true;
    case X86_INS_RET:
        out->flow = FLOW_RETURN;
        return true;
    case X86_INS_HLT:
    case X86_INS_INT3:
    case X86_INS_UD2:
        out->flow = FLOW_STOP;
        return true;
    default:
        if (target != 0 && (cs_insn_group(handle, in, CS_GRP_JUMP) ||
                            cs_insn_group(handle, in, CS_GRP_BRANCH_RELATIVE))) {
            out->flow = FLOW_BRANCH;
            out->target = target;
        }
        return false;
    }
}

/*
 * Each Capstone lacks the vector instructions that are newer than itself, and version 4 much of
 * AVX-512 and AMD's prefetch. None of them moves the stack or branches, and their encoding gives
 * their length.
 */
static uint8_t vector_instruction_size(struct cursor code)
{
    const size_t available = cursor_left(&code);
    uint64_t first = cursor_get_fixed(&code, 1), map = 1;
    if (first == 0xc5 || first == 0xc4 || first == 0x62) {
        const uint64_t rest = cursor_get_fixed(&code, first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3);
        map = first == 0xc5 ? 1 : rest & 7;
    } else {
        while (first == 0x66 || first == 0xf2 || first == 0xf3 || (first & 0xf0) == 0x40)
            first = cursor_get_fixed(&code, 1);
        if (first != 0x0f || cursor_left(&code) == 0)
            return 0;
        if (*code.at == 0x38 || *code.at == 0x3a)
            map = cursor_get_fixed(&code, 1) == 0x38 ? 2 : 3;
        else if (*code.at != 0x0d && (*code.at & 0xf8) != 0x18) /* Prefetches and hints. */
            return 0;
    }
    const size_t before_opcode = available - cursor_left(&code);
    const uint64_t opcode = cursor_get_fixed(&code, 1), modrm = cursor_get_fixed(&code, 1);
    const bool has_immediate =
        map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                  (opcode >= 0xc4 && opcode <= 0xc6)));
    const size_t size =
        before_opcode + has_immediate +
        (size_t)x86_length_with((uint8_t)modrm, cursor_left(&code) != 0 ? *code.at : 0);
    return code.failed || size > available || size > 15 ? 0 : (uint8_t)size;
}

bool arch_open_disassembler(struct disassembler *disassembler)
{
    return disassembler_open(disassembler, EM_X86_64);
}

bool arch_decode(struct disassembler *disassembler, struct cursor code, uint64_t address,
                 struct instruction *instruction)
{
    const cs_insn *decoded = disassemble(disassembler, code, address);
    /* Version 4 takes some that have a rounding mode for a byte longer than they are. */
    if (decoded != NULL && *code.at == 0x62 && decoded->size != vector_instruction_size(code))
        decoded = NULL;
    *instruction = (struct instruction){.size = decoded != NULL ? (uint8_t)decoded->size
                                                                : vector_instruction_size(code)};
    cs_regs read, written;
    uint8_t read_count, count = 0;
    if (decoded != NULL && !describe(disassembler->handle, decoded, instruction))
        cs_regs_access(disassembler->handle, decoded, read, &read_count, written, &count);
    for (uint8_t i = 0; i < count; i++)
        instruction->changed |= UINT64_C(1)
                                << number_of(written[i], sizeof *NAMES / sizeof **NAMES);
    return instruction->size != 0;
}
