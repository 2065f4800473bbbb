#include "sampler/setup/status.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "unwind/arch/handler/syscall.h"

bool thread_status_has(pid_t tid, const char *text, bool otherwise)
{
    char path[64], status[2048] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
    const long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    const long size = SYSCALL(read, fd, status, sizeof status - 1);
    SYSCALL(close, fd);
    return size > 0 ? strstr(status, text) != NULL : otherwise;
}
