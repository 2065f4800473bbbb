#include "src/wall/sleeper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <unistd.h>

#include "unwind/frame_search.h"

enum {
    LINE_SIZE = 256,
    WINDOW_SIZE = 4096
};

struct live_walk {
    struct unwind_walk walk;
    const struct sleeper *sleeper;
    uint64_t window[WINDOW_SIZE / sizeof(uint64_t)];
};

static int open_file(const struct sleeper *sleeper, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/%s", sleeper->pid, sleeper->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads from `kept` if that is open. Returns 0 or the error number. */
static int read_line(const struct sleeper *sleeper, int kept, const char *name,
                     char line[LINE_SIZE])
{
    const int fd = kept >= 0 ? kept : open_file(sleeper, name);
    const ssize_t size = fd >= 0 ? pread(fd, line, LINE_SIZE - 1, 0) : -1;
    const int failure = size < 0 ? errno : 0;
    if (fd >= 0 && kept < 0)
        close(fd);
    line[MAX(size, 0)] = '\0';
    return failure;
}

void sleeper_open(struct sleeper *sleeper, uint32_t pid, uint32_t tid)
{
    *sleeper = (struct sleeper){pid, tid, .schedule_fd = -1};
    stack_history_init(&sleeper->history, pid);
    struct rlimit limit;
    const int fd = open_file(sleeper, "schedstat");
    if (fd >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd > limit.rlim_cur / 2)
        close(fd);
    else
        sleeper->schedule_fd = fd;
}

void sleeper_close(struct sleeper *sleeper)
{
    if (sleeper->schedule_fd >= 0)
        close(sleeper->schedule_fd);
    stack_history_clear(&sleeper->history);
}

bool sleeper_read_schedule(const struct sleeper *sleeper, struct schedule *schedule)
{
    char line[LINE_SIZE], *rest = line;
    if (read_line(sleeper, sleeper->schedule_fd, "schedstat", line) != 0)
        return false;
    schedule->running_ns = strtoull(rest, &rest, 10);
    schedule->queued_ns = strtoull(rest, &rest, 10);
    schedule->turns = strtoull(rest, &rest, 10);
    return true;
}

enum sleeper_state sleeper_find(const struct sleeper *sleeper, struct unwind_registers *registers)
{
    /* "running", or the call's number and arguments, then the stack pointer and program counter. */
    char line[LINE_SIZE];
    const int failure = read_line(sleeper, -1, "syscall", line);
    if (failure != 0)
        return failure == EPERM || failure == EACCES ? SLEEPER_HIDDEN : SLEEPER_GONE;
    char *pc = strrchr(line, ' ');
    const char *sp = pc != NULL ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    if (sp == NULL)
        return SLEEPER_RUNNABLE;
    *registers = (struct unwind_registers){
        .value[REGISTER_SP] = strtoull(sp, NULL, 16),
        .value[REGISTER_PC] = strtoull(pc, NULL, 16),
        .known = UINT64_C(1) << REGISTER_SP | UINT64_C(1) << REGISTER_PC,
        .interrupted = 1,
    };
    return registers->value[REGISTER_PC] != 0 ? SLEEPER_BLOCKED : SLEEPER_GONE;
}

bool sleeper_read_memory(const struct sleeper *sleeper, uint64_t address, void *bytes, size_t size)
{
    return process_vm_readv((pid_t)sleeper->tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static bool reach(struct unwind_walk *walk, uint64_t address)
{
    struct live_walk *live = (struct live_walk *)walk;
    walk->low = walk->high = address & -(uint64_t)WINDOW_SIZE;
    if (!sleeper_read_memory(live->sleeper, walk->low, live->window, WINDOW_SIZE))
        return false;
    walk->high += WINDOW_SIZE;
    walk->shift = (uint64_t)live->window - walk->low;
    return true;
}

enum unwind_end sleeper_walk(const struct sleeper *sleeper, struct stacks *stacks, GArray *space,
                             const struct unwind_registers *registers, struct unwind_walk *walk)
{
    struct live_walk live;
    live.sleeper = sleeper;
    live.walk = stacks_begin_walk(stacks, space, NULL, 0, 0);
    live.walk.registers = *registers;
    live.walk.reach = reach;
    const enum unwind_end end = walk_without_frame_pointer(stacks_learner(stacks), &live.walk);
    *walk = (struct unwind_walk){.frames = live.walk.frames, .depth = live.walk.depth};
    return end;
}
