#include "unwind/arch/instruction.h"

#include <elf.h>

#include "unwind/arch/code.h"

enum {
    WORD = sizeof(uint64_t),
    INSTRUCTION_SIZE = 4,
    /* Linkers and compilers keep these two for calls, so no switch jumps through them. */
    FIRST_CALL_REGISTER = 16,
    LAST_CALL_REGISTER = 17,
};

static unsigned number_of(unsigned name)
{
    return name >= ARM64_REG_X0 && name <= ARM64_REG_X28 ? name - ARM64_REG_X0
           : name == ARM64_REG_X29                       ? REGISTER_FP
           : name == ARM64_REG_X30                       ? REGISTER_LINK
           : name == ARM64_REG_SP                        ? REGISTER_SP
           : name == ARM64_REG_XZR                       ? REGISTER_ZERO
                                                         : REGISTER_OTHER;
}

static unsigned number_of_any_width(unsigned name)
{
    return name >= ARM64_REG_W0 && name <= ARM64_REG_W30 ? name - ARM64_REG_W0 : number_of(name);
}

static unsigned whole_register(const cs_arm64_op *operand)
{
    return operand->type == ARM64_OP_REG && operand->shift.value == 0 ? number_of(operand->reg)
                                                                      : REGISTER_OTHER;
}

static int64_t immediate_of(const cs_arm64_op *operand)
{
    return (int64_t)((uint64_t)operand->imm << operand->shift.value);
}

/* Any load or store. Only those of whole registers are followed. */
static void describe_access(const cs_insn *in, unsigned count, struct instruction *out)
{
    const cs_arm64 *detail = &in->detail->arm64;
    const cs_arm64_op *memory = &detail->operands[count];
    const bool is_store =
        in->id == ARM64_INS_STR || in->id == ARM64_INS_STUR || in->id == ARM64_INS_STP;
    const bool is_load =
        in->id == ARM64_INS_LDR || in->id == ARM64_INS_LDUR || in->id == ARM64_INS_LDP;
    const unsigned base = number_of(memory->mem.base);
    for (unsigned i = 0; i < count; i++) {
        const unsigned number = whole_register(&detail->operands[i]);
        if ((is_store || is_load) && number != REGISTER_OTHER &&
            memory->mem.index == ARM64_REG_INVALID &&
            (is_store || number != base || i + 1 == count))
            instruction_add(out, is_store ? EFFECT_STORE : EFFECT_LOAD, number, base,
                            memory->mem.disp + (int64_t)i * WORD);
        else if (in->mnemonic[0] != 's' && detail->operands[i].type == ARM64_OP_REG)
            out->changed |= UINT64_C(1) << number_of_any_width(detail->operands[i].reg);
    }
    if (count + 1 < detail->op_count && memory[1].type != ARM64_OP_IMM)
        out->changed |= UINT64_C(1) << base;
    else if (count + 1 < detail->op_count || detail->writeback)
        instruction_add(out, EFFECT_ADD, base, base,
                        count + 1 < detail->op_count ? memory[1].imm : memory->mem.disp);
}

/* False if it only gives its first operand a value that is not followed. */
static bool describe_arithmetic(const cs_insn *in, struct instruction *out)
{
    const cs_arm64_op *operands = in->detail->arm64.operands;
    const unsigned to = whole_register(&operands[0]);
    const bool is_move = in->id == ARM64_INS_MOV || in->id == ARM64_INS_MOVZ,
               is_add = in->id == ARM64_INS_ADD;
    if (is_move && operands[1].type == ARM64_OP_IMM)
        instruction_add(out, EFFECT_ADD, number_of_any_width(operands[0].reg), REGISTER_ZERO,
                        immediate_of(&operands[1]));
    else if (to == REGISTER_OTHER ||
             !(is_move || is_add || in->id == ARM64_INS_SUB || in->id == ARM64_INS_AND))
        return false;
    else if (is_move || in->id == ARM64_INS_AND)
        instruction_add(out, is_move ? EFFECT_ADD : EFFECT_ALIGN, to, whole_register(&operands[1]),
                        0);
    else if (operands[2].type == ARM64_OP_IMM)
        instruction_add(out, EFFECT_ADD, to, whole_register(&operands[1]),
                        (is_add ? 1 : -1) * immediate_of(&operands[2]));
    else
        instruction_add(out, is_add ? EFFECT_ADD_REGISTER : EFFECT_SUB_REGISTER, to,
                        whole_register(&operands[1]), whole_register(&operands[2]));
    return true;
}

static bool only_compares(unsigned id)
{
    return id == ARM64_INS_CMP || id == ARM64_INS_CMN || id == ARM64_INS_TST ||
           id == ARM64_INS_CCMP || id == ARM64_INS_CCMN;
}

static void describe(const cs_insn *in, struct instruction *out)
{
    const cs_arm64 *detail = &in->detail->arm64;
    for (unsigned i = 0; i < detail->op_count; i++) {
        if (detail->operands[i].type == ARM64_OP_MEM) {
            describe_access(in, i, out);
            return;
        }
    }
    switch (in->id) {
    case ARM64_INS_B:
    case ARM64_INS_CBZ:
    case ARM64_INS_CBNZ:
    case ARM64_INS_TBZ:
    case ARM64_INS_TBNZ:
        out->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
        out->flow =
            in->id == ARM64_INS_B && (detail->cc == ARM64_CC_INVALID || detail->cc == ARM64_CC_AL)
                ? FLOW_JUMP
                : FLOW_BRANCH;
        break;
    case ARM64_INS_BR: {
        const unsigned number = whole_register(&detail->operands[0]);
        out->flow = number >= FIRST_CALL_REGISTER && number <= LAST_CALL_REGISTER
                        ? FLOW_LEAVE
                        : FLOW_JUMP_THROUGH_POINTER;
        break;
    }
    case ARM64_INS_NOP:
        out->flow = FLOW_PADDING;
        break;
    case ARM64_INS_BRK:
    case ARM64_INS_HLT:
        out->flow = FLOW_STOP;
        break;
    default:
        if (detail->op_count >= 2 && detail->operands[0].type == ARM64_OP_REG &&
            !only_compares(in->id) && !describe_arithmetic(in, out))
            out->changed = UINT64_C(1) << number_of_any_width(detail->operands[0].reg);
    }
}

bool arch_open_disassembler(struct disassembler *disassembler)
{
    return disassembler_open(disassembler, EM_AARCH64);
}

/* Capstone 4 lacks pointer authentication and SVE, so what matters of those is told by its bits. */
bool arch_decode(struct disassembler *disassembler, struct cursor code, uint64_t address,
                 struct instruction *instruction)
{
    if (cursor_left(&code) < INSTRUCTION_SIZE || address % INSTRUCTION_SIZE != 0)
        return false;
    *instruction = (struct instruction){.size = INSTRUCTION_SIZE};
    const uint32_t word = arm_word(code.at);
    const unsigned jumps_through = word >> 5 & 31;
    const enum call_kind call = arch_call_kind(code.at);
    const cs_insn *decoded;
    if (call != CALL_NONE) {
        instruction->flow = FLOW_CALL;
        instruction->changed = UINT64_C(1) << REGISTER_LINK | 1;
        instruction->target =
            call == CALL_DIRECT ? address + (uint64_t)((int32_t)(word << 6) >> 4) : 0;
    } else if (arch_may_return(code.at, INSTRUCTION_SIZE)) {
        instruction->flow =
            jumps_through >= REGISTER_LINK ? FLOW_RETURN : FLOW_JUMP_THROUGH_POINTER;
    } else if ((word & 0xffe0f800) == 0x04205000) { /* addvl */
        const unsigned to = word & 31, from = word >> 16 & 31;
        instruction_add(instruction, EFFECT_ADD, to, from,
                        ((int32_t)(word << 21) >> 26) * (int64_t)arch_vector_size());
    } else if (word >> 16 == 0) { /* udf */
        instruction->flow = FLOW_STOP;
    } else if ((decoded = disassemble(disassembler, code, address)) != NULL) {
        describe(decoded, instruction);
    }
    return true;
}
