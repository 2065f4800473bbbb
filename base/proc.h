/*
 * What /proc tells of processes and of the kernel. Wherever a `pid` is asked for, a thread's id
 * does too. A process can end at any moment, so no call reports an error: each says what it gives
 * for one that has gone.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* "/proc/PID/NAME", where NAME is made from `format`. Free it with g_free(). */
char *proc_path(uint32_t pid, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The last part of the path of the process's program, or "". Free it with g_free(). */
char *proc_program(uint32_t pid);

/* The name that the thread has given itself, or "". Free it with g_free(). */
char *proc_thread_name(uint32_t tid);

/* The process's arguments, to g_strfreev(). NULL if it has gone, or is a kernel thread. */
char **proc_arguments(uint32_t pid);

/* Likewise its environment, as it was at its exec. */
char **proc_environment(uint32_t pid);

/* The processors that the thread may use, as in "0-3,8", or NULL. Free it with g_free(). */
char *proc_allowed_cpus(uint32_t tid);

/* The ids of the process's threads, as uint32_t; none if it has gone. The caller owns the array. */
GArray *proc_threads(uint32_t pid);

/*
 * The id of a thread of the process that is still running, or `pid` if there is none. Use it in
 * place of the pid, since /proc/PID's files are empty once the main thread has ended.
 */
uint32_t proc_live_thread(uint32_t pid);

/* The id of the process that the thread belongs to, or 0. */
uint32_t proc_process_of(uint32_t tid);

/* The pids of the process's children, with spaces between, or "". Free it with g_free(). */
char *proc_children(uint32_t pid);

struct proc_stat {
    uint32_t parent;
    bool is_stopped;             /* By a signal or a debugger. */
    bool has_ended;              /* It is a zombie, and none of its threads still runs. */
    uint64_t user_ns, system_ns; /* Of all its threads. */
    uint64_t started_ns;         /* On CLOCK_BOOTTIME, rounded down to 10 ms. */
};

/* Fills in *stat. False, with *stat zeroed, if the process has gone. */
bool proc_stat(uint32_t pid, struct proc_stat *stat);

/* Whether the process is a child of this one, at any remove. */
bool proc_is_descendant(uint32_t pid);

/* All of those, as uint32_t. The caller owns the array. */
GArray *proc_descendants(void);

/* The pid that the process has in its own pid namespace, or 0. */
uint32_t proc_innermost_pid(uint32_t pid);

bool proc_has_seccomp(uint32_t pid);

struct proc_mapping {
    uint64_t start, end, offset, inode;
    bool is_executable;
    const char *path; /* "" for anonymous memory. */
    uint64_t made_ns; /* On CLOCK_MONOTONIC, if the kernel has told when it was made; else 0. */
};

/*
 * Calls `callback` with `context` for each mapping, in order of address; never if the process has
 * gone. A mapping and its path last only for that call.
 */
void proc_mappings(uint32_t pid, void (*callback)(const struct proc_mapping *, void *),
                   void *context);

/* A number from /proc/sys, such as "kernel/perf_event_paranoid"; `otherwise` if there is none. */
long proc_sysctl(const char *name, long otherwise);

/* The kernel's id for this boot, or the host name if it has none. Free it with g_free(). */
char *proc_boot_id(void);

/* The path of our own program, or NULL. Free it with g_free(). */
char *proc_own_program(void);

/* Whether, with `fd` open, more than one in `parts` of the descriptors that we may have are in use.
 */
bool proc_fd_is_beyond(int fd, unsigned parts);

/* Closes our own descriptors from `lowest` up, as closefrom() does from glibc 2.34. */
void proc_close_from(int lowest);
