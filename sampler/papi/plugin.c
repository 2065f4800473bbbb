#include "sampler/handler/sources/papi_plugin.h"

#include <dlfcn.h>
#include <link.h>
#include <locale.h>
#include <malloc.h>
#include <papi.h>
#include <string.h>
#include <unistd.h>

#include "sampler/handler/papi/state.h"

static void *libpapi;

static void on_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)event_set, (void)address, (void)vector, (void)context;
    papi_calls.overflowed = true;
}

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
        if (segment->p_type == PT_TLS && segment->p_memsz <= PAPI_TLS_ROOM)
            papi_tls = (struct papi_tls){library->dlpi_tls_modid,
                                         (const void *)(library->dlpi_addr + segment->p_vaddr),
                                         segment->p_filesz};
    }
    return 0;
}

static bool initialise(void)
{
    if (libpapi != NULL)
        return true;
    /* This C library is never told that a thread has ended, so it would keep an arena for each. */
    mallopt(M_ARENA_MAX, 1);
    dl_iterate_phdr(find_papi_tls, NULL);
    Dl_info library;
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
        PAPI_thread_init(thread_id) != PAPI_OK ||
        dladdr1((void *)PAPI_library_init, &library, &libpapi, RTLD_DL_LINKMAP) == 0)
        return false;
    /* The target's C library may free the array that this one was given. */
    environ = NULL;
    return true;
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
        if (PAPI_overflow(event_set, codes[i], counters[i].threshold, 0, on_overflow) != PAPI_OK)
            return false;

    bool all_mapped = papi_calls.opened == count;
    for (size_t i = 0; i < papi_calls.opened; i++)
        all_mapped &= counters[i].mapping != NULL;
    return all_mapped && PAPI_start(event_set) == PAPI_OK;
}

static void forget_thread(void)
{
    papi_calls.forgetting = true;
    PAPI_unregister_thread();
    papi_calls.forgetting = false;
}

static bool start(pid_t tid, int signal, struct papi_counter *counters, size_t count)
{
    /* Sets up this C library's character tables in a thread that the other one created. */
    uselocale(LC_GLOBAL_LOCALE);
    papi_calls = (struct papi_calls){tid, signal, counters, .capacity = count};
    int event_set = PAPI_NULL;
    if (!initialise() || PAPI_create_eventset(&event_set) != PAPI_OK)
        return false;

    const bool started = start_event_set(event_set, counters, count);
    if (started) {
        dlinfo(libpapi, RTLD_DI_TLS_DATA, &papi_calls.papi_tls);
        for (size_t i = 0; i < count; i++)
            close(counters[i].descriptor);
    } else {
        PAPI_cleanup_eventset(event_set);
        forget_thread();
    }
    papi_calls.capacity = papi_calls.opened = 0;
    return started;
}

static bool dispatch(int descriptor, ucontext_t *context)
{
    siginfo_t info;
    info.si_fd = descriptor;
    papi_calls.overflowed = false;
    papi_calls.dispatching = true;
    papi_signal_handler(papi_calls.signal, &info, context);
    papi_calls.dispatching = false;
    return papi_calls.overflowed;
}

__attribute__((visibility("default")))
const struct papi_plugin prof_sample_papi_plugin = {start, dispatch, forget_thread};
