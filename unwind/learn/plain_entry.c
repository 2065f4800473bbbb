#include "unwind/learn/plain_entry.h"

#include <dwarf.h>

#include "unwind/arch/code.h"

enum {
    NEGATE_RA_STATE = 0x2d,
    VECTOR_GRANULES_REGISTER = 46, /* aarch64's VG: how many words a vector register holds. */
    PRIMARY_BITS = 0xc0,
};

/*
 * The operands of each instruction: r for the register that it gives a rule, s for one that holds a
 * value, n for any other LEB128 number, e for an expression, or a digit for that many bytes. NULL
 * for one that we cannot copy.
 */
static const char *operands_of(uint8_t opcode)
{
    static const char *const OPERANDS[] = {
        [DW_CFA_nop] = "",
        [DW_CFA_advance_loc1] = "1",
        [DW_CFA_advance_loc2] = "2",
        [DW_CFA_advance_loc4] = "4",
        [DW_CFA_offset_extended] = "rn",
        [DW_CFA_restore_extended] = "r",
        [DW_CFA_undefined] = "r",
        [DW_CFA_same_value] = "r",
        [DW_CFA_register] = "rs",
        [DW_CFA_remember_state] = "",
        [DW_CFA_restore_state] = "",
        [DW_CFA_def_cfa] = "nn",
        [DW_CFA_def_cfa_register] = "n",
        [DW_CFA_def_cfa_offset] = "n",
        [DW_CFA_def_cfa_expression] = "e",
        [DW_CFA_expression] = "re",
        [DW_CFA_offset_extended_sf] = "rn",
        [DW_CFA_def_cfa_sf] = "nn",
        [DW_CFA_def_cfa_offset_sf] = "n",
        [DW_CFA_val_offset] = "rn",
        [DW_CFA_val_offset_sf] = "rn",
        [DW_CFA_val_expression] = "re",
        [NEGATE_RA_STATE] = "",
        [DW_CFA_GNU_args_size] = "n",
    };
    if (opcode & PRIMARY_BITS)
        return (opcode & PRIMARY_BITS) == DW_CFA_offset ? "n" : "";
    return opcode < G_N_ELEMENTS(OPERANDS) ? OPERANDS[opcode] : NULL;
}

/* The constant has as many bytes as the read of the register. */
static void fill_in_vector_size(uint8_t *bytes, size_t size)
{
    const uint8_t read[] = {DW_OP_bregx, VECTOR_GRANULES_REGISTER, 0};
    for (uint8_t *at;
         (at = memmem(bytes, size, read, sizeof read)) != NULL && arch_vector_size() != 0;)
        memcpy(at, (uint8_t[]){DW_OP_const2u, (uint8_t)(arch_vector_size() / sizeof(uint64_t)), 0},
               sizeof read);
}

static bool copy_instructions(struct cursor in, struct buffer *out)
{
    while (cursor_left(&in) != 0) {
        const uint8_t *const start = in.at;
        const uint8_t opcode = (uint8_t)cursor_get_fixed(&in, 1);
        const char *const operands = operands_of(opcode);
        if (operands == NULL)
            return false;
        bool is_wanted = opcode != NEGATE_RA_STATE && ((opcode & PRIMARY_BITS) < DW_CFA_offset ||
                                                       (opcode & ~PRIMARY_BITS) < REGISTER_COUNT);
        for (const char *each = operands; *each != '\0'; each++) {
            if (*each == 'e')
                cursor_get_column(&in);
            else if (g_ascii_isdigit(*each))
                cursor_take(&in, (uint64_t)(*each - '0'));
            else if (cursor_get(&in) < REGISTER_COUNT || *each == 'n')
                continue;
            else if (*each == 's' && is_wanted)
                return false;
            else
                is_wanted = false;
        }
        const size_t size = is_wanted ? (size_t)(in.at - start) : 0;
        buffer_put_bytes(out, start, size);
        if (size != 0 && strchr(operands, 'e') != NULL && !out->failed)
            fill_in_vector_size(out->data + out->size - size, size);
    }
    return !in.failed;
}

/* Appends `head` and the instructions, after their length. */
static bool put_entry(struct buffer *out, const void *head, size_t size, struct cursor instructions)
{
    const size_t start = out->size;
    uint32_t length = 0;
    buffer_put_bytes(out, &length, sizeof length);
    buffer_put_bytes(out, head, size);
    if (!copy_instructions(instructions, out) || out->failed)
        return false;
    length = (uint32_t)(out->size - start - sizeof length);
    memcpy(out->data + start, &length, sizeof length);
    return true;
}

size_t plain_entry_write(const struct cfi_entry *entry, struct buffer *out)
{
    /* Each LEB128 number is to take one byte. */
    if (entry->code_alignment > 63 || entry->data_alignment < -64 || entry->data_alignment > 63 ||
        entry->return_address_column >= REGISTER_COUNT)
        return 0;
    /* Version 1, with no augmentation, so addresses are absolute. */
    const uint8_t common[] = {0,
                              0,
                              0,
                              0,
                              1,
                              0,
                              (uint8_t)entry->code_alignment,
                              (uint8_t)(entry->data_alignment & 0x7f),
                              (uint8_t)entry->return_address_column};
    if (!put_entry(out, common, sizeof common, entry->initial_instructions))
        return 0;
    const size_t offset = out->size;
    const struct __attribute__((packed)) {
        uint32_t back_to_common;
        uint64_t start, size;
    } head = {(uint32_t)(offset + sizeof(uint32_t)), entry->start, entry->size};
    return put_entry(out, &head, sizeof head, entry->instructions) ? offset : 0;
}
