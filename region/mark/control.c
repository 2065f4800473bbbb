#include "region/mark/control.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "region/mark/launcher.h"
#include "region/mark/thread.h"

/* Set at first, so that the first annotation comes in and looks for the launcher. */
int prof_tracking_ = 1;

struct control control = {.epoch = 1};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static __thread volatile bool is_held __attribute__((tls_model("initial-exec")));

void control_lock(void)
{
    is_held = true;
    pthread_mutex_lock(&mutex);
}

void control_unlock(void)
{
    pthread_mutex_unlock(&mutex);
    is_held = false;
}

bool control_is_held(void)
{
    return is_held;
}

static void announce_and_unlock(void)
{
    control.epoch++;
    control_unlock();
}

/* The streams from before each fork, kept reachable so that a leak checker does not report them. */
static __attribute__((used)) struct stream *old_streams;

static void restart_after_fork(void)
{
    /* The streams hold the parent's snapshots, and another thread may have been writing one. */
    for (struct trace *trace = control.traces; trace != NULL; trace = trace->next) {
        if (trace->streams.last != NULL) {
            trace->streams.last->next = old_streams;
            old_streams = trace->streams.first;
        }
        trace->streams = (struct stream_set){.limit = LOAD(trace->streams.limit)};
        trace->references = 1;
    }
    control.timed_since = control_now();
    announce_and_unlock();
    threads_restart_after_fork();
}

static void init_once(void)
{
    const int saved_errno = errno;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    is_held = true;
    control.uses_counter = arch_ticks_are_steady();
    control.start = clock_instant(control.uses_counter);
    threads_init();
    if (launcher_connect()) {
        control.consumers = control.running_consumers = 1;
        control.timed_since = control.start.ticks;
    }
    pthread_atfork(control_lock, control_unlock, restart_after_fork);
    is_held = false;
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void control_init(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_once);
}

void control_add_consumer(struct trace *trace)
{
    control_init();
    control_lock();
    control.consumers++;
    if (trace != NULL) {
        trace->references = 1;
        trace->next = control.traces;
        control.traces = trace;
    }
    __atomic_store_n(&prof_tracking_, 1, __ATOMIC_RELAXED);
    announce_and_unlock();
}

void control_remove_consumer(struct trace *trace)
{
    control_lock();
    control.consumers--;
    if (trace != NULL) {
        struct trace **link = &control.traces;
        while (*link != trace)
            link = &(*link)->next;
        *link = trace->next;
        trace->is_closed = true;
        trace_release(trace);
    }
    announce_and_unlock();
}

void control_set_running(struct trace *trace, bool running)
{
    control_lock();
    if (!running)
        control.running_consumers--;
    else if (control.running_consumers++ == 0)
        control.timed_since = control_now();
    if (trace != NULL)
        trace->is_running = running;
    announce_and_unlock();
}

bool control_update_tracking(void)
{
    if (control.consumers == 0 && __atomic_exchange_n(&prof_tracking_, 0, __ATOMIC_RELAXED)) {
        control.disabled_at = control_now();
        control.disable_count++;
    }
    return control.consumers > 0;
}

void trace_release(struct trace *trace)
{
    if (--trace->references > 0)
        return;
    stream_set_free(&trace->streams);
    free(trace);
}

struct timescale control_timescale(void)
{
    return timescale_between(control.start, clock_instant(control.uses_counter));
}

int prof_is_tracking(void)
{
    return control_is_tracking() &&
           (this_thread->epoch == LOAD(control.epoch) || thread_follow_control() != NULL);
}
