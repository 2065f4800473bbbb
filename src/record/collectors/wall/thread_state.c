#include "src/record/collectors/wall/thread_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "unwind/arch/kernel.h"

enum {
    LINE_SIZE = 256,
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
    const int first = arch_first_argument_register();
    const char *argument = strchr(line, ' ');
    if (first >= 0 && argument != sp) {
        registers->value[first] = strtoull(argument, NULL, 16);
        registers->known |= UINT64_C(1) << first;
    }
    return registers->value[REGISTER_PC] != 0 ? SLEEPER_BLOCKED : SLEEPER_GONE;
}
