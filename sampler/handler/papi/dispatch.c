/* The part of the PAPI plugin that runs in the handler, around PAPI's own dispatcher. */

#include "sampler/handler/papi/state.h"

struct tls_index {
    unsigned long module, offset;
};

long own_ioctl(int fd, unsigned long request, long argument) STAND_IN("ioctl");
void *own_tls_get_addr(const struct tls_index *index) STAND_IN("__tls_get_addr");

THREAD_LOCAL struct papi_calls papi_calls;
size_t papi_tls_module;
void (*papi_signal_handler)(int, siginfo_t *, void *);

void papi_note_overflow(int event_set, void *address, long long vector, void *context)
{
    (void)event_set, (void)address, (void)vector, (void)context;
    papi_calls.overflowed = true;
}

bool papi_dispatch(int descriptor, ucontext_t *context)
{
    siginfo_t info;
    info.si_fd = descriptor;
    papi_calls.overflowed = false;
    papi_calls.dispatching = true;
    papi_signal_handler(papi_calls.signal, &info, context);
    papi_calls.dispatching = false;
    return papi_calls.overflowed;
}

/*
 * PAPI stops the counter for each overflow and restarts it. Leaving it running saves half of a
 * sample's cost, needs no descriptor, and avoids the call that can hang Linux 6.16 and 6.17.
 */
long own_ioctl(int fd, unsigned long request, long argument)
{
    return papi_calls.dispatching || papi_calls.is_releasing
               ? 0
               : with_errno(SYSCALL(ioctl, fd, request, argument));
}

void *own_tls_get_addr(const struct tls_index *index)
{
    return index->module == papi_tls_module && papi_calls.tls != NULL
               ? papi_calls.tls + index->offset
               : papi_loaders_tls_get_addr(index);
}
