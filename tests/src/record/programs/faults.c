/* Takes exactly 100,000 page faults in touch_pages(), in THREADS threads (or in main, for 0). */

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    FAULTS = 100000,
    PAGES = 1000,
    MOST_THREADS = 10
};

__attribute__((noinline)) static void touch_pages(volatile char *pages, long page_size)
{
    for (long i = 0; i < PAGES; i++)
        pages[i * page_size] = 1;
}

static void *fault(void *rounds)
{
    const long page_size = sysconf(_SC_PAGESIZE);
    const size_t size = (size_t)(PAGES * page_size);
    char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (long round = 0; round < (long)rounds; round++) {
        touch_pages(pages, page_size);
        madvise(pages, size, MADV_DONTNEED);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    pthread_t threads[MOST_THREADS];
    if (count == 0)
        fault((void *)(FAULTS / PAGES));
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, fault, (void *)(FAULTS / PAGES / count));
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
