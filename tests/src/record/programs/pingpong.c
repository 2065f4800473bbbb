/* Two processes on one processor wake each other 20,000 times. */

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    int pipes[2][2];
    if (sched_setaffinity(0, sizeof here, &here) != 0 || pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0)
        return 1;
    const int side = fork() == 0;
    char byte = 0;
    for (int i = 0; i < 20000; i++)
        if ((side && read(pipes[side][0], &byte, 1) != 1) ||
            write(pipes[!side][1], &byte, 1) != 1 || (!side && read(pipes[side][0], &byte, 1) != 1))
            return 1;
    return !side && wait(NULL) < 0;
}
