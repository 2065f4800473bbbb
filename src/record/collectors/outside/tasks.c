#include "src/record/collectors/outside/tasks.h"

#include <string.h>

#include "base/memory.h"
#include "src/record/recorder/address_space.h"

struct tasks {
    struct recorder *recorder;
    GHashTable *by_tid;
    GHashTable *processes; /* By pid. Their tasks hold the references. */
};

struct fork_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct name_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

struct mapping_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, inode_generation;
    uint32_t protection, flags;
    char path[];
};

/* Takes over `space`. */
static struct task_process *add_process(struct tasks *tasks, uint32_t pid, const char *program,
                                        GArray *space)
{
    struct task_process *process = g_new(struct task_process, 1);
    *process = (struct task_process){g_strdup(program), space, 0};
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), process);
    return process;
}

static struct task_process *get_process(struct tasks *tasks, uint32_t pid)
{
    struct task_process *process = g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
    if (process == NULL) {
        const uint32_t tid = proc_live_thread(pid);
        g_autofree char *program = proc_program(tid);
        process = add_process(tasks, pid, program, address_space_new());
        address_space_read(process->space, tasks->recorder->modules, tid);
    }
    return process;
}

static void remove_task(struct tasks *tasks, uint32_t tid)
{
    struct task *task = g_hash_table_lookup(tasks->by_tid, GUINT_TO_POINTER(tid));
    if (task == NULL)
        return;
    recorder_note_activity(tasks->recorder, tid);
    struct task_process *process = task->process;
    if (--process->task_count == 0) {
        void *const pid = GUINT_TO_POINTER(task->history.pid);
        if (g_hash_table_lookup(tasks->processes, pid) == process)
            g_hash_table_remove(tasks->processes, pid);
        g_array_unref(process->space);
        g_free(process->program);
        g_free(process);
    }
    stack_history_clear(&task->history);
    g_hash_table_remove(tasks->by_tid, GUINT_TO_POINTER(tid));
}

static struct task *add_task(struct tasks *tasks, struct task_process *process, uint32_t pid,
                             uint32_t tid, const char *name, uint64_t start_ns)
{
    struct task *task = g_new0(struct task, 1);
    task->tid = tid;
    task->process = process;
    process->task_count++;
    stack_history_init(&task->history, pid);
    const uint32_t id = recorder_add_thread(
        tasks->recorder,
        &(struct new_thread){{pid, tid, process->program, name}, .start_ns = start_ns});
    task->thread = named_thread_of(id, name);
    remove_task(tasks, tid);
    g_hash_table_insert(tasks->by_tid, GUINT_TO_POINTER(tid), task);
    return task;
}

struct task *tasks_get(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
    struct task *task = g_hash_table_lookup(tasks->by_tid, GUINT_TO_POINTER(tid));
    if (task != NULL)
        return task;
    g_autofree char *name = proc_thread_name(tid);
    return add_task(tasks, get_process(tasks, pid), pid, tid, name, 0);
}

static void on_fork(struct tasks *tasks, const struct fork_record *record, uint64_t time_ns)
{
    if (g_hash_table_contains(tasks->by_tid, GUINT_TO_POINTER(record->tid)))
        return;
    const struct task *parent = tasks_get(tasks, record->parent_pid, record->parent_tid);
    struct task_process *process = parent->process;
    if (record->pid != record->parent_pid)
        process = add_process(tasks, record->pid, process->program, array_copy(process->space));
    add_task(tasks, process, record->pid, record->tid, parent->thread.name, time_ns);
}

static void on_name(struct tasks *tasks, const struct name_record *record, uint64_t time_ns)
{
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
        struct task *task = tasks_get(tasks, record->pid, record->tid);
        thread_names_set(tasks->recorder->thread_names, &task->thread, record->name);
        return;
    }
    /* The kernel cuts the name short; /proc has all of it while the program still runs. */
    g_autofree char *whole = proc_program(record->pid);
    const bool was_cut = strlen(record->name) == 15 && g_str_has_prefix(whole, record->name);
    struct task_process *process =
        add_process(tasks, record->pid, was_cut ? whole : record->name, address_space_new());
    add_task(tasks, process, record->pid, record->tid, record->name, time_ns);
}

static void on_mapping(struct tasks *tasks, const struct mapping_record *record, uint64_t time_ns)
{
    const struct proc_mapping mapped = {record->start,  record->start + record->size,
                                        record->offset, record->inode,
                                        true,           record->path,
                                        time_ns};
    address_space_add(tasks_get(tasks, record->pid, record->tid)->process->space,
                      tasks->recorder->modules, record->tid, &mapped);
}

void tasks_update(struct tasks *tasks, const struct perf_event_header *record,
                  const struct record_id *id)
{
    if (record->type == PERF_RECORD_FORK)
        on_fork(tasks, (const void *)record, id->time_ns);
    else if (record->type == PERF_RECORD_EXIT)
        remove_task(tasks, ((const struct fork_record *)record)->tid);
    else if (record->type == PERF_RECORD_COMM)
        on_name(tasks, (const void *)record, id->time_ns);
    else if (record->type == PERF_RECORD_MMAP2)
        on_mapping(tasks, (const void *)record, id->time_ns);
}

uint32_t tasks_process_count(const struct tasks *tasks)
{
    return g_hash_table_size(tasks->processes);
}

struct tasks *tasks_new(struct recorder *recorder)
{
    struct tasks *tasks = g_new(struct tasks, 1);
    *tasks = (struct tasks){recorder, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                            g_hash_table_new(NULL, NULL)};
    return tasks;
}

void tasks_free(struct tasks *tasks)
{
    g_autoptr(GList) tids = g_hash_table_get_keys(tasks->by_tid);
    for (const GList *tid = tids; tid != NULL; tid = tid->next)
        remove_task(tasks, GPOINTER_TO_UINT(tid->data));
    g_hash_table_unref(tasks->by_tid);
    g_hash_table_unref(tasks->processes);
    g_free(tasks);
}
