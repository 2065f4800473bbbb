#include "src/count/totals.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"
#include "base/proc.h"
#include "src/count/recorded_run.h"
#include "src/count/self_count.h"
#include "src/record/events/plan.h"

enum {
    WANTED_SAMPLES = 500,
    LEAST_HARDWARE_THRESHOLD = 1000, /* Below it, the handler's own events cause overflows. */
};

static const double WORK_SECONDS = 0.5, TRIAL_SECONDS = 0.02;

bool totals_choose_threshold(const char *name, enum source_id source, double *threshold,
                             GError **error)
{
    struct plan plan;
    struct counted_event counted;
    struct self_count trial;
    if (!plan_make(&(struct request){{name}, 1, .source = source}, NULL, &plan, error) ||
        counted_event_find(name, true, &counted, error) != EVENT_FOUND ||
        !self_count_run(&counted, TRIAL_SECONDS, &trial, error))
        return false;
    *threshold = trial.count * WORK_SECONDS / TRIAL_SECONDS / WANTED_SAMPLES;
    return *threshold >= (counted.is_hardware ? LEAST_HARDWARE_THRESHOLD : 1) ||
           fail(error, "it is too rare in our work");
}

/* Without the remainders, which would make up for a clock's missing samples. */
static double sampled_weight(const struct profile *profile, uint64_t tid)
{
    double weight = 0;
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        if (tally->samples != 0 && profile->threads[tally->thread].tid == tid)
            weight += (double)tally->weight;
    }
    return weight;
}

bool totals_measure(const char *name, enum source_id source, double threshold, const char *folder,
                    struct totals *totals, GError **error)
{
    static const char option[] = "--" TOTALS_TARGET_OPTION;
    g_autofree char *self = proc_own_program(), *output = NULL;
    g_autofree char *event = g_strdup_printf("%s@%.0f", name, threshold);
    const char *const arguments[] = {"-e", event, self, "bench", "overflow", option, name, NULL};
    g_autoptr(Profile) profile = recorded_run(folder, source, arguments, &output, error);
    if (profile == NULL)
        return false;
    char *rest;
    const uint64_t tid = g_ascii_strtoull(output, &rest, 10);
    *totals = (struct totals){sampled_weight(profile, tid), g_ascii_strtod(rest, NULL),
                              profile->events[0].info.is_time};
    return true;
}

bool totals_run_target(const char *name, GError **error)
{
    struct counted_event counted;
    struct self_count own;
    if (counted_event_find(name, true, &counted, error) != EVENT_FOUND ||
        !self_count_run(&counted, WORK_SECONDS, &own, error))
        return false;
    printf("%" PRIu32 " %.0f\n", own.tid, own.count);
    return true;
}
