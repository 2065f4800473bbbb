/*
 * What naming needs to know of a sampled process and can learn only while it lives: its pids, its
 * start, its own view of the file system, and the files that it has mapped past the loader.
 */
#pragma once

#include "base/proc.h"
#include "elf/file.h"
#include "format/writer.h"
#include "unwind/walk/walk.h"

/* Added to a pid that comes from a ring. */
enum {
    PID_CLAIMED = 1 << 29, /* The target could have written any, so only a descendant counts. */
    PID_NESTED = 1 << 30,  /* It is the pid in a namespace below ours. */
    PID_FLAGS = PID_CLAIMED | PID_NESTED,
};

/* An executable mapping of a process. */
struct code_mapping {
    struct proc_mapping mapped;
    /* For the caller, and zero at first: whether it has looked the file up, and what it found. */
    bool is_identified;
    struct unwind_mapping found;
};

struct target_process;

/* `pid` may have those flags. Never NULL, even if the process has gone. */
struct target_process *target_process_new(uint32_t pid, uint64_t program_start_ns);
void target_process_free(struct target_process *process);

/* The id of one of its live threads, in our namespace; 0 if the process could not be found. */
uint32_t target_process_thread(const struct target_process *process);

/* The id of its anonymous code in the recording, to which that is added at first use. */
uint32_t target_process_anonymous_id(struct target_process *process, struct writer *writer);

/*
 * A descriptor, for the caller to close, of the debug file for `binary` at `path` in the process's
 * own root. -1 if there is none, or if it sees the same files as we do.
 */
int target_process_open_debug_file(const struct target_process *process, const char *path,
                                   const struct elf_file *binary);

/* The executable mapping of a file that holds `address`, or NULL. It lasts until the next call. */
struct code_mapping *target_process_file_at(struct target_process *process, uint64_t address);
