/*
 * Keeps the table of modules current. dlopen() itself is not wrapped: we would become its caller,
 * and it would search our RUNPATH in place of the program's.
 */

#include <errno.h>
#include <link.h>

#include "sampler/setup/interpose.h"
#include "sampler/setup/openmp.h"
#include "sampler/setup/process.h"

WRAPS(dlclose);

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes)
{
    (void)size;
    *(unsigned long long *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

static void note_changes(void)
{
    static _Atomic unsigned long long noted;
    if (!launcher_is_reading())
        return;
    const int saved_errno = errno;
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (atomic_exchange(&noted, changes) != changes)
        process_note_modules();
    errno = saved_errno;
}

/*
 * Each library's start-up code calls this hook of gprof's, if it exists, before its constructors.
 * That starts sampling early, and tells of every dlopen().
 */
EXPORT void __gmon_start__(void);
void __gmon_start__(void)
{
    if (!process_start() || !launcher_is_reading())
        return;
    note_changes();
    openmp_intercept((uint64_t)__builtin_return_address(0));
}

EXPORT int dlclose(void *handle)
{
    process.unloads_under_way++;
    const int result = NEXT(dlclose)(handle);
    process.unloads_under_way--;
    note_changes();
    return result;
}
