/* The threads and processes sampled from outside, kept up to date by the kernel's records. */
#pragma once

#include "src/record/collectors/outside/cpu_buffers.h"
#include "src/record/recorder/recorder.h"

struct task_process {
    char *program;
    GArray *space; /* See address_space.h. */
    uint32_t task_count;
};

/* A thread, by the kernel's word for it. */
struct task {
    uint32_t tid;
    struct named_thread thread;
    struct task_process *process;
    struct stack_history history;
    /*
     * The attachment whose samples count, or 0 until one is chosen. A thread that starts while we
     * attach can both inherit events and get its own, and would otherwise be counted twice.
     */
    uint32_t attached_tid;
};

struct tasks;

/* Borrows `recorder`, to which it adds each thread, until tasks_free(). */
struct tasks *tasks_new(struct recorder *recorder);

/*
 * Returns the task, taking it from /proc if no record has told of it. Never NULL. The task lasts
 * until tasks_update() sees it exit or exec.
 */
struct task *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid);

/* Takes in a record of a mapping, a name, an exec, a fork or an exit, and ignores any other. */
void tasks_update(struct tasks *tasks, const struct perf_event_header *record,
                  const struct record_id *id);

/* How many processes still have a task. */
uint32_t tasks_process_count(const struct tasks *tasks);

void tasks_free(struct tasks *tasks);
