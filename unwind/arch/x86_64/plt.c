#include "unwind/arch/plt.h"

#include <string.h>

uint64_t x86_64_plt_slot(const struct elf_section *section, uint64_t offset)
{
    static const uint8_t indirect_jump[] = {0xff, 0x25}, nop[] = {0x66, 0x90};
    const struct cursor code = elf_section_bytes(section);
    /* A jump of six bytes and a filler of two make a short stub. */
    const bool is_short = cursor_left(&code) >= 8 && memcmp(code.at, indirect_jump, 2) == 0 &&
                          memcmp(code.at + 6, nop, 2) == 0;
    const uint64_t size = is_short ? 8 : 16;
    struct cursor rest = cursor_from(code, offset - offset % size);
    const struct cursor stub = cursor_take(&rest, size);
    const uint8_t *jump =
        !stub.failed ? memmem(stub.at, cursor_left(&stub), indirect_jump, 2) : NULL;
    if (!jump)
        return 0;
    struct cursor operand = cursor_from(stub, (uint64_t)(jump - stub.at) + 2);
    const int32_t distance = (int32_t)cursor_get_fixed(&operand, 4);
    return operand.failed
               ? 0
               : section->header.sh_addr + (uint64_t)(operand.at - code.at) + (uint64_t)distance;
}
