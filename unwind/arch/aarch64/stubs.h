/* unwind/arch/stubs.h says what this has to define. */
#pragma once

enum {
    ARCH_ARGUMENT_COUNT = 8,
    ARCH_JUMP_SLOT = R_AARCH64_JUMP_SLOT,
    ARCH_GLOBAL_DATA = R_AARCH64_GLOB_DAT,
};

static const uint8_t ARCH_ARGUMENT_REGISTERS[ARCH_ARGUMENT_COUNT] = {0, 1, 2, 3, 4, 5, 6, 7};
