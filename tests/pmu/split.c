/*
 * split THREADS MILLIONS [signal]: each thread runs that many million instructions, three quarters
 * of them in three() and the rest in one(). Both are leaves without a frame.
 */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#endif

enum {
    ROUNDS = 2,
    MOST_THREADS = 16
};

static long quarter_turns;

/* Eight instructions a turn. */
static inline __attribute__((always_inline)) void spin(long turns)
{
    __asm__ volatile("1: .rept 6\n nop\n .endr\n subs %0, %0, 1\n b.ne 1b" : "+r"(turns) : : "cc");
}

__attribute__((noinline)) static void three(void)
{
    spin(3 * quarter_turns);
}

__attribute__((noinline)) static void one(void)
{
    spin(quarter_turns);
}

__attribute__((noinline)) static void work(int unused)
{
    (void)unused;
#ifdef __ARM_FEATURE_SVE
    /* The size of the frame now depends on the processor. */
    svint32_t vector;
    __asm__ volatile("" : : "r"(&vector));
#endif
    for (int round = 0; round < ROUNDS; round++) {
        three();
        one();
    }
}

__attribute__((noinline)) static void *worker(void *in_handler)
{
    if (in_handler != NULL)
        raise(SIGUSR1);
    else
        work(0);
    return NULL;
}

int main(int argc, char **argv)
{
    const int count = argc > 2 ? atoi(argv[1]) : 0;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    quarter_turns = atol(argv[2]) * 1000000 / 8 / 4 / ROUNDS;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = work}, NULL);
    pthread_t threads[MOST_THREADS];
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, worker, argv[3]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
