#include "elf/handler/truncation.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

void replace_truncated_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code <= SI_USER)
        return;
    const size_t size = (size_t)getpagesize();
    /* Any other fault, as in our own libraries, comes again on return and ends the process. */
    if (info->si_code != BUS_ADRERR || dladdr(info->si_addr, &(Dl_info){0}) != 0 ||
        mmap((void *)((uintptr_t)info->si_addr & -size), size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        signal(number, SIG_DFL);
}
