/*
 * fake_pmu [OPTION...] COMMAND...: stands in for the kernel's hardware counters. It answers the
 * command's perf_event_open() calls through a seccomp filter, so it sees raw system calls too, and
 * opens a software event in place of each hardware one. That counts nanoseconds on a processor.
 *
 *   -l FILE      Logs each call there, as a line of JSON.
 *   -f           Hardware events count page faults instead.
 *   -c TYPE:CPU  The PMU with that perf type counts only on that processor. Repeatable.
 *   -x TYPE      That PMU has no events.
 *   -s FACTOR    Hardware events overflow that many times more seldom than asked.
 *
 * Exits as the command does, or with 77 if the kernel is too old for this.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_TYPES = 64,
    SKIPPED = 77,
};

#if !defined(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV) || !defined(SYS_pidfd_getfd)
int main(void)
{
    fputs("the kernel's headers are older than Linux 5.19\n", stderr);
    return SKIPPED;
}
#else

static struct {
    FILE *log;
    bool counts_faults;
    unsigned long slowdown;
    struct {
        bool is_bound, is_empty;
        int cpu;
    } pmus[MOST_TYPES];
} options = {.slowdown = 1};

struct call {
    pid_t caller;
    struct perf_event_attr attr;
    pid_t pid;
    int cpu, leader;
    unsigned long flags;
};

static bool is_hardware(const struct perf_event_attr *attr)
{
    return attr->type != PERF_TYPE_SOFTWARE && attr->type != PERF_TYPE_TRACEPOINT &&
           attr->type != PERF_TYPE_BREAKPOINT;
}

/* A generic event may name its PMU in the upper half of its config. */
static unsigned long long pmu_of(const struct perf_event_attr *attr)
{
    if (attr->type != PERF_TYPE_HARDWARE && attr->type != PERF_TYPE_HW_CACHE)
        return attr->type;
    return attr->config >> 32 != 0 ? attr->config >> 32 : PERF_TYPE_RAW;
}

static void log_call(const struct call *call)
{
    char path[64], program[4096] = "";
    snprintf(path, sizeof path, "/proc/%d/exe", call->caller);
    if (options.log == NULL || readlink(path, program, sizeof program - 1) < 0)
        return;
    const struct perf_event_attr *attr = &call->attr;
    fprintf(options.log,
            "{\"program\": \"%s\", \"type\": %u, \"config\": \"0x%llx\", \"config1\": \"0x%llx\", "
            "\"config2\": \"0x%llx\", \"modes\": \"%s%s\", \"precise\": %d, \"period\": %llu, "
            "\"pinned\": %s, \"grouped\": %s, \"cpu\": %d}\n",
            basename(program), attr->type, attr->config, attr->config1, attr->config2,
            attr->exclude_user ? "" : "u", attr->exclude_kernel ? "" : "k", (int)attr->precise_ip,
            attr->sample_period, attr->pinned ? "true" : "false",
            call->leader != -1 ? "true" : "false", call->cpu);
    fflush(options.log);
}

/* Returns our own copy of another process's descriptor, or -1. */
static int copy_descriptor(pid_t pid, int fd)
{
    const int process = (int)syscall(SYS_pidfd_open, pid, 0);
    const int copy = (int)syscall(SYS_pidfd_getfd, process, fd, 0);
    close(process);
    return copy;
}

/* Returns a descriptor, or minus the error number. */
static int open_substitute(struct call call)
{
    const unsigned long long type = pmu_of(&call.attr);
    if (type >= MOST_TYPES || options.pmus[type].is_empty)
        return -ENOENT;
    /* As on x86. */
    if (call.attr.precise_ip != 0 && call.attr.sample_period == 0)
        return -EINVAL;
    if (options.pmus[type].is_bound) {
        if (call.cpu != -1 && call.cpu != options.pmus[type].cpu)
            return -ENOENT;
        call.cpu = options.pmus[type].cpu;
    }
    call.attr.size = sizeof call.attr;
    call.attr.type = PERF_TYPE_SOFTWARE;
    call.attr.config = options.counts_faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_TASK_CLOCK;
    call.attr.config1 = call.attr.config2 = call.attr.precise_ip = 0;
    call.attr.sample_period *= options.slowdown;

    const int leader = call.leader != -1 ? copy_descriptor(call.caller, call.leader) : -1;
    if (call.leader != -1 && leader < 0)
        return -EBADF;
    const int fd = (int)syscall(SYS_perf_event_open, &call.attr,
                                call.pid != 0 ? call.pid : call.caller, call.cpu, leader, 0);
    const int result = fd >= 0 ? fd : -errno;
    close(leader);
    return result;
}

static bool read_memory(pid_t pid, unsigned long long address, void *to, size_t size)
{
    return process_vm_readv(pid, &(struct iovec){to, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static bool read_call(const struct seccomp_notif *request, struct call *call)
{
    const unsigned long long *arguments = request->data.args;
    *call = (struct call){(pid_t)request->pid, .pid = (pid_t)arguments[1], (int)arguments[2],
                          (int)arguments[3], arguments[4]};
    if (!read_memory(call->caller, arguments[0], &call->attr, PERF_ATTR_SIZE_VER0))
        return false;
    const size_t size = call->attr.size < sizeof call->attr ? call->attr.size : sizeof call->attr;
    return read_memory(call->caller, arguments[0], &call->attr, size);
}

/* Makes `fd` the result of the call, and closes ours. Returns 0, or minus the error number. */
static int hand_over(int listener, unsigned long long id, int fd, unsigned long flags)
{
    struct seccomp_notif_addfd gift = {id, SECCOMP_ADDFD_FLAG_SEND, (unsigned)fd,
                                       .newfd_flags = flags & PERF_FLAG_FD_CLOEXEC ? O_CLOEXEC : 0};
    const int result = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &gift) >= 0 ? 0 : -errno;
    close(fd);
    return result;
}

static void answer(int listener)
{
    struct seccomp_notif request = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    struct seccomp_notif_resp response = {.id = request.id, .error = -EFAULT};
    struct call call;
    if (read_call(&request, &call)) {
        log_call(&call);
        if (!is_hardware(&call.attr)) {
            response =
                (struct seccomp_notif_resp){request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
        } else {
            const int fd = open_substitute(call);
            response.error = fd < 0 ? fd : hand_over(listener, request.id, fd, call.flags);
            if (response.error == 0)
                return;
        }
    }
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}

/* In the child: tells the listener's number through `out`, and waits on `in` until it is copied. */
static _Noreturn void run_filtered(char **argv, int out, int in)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    const int listener = (int)syscall(
        SYS_seccomp, SECCOMP_SET_MODE_FILTER,
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &filter);
    bool is_copied = false;
    if (write(out, &listener, sizeof listener) < 0 || read(in, &is_copied, 1) != 1 || !is_copied) {
        fputs("fake_pmu: cannot listen to a seccomp filter, which takes Linux 5.19\n", stderr);
        _exit(SKIPPED);
    }
    execvp(argv[0], argv);
    perror(argv[0]);
    _exit(127);
}

static bool parse_options(int argc, char **argv)
{
    for (int option; (option = getopt(argc, argv, "+l:fc:x:s:")) != -1;) {
        char *rest = "";
        const unsigned long number = optarg != NULL ? strtoul(optarg, &rest, 10) : 0;
        if (option == 'l' && (options.log = fopen(optarg, "we")) != NULL)
            continue;
        if (option == 'f') {
            options.counts_faults = true;
        } else if (option == 's') {
            options.slowdown = number;
        } else if (option == 'x' && number < MOST_TYPES) {
            options.pmus[number].is_empty = true;
        } else if (option == 'c' && number < MOST_TYPES && *rest == ':') {
            options.pmus[number].is_bound = true;
            options.pmus[number].cpu = (int)strtol(rest + 1, NULL, 10);
        } else {
            return false;
        }
    }
    return optind < argc;
}

int main(int argc, char **argv)
{
    int up[2], down[2], number = -1, status;
    if (!parse_options(argc, argv) || pipe2(up, O_CLOEXEC) != 0 || pipe2(down, O_CLOEXEC) != 0)
        return 2;
    const pid_t child = fork();
    if (child == 0)
        run_filtered(argv + optind, up[1], down[0]);
    if (child < 0 || read(up[0], &number, sizeof number) < 0)
        return 2;
    struct pollfd waits[] = {{copy_descriptor(child, number), POLLIN},
                             {(int)syscall(SYS_pidfd_open, child, 0), POLLIN}};
    if (write(down[1], &(bool){waits[0].fd >= 0}, 1) != 1)
        return 2;
    while (waits[0].fd >= 0 && poll(waits, 2, -1) > 0 && waits[1].revents == 0)
        if (waits[0].revents & POLLIN)
            answer(waits[0].fd);
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

#endif
