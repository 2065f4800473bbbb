#include "elf/disassembler.h"

#include <elf.h>

bool disassembler_open(struct disassembler *disassembler, unsigned machine)
{
    *disassembler = (struct disassembler){0};
    const bool is_x86 = machine == EM_X86_64;
    if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
                &disassembler->handle) != CS_ERR_OK)
        return false;
    cs_option(disassembler->handle, CS_OPT_DETAIL, CS_OPT_ON);
    disassembler->last = cs_malloc(disassembler->handle);
    return disassembler->last != NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
    if (disassembler->last != NULL)
        cs_free(disassembler->last, 1);
    cs_close(&disassembler->handle);
}

const cs_insn *disassemble(struct disassembler *disassembler, struct cursor code, uint64_t address)
{
    size_t size = cursor_left(&code);
    return disassembler->last != NULL && size != 0 &&
                   cs_disasm_iter(disassembler->handle, &code.at, &size, &address,
                                  disassembler->last)
               ? disassembler->last
               : NULL;
}
