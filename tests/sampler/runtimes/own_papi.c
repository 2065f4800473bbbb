/* Counts its own page faults with PAPI, and takes its own overflows. */

#include <papi.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGES = 4000,
    THRESHOLD = 1000,
    NO_PAPI = 77,
};

static volatile int overflows;

static void on_overflow(int set, void *address, long long vector, void *context)
{
    overflows++;
}

__attribute__((noinline)) void crunch(volatile char *memory)
{
    for (long page = 0; page < PAGES; page++)
        for (int round = 0; round < 4000; round++)
            memory[page * getpagesize()] = (char)round;
}

int main(void)
{
    const size_t size = (size_t)PAGES * getpagesize();
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    int set = PAPI_NULL, code;
    long long faults = 0;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_event_name_to_code("perf::PAGE-FAULTS", &code) != PAPI_OK ||
        PAPI_create_eventset(&set) != PAPI_OK || PAPI_add_event(set, code) != PAPI_OK ||
        PAPI_overflow(set, code, THRESHOLD, 0, on_overflow) != PAPI_OK ||
        PAPI_start(set) != PAPI_OK)
        return NO_PAPI;
    crunch(memory);
    if (PAPI_stop(set, &faults) != PAPI_OK)
        return 1;
    printf("%lld thousand faults, %d overflows\n", faults / THRESHOLD, overflows);
    return 0;
}
