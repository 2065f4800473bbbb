/* Serves "requests" of 30 ms, split 50/30/20, until stdin closes: each in a new thread. */

#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static volatile long sink;

static long cpu_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define STEP(name, microseconds)                                                                   \
    __attribute__((noinline)) void name(void)                                                      \
    {                                                                                              \
        for (const long end = cpu_microseconds() + (microseconds); cpu_microseconds() < end;)      \
            for (int i = 0; i < 50000; i++)                                                        \
                sink += i;                                                                         \
    }

/* A new thread starts a whole period from its first sample, which would always cost solve() one. */
static long requests;
STEP(lead_in, ++requests * 389 % 2000)
STEP(solve, 15000)
STEP(assemble, 9000)
STEP(check, 6000)

static void *serve(void *unused)
{
    lead_in();
    solve();
    assemble();
    check();
    return unused;
}

static void *accept_requests(void *unused)
{
    while (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 0) == 0) {
        pthread_t worker;
        pthread_create(&worker, NULL, serve, NULL);
        pthread_join(worker, NULL);
        serve(NULL);
    }
    return unused;
}

int main(void)
{
    pthread_t acceptor;
    pthread_create(&acceptor, NULL, accept_requests, NULL);
    pthread_join(acceptor, NULL);
    return puts("served") < 0;
}
