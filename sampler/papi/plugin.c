#include "sampler/handler/sources/papi_plugin.h"

#include <dlfcn.h>
#include <link.h>
#include <locale.h>
#include <malloc.h>
#include <papi.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "sampler/handler/papi/state.h"
#include "sampler/papi/library.h"

/* What each thread's copy of libpapi's thread-local storage starts as. */
static struct {
    const void *initial;
    size_t initial_size, size;
} tls;

/* PAPI cuts an id to an int when it looks for a thread's event sets to free. */
static unsigned long thread_id(void)
{
    return (unsigned long)papi_calls.tid;
}

static int find_papi_tls(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < library->dlpi_phnum && strstr(library->dlpi_name, "/libpapi.so") != NULL;
         i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        if (segment->p_type != PT_TLS)
            continue;
        papi_tls_module = library->dlpi_tls_modid;
        tls.initial = (const void *)(library->dlpi_addr + segment->p_vaddr);
        tls.initial_size = segment->p_filesz;
        tls.size = segment->p_memsz;
    }
    return 0;
}

static bool initialise(void)
{
    static bool is_initialised;
    if (is_initialised)
        return true;
    /* This C library is never told that a thread has ended, so it would keep an arena for each. */
    mallopt(M_ARENA_MAX, 1);
    is_initialised =
        papi_start_library() == PAPI_VER_CURRENT && PAPI_thread_init(thread_id) == PAPI_OK;
    /* The target's C library may free the array that this one was given. */
    if (is_initialised)
        environ = NULL;
    return is_initialised;
}

static bool start_event_set(int event_set, const struct papi_counter *counters, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (PAPI_add_named_event(event_set, counters[i].name) != PAPI_OK)
            return false;
    int codes[MAX_EVENTS], listed = MAX_EVENTS;
    if (PAPI_list_events(event_set, codes, &listed) != PAPI_OK)
        return false;
    for (size_t i = 0; i < count; i++)
        if (PAPI_overflow(event_set, codes[i], counters[i].threshold, 0, papi_note_overflow) !=
            PAPI_OK)
            return false;

    bool all_mapped = papi_calls.opened == count;
    for (size_t i = 0; i < papi_calls.opened; i++)
        all_mapped &= counters[i].mapping != NULL;
    bool started = all_mapped && PAPI_start(event_set) == PAPI_OK;
    /* PAPI has enabled only the first, which it takes for the leader of a group. */
    for (size_t i = 1; i < count && started; i++)
        started = ioctl(counters[i].descriptor, PERF_EVENT_IOC_ENABLE, 0) == 0;
    return started;
}

static void release_thread(void)
{
    papi_calls.is_releasing = true;
    PAPI_unregister_thread();
    papi_calls.is_releasing = false;
    papi_calls.tls = NULL;
}

static bool start(struct sampled_thread *thread, int signal, struct papi_counter *counters,
                  size_t count)
{
    /* Sets up this C library's character tables in a thread that the other one created. */
    uselocale(LC_GLOBAL_LOCALE);
    /* The loader lists the namespace of its caller, so this must never become a tail call. */
    if (tls.size == 0)
        dl_iterate_phdr(find_papi_tls, NULL);
    if (tls.size == 0 || tls.size > sizeof thread->papi_tls)
        return false;
    memset(mempcpy(thread->papi_tls, tls.initial, tls.initial_size), 0,
           tls.size - tls.initial_size);
    papi_calls = (struct papi_calls){thread->tid, signal, counters, .capacity = count,
                                     .tls = thread->papi_tls};
    int event_set = PAPI_NULL;
    if (!initialise() || PAPI_create_eventset(&event_set) != PAPI_OK) {
        papi_calls.tls = NULL;
        return false;
    }

    const bool started = start_event_set(event_set, counters, count);
    if (started) {
        for (size_t i = 0; i < count; i++)
            close(counters[i].descriptor);
    } else {
        PAPI_cleanup_eventset(event_set);
        release_thread();
    }
    papi_calls.capacity = papi_calls.opened = 0;
    return started;
}

__attribute__((visibility("default")))
const struct papi_plugin prof_sample_papi_plugin = {start, papi_dispatch, release_thread};
