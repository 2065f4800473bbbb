#include "sampler/setup/papi.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sampler/handler/sample/arm.h"
#include "sampler/handler/sources/private_fds.h"

/* Held only while a thread starts or ends, or across a fork; never by the handler. */
static pthread_mutex_t plugin_lock = PTHREAD_MUTEX_INITIALIZER;

static int holders_cancel_state;

struct arming {
    struct sampled_thread *thread;
    struct papi_counter counters[MAX_EVENTS];
    size_t count;
    bool succeeded;
};

void papi_load(const char *library_path, bool is_first_process)
{
    bool needed = false;
    for (uint32_t event = 0; event < process.config.event_count; event++) {
        const struct event_config *config = &process.config.events[event];
        needed |= is_first_process ? config->source == SOURCE_PAPI : event_insists_on_papi(config);
    }
    const char *slash = strrchr(library_path, '/');
    if (!needed || slash == NULL)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/" PAPI_PLUGIN_FILE, (int)(slash - library_path),
             library_path);
    void *library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    if (library != NULL)
        process.papi = dlsym(library, PAPI_PLUGIN_SYMBOL);
    dlerror();
}

void papi_lock(void)
{
    if (process.papi == NULL)
        return;
    pthread_mutex_lock(&plugin_lock);
    /* PAPI calls close() and read(), which would act on a pending pthread_cancel(). */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &holders_cancel_state);
}

void papi_unlock(void)
{
    if (process.papi == NULL)
        return;
    const int cancel_state = holders_cancel_state;
    pthread_mutex_unlock(&plugin_lock);
    /* An old ThreadSanitizer takes NULL for a place that all threads write to. */
    pthread_setcancelstate(cancel_state, &(int){0});
}

static void start_counters(void *argument)
{
    struct arming *arming = argument;
    arming->succeeded =
        process.papi->start(arming->thread, process.signal, arming->counters, arming->count);
}

static bool try_to_arm(struct sampled_thread *thread, bool is_single_threaded)
{
    /* Static, to spare a small stack; the lock guards it. */
    static struct arming arming;
    struct thread_counter *counters[MAX_EVENTS];
    papi_lock();
    arming.thread = thread;
    arming.count = 0;
    arming.succeeded = false;
    FOR_EACH_COUNTER (counter, thread) {
        if (counter->config->source != SOURCE_PAPI || arming.count == MAX_EVENTS)
            continue;
        counters[arming.count] = counter;
        counter->period = counter->period < INT_MAX ? counter->period : INT_MAX;
        arming.counters[arming.count++] = (struct papi_counter){.name = counter->config->papi_name,
                                                                .threshold = (int)counter->period};
    }
    const size_t count = arming.count;
    with_private_fds(thread, is_single_threaded, start_counters, &arming);

    thread->has_papi_state = arming.succeeded;
    for (size_t i = 0; i < count && arming.succeeded; i++) {
        const struct papi_counter *counter = &arming.counters[i];
        counters[i]->attr = counter->attr;
        counters[i]->uses_sigtrap = false;
        counters[i]->mapping = counter->mapping;
        counters[i]->mapping_size = counter->mapping_size;
        counters[i]->papi_descriptor = counter->descriptor;
        counters[i]->tail = counters[i]->enabled_ns = counters[i]->running_ns = 0;
        counter_set_armed(thread, counters[i], SOURCE_PAPI);
    }
    papi_unlock();
    return thread->has_papi_state;
}

void papi_arm(struct sampled_thread *thread, bool is_single_threaded)
{
    /* The second try is for a program whose own table of descriptors is full. */
    if (process.papi == NULL ||
        (!is_papi_unsafe() && (try_to_arm(thread, is_single_threaded) ||
                               (is_single_threaded && try_to_arm(thread, false)))))
        return;
    FOR_EACH_COUNTER (counter, thread)
        counter->has_papi_failed = true;
}

void papi_release_thread(struct sampled_thread *thread)
{
    if (!thread->has_papi_state)
        return;
    papi_lock();
    process.papi->release_thread();
    papi_unlock();
    thread->has_papi_state = false;
}
