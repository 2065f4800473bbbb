/* liburing's waits, which make their system calls themselves. */

#include <link.h>

#include "sampler/setup/process.h"
#include "sampler/wrap/guard/guarded.h"

/* Its user may have been loaded with RTLD_LOCAL. The handle stays open, as we keep the address. */
static void *find_anywhere(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    for (const struct link_map *map = _r_debug.r_map; map != NULL && function == NULL;
         map = map->l_next) {
        void *handle = dlopen(map->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (handle != NULL && (function = dlsym(handle, name)) == NULL)
            dlclose(handle);
    }
    dlerror();
    if (process_start())
        process_note_known(KNOWN_LIBURING, (uint64_t)function);
    return function;
}

#define URING_CALL(name, version, thread, mask_index)                                              \
    EXPORT long wrapper_of_##name(PARAMETERS);                                                     \
    EXPORT_VERSION(wrapper_of_##name, name, "LIBURING_" version);                                  \
    long wrapper_of_##name(PARAMETERS)                                                             \
    {                                                                                              \
        static void *next;                                                                         \
        if (next == NULL)                                                                          \
            next = find_anywhere(#name);                                                           \
        if (next == NULL)                                                                          \
            return -ENOSYS;                                                                        \
        return call_guarded(thread, next, (long[]){ARGUMENTS}, mask_index);                        \
    }

#define URING_WAITS(name, version, mask_index)                                                     \
    URING_CALL(name, version, thread_to_guard(), mask_index)

URING_CALL(io_uring_submit, "2.0", thread_signalled_in_kernel(), NO_MASK)
URING_WAITS(__io_uring_sqring_wait, "2.0", NO_MASK)
URING_WAITS(__io_uring_get_cqe, "2.0", 4)
URING_WAITS(io_uring_submit_and_wait, "2.0", NO_MASK)
URING_WAITS(io_uring_wait_cqe_timeout, "2.0", NO_MASK)
URING_WAITS(io_uring_wait_cqes, "2.0", 4)
URING_WAITS(io_uring_submit_and_wait_timeout, "2.2", 4)
URING_WAITS(io_uring_enter, "2.3", NO_MASK)
URING_WAITS(io_uring_enter2, "2.3", NO_MASK)
URING_WAITS(io_uring_submit_and_wait_min_timeout, "2.8", 5)
URING_WAITS(io_uring_wait_cqes_min_timeout, "2.8", 5)
URING_WAITS(io_uring_submit_and_wait_reg, "2.9", NO_MASK)
