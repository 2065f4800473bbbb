#include "src/record/events/event.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/error.h"
#include "src/record/events/papi_names.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define READS(cache, result)                                                                       \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_READ << 8 |           \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

const struct generic_event GENERIC_EVENTS[] = {
    {"cpu-time", "task-clock", "perf::TASK-CLOCK", SOFTWARE(TASK_CLOCK), "Time on a processor"},
    {"cpu-clock", NULL, "perf::CPU-CLOCK", SOFTWARE(CPU_CLOCK), "The same, by the CPU's clock"},
    {"page-faults", "faults", "perf::PAGE-FAULTS", SOFTWARE(PAGE_FAULTS), "Page faults"},
    {"minor-faults", NULL, "perf::MINOR-FAULTS", SOFTWARE(PAGE_FAULTS_MIN), "Faults without I/O"},
    {"major-faults", NULL, "perf::MAJOR-FAULTS", SOFTWARE(PAGE_FAULTS_MAJ), "Faults with I/O"},
    {"context-switches", "cs", "perf::CONTEXT-SWITCHES", SOFTWARE(CONTEXT_SWITCHES),
     "Sleeps and preemptions"},
    {"cpu-migrations", "migrations", "perf::CPU-MIGRATIONS", SOFTWARE(CPU_MIGRATIONS),
     "Moves to another processor"},
    {"cycles", "cpu-cycles", "perf::CYCLES", HARDWARE(CPU_CYCLES), "Processor cycles"},
    {"ref-cycles", NULL, "perf::REF-CYCLES", HARDWARE(REF_CPU_CYCLES), "Cycles at a fixed rate"},
    {"bus-cycles", NULL, "perf::BUS-CYCLES", HARDWARE(BUS_CYCLES), "Bus cycles"},
    {"instructions", NULL, "perf::INSTRUCTIONS", HARDWARE(INSTRUCTIONS), "Instructions retired"},
    {"branches", "branch-instructions", "perf::BRANCHES", HARDWARE(BRANCH_INSTRUCTIONS),
     "Branches retired"},
    {"branch-misses", NULL, "perf::BRANCH-MISSES", HARDWARE(BRANCH_MISSES),
     "Branches mispredicted"},
    {"cache-references", NULL, "perf::CACHE-REFERENCES", HARDWARE(CACHE_REFERENCES),
     "Cache accesses, usually of the last level"},
    {"cache-misses", NULL, "perf::CACHE-MISSES", HARDWARE(CACHE_MISSES), "Misses of that cache"},
    {"stalled-cycles-frontend", NULL, "perf::STALLED-CYCLES-FRONTEND",
     HARDWARE(STALLED_CYCLES_FRONTEND), "Cycles with nothing to issue"},
    {"stalled-cycles-backend", NULL, "perf::STALLED-CYCLES-BACKEND",
     HARDWARE(STALLED_CYCLES_BACKEND), "Cycles with nothing to retire"},
    {"L1-dcache-loads", NULL, "perf::L1-DCACHE-LOADS", READS(L1D, ACCESS), "Level 1 data reads"},
    {"L1-dcache-load-misses", NULL, "perf::L1-DCACHE-LOAD-MISSES", READS(L1D, MISS),
     "Level 1 data read misses"},
    {"L1-icache-load-misses", NULL, "perf::L1-ICACHE-LOAD-MISSES", READS(L1I, MISS),
     "Level 1 instruction misses"},
    {"LLC-loads", NULL, "perf::LLC-LOADS", READS(LL, ACCESS), "Last-level cache reads"},
    {"LLC-load-misses", NULL, "perf::LLC-LOAD-MISSES", READS(LL, MISS), "Last-level read misses"},
    {"dTLB-load-misses", NULL, "perf::DTLB-LOAD-MISSES", READS(DTLB, MISS), "Data TLB read misses"},
    {"iTLB-load-misses", NULL, "perf::ITLB-LOAD-MISSES", READS(ITLB, MISS),
     "Instruction TLB misses"},
    {0},
};

enum {
    MOST_SUGGESTIONS = 4
};

static char fold(char letter)
{
    return (char)(letter == '_' ? '-' : g_ascii_tolower(letter));
}

/* Levenshtein's, blind to letter case and to the difference between '-' and '_'. */
static size_t distance(const char *left, const char *right)
{
    const size_t length = strlen(right);
    g_autofree size_t *row = g_new(size_t, length + 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *left != '\0'; left++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            const size_t replacing = diagonal + (fold(*left) != fold(right[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replacing, 1 + MIN(row[j], row[j - 1]));
        }
    }
    return row[length];
}

/* A name may be typed without its "PAPI_" or "pmu::", or be a part of the real one. */
static size_t nearness(const char *typed, const char *name)
{
    const char *bare = g_str_has_prefix(name, "PAPI_") ? name + strlen("PAPI_")
                       : strstr(name, "::") != NULL    ? strstr(name, "::") + 2
                                                       : name;
    const size_t best = MIN(distance(typed, name), distance(typed, bare) + 1);
    return strlen(typed) > 2 && strcasestr(name, typed) != NULL ? MIN(best, 2) : best;
}

static bool fail_unknown(const char *typed, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct generic_event *generic = GENERIC_EVENTS; generic->name != NULL; generic++)
        g_ptr_array_add(names, g_strdup(generic->name));
    g_ptr_array_add(names, g_strdup(WALL_EVENT));
    papi_list_names(names);

    g_autoptr(GString) near = g_string_new(NULL);
    size_t suggested = 0;
    for (size_t wanted = 0; wanted <= 1 + strlen(typed) / 4 && suggested == 0; wanted++)
        for (guint i = 0; i < names->len && suggested < MOST_SUGGESTIONS; i++)
            if (nearness(typed, names->pdata[i]) == wanted &&
                strcasestr(near->str, names->pdata[i]) == NULL)
                g_string_append_printf(near, "%s%s", suggested++ == 0 ? "Did you mean " : " or ",
                                       (const char *)names->pdata[i]);
    return fail(error, "there is no event named '%s'.\n%s%s`prof-sample events` lists them all.",
                typed, near->str, suggested != 0 ? "? " : "");
}

bool event_resolve(const char *name, struct event *event, GError **error)
{
    *event = (struct event){0};
    if (strlen(name) >= sizeof event->name)
        return fail(error, "an event's name can be %zu bytes long at most", sizeof event->name - 1);
    for (const struct generic_event *generic = GENERIC_EVENTS; generic->name != NULL; generic++) {
        if (distance(name, generic->name) != 0 &&
            (generic->alias == NULL || distance(name, generic->alias) != 0))
            continue;
        g_strlcpy(event->name, generic->name, sizeof event->name);
        g_strlcpy(event->papi_name, generic->papi_name, sizeof event->papi_name);
        event->encoding =
            (struct event_encoding){generic->perf_type, .config = {generic->perf_config}};
        return true;
    }
    switch (papi_resolve(name, event, error)) {
    case PAPI_NAME_RESOLVED:
        return true;
    case PAPI_NAME_UNUSABLE:
        return false;
    default:
        return fail_unknown(name, error);
    }
}

static bool is(const struct event *event, uint32_t type, uint64_t config)
{
    return event->encoding.type == type && event->encoding.config[0] == config;
}

bool event_is_time(const struct event *event)
{
    return is(event, SOFTWARE(TASK_CLOCK)) || is(event, SOFTWARE(CPU_CLOCK));
}

bool event_is_hardware(const struct event *event)
{
    return event->encoding.type != PERF_TYPE_SOFTWARE &&
           event->encoding.type != PERF_TYPE_TRACEPOINT;
}

bool event_is_cycles(const struct event *event)
{
    return is(event, HARDWARE(CPU_CYCLES)) || is(event, HARDWARE(REF_CPU_CYCLES)) ||
           strcmp(event->name, "PAPI_TOT_CYC") == 0 || strcmp(event->name, "PAPI_REF_CYC") == 0;
}

bool event_is_only_in_kernel(const struct event *event)
{
    return is(event, SOFTWARE(CONTEXT_SWITCHES)) || is(event, SOFTWARE(CPU_MIGRATIONS)) ||
           event->encoding.type == PERF_TYPE_TRACEPOINT;
}
