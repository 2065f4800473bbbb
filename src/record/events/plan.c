#include "src/record/events/plan.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/utsname.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/proc.h"
#include "base/quantity.h"
#include "elf/file.h"
#include "src/record/events/budget.h"
#include "src/record/events/machine.h"
#include "src/record/events/papi_names.h"
#include "src/record/events/trial.h"
#include "unwind/arch/handler/signals.h"

enum {
    /* Closer than this, interrupts leave a thread little time for anything else. */
    SHORTEST_INTERVAL_NS = 10000,
    FIRST_HARDWARE_PERIOD = 1000, /* For a rate; threads lengthen it from there. */
};

static bool uses_papi(const char *program)
{
    struct elf_file *file = program != NULL ? elf_file_open(program, -1) : NULL;
    const bool uses = file != NULL && elf_file_needs_library(file, "libpapi.");
    elf_file_close(file);
    return uses;
}

static bool kernel_is_at_least(const char *version)
{
    struct utsname names;
    return uname(&names) == 0 && strverscmp(names.release, version) >= 0;
}

/* Before that, perf's SIGTRAP could come in the middle of a system call, and cut it short. */
static bool has_safe_sigtrap(void)
{
    return kernel_is_at_least("6.11");
}

bool plan_defers_cpu_timers(void)
{
    return kernel_is_at_least(ARCH_DEFERS_CPU_TIMERS_SINCE);
}

static bool needs_kernel(const struct event *event)
{
    return event_is_only_in_kernel(event) || event->encoding.modes & MODE_KERNEL;
}

static bool check_openable(const struct event *event, enum source_id source, GError **error)
{
    if (source == SOURCE_TIMER)
        return event_is_time(event) ||
               fail(error, "the timer source measures only cpu-time, not %s.\nLeave --source out.",
                    event->name);
    if (!(source == SOURCE_PAPI ? papi_open(error) : machine_allows_perf(error)))
        return false;
    if (source == SOURCE_PAPI && !papi_can_enter_target())
        return fail(error,
                    "this PAPI needs libpthread, which cannot be loaded twice before glibc 2.34.\n"
                    "Leave --source out: perf then samples PAPI's events.");
    if (needs_kernel(event) && source == SOURCE_PAPI)
        return fail(error,
                    "%s occurs in the kernel, where PAPI's signal would cut system calls short.\n"
                    "Use --source perf.",
                    event->name);
    if (source == SOURCE_PAPI && !event_check_papi_can_sample(event, error))
        return false;
    const int failure = event_is_time(event) ? 0 : machine_try_event(event, needs_kernel(event));
    if (failure == EACCES && needs_kernel(event))
        return fail(error,
                    "%s occurs in the kernel, which this user may not sample.\n"
                    "Have root run: sysctl kernel.perf_event_paranoid=1",
                    event->name);
    if (failure != 0 && event_is_hardware(event) && !machine_has_counters())
        return fail(error, "%s is not available: %s.\nUse -e cpu-time, which needs none.",
                    event->name, MACHINE_HAS_NO_COUNTERS);
    return failure == 0 || fail(error,
                                "%s is not available: the kernel will not sample it (%s).\n"
                                "`prof-sample events` lists those that it will.",
                                event->name, g_strerror(failure));
}

static bool parse_threshold(const struct event *event, const char *text, enum source_id source,
                            uint64_t *threshold, GError **error)
{
    const bool is_time = event_is_time(event);
    if (!((is_time && quantity_parse_time(text, 1, threshold)) ||
          quantity_parse_count(text, threshold)) ||
        *threshold == 0)
        return fail(error, "'%s' is no threshold for %s.\nGive %s.", text, event->name,
                    is_time ? "a time above zero, such as 1ms or 250us"
                            : "a whole number from 1 to 9e18, such as 100, 50k or 2M");
    if (source == SOURCE_PAPI && *threshold > INT_MAX)
        return fail(error,
                    "the threshold %s is out of range: PAPI takes %d at most.\n"
                    "Lower it, or use --source perf.",
                    text, INT_MAX);
    return true;
}

/* With a round threshold, a loop of a round length would always be met at the same place. */
static uint64_t next_prime(uint64_t number)
{
    for (number |= 1;; number += 2) {
        uint64_t divisor = 3;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor += 2;
        if (divisor * divisor > number)
            return number;
    }
}

/*
 * Turns a rate into a threshold where none was given, and sets the limits that keep interrupts from
 * overwhelming a thread. On entry, config->threshold is 0 unless the user gave one.
 */
static void choose_periods(const struct request *request, const struct trial_result *trial,
                           struct planned_event *planned, struct event_config *config)
{
    const double rate_hz = request->rate_hz != 0 ? request->rate_hz : DEFAULT_RATE_HZ;
    const uint64_t interval_ns = (uint64_t)llround(SECOND_NS / rate_hz);
    const uint64_t guard_ns =
        request->unguarded ? 0 : MAX(2 * trial->interrupt_cost_ns, SHORTEST_INTERVAL_NS);
    config->per_cpu_second = config->is_time ? 0 : trial->per_cpu_second;
    config->min_interval_ns = guard_ns;

    if (config->threshold == 0 && config->is_time) {
        config->threshold = interval_ns;
    } else if (config->threshold == 0 && config->per_cpu_second != 0) {
        config->threshold = next_prime((uint64_t)((double)config->per_cpu_second / rate_hz));
    } else if (config->threshold == 0) {
        config->threshold = event_is_hardware(&planned->event) ? FIRST_HARDWARE_PERIOD : 1;
        config->follows_rate = true;
        config->min_interval_ns = MAX(interval_ns, guard_ns);
    }

    planned->period = config->threshold;
    planned->interrupt_cost_ns = trial->interrupt_cost_ns;
    config->switch_cost_ns = trial->switch_cost_ns;
    if (config->is_time && !request->unguarded) {
        /* Stay under the kernel's limit, where it would stop the clock. */
        const long most_hz = proc_sysctl("kernel/perf_event_max_sample_rate", SECOND_NS);
        const uint64_t allowed_ns = config->source == SOURCE_TIMER
                                        ? 0
                                        : (uint64_t)(1.1 * SECOND_NS / (double)MAX(most_hz, 1));
        planned->period = MAX(planned->period, MAX(guard_ns, allowed_ns));
    }
}

static enum source_id fallback_for(const struct event_config *config)
{
    if (config->is_time)
        return config->source != SOURCE_TIMER ? SOURCE_TIMER : SOURCE_NONE;
    return config->source == SOURCE_PAPI ? SOURCE_PERF : SOURCE_NONE;
}

static bool try_source(struct plan *plan, const struct event *event,
                       const struct event_config *config, struct trial_result *trial,
                       GError **error)
{
    const bool is_steady = config->is_time || event_is_cycles(event);
    /* The trial runs inside a program, where such an event cannot be had. */
    if (plan->from_outside && config->needs_kernel && !plan->config.may_use_sigtrap) {
        *trial = (struct trial_result){.works = true};
        return true;
    }
    if (!trial_event(config, plan->config.may_use_sigtrap, is_steady, trial, error))
        return false;
    plan->config.signal_cost_ns = trial->signal_cost_ns;
    return trial->works ||
           fail(error,
                "%s did not %s through %s in a trial.\n"
                "Try another --source or event; `prof-sample doctor` tells what works here.",
                event->name, is_steady ? "interrupt" : "start", source_name(config->source));
}

/* Decides how the event gets at the kernel's share. `may_count_kernel` is as in planned_event. */
static void plan_kernel_share(const struct plan *plan, const struct event *event,
                              bool may_count_kernel, struct event_config *config)
{
    const struct event_encoding *encoding = &event->encoding;

    config->covers_cpu_time =
        config->is_time || (event_is_cycles(event) && encoding->modes != MODE_USER);
    config->adds_kernel_time = config->covers_cpu_time && !config->needs_kernel &&
                               encoding->modes != MODE_USER && !plan->from_outside;
    config->includes_kernel =
        config->source == SOURCE_TIMER ||
        (may_count_kernel &&
         (plan->from_outside || (config->source == SOURCE_PERF && !config->adds_kernel_time &&
                                 plan->config.may_use_sigtrap)));
}

/* `threshold` is the text after the '@', or NULL. */
static bool add_event(struct plan *plan, const struct request *request, const struct event *event,
                      const char *threshold, enum source_id source, const char *reason,
                      GError **error)
{
    for (uint32_t i = 0; i < plan->config.event_count; i++)
        if (event_is_same(&plan->events[i].event, event) &&
            (plan->events[i].event.is_wall == event->is_wall || source == SOURCE_PAPI))
            return fail(error, "%s is named twice.\nGive each event once.", event->name);
    struct event_config config = {
        .source = source,
        .is_time = event_is_time(event),
        .needs_kernel = needs_kernel(event),
        .encoding = event->encoding,
    };
    g_strlcpy(config.papi_name, event->papi_name, sizeof config.papi_name);
    if ((threshold != NULL &&
         !parse_threshold(event, threshold, source, &config.threshold, error)) ||
        !check_openable(event, source, error))
        return false;
    const bool may_count_kernel = source != SOURCE_TIMER && event->encoding.modes != MODE_USER &&
                                  machine_try_event(event, true) == 0;
    plan_kernel_share(plan, event, may_count_kernel, &config);

    struct trial_result trial;
    if (!try_source(plan, event, &config, &trial, error))
        return false;
    struct planned_event *planned = &plan->events[plan->config.event_count];
    *planned = (struct planned_event){
        .event = *event, .reason = reason, .may_count_kernel = may_count_kernel};
    choose_periods(request, &trial, planned, &config);
    config.fallback = request->source == SOURCE_NONE ? fallback_for(&config) : SOURCE_NONE;
    plan->config.events[plan->config.event_count++] = config;
    return true;
}

static bool add_from_best_source(struct plan *plan, const struct request *request,
                                 const struct event *event, const char *threshold,
                                 const char *reason, GError **error)
{
    const enum source_id usual =
        event->named_by_papi && papi_can_enter_target() ? SOURCE_PAPI : SOURCE_PERF;
    if (request->source != SOURCE_NONE || usual == SOURCE_PAPI || !event_is_time(event))
        return add_event(plan, request, event, threshold,
                         request->source != SOURCE_NONE ? request->source : usual, reason, error);
    return add_event(plan, request, event, threshold, SOURCE_PERF, reason, NULL) ||
           add_event(plan, request, event, threshold, SOURCE_TIMER,
                     "perf events are not allowed here", error);
}

/* Returns why PAPI_TOT_CYC cannot be the default, or NULL once it has been added. */
static const char *add_cycles(struct plan *plan, const struct request *request, const char *program)
{
    struct event event;
    if (!machine_has_counters())
        return "there are no hardware counters here";

    if (uses_papi(program))
        return "the program needs the counters for its own PAPI";
    if (!event_resolve("PAPI_TOT_CYC", &event, NULL))
        return "PAPI has no PAPI_TOT_CYC for this CPU";
    /* PAPI would count on one type of core only. */
    const bool is_hybrid = machine_has_unlike_cores();
    if (is_hybrid && request->source == SOURCE_PAPI)
        return "this CPU's cores are of several types";
    const bool takes_perf =
        is_hybrid || (request->source == SOURCE_NONE && !papi_can_enter_target());
    if (!add_event(plan, request, &event, NULL, takes_perf ? SOURCE_PERF : SOURCE_PAPI,
                   "the default with hardware counters", NULL))
        return "PAPI_TOT_CYC did not interrupt in a trial";
    return NULL;
}

static bool add_default(struct plan *plan, const struct request *request, const char *program,
                        GError **error)
{
    const char *reason = "as asked";
    if (request->source == SOURCE_NONE || request->source == SOURCE_PAPI)
        reason = add_cycles(plan, request, program);
    struct event event;
    return reason == NULL || (event_resolve("cpu-time", &event, error) &&
                              add_from_best_source(plan, request, &event, NULL, reason, error));
}

static bool resolve(const char *name, struct event *event, GError **error)
{
    const bool is_wall = g_ascii_strcasecmp(name, WALL_EVENT) == 0;
    if (!event_resolve(is_wall ? "cpu-time" : name, event, error))
        return false;
    if (is_wall)
        g_strlcpy(event->name, WALL_EVENT, sizeof event->name);
    event->is_wall = is_wall;
    return true;
}

bool plan_needs_outside(const struct request *request)
{
    for (size_t i = 0; i < request->event_count && !has_safe_sigtrap(); i++) {
        g_auto(GStrv) parts = g_strsplit(request->events[i], "@", 2);
        struct event event;
        if (parts[0] != NULL && resolve(g_strstrip(parts[0]), &event, NULL) && needs_kernel(&event))
            return true;
    }
    return false;
}

bool plan_make(const struct request *request, const char *program, struct plan *plan,
               GError **error)
{
    *plan = (struct plan){.from_outside = request->from_outside,
                          .has_kernel_frames = request->kernel_frames};
    plan->config.may_use_sigtrap = has_safe_sigtrap();
    plan->config.defers_cpu_timers = plan_defers_cpu_timers();
    plan->config.samples_ticks = plan->config.defers_cpu_timers;
    plan->config.tick_ns = kernel_tick_ns();
    plan->config.guard_cost_ns = trial_guard_cost();
    if (request->event_count == 0 && !add_default(plan, request, program, error))
        return false;
    for (size_t i = 0; i < request->event_count; i++) {
        g_auto(GStrv) parts = g_strsplit(request->events[i], "@", 2);
        struct event event;
        if (parts[0] == NULL)
            return fail(error, "-e has an empty name in its list.\nRemove the stray comma.");
        if (!resolve(g_strstrip(parts[0]), &event, error) ||
            !add_from_best_source(plan, request, &event, parts[1], "as asked", error))
            return false;
    }
    budget_plan(request, plan);
    return plan->config.event_count == 1 || trial_together(&plan->config, error);
}
