#include "elf/handler/truncation.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void replace_truncated_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code <= SI_USER)
        return;
    const size_t size = (size_t)getpagesize();
    /* Any other fault comes again on return, and then ends the process. */
    if (info->si_code != BUS_ADRERR ||
        mmap((void *)((uintptr_t)info->si_addr & -size), size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        signal(number, SIG_DFL);
}
