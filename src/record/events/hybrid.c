#include "src/record/events/hybrid.h"

#include <string.h>

#include "base/error.h"
#include "src/record/events/machine.h"
#include "src/record/events/pmu.h"

static bool is_generic(const struct event_encoding *encoding)
{
    return encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE;
}

bool hybrid_spread(const char *name, struct event_encoding *encoding, GError **error)
{
    if (encoding->core_type_count != 0 ||
        !(is_generic(encoding) || encoding->type == PERF_TYPE_RAW))
        return true;
    const struct core_pmu *pmus;
    const size_t count = pmu_core_types(&pmus);
    if (count > MAX_CORE_TYPES)
        return fail(error,
                    "%s is not available: this CPU has %zu types of core, and an event can cover "
                    "%d.\nUse -e cpu-time, or name one type, as in %s/cycles/.",
                    name, count, MAX_CORE_TYPES, pmus[0].name);
    for (size_t i = 0; i < count; i++)
        encoding->core_types[encoding->core_type_count++] = pmus[i].type;
    return true;
}

void hybrid_keep_on(uint32_t type, struct event_encoding *encoding)
{
    if (pmu_find_core_type(type) == NULL)
        return;
    if (!is_generic(encoding))
        encoding->type = PERF_TYPE_RAW;
    encoding->core_type_count = 1;
    encoding->core_types[0] = type;
}

bool hybrid_place_native(const char *name, struct event_encoding *encoding, GError **error)
{
    const bool is_of_a_core = pmu_find_core_type(encoding->type) != NULL;
    if (!machine_has_unlike_cores() || !(is_of_a_core || encoding->type == PERF_TYPE_RAW))
        return true;
    /* libpfm4 takes the first type that has the name, and ix86arch is no type of core. */
    if (!is_of_a_core || strstr(name, "::") == NULL || strcasestr(name, "ix86arch::") != NULL)
        return hybrid_refuse(name, error);
    hybrid_keep_on(encoding->type, encoding);
    return true;
}

bool hybrid_refuse(const char *name, GError **error)
{
    const struct core_pmu *pmus;
    pmu_core_types(&pmus);
    return fail(
        error,
        "%s is not available: PAPI would count it on only one of this CPU's types of core.\n"
        "Use perf's names (cycles, cache-misses), which cover all, or name one type, as in "
        "%s/event=0x3c/.",
        name, pmus[0].name);
}
