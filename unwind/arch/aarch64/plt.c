#include "unwind/arch/plt.h"

uint64_t aarch64_plt_slot(const struct elf_section *section, uint64_t offset)
{
    const uint64_t bti_c = 0xd503245f, longest_stub = 24;
    const struct cursor code = elf_section_bytes(section);
    offset -= offset % 4;
    struct cursor here = cursor_from(code, offset);
    if (cursor_get_fixed(&here, 4) == bti_c)
        offset += 4;
    for (uint64_t back = 0; back < longest_stub && back <= offset; back += 4) {
        struct cursor stub = cursor_from(code, offset - back);
        const uint64_t adrp = cursor_get_fixed(&stub, 4), ldr = cursor_get_fixed(&stub, 4);
        /* adrp x16, PAGE; ldr x17, [x16, OFFSET] */
        if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
            continue;
        const uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
        const uint64_t page = (section->header.sh_addr + offset - back) >> 12;
        return ((page + (pages ^ sign) - sign) << 12) + (ldr >> 10 & 0xfff) * 8;
    }
    return 0;
}
