#include "target.h"

#include <sys/wait.h>
#include <time.h>

enum {
    MAX_PROGRAMS = 256
};

char *self, *argument;

static struct {
    const char *name;
    void (*run)(void);
} programs[MAX_PROGRAMS];
static size_t program_count;

void enlist(const char *name, void (*program)(void))
{
    CHECK(program_count < MAX_PROGRAMS);
    programs[program_count].name = name;
    programs[program_count++].run = program;
}

void check_failed(const char *file, int line, const char *condition)
{
    dprintf(STDERR_FILENO, "%s:%d: failed: %s (errno %d)\n", file, line, condition, errno);
    _exit(99);
}

double cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

struct countdown countdown_start(double ms)
{
    const double now_ms = cpu_ms();
    return (struct countdown){now_ms + ms, now_ms, 1, 1};
}

bool countdown_goes_on(struct countdown *countdown)
{
    if (countdown->rounds_left == 0) {
        const double now_ms = cpu_ms();
        if (now_ms >= countdown->end_ms)
            return false;
        /* A quarter of the way, in case the next rounds are slower. */
        const double growth = (countdown->end_ms - now_ms) / 4 / (now_ms - countdown->looked_ms);
        countdown->rounds = 1 + (unsigned)(countdown->rounds * (growth < 2 ? growth : 2));
        countdown->rounds_left = countdown->rounds;
        countdown->looked_ms = now_ms;
    }
    countdown->rounds_left--;
    return true;
}

FRAME void spin(unsigned rounds)
{
    for (uint64_t state = 1; rounds > 0; rounds--) {
        state *= state;
        __asm__ volatile("" : "+r"(state));
    }
}

FRAME void burn(double ms)
{
    FOR_CPU_MS (ms)
        spin(30000);
}

FRAME void work(void)
{
    burn(WORK_MS);
}

FRAME void *just_work(void *unused)
{
    work();
    return NULL;
}

/* Spins until the clock has moved twice. */
static void await_steps(clockid_t clock)
{
    struct timespec now, before;
    clock_gettime(clock, &before);
    for (int steps = 0; steps < 2; before = now) {
        spin(100000);
        clock_gettime(clock, &now);
        steps += now.tv_nsec != before.tv_nsec;
    }
}

void meet_a_tick(void)
{
    /* The first moves at the ticks that find this thread running, unless the kernel times it
     * exactly. */
    const clockid_t thread_ticks = -4;
    await_steps(thread_ticks);
    await_steps(CLOCK_MONOTONIC_COARSE);
}

pthread_t start_thread(void *(*routine)(void *), void *value, size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(stack_size == 0 || pthread_attr_setstacksize(&attributes, stack_size) == 0);
    pthread_t thread;
    CHECK(pthread_create(&thread, &attributes, routine, value) == 0);
    return thread;
}

void in_threads(size_t count, void *(*routine)(void *))
{
    pthread_t threads[count];
    for (size_t i = 0; i < count; i++)
        threads[i] = start_thread(routine, (void *)i, 256 << 10);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

void expect_success(pid_t child)
{
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK(status == 0);
}

sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

bool is_blocked(int number)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

void handle(int number, void (*handler)(int), int flags)
{
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) ==
          0);
}

PROGRAM(plain)
{
    work();
}

PROGRAM(nothing)
{
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    self = argv[0];
    argument = argv[2];
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t i = 0; i < program_count; i++) {
        if (strcmp(programs[i].name, argv[1]) == 0) {
            programs[i].run();
            return 0;
        }
    }
    CHECK(!"a program of that name exists");
}
