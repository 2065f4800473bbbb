#include "src/record/recorder/live_stack.h"

#include <sys/uio.h>

enum {
    WINDOW_SIZE = 4096
};

struct live_stack {
    struct unwind_walk walk;
    uint32_t tid;
    uint64_t window[WINDOW_SIZE / sizeof(uint64_t)];
};

bool live_read(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv((pid_t)tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static bool reach(struct unwind_walk *walk, uint64_t address)
{
    struct live_stack *live = (struct live_stack *)walk;
    walk->low = walk->high = address & -(uint64_t)WINDOW_SIZE;
    if (!live_read(live->tid, walk->low, live->window, WINDOW_SIZE))
        return false;
    walk->high += WINDOW_SIZE;
    walk->shift = (uint64_t)live->window - walk->low;
    return true;
}

enum unwind_end live_walk(uint32_t tid, walk_function *continue_walk, struct learner *learner,
                          struct unwind_walk *walk)
{
    struct live_stack live;
    live.tid = tid;
    live.walk = *walk;
    live.walk.low = live.walk.high = 0;
    live.walk.reach = reach;
    const enum unwind_end end = continue_walk(learner, &live.walk);
    walk->depth = live.walk.depth;
    return end;
}
