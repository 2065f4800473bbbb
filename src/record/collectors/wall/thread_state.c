#include "src/record/collectors/wall/thread_state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "unwind/arch/kernel.h"

enum {
    LINE_SIZE = 256,
};

static int open_file(const struct polled_thread *polled, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%u/task/%u/%s", polled->pid, polled->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads from `kept` if that is open. Returns 0 or the error number. */
static int read_line(const struct polled_thread *polled, int open_fd, const char *name,
                     char line[LINE_SIZE])
{
    const int fd = open_fd >= 0 ? open_fd : open_file(polled, name);
    const ssize_t size = fd >= 0 ? pread(fd, line, LINE_SIZE - 1, 0) : -1;
    const int failure = size < 0 ? errno : 0;
    if (fd >= 0 && open_fd < 0)
        close(fd);
    line[MAX(size, 0)] = '\0';
    return failure;
}

void polled_thread_open(struct polled_thread *polled, uint32_t pid, uint32_t tid)
{
    *polled = (struct polled_thread){pid, tid, .schedstat_fd = -1};
    stack_history_init(&polled->history, pid);
    const int fd = open_file(polled, "schedstat");
    if (proc_fd_is_beyond(fd, 2))
        close(fd);
    else
        polled->schedstat_fd = fd;
}

void polled_thread_close(struct polled_thread *polled)
{
    if (polled->schedstat_fd >= 0)
        close(polled->schedstat_fd);
    stack_history_clear(&polled->history);
}

bool polled_thread_read_schedstat(const struct polled_thread *polled, struct schedstat *schedstat)
{
    char line[LINE_SIZE], *rest = line;
    if (read_line(polled, polled->schedstat_fd, "schedstat", line) != 0)
        return false;
    schedstat->running_ns = strtoull(rest, &rest, 10);
    schedstat->queued_ns = strtoull(rest, &rest, 10);
    schedstat->timeslices = strtoull(rest, &rest, 10);
    return true;
}

bool polled_thread_read_name(const struct polled_thread *polled, char name[THREAD_NAME_SIZE])
{
    char line[LINE_SIZE];
    if (read_line(polled, -1, "comm", line) != 0 || line[0] == '\0')
        return false;
    /* Without the newline that ends it. */
    g_strlcpy(name, line, MIN(strlen(line), THREAD_NAME_SIZE));
    return true;
}

enum polled_state polled_thread_read_state(const struct polled_thread *polled,
                                           struct unwind_registers *registers)
{
    /* "running", or the call's number and arguments, then the stack pointer and program counter. */
    char line[LINE_SIZE];
    const int failure = read_line(polled, -1, "syscall", line);
    if (failure != 0)
        return failure == EPERM || failure == EACCES ? POLLED_FORBIDDEN : POLLED_GONE;
    char *pc = strrchr(line, ' ');
    const char *sp = pc != NULL ? memrchr(line, ' ', (size_t)(pc - line)) : NULL;
    if (sp == NULL)
        return POLLED_RUNNABLE;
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
    if (registers->value[REGISTER_PC] == 0)
        return POLLED_GONE;
    return strtol(line, NULL, 10) == SYS_clone ? POLLED_CLONING : POLLED_BLOCKED;
}
