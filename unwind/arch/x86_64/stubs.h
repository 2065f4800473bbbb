/* unwind/arch/stubs.h says what this has to define. */
#pragma once

enum {
    ARCH_ARGUMENT_COUNT = 6,
    ARCH_JUMP_SLOT = R_X86_64_JUMP_SLOT,
    ARCH_GLOBAL_DATA = R_X86_64_GLOB_DAT,
};

static const uint8_t ARCH_ARGUMENT_REGISTERS[ARCH_ARGUMENT_COUNT] = {5, 4, 1, 2, 8, 9};
