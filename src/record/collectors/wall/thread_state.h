/* Looks at another thread through /proc, without waking it or stopping it. */
#pragma once

#include "src/record/recorder/recorder.h"

/* The scheduler's figures. They are exact while the thread is blocked, and lag while it runs. */
struct schedule {
    uint64_t running_ns, queued_ns, turns;
};

struct sleeper {
    uint32_t pid, tid;
    int schedule_fd; /* -1 where descriptors are too few to keep one. */
    struct stack_history history;
};

void sleeper_open(struct sleeper *sleeper, uint32_t pid, uint32_t tid);
void sleeper_close(struct sleeper *sleeper);

/* False once the thread has gone. */
bool sleeper_read_schedule(const struct sleeper *sleeper, struct schedule *schedule);

enum sleeper_state {
    SLEEPER_GONE,
    SLEEPER_RUNNABLE,
    SLEEPER_BLOCKED,
    SLEEPER_HIDDEN, /* We may not look: its process has made itself undumpable. */
};

/* If it is blocked, fills in the stack pointer and program counter. */
enum sleeper_state sleeper_find(const struct sleeper *sleeper, struct unwind_registers *registers);
