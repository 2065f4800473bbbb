/* touch PAGES: causes that many page faults in a thread, and as many in a child process. */

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void *touch(void *pages)
{
    volatile char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long left = strtol(pages, NULL, 10); left > 0; left--) {
        *page = 1;
        madvise((void *)page, 1, MADV_DONTNEED);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (fork() == 0)
        return touch(argv[1]) != NULL;
    pthread_t thread;
    pthread_create(&thread, NULL, touch, argv[1]);
    pthread_join(thread, NULL);
    return wait(NULL) < 0;
}
