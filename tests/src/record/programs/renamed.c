/*
 * One worker runs four tasks, each under the name of its function, which it gets in a different
 * way. It does so twice, and then sleeps under two more names.
 */
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    ROUNDS = 2,
    TASK_NS = 40000000,
    NAP_US = 150000
};

static sem_t wants_name, has_name;
static volatile long cell;

static long cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

#define TASK(name, step)                                                                           \
    static __attribute__((noinline)) void name(void)                                               \
    {                                                                                              \
        for (const long end = cpu_ns() + TASK_NS; cpu_ns() < end;)                                 \
            for (int i = 0; i < 100000; i++)                                                       \
                cell += (step);                                                                    \
    }

TASK(by_itself, 1)
TASK(by_prctl, 2)
TASK(by_syscall, 3)
TASK(by_another, 4)

static void *work(void *unused)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_setname_np(pthread_self(), "by_itself");
        by_itself();
        prctl(PR_SET_NAME, "by_prctl");
        by_prctl();
        syscall(SYS_prctl, PR_SET_NAME, "by_syscall");
        by_syscall();
        sem_post(&wants_name);
        sem_wait(&has_name);
        by_another();
    }
    prctl(PR_SET_NAME, "first_nap");
    usleep(NAP_US);
    prctl(PR_SET_NAME, "second_nap");
    usleep(NAP_US);
    return unused;
}

int main(void)
{
    sem_init(&wants_name, 0, 0);
    sem_init(&has_name, 0, 0);
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        sem_wait(&wants_name);
        pthread_setname_np(worker, "by_another");
        sem_post(&has_name);
    }
    return pthread_join(worker, NULL);
}
