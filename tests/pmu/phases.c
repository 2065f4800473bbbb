/*
 * phases NAME [FIFO]: programs whose phases take a known CPU time or number of page faults, while
 * the kernel or another user of the counters gets in the way. counters.py has the right answers.
 */

#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

enum {
    PMU_COUNTERS = 7,     /* A Cortex-A57 has six, and one for cycles. */
    CYCLES_PER_TURN = 32, /* Of spin(). */
};

static const char *fifo;

static double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int open_file(const char *path, int flags)
{
    const int fd = open(path, flags);
    if (fd < 0)
        err(1, "%s", path);
    return fd;
}

static int open_cycle_counter(struct perf_event_attr attr, pid_t pid, int cpu)
{
    attr.size = sizeof attr;
    attr.type = PERF_TYPE_HARDWARE;
    attr.config = PERF_COUNT_HW_CPU_CYCLES;
    const int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
    if (fd < 0)
        err(1, "perf_event_open");
    return fd;
}

/* The padding is for QEMU, which is slower at a branch than at anything else here. */
FRAME static void spin(unsigned turns)
{
    for (; turns > 0; turns--)
        __asm__ volatile(".rept 30\n nop\n .endr");
}

FRAME static void compute(double ms)
{
    for (const double end_ms = cpu_ms() + ms; cpu_ms() < end_ms;)
        spin(10000);
}

FRAME static void read_zeros(double ms)
{
    static char buffer[1 << 20];
    const int zeros = open_file("/dev/zero", O_RDONLY);
    unsigned short_reads = 0;
    for (const double end_ms = cpu_ms() + ms; cpu_ms() < end_ms;)
        short_reads += read(zeros, buffer, sizeof buffer) != sizeof buffer;
    printf("%u short reads\n", short_reads);
}

static void mostly_kernel(void)
{
    compute(100);
    read_zeros(300);
}

/* Enters the kernel at every distance from the last overflow. */
static void sleeps_often(void)
{
    unsigned sleeps = 0, interrupted = 0;
    for (const double end_ms = cpu_ms() + 200; cpu_ms() < end_ms;) {
        spin(sleeps++ * 37 % 401);
        interrupted += ppoll(NULL, 0, &(struct timespec){.tv_nsec = 20000}, NULL) < 0;
    }
    printf("%u interrupted\n", interrupted);
}

/* With the profiler's, there are twice as many as the PMU holds, so the kernel rotates them. */
static void holds_counters(void)
{
    for (int i = 0; i < 2 * PMU_COUNTERS - 1; i++)
        open_cycle_counter((struct perf_event_attr){.exclude_kernel = 1}, 0, -1);
    /* Among so many counters, QEMU notices an overflow only at the next system call. */
    for (unsigned cycles = 0; cycles < 400000000; cycles += 1250 * CYCLES_PER_TURN) {
        spin(1250);
        getppid();
    }
}

FRAME static void first(void)
{
    compute(150);
    close(open_file(fifo, O_WRONLY)); /* Wakes evicts(). */
    compute(50);
}

FRAME static void second(void)
{
    compute(200);
}

static void is_evicted(void)
{
    first();
    second();
}

/* Takes the whole PMU for 20 ms: a processor's pinned counters go before any thread's. */
static void evicts(void)
{
    close(open_file(fifo, O_RDONLY));
    int counters[PMU_COUNTERS];
    for (int i = 0; i < PMU_COUNTERS; i++)
        counters[i] = open_cycle_counter((struct perf_event_attr){.pinned = 1}, -1, 0);
    usleep(20000);
    for (int i = 0; i < PMU_COUNTERS; i++) {
        uint64_t cycles;
        if (read(counters[i], &cycles, sizeof cycles) != sizeof cycles || cycles == 0)
            errx(1, "counter %d never got onto the PMU", i);
    }
}

static char *fresh_pages(size_t size)
{
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        err(1, "mmap");
    madvise(pages, size, MADV_NOHUGEPAGE);
    return pages;
}

FRAME static void fault_by_storing(size_t count, size_t page_size)
{
    volatile char *pages = fresh_pages(count * page_size);
    for (size_t i = 0; i < count; i++)
        pages[i * page_size] = 1;
}

FRAME static void fault_inside_read(size_t count, size_t page_size)
{
    char *pages = fresh_pages(count * page_size);
    const int zeros = open_file("/dev/zero", O_RDONLY);
    for (size_t i = 0; i < count; i++)
        if (read(zeros, pages + i * page_size, 1) != 1)
            err(1, "read");
}

static void faults(void)
{
    const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    fault_by_storing(10000, page_size);
    fault_inside_read(30000, page_size);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } programs[] = {
        {"mostly_kernel", mostly_kernel},
        {"sleeps_often", sleeps_often},
        {"holds_counters", holds_counters},
        {"is_evicted", is_evicted},
        {"evicts", evicts},
        {"faults", faults},
    };
    for (size_t i = 0; argc > 1 && i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(argv[1], programs[i].name) == 0) {
            fifo = argc > 2 ? argv[2] : "";
            programs[i].run();
            return 0;
        }
    }
    errx(2, "usage: phases NAME [FIFO]");
}
