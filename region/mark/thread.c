#include "region/mark/thread.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/thread_id.h"
#include "region/mark/events.h"
#include "region/mark/launcher.h"
#include "region/support/array.h"
#include "region/support/errors.h"

static struct region_thread no_thread;
__thread struct region_thread *this_thread = &no_thread;

/* Changed under the control's lock. */
static struct region_thread *_Atomic first;
static struct region_thread *last;
static struct region_thread *free_threads;

/* The threads from before each fork, kept reachable so that a leak checker does not report them. */
static __attribute__((used)) struct region_thread *old_threads;

static pthread_key_t exit_key;
static bool has_exit_key;

/* The main program's read-only segments: a string there can neither change nor be unloaded. */
static uintptr_t literals_start;
static uintptr_t literals_end;

struct region_thread *first_thread(void)
{
    return atomic_load_explicit(&first, memory_order_acquire);
}

static int find_literals(struct dl_phdr_info *program, size_t size, void *data)
{
    (void)size, (void)data;
    for (const ElfW(Phdr) *header = program->dlpi_phdr;
         header < program->dlpi_phdr + program->dlpi_phnum; header++) {
        if (header->p_type != PT_LOAD)
            continue;
        if (header->p_flags & PF_W)
            break;
        const uintptr_t start = program->dlpi_addr + header->p_vaddr;
        if (literals_end == 0)
            literals_start = start;
        else if (start > literals_end + getauxval(AT_PAGESZ))
            break; /* Something else may be mapped in the hole. */
        literals_end = start + header->p_memsz;
    }
    return 1;
}

static bool is_literal(const char *text)
{
    return (uintptr_t)text >= literals_start && (uintptr_t)text < literals_end;
}

const char *thread_describe(const struct region_thread *thread, char *text, size_t size)
{
    const struct node *path[4];
    size_t count = 0;
    for (const struct node *node = thread->current; node->depth > 0 && count < 4;
         node = node->parent)
        path[count++] = node;
    if (count == 0)
        return "outside any region";
    size_t length =
        (size_t)snprintf(text, size, "in \"%s", thread->current->depth > 4 ? ".../" : "");
    while (count-- > 0 && length < size)
        length += (size_t)snprintf(text + length, size - length, "%.56s%c", path[count]->name,
                                   count > 0 ? '/' : '"');
    return text;
}

static struct node *add_node(struct region_thread *thread, struct node *parent, const char *kind,
                             const char *name)
{
    char open[256];
    if (parent->depth == MAX_DEPTH) {
        COMPLAIN(MISTAKE_TOO_DEEP,
                 "\"%.200s\", %s, is nested past the limit of %d, so its time stays with its "
                 "parent; is an end missing?",
                 name, thread_describe(thread, open, sizeof open), MAX_DEPTH);
        return NULL;
    }
    check_length(kind);
    check_length(name);
    const int saved_errno = errno;
    struct node *node = paths_count(&thread->paths) <= MAX_PATHS
                            ? paths_add(&thread->paths, parent, kind, name)
                            : NULL;
    errno = saved_errno;
    if (node == NULL)
        COMPLAIN(MISTAKE_NO_ROOM,
                 "no room for \"%.200s\", %s: a thread may have %d region paths; keep changing "
                 "values in attributes, not in names",
                 name, thread_describe(thread, open, sizeof open), MAX_PATHS);
    return node;
}

struct node *thread_node(struct region_thread *thread, struct node *parent, const char *kind,
                         const char *name)
{
    struct node *node = paths_find(&thread->paths, parent, kind, name);
    if (node == NULL && (node = add_node(thread, parent, kind, name)) == NULL)
        return NULL;
    /*
     * A node left by an earlier thread still has that thread's slot, and would add our time to it.
     * The guesses that let a begin skip this function are cleared here and in claim_thread(), so
     * every node comes through here before a new thread uses it.
     */
    if (node->generation != thread->generation) {
        node->generation = thread->generation;
        node->guess_inside = node->guess_after = NULL;
        if (!node_is_key(node))
            launcher_add_region(thread, node);
    }
    if (is_literal(name))
        node->literal_name = name;
    if (is_literal(kind))
        node->literal_kind = kind;
    return node;
}

static struct region_thread *thread_new(void)
{
    /* Whole cache lines, so that threads do not slow one another. */
    const size_t size = (sizeof(struct region_thread) + 63) / 64 * 64;
    struct region_thread *thread = aligned_alloc(64, size);
    if (thread == NULL)
        return NULL;
    memset(thread, 0, size);
    thread->number = last != NULL ? last->number + 1 : 0;
    thread->uses_counter = control.uses_counter;
    thread->current = &thread->paths.root;
    thread->disable_count = control.disable_count;
    atomic_store_explicit(last != NULL ? &last->next : &first, thread, memory_order_release);
    return last = thread;
}

/*
 * Gives the calling thread an ended thread's struct, or a new one. NULL if memory runs out. Needs
 * the lock.
 */
static struct region_thread *claim_thread(void)
{
    struct region_thread *thread = free_threads;
    if (thread != NULL)
        free_threads = thread->next_free;
    else if ((thread = thread_new()) == NULL)
        return NULL;
    struct node *root = &thread->paths.root;
    thread->generation++;
    thread->tid = own_tid();
    thread->inherited_depth = thread->inherited_attributes = 0;
    thread->has_unmatched_end = false;
    thread->last_key = root;
    thread->guess = &root->guess_inside;
    root->guess_inside = root->guess_after = NULL;
    memset(thread->recent, 0, sizeof thread->recent);
    root->began = thread_now(thread);
    region_timer_open(&root->timer, root->began);
    if (has_exit_key)
        pthread_setspecific(exit_key, thread);
    launcher_bind(thread);
    return thread;
}

/* Ends what was open when tracking was disabled, at that time, as accumulators have assumed. */
static void drop_stale_annotations(struct region_thread *thread)
{
    const uint64_t ended = control.disabled_at;
    for (struct node *node = thread->current; node->depth > 0; node = node->parent) {
        if (node->began == 0)
            region_timer_close_untimed(&node->timer, 0);
        else
            region_timer_close(&node->timer, ended);
        leave_node(thread);
    }
    thread->attributes.count = 0;
    thread->ignored_regions.count = thread->ignored_attributes.count = 0;
    thread->disable_count = control.disable_count;
}

static void add_output(struct region_thread *thread, struct trace *trace)
{
    for (size_t i = 0; i < thread->output_count; i++)
        if (thread->outputs[i].trace == trace)
            return;
    struct stream *stream = NULL;
    if (ARRAY_RESERVE(thread->outputs, thread->output_capacity, thread->output_count + 1))
        stream = stream_new(&trace->streams, &thread->paths, thread->number);
    if (stream == NULL) {
        COMPLAIN(MISTAKE_NO_ROOM, "no memory to trace thread %u", thread->tid);
        return;
    }
    trace->references++;
    thread->outputs[thread->output_count++] = (struct trace_output){stream, trace};
}

/*
 * Adds an output for each running trace, drops those of closed ones and puts the running ones
 * first. Each stream gets a gap, since its trace may have been stopped for a while. Needs the lock.
 */
static void follow_traces(struct region_thread *thread)
{
    for (struct trace *trace = control.traces; trace != NULL; trace = trace->next)
        if (trace->is_running)
            add_output(thread, trace);

    const size_t count = thread->output_count;
    thread->output_count = thread->running_output_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct trace_output output = thread->outputs[i];
        if (output.trace->is_closed) {
            trace_release(output.trace);
            continue;
        }
        stream_note_gap(output.stream);
        thread->outputs[thread->output_count++] = output;
        if (output.trace->is_running) {
            thread->outputs[thread->output_count - 1] =
                thread->outputs[thread->running_output_count];
            thread->outputs[thread->running_output_count++] = output;
        }
    }
}

struct region_thread *thread_follow_control(void)
{
    struct region_thread *thread = this_thread;
    if (thread->is_busy || control_is_held())
        return NULL;
    const int saved_errno = errno;
    control_init();

    control_lock();
    const bool is_tracking = control_update_tracking();
    struct region_thread *const following = thread != &no_thread ? thread
                                            : is_tracking        ? claim_thread()
                                                                 : NULL;
    if (following != NULL) {
        thread = following;
        if (thread->disable_count != control.disable_count)
            drop_stale_annotations(thread);
        follow_traces(thread);
        thread->is_timed = control.running_consumers > 0;
        thread->epoch = is_tracking ? control.epoch : 0;
    }
    this_thread = thread;
    control_unlock();

    errno = saved_errno;
    return is_tracking ? following : NULL;
}

static void report_missing_end(const struct region_thread *thread, const char *occasion)
{
    char open[256];
    for (const struct node *node = thread->current; node->depth > thread->inherited_depth;
         node = node->parent)
        if (!node->has_guard) {
            COMPLAIN(MISTAKE_REGION_END,
                     "%s while still %s; \"%.200s\" lacks its end, and is ended now", occasion,
                     thread_describe(thread, open, sizeof open), node->name);
            return;
        }
    for (size_t place = thread->attributes.count; place-- > thread->inherited_attributes;) {
        const char *key = thread->attributes.keys[place];
        if (!paths_find(&thread->paths, &thread->paths.root, KEY_KIND, key)->has_guard) {
            COMPLAIN(MISTAKE_ATTRIBUTE_END, "%s, but attribute \"%.200s\" lacks its end", occasion,
                     key);
            return;
        }
    }
}

static void end_everything(const char *occasion)
{
    struct region_thread *thread = thread_enter();
    if (thread == NULL)
        return;
    report_missing_end(thread, occasion);
    while (thread->attributes.count > 0)
        close_attribute(thread, thread->attributes.count - 1);
    while (thread->current->depth > 0) {
        /* A child's exit is not another visit to the regions in which it was forked. */
        if (thread->current->began == 0)
            thread->current->shared = NULL;
        close_region(thread);
    }
    thread->ignored_regions.count = thread->ignored_attributes.count = 0;
    thread_leave(thread);
}

/* Runs as a thread ends, and leaves its struct for a later one. */
static void release_thread(void *data)
{
    struct region_thread *thread = this_thread;
    if (thread != data)
        return;
    thread->is_busy = false;
    end_everything("a thread ends");
    this_thread = &no_thread;
    region_timer_close(&thread->paths.root.timer, thread_now(thread));
    control_lock();
    launcher_unbind(thread);
    thread->next_free = free_threads;
    free_threads = thread;
    control_unlock();
}

static __attribute__((destructor)) void end_program(void)
{
    if (first_thread() == NULL)
        return;
    if (this_thread != &no_thread)
        end_everything("the program exits");
    launcher_note_exit();
}

void threads_init(void)
{
    has_exit_key = pthread_key_create(&exit_key, release_thread) == 0;
    dl_iterate_phdr(find_literals, NULL);
}

/* Opens the path of `old`, a node from before the fork, outermost region first. */
static bool reopen(struct region_thread *thread, const struct node *old)
{
    if (old->depth == 0)
        return true;
    struct node *node = reopen(thread, old->parent)
                            ? thread_node(thread, thread->current, old->kind, old->name)
                            : NULL;
    if (node != NULL)
        open_region(thread, node);
    return node != NULL;
}

/*
 * The child starts afresh, inside the regions and attributes of the thread that forked. The old
 * threads stay allocated: tokens point into them, and freeing would copy their pages.
 */
void threads_restart_after_fork(void)
{
    const struct region_thread *old = this_thread;
    if (last != NULL) {
        last->next = old_threads;
        old_threads = first;
    }
    first = last = free_threads = NULL;
    this_thread = &no_thread;
    if (old->current == NULL || old->is_busy || old->disable_count != control.disable_count ||
        (old->current->depth == 0 && old->attributes.count == 0))
        return;
    struct region_thread *thread = thread_enter();
    if (thread == NULL)
        return;
    /*
     * These are not new begins, so they get no visit and no snapshot. The zero epoch makes the next
     * annotation turn timing and tracing back on.
     */
    thread->is_timed = false;
    thread->running_output_count = 0;
    thread->epoch = 0;
    reopen(thread, old->current);
    thread->inherited_depth = thread->current->depth;
    thread->ignored_regions = old->ignored_regions;
    const struct attributes *open = &old->attributes;
    for (size_t place = 0; place < open->count; place++)
        open_attribute(thread, open->keys[place], open->strings[place], open->integers[place]);
    thread->inherited_attributes = thread->attributes.count;
    thread->ignored_attributes = old->ignored_attributes;
    thread_leave(thread);
}
