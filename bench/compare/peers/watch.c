/*
 * watch FILE COMMAND...: runs the command, then writes to FILE when it began and ended, its CPU
 * seconds, and the peak resident bytes of its largest process. Run under a profiler, it tells the
 * target's own times from the profiler's.
 */

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

static double seconds(struct timeval time)
{
    return (double)timeval_ns(time) / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: watch FILE COMMAND...");
    const uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
    const pid_t child = fork();
    if (child < 0)
        err(125, "fork");
    if (child == 0) {
        execvp(argv[2], &argv[2]);
        err(127, "%s", argv[2]);
    }
    int status;
    struct rusage usage;
    while (wait4(child, &status, 0, &usage) < 0) {
        if (errno != EINTR)
            err(125, "wait4");
    }
    const uint64_t ended_ns = clock_ns(CLOCK_MONOTONIC);

    FILE *file = fopen(argv[1], "w");
    if (file == NULL)
        err(125, "%s", argv[1]);
    fprintf(file, "%.9f %.9f %.6f %ld\n", (double)began_ns / 1e9, (double)ended_ns / 1e9,
            seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024);
    if (fclose(file) != 0)
        err(125, "%s", argv[1]);
    if (WIFSIGNALED(status))
        errx(128 + WTERMSIG(status), "%s died of signal %d", argv[2], WTERMSIG(status));
    return WEXITSTATUS(status);
}
