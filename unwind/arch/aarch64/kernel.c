#include "unwind/arch/kernel.h"

int arch_perf_register(int dwarf)
{
    return dwarf;
}

int arch_first_argument_register(void)
{
    return -1;
}
