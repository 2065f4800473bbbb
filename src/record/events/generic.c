#include "src/record/events/generic.h"

#include <glib.h>

#include "src/record/events/spelling.h"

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

const struct generic_event *generic_find(const char *name)
{
    for (const struct generic_event *generic = GENERIC_EVENTS; generic->name != NULL; generic++)
        if (spelling_distance(name, generic->name) == 0 ||
            (generic->alias != NULL && spelling_distance(name, generic->alias) == 0))
            return generic;
    return NULL;
}

const struct generic_event *generic_for_preset(const char *preset)
{
    static const struct {
        const char *preset, *generic;
    } pairs[] = {
        {"PAPI_TOT_CYC", "cycles"},       {"PAPI_REF_CYC", "ref-cycles"},
        {"PAPI_TOT_INS", "instructions"}, {"PAPI_BR_INS", "branches"},
        {"PAPI_BR_MSP", "branch-misses"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (g_ascii_strcasecmp(preset, pairs[i].preset) == 0)
            return generic_find(pairs[i].generic);
    return NULL;
}
