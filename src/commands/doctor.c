/* `prof-sample doctor` tries what sampling needs here, and gives remedies. */

#include <unistd.h>

#include "base/error.h"
#include "base/json.h"
#include "base/proc.h"
#include "base/text.h"
#include "src/commands/common/command.h"
#include "src/commands/common/measure_options.h"
#include "src/record/events/machine.h"
#include "src/record/events/plan.h"
#include "src/record/events/pmu.h"

enum {
    USUAL_SAMPLE_RATE = 100000,
    LOW_SAMPLE_RATE = 10000,
};

/* Adds a check, and frees `finding` and `remedy`. `remedy` may be NULL. */
static void add(json_t *checks, const char *name, bool works, char *finding, char *remedy)
{
    json_t *check = json_pack("{ss sb}", "name", name, "works", works);
    row_take_text(check, "finding", finding);
    row_take_text(check, "remedy", remedy);
    json_array_append_new(checks, check);
}

static void add_failure(json_t *checks, const char *name, const GError *error)
{
    add(checks, name, false, error_cause(error), error_remedy(error));
}

static bool check_sampling(json_t *checks, const char *name, enum source_id source)
{
    g_autoptr(GError) error = NULL;
    struct plan plan;
    if (!plan_make(&(struct request){.source = source}, NULL, &plan, &error)) {
        add_failure(checks, name, error);
        return false;
    }
    const struct planned_event *event = &plan.events[0];
    g_autofree char *cost = text_seconds((double)event->interrupt_cost_ns / 1e9);
    const bool is_old = source != SOURCE_TIMER && !plan.config.samples_ticks;
    add(checks, name, true,
        source == SOURCE_NONE
            ? g_strdup_printf("%s through %s: %s", event->event.name,
                              source_name(plan.config.events[0].source), event->reason)
            : g_strdup_printf("%s at %s an interrupt%s", event->event.name, cost,
                              is_old ? ", with no stacks for kernel time" : ""),
        NULL);
    return true;
}

static void check_core_types(json_t *checks)
{
    const struct core_pmu *pmus;
    const size_t count = pmu_core_types(&pmus);
    if (count == 0)
        return;
    GString *finding = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(finding, "%s%s (CPUs %s)", i != 0 ? ", " : "", pmus[i].name,
                               pmus[i].cpus);
    struct event cycles;
    const bool works =
        event_resolve("cycles", &cycles, NULL) && machine_try_event(&cycles, false) == 0;
    add(checks, "all core types", works, g_string_free(finding, FALSE),
        works ? NULL
              : g_strdup("An event cannot cover them all here. Use cpu-time, or name one type, as "
                         "in PMU/event=0x11/."));
}

static void check_counters(json_t *checks)
{
    if (!machine_has_counters()) {
        add(checks, "hardware counters", false, g_strdup(MACHINE_HAS_NO_COUNTERS),
            g_strdup("cpu-time needs none. To get them, have the host pass its PMU on (QEMU: -cpu "
                     "host), or use a bare-metal machine."));
        return;
    }
    add(checks, "hardware counters", true, g_strdup("`prof-sample events` tries each"), NULL);
    check_core_types(checks);
    if (proc_sysctl("kernel/nmi_watchdog", 0) != 0)
        add(checks, "all counters free", false, g_strdup("the kernel's watchdog may hold one"),
            g_strdup("Have root run: sysctl kernel.nmi_watchdog=0"));

    g_autoptr(GError) error = NULL;
    struct event event;
    if (machine_has_unlike_cores())
        add(checks, "PAPI presets", false,
            g_strdup("on a hybrid CPU, only those for cycles, instructions and branches work"),
            g_strdup("For the rest, use perf's names, such as cache-misses."));
    else if (event_resolve("PAPI_TOT_CYC", &event, &error))
        add(checks, "PAPI presets", true, g_strdup("PAPI knows this processor"), NULL);
    else
        add(checks, "PAPI presets", false, error_cause(error),
            g_strdup(
                "Use perf's names, such as cycles, or build against a newer PAPI and libpfm4."));
}

static void check_perf(json_t *checks)
{
    g_autoptr(GError) error = NULL;
    if (!machine_allows_perf(&error)) {
        add_failure(checks, "perf events", error);
        return;
    }
    add(checks, "perf events", true,
        g_strdup_printf("kernel.perf_event_paranoid is %ld",
                        proc_sysctl("kernel/perf_event_paranoid", 0)),
        NULL);
    check_sampling(checks, "source perf", SOURCE_PERF);
    check_sampling(checks, "source papi", SOURCE_PAPI);
    check_counters(checks);

    const bool kernel = machine_allows_kernel();
    const bool has_stacks = plan_defers_cpu_timers();
    add(checks, "kernel time", has_stacks,
        g_strdup(has_stacks
                     ? "goes to the stack that entered the kernel"
                     : "shows as [kernel time], without a stack: this Linux is too old for more"),
        has_stacks ? NULL : g_strdup("Use --source timer."));
    add(checks, "kernel events", kernel,
        g_strdup(kernel ? "can be sampled, and so can the kernel's frames"
                        : "context switches, :k and --kernel cannot be sampled"),
        kernel ? NULL : g_strdup("Have root run: sysctl kernel.perf_event_paranoid=1"));

    const long rate = proc_sysctl("kernel/perf_event_max_sample_rate", USUAL_SAMPLE_RATE);
    add(checks, "high rates", rate >= LOW_SAMPLE_RATE,
        g_strdup_printf("the kernel throttles at %ld interrupts a second", rate),
        rate >= LOW_SAMPLE_RATE
            ? NULL
            : g_strdup_printf("Have root run: sysctl kernel.perf_event_max_sample_rate=%d",
                              USUAL_SAMPLE_RATE));
}

static void check_attaching(json_t *checks)
{
    enum {
        ONLY_ROOT = 2,
        NOBODY = 3
    };
    const long scope = proc_sysctl("kernel/yama/ptrace_scope", 0);
    if (scope == 0 || (scope <= ONLY_ROOT && geteuid() == 0))
        return;
    add(checks, "others' memory", false,
        g_strdup_printf("kernel.yama.ptrace_scope is %ld, so -e wall cannot read the stacks of %s",
                        scope, scope < ONLY_ROOT ? "a process given by --pid" : "waiting threads"),
        g_strdup(scope < NOBODY ? "Have root run: sysctl kernel.yama.ptrace_scope=0"
                                : "That setting lasts until the next boot."));
}

static void print_checks(const json_t *checks)
{
    size_t index;
    json_t *check;
    json_array_foreach(checks, index, check)
    {
        printf("%-3s %-18s %s\n", json_is_true(json_object_get(check, "works")) ? "ok" : "no",
               row_text(check, "name"), row_text(check, "finding"));
        if (*row_text(check, "remedy") != '\0')
            printf("%23s%s\n", "", row_text(check, "remedy"));
    }
}

static int doctor(int argc, char **argv)
{
    const struct measure_options options = measure_options_parse(
        argc, argv, OPTIONS_JSON,
        "Tries what sampling needs on this machine, as this user, and gives the remedy for what is "
        "missing. Exits with 1 if nothing can be sampled.");
    json_t *checks = json_array();
    const bool works = check_sampling(checks, "sampling", SOURCE_NONE);
    check_sampling(checks, "source timer", SOURCE_TIMER);
    check_perf(checks);
    check_attaching(checks);

    g_autoptr(Json) result = json_pack("{sb so}", "can_sample", works, "checks", checks);
    if (options.json)
        print_json(result, stdout);
    else
        print_checks(checks);
    return works ? EXIT_SUCCESS : EXIT_FAILURE;
}

COMMAND("doctor", "Tell what works on this machine, and how to get the rest", doctor);
