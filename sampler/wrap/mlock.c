/* mlockall() locks the program's memory, and neither fills ours nor fails because of it. */

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

#include <sys/mman.h>
#include <sys/resource.h>

#include "sampler/handler/modules/loader.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/setup/session.h"
#include "sampler/setup/thread.h"

WRAPS(mlockall);

/* The loader's handle for the object at `address`, or NULL. Sets *start to where that begins. */
static struct link_map *object_at(const void *address, uint64_t *start)
{
    Dl_info info;
    struct link_map *map = NULL;
    if (dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) == 0)
        return NULL;
    *start = (uint64_t)info.dli_fbase;
    return map;
}

static Lmid_t namespace_of(struct link_map *map)
{
    Lmid_t id = LM_ID_BASE;
    dlinfo(map, RTLD_DI_LMID, &id);
    return id;
}

/* If `address` is in our library or one of PAPI's namespace, where that ends; else 0. */
static uint64_t library_end(uint64_t address)
{
    uint64_t start = 0, end = 0;
    struct link_map *const ours = object_at(&process, &start),
                           *const plugin = object_at(process.papi, &start),
                           *const map = object_at((const void *)address, &start);
    struct loaded_object object;
    if (map == NULL ||
        (map != ours && (plugin == NULL || namespace_of(map) != namespace_of(plugin))) ||
        !loader_read_headers(start, map->l_addr, &object))
        return 0;
    for (size_t i = 0; i < object.segment_count; i++)
        if (object.segments[i].p_type == PT_LOAD)
            end = object.bias + object.segments[i].p_vaddr + object.segments[i].p_memsz;
    return end;
}

/* Reads the next of the program's own mappings. */
static bool next_mapping(FILE *maps, unsigned long *start, unsigned long *end)
{
    char rest[PATH_MAX + 128];
    /* NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers. */
    while (fscanf(maps, "%lx-%lx", start, end) == 2 && fgets(rest, sizeof rest, maps) != NULL) {
        /* The kernel may have merged a mapping of the program's with one of ours. */
        const uint64_t ours_until = thread_block_end(*start) | library_end(*start);
        if (ours_until != 0)
            *start = (ours_until + process.page_size - 1) & -process.page_size;
        if (*start < *end && !session_is_attached_at((const void *)*start))
            return true;
    }
    return false;
}

static bool may_lock(size_t size)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (size <= limit.rlim_cur)
        return true;
    /* Only the kernel knows whether the process may pass the limit. Nothing fills this mapping. */
    void *probe = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    return probe != MAP_FAILED && munmap(probe, size) == 0;
}

/* As the kernel does, it fails by the total size alone, and then changes nothing. */
static bool lock_current(FILE *maps, int flags)
{
    unsigned long start = 0, end = 0, size = 0;
    while (next_mapping(maps, &start, &end))
        size += end - start;
    if (!may_lock(size))
        return false;
    /* That is the only way to end an earlier MCL_FUTURE. */
    if (process.locks_memory && !(flags & MCL_FUTURE))
        munlockall();
    for (rewind(maps); next_mapping(maps, &start, &end);)
        mlock2((void *)start, end - start, flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
    return true;
}

EXPORT int mlockall(int flags)
{
    const int saved_errno = errno;
    if (!process_start() || flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT))
        return NEXT(mlockall)(flags);
    FILE *maps = flags & MCL_CURRENT ? fopen("/proc/self/maps", "re") : NULL;
    if (maps != NULL) {
        const bool is_locked = lock_current(maps, flags);
        const int error = errno == EPERM ? EPERM : ENOMEM;
        fclose(maps);
        errno = is_locked ? saved_errno : error;
        if (!is_locked)
            return -1;
        flags &= ~MCL_CURRENT;
        process.locks_memory &= (flags & MCL_FUTURE) != 0;
        if (!(flags & MCL_FUTURE))
            return 0;
    }
    if (flags & MCL_FUTURE && !(flags & MCL_CURRENT))
        session_attach_ahead();
    process.locks_memory |= (flags & MCL_FUTURE) != 0;
    return NEXT(mlockall)(flags);
}
