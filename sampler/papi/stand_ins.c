/*
 * The plugin comes first in its namespace, so libpapi calls these in place of the C library's.
 * They keep PAPI's signal and descriptors away from the target. Those that its dispatcher calls are
 * in sampler/handler/papi/.
 */

#include "sampler/handler/papi/state.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>

#include "unwind/arch/handler/syscall.h"

int own_sigaction(int number, const struct sigaction *action) STAND_IN("sigaction");
long own_syscall(long number, long a, long b, long c, long d, long e, long f) STAND_IN("syscall");
long own_fcntl(int fd, int command, long argument) STAND_IN("fcntl");
long own_mmap(long address, size_t size, int protection, int flags, int fd, long offset)
    STAND_IN("mmap");
long own_close(int fd) STAND_IN("close");
long own_munmap(long address, size_t size) STAND_IN("munmap");

int own_sigaction(int number, const struct sigaction *action)
{
    (void)number;
    if (action != NULL)
        papi_signal_handler = action->sa_sigaction;
    return 0;
}

/*
 * PAPI asks for one group with a pinned leader. A pinned event that loses its counter never gets it
 * back, and the kernel throttles a group as a whole, so we open each event on its own, unpinned.
 */
static long open_event(const struct perf_event_attr *asked, pid_t tid, int cpu, int leader,
                       long flags)
{
    struct perf_event_attr attr = {0};
    const size_t size = asked->size != 0 ? asked->size : PERF_ATTR_SIZE_VER0;
    raw_copy(&attr, asked, size < sizeof attr ? size : sizeof attr);
    attr.size = sizeof attr;
    attr.pinned = 0;
    /* No leader holds it back now, and it must not overflow before its signal is set. */
    attr.disabled = attr.disabled || leader != -1;

    /* "This thread" is the one that we arm, not the task that does it. */
    const long fd =
        SYSCALL(perf_event_open, &attr, tid == 0 ? papi_calls.tid : tid, cpu, -1, flags);
    if (leader == -1)
        papi_calls.opened = 0;
    if (fd >= 0 && papi_calls.opened < papi_calls.capacity) {
        struct papi_counter *counter = &papi_calls.counters[papi_calls.opened++];
        counter->attr = attr;
        counter->descriptor = (int)fd;
        counter->mapping = NULL;
    }
    return fd;
}

long own_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    return with_errno(number == SYS_perf_event_open
                          ? open_event((const void *)a, (pid_t)b, (int)c, (int)d, e)
                          : raw_syscall6(number, a, b, c, d, e, f));
}

long own_mmap(long address, size_t size, int protection, int flags, int fd, long offset)
{
    const long result = SYSCALL(mmap, address, size, protection, flags, fd, offset);
    for (size_t i = 0; i < papi_calls.opened && !syscall_failed(result); i++) {
        if (papi_calls.counters[i].descriptor == fd) {
            papi_calls.counters[i].mapping = (void *)result;
            papi_calls.counters[i].mapping_size = size;
        }
    }
    return with_errno(result);
}

long own_fcntl(int fd, int command, long argument)
{
    const struct f_owner_ex owner = {F_OWNER_TID, papi_calls.tid};
    /* PAPI's own signal is a real-time one, and a full queue of those kills with SIGIO. */
    if (command == F_SETSIG)
        argument = papi_calls.signal;
    if (command == F_SETOWN_EX)
        argument = (long)&owner;
    return with_errno(SYSCALL(fcntl, fd, command, argument));
}

long own_close(int fd)
{
    return papi_calls.is_releasing ? 0 : with_errno(SYSCALL(close, fd));
}

long own_munmap(long address, size_t size)
{
    return papi_calls.is_releasing ? 0 : with_errno(SYSCALL(munmap, address, size));
}

void *papi_loaders_tls_get_addr(const void *index)
{
    static void *(*loaders)(const void *);
    if (loaders == NULL)
        loaders = dlsym(RTLD_NEXT, "__tls_get_addr");
    return loaders(index);
}
