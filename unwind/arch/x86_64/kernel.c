#include "unwind/arch/kernel.h"

#include <asm/perf_regs.h>

#include "unwind/arch/handler/registers.h"

int arch_perf_register(int dwarf)
{
    static const int numbers[REGISTER_COUNT] = {
        PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,  PERF_REG_X86_SI,
        PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,  PERF_REG_X86_R8,  PERF_REG_X86_R9,
        PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14,
        PERF_REG_X86_R15, PERF_REG_X86_IP,
    };
    return numbers[dwarf];
}

/* rdi, where vfork() keeps its return address. */
int arch_first_argument_register(void)
{
    return 5;
}
