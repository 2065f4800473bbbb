#include "bench/workload/work.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    LARGEST_PAGE = 1 << 16,
    ACCESSES = 256,
    EXERCISE_SIZE = 1 << 20,
    EXERCISE_ROUNDS = 4,
    EXERCISE_UNITS = 50,
};

struct work_area work_area_new(size_t size)
{
    /* The extra page at the end is the one that work_faulting() touches and drops. */
    void *bytes =
        mmap(NULL, size + LARGEST_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        abort();
    return (struct work_area){bytes, size, 1};
}

void work_area_free(const struct work_area *area)
{
    munmap(area->bytes, area->size + LARGEST_PAGE);
}

void work_mixed(struct work_area *area)
{
    volatile uint8_t *bytes = area->bytes;
    work_floating_point();
    for (int i = 0; i < ACCESSES; i++) {
        area->random_state = area->random_state * 6364136223846793005 + 1442695040888963407;
        const size_t place = area->random_state >> 24 & (area->size - 1);
        if (area->random_state >> 63)
            bytes[place] = (uint8_t)i;
        else
            (void)bytes[place];
    }
}

void work_faulting(struct work_area *area)
{
    work_mixed(area);
    ((volatile uint8_t *)area->bytes)[area->size] = 1;
    madvise(area->bytes + area->size, 1, MADV_DONTNEED);
}

void work_pin(unsigned index)
{
    cpu_set_t allowed, only;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    index %= (unsigned)CPU_COUNT(&allowed);
    CPU_ZERO(&only);
    /* From the last, since the first often serves the devices. */
    for (size_t cpu = CPU_SETSIZE; cpu-- > 0;)
        if (CPU_ISSET(cpu, &allowed) && index-- == 0)
            CPU_SET(cpu, &only);
    sched_setaffinity(0, sizeof only, &only);
}

void work_exercise(void)
{
    struct work_area area = work_area_new(EXERCISE_SIZE);
    cpu_set_t allowed;
    const int unknown = sched_getaffinity(0, sizeof allowed, &allowed);
    for (unsigned round = 0; round < EXERCISE_ROUNDS; round++) {
        if (!unknown) {
            work_pin(round);
            sched_setaffinity(0, sizeof allowed, &allowed);
        }
        for (int unit = 0; unit < EXERCISE_UNITS; unit++)
            work_faulting(&area);
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    }
    work_area_free(&area);
}

static int ascending(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

uint64_t work_median(uint64_t *values, size_t count)
{
    qsort(values, count, sizeof *values, ascending);
    return count != 0 ? values[count / 2] : 0;
}
