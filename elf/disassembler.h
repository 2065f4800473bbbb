/* Decodes machine code with Capstone. One disassembler is for one thread at a time. */
#pragma once

#include <capstone.h>

#include "base/fields.h"

struct disassembler {
    csh handle;
    cs_insn *last;
};

/* For code of that ELF machine (EM_X86_64, EM_AARCH64). False if Capstone lacks it. */
bool disassembler_open(struct disassembler *disassembler, unsigned machine);
void disassembler_close(struct disassembler *disassembler);

/*
 * The first instruction of `code`, which lies at `address`, with its details; it lasts until the
 * next call. NULL if Capstone does not know it.
 */
const cs_insn *disassemble(struct disassembler *disassembler, struct cursor code, uint64_t address);
