/* What /proc tells of another process. Each call fails quietly once the process has gone. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The contents of /proc/PID/NAME, to g_free(); or NULL. `size` may be NULL. */
char *proc_read(uint32_t pid, const char *name, size_t *size);

/* A thread's name, and a process's program: the last part of its path. To g_free(); never NULL. */
char *proc_thread_name(uint32_t tid);
char *proc_program(uint32_t pid);

/* The ids of its threads, as uint32_t. */
GArray *proc_threads(uint32_t pid);

/* Once the main thread has ended, the process's files are empty, and only another's tell. */
uint32_t proc_live_thread(uint32_t pid);

bool proc_is_descendant(uint32_t pid);

/* The CPU time of its threads. False for a zombie. */
bool proc_cpu_time(uint32_t pid, uint64_t *user_ns, uint64_t *system_ns);

struct proc_mapping {
    uint64_t start, end, offset, inode;
    bool is_executable;
    const char *path; /* "" for anonymous memory. */
};

/* Calls back for each mapping, in order. */
void proc_mappings(uint32_t pid, void (*callback)(const struct proc_mapping *, void *),
                   void *context);
