/* mlockall() locks the program's memory, and neither fills ours nor fails because of it. */

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/session.h"
#include "sampler/setup/thread.h"

WRAPS(mlockall);

static Lmid_t namespace_of(const struct dl_find_object *object)
{
    Lmid_t id = LM_ID_BASE;
    dlinfo(object->dlfo_link_map, RTLD_DI_LMID, &id);
    return id;
}

/* If `address` is in our library or one of PAPI's namespace, where that ends; else 0. */
static uint64_t library_end(uint64_t address)
{
    struct dl_find_object object, ours, plugin;
    if (_dl_find_object((void *)address, &object) != 0 || _dl_find_object(&process, &ours) != 0)
        return 0;
    const bool is_for_papi = _dl_find_object((void *)process.papi, &plugin) == 0 &&
                             namespace_of(&object) == namespace_of(&plugin);
    return is_for_papi || object.dlfo_link_map == ours.dlfo_link_map ? (uint64_t)object.dlfo_map_end
                                                                     : 0;
}

static bool lock_mapping(uint64_t start, uint64_t end, int flags)
{
    if (session_is_attached_at((const void *)start))
        return true;
    /* The kernel may have merged a mapping of the program's with one of ours. */
    const uint64_t ours_until = thread_block_end(start) | library_end(start);
    if (ours_until != 0)
        start = (ours_until + process.page_size - 1) & -process.page_size;
    /* Pages that cannot be filled fail the first call; only the limit fails the second. */
    return start >= end || (!(flags & MCL_ONFAULT) && mlock((void *)start, end - start) == 0) ||
           mlock2((void *)start, end - start, MLOCK_ONFAULT) == 0;
}

static int lock_current(FILE *maps, int flags)
{
    char rest[PATH_MAX + 128];
    unsigned long start = 0, end = 0;
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers. */
    while (fscanf(maps, "%lx-%lx", &start, &end) == 2 && fgets(rest, sizeof rest, maps) != NULL) {
        /* Another thread may have unmapped it meanwhile. */
        if (strstr(rest, " [v") != NULL || lock_mapping(start, end, flags) ||
            msync((void *)start, end - start, MS_ASYNC) != 0)
            continue;
        const int error = errno;
        munlockall();
        return error;
    }
    return 0;
}

EXPORT int mlockall(int flags)
{
    const int saved_errno = errno;
    if (!process_start() || flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
        return NEXT(mlockall)(flags);
    FILE *maps = flags & MCL_CURRENT ? fopen("/proc/self/maps", "re") : NULL;
    if (maps == NULL && flags & MCL_CURRENT) {
        process.locks_memory |= (flags & MCL_FUTURE) != 0;
        return NEXT(mlockall)(flags);
    }
    if (flags & MCL_FUTURE)
        session_attach_ahead();
    else if (maps != NULL && process.locks_memory)
        munlockall();
    const int error = maps != NULL ? lock_current(maps, flags) : 0;
    if (maps != NULL)
        fclose(maps);
    errno = error != 0 ? error : saved_errno;
    if (error != 0)
        return -1;
    process.locks_memory = flags & MCL_FUTURE;
    return maps == NULL || flags & MCL_FUTURE ? NEXT(mlockall)(flags & ~MCL_CURRENT) : 0;
}
