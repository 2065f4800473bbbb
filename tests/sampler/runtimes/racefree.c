/* Two threads that each start many, with nothing to order one against the other. */

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) void *crunch(void *rounds)
{
    for (size_t left = (size_t)rounds; left > 0; left--)
        __asm__ volatile("");
    return NULL;
}

static void *start_many(void *unused)
{
    for (int round = 0; round < 40; round++) {
        pthread_t thread;
        pthread_create(&thread, NULL, crunch, NULL);
        pthread_join(thread, NULL);
        usleep(2000);
    }
    return crunch((void *)30000000);
}

int main(void)
{
    pthread_t other;
    pthread_create(&other, NULL, start_many, NULL);
    start_many(NULL);
    pthread_join(other, NULL);
    return system("true");
}
