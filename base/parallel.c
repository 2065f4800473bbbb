#include "base/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

/* More would add memory and contention, and no speed. */
enum {
    MAX_THREADS = 64
};

struct loop {
    atomic_size_t next;
    size_t count;
    void (*body)(size_t index, void *context);
    void *context;
};

static void *work(void *argument)
{
    struct loop *loop = argument;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(index, loop->context);
    return NULL;
}

/* A rank or a batch job is often bound to a few of the machine's processors. */
static size_t usable_processors(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (size_t)CPU_COUNT(&set) : MAX_THREADS;
}

void parallel_for(size_t count, void (*body)(size_t index, void *context), void *context)
{
    struct loop loop = {.count = count, .body = body, .context = context};
    const size_t wanted = count < 2 ? count : MIN(MIN(count, MAX_THREADS), usable_processors());
    GThread *threads[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted &&
           (threads[started] = g_thread_try_new("worker", work, &loop, NULL)) != NULL)
        started++;
    work(&loop);
    while (started > 0)
        g_thread_join(threads[--started]);
}
