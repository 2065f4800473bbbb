#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "region/mark/thread.h"
#include "region/profile/accumulator.h"
#include "region/profile/times.h"
#include "region/support/errors.h"

struct prof_profile {
    struct accumulator accumulator;
};

prof_profile *prof_profile_create(void)
{
    prof_profile *profile = malloc(sizeof *profile);
    if (profile != NULL)
        accumulator_init(&profile->accumulator, NULL);
    else
        set_no_memory();
    return profile;
}

void prof_profile_destroy(prof_profile *profile)
{
    if (profile != NULL)
        accumulator_destroy(&profile->accumulator);
    free(profile);
}

int prof_profile_start(prof_profile *profile)
{
    return profile ? accumulator_set_running(&profile->accumulator, true)
                   : set_null_argument(__func__);
}

int prof_profile_stop(prof_profile *profile)
{
    return profile ? accumulator_set_running(&profile->accumulator, false)
                   : set_null_argument(__func__);
}

int prof_profile_clear(prof_profile *profile)
{
    return profile ? accumulator_read(&profile->accumulator, NULL, NULL, true)
                   : set_null_argument(__func__);
}

static bool is_known_kind(const char *kind)
{
    static const char *const built_in[] = {"region", "function", "loop", "phase"};
    for (size_t i = 0; i < sizeof built_in / sizeof *built_in; i++)
        if (strcmp(kind, built_in[i]) == 0)
            return true;
    for (const struct region_thread *thread = first_thread(); thread; thread = next_thread(thread))
        for (const struct node *node = node_next(&thread->paths.root); node; node = node_next(node))
            if (!node_is_key(node) && strcmp(node->kind, kind) == 0)
                return true;
    return false;
}

prof_times *prof_profile_query(prof_profile *profile, const char *kind)
{
    if (profile == NULL) {
        set_null_argument(__func__);
        return NULL;
    }
    if (kind != NULL && !is_known_kind(kind)) {
        set_error(EINVAL,
                  "unknown kind \"%s\": use \"region\", \"function\", \"loop\", \"phase\", a kind "
                  "that a region has begun with, or NULL for all",
                  kind);
        return NULL;
    }
    struct timer_table table = {0};
    struct timescale scale;
    prof_times *times = NULL;
    if (accumulator_read(&profile->accumulator, &table, &scale, false) == 0)
        times = times_by_name(&table, &scale, kind);
    timer_table_free(&table);
    return times;
}

static int by_exclusive_time(const void *left, const void *right)
{
    const struct named_times *first = left;
    const struct named_times *second = right;
    if (first->exclusive != second->exclusive)
        return first->exclusive > second->exclusive ? -1 : 1;
    return strcmp(first->name, second->name);
}

static double percent_profiled(const prof_times *times, uint64_t ticks)
{
    return 100 * (double)ticks / (double)at_least(times->profiled, 1);
}

static bool print_times(prof_times *times, FILE *out)
{
    qsort(times->names, times->count, sizeof *times->names, by_exclusive_time);
    bool ok = fprintf(out, "%12s %7s %12s %12s  %s\n", "exclusive s", "share", "inclusive s",
                      "visits", "region") >= 0;
    for (size_t i = 0; i < times->count && ok; i++) {
        const struct named_times *entry = &times->names[i];
        char name[MAX_TEXT + 5];
        copy_printable(name, sizeof name, entry->name);
        ok = fprintf(out, "%12.6f %6.1f%% %12.6f %12" PRIu64 "  %s\n",
                     timescale_seconds(&times->scale, entry->exclusive),
                     percent_profiled(times, entry->exclusive),
                     timescale_seconds(&times->scale, entry->inclusive), entry->visits, name) >= 0;
    }
    return ok && fprintf(out, "%12.6f %6.1f%% in these regions, of %.6f s profiled\n",
                         prof_times_selected(times), percent_profiled(times, times->selected),
                         prof_times_profiled(times)) >= 0;
}

int prof_profile_print(prof_profile *profile, const char *kind, FILE *out)
{
    if (profile == NULL || out == NULL)
        return set_null_argument(__func__);
    prof_times *times = prof_profile_query(profile, kind);
    if (times == NULL)
        return -1;
    const bool ok = print_times(times, out) && fflush(out) == 0;
    prof_times_free(times);
    return ok ? 0 : set_error(errno, "cannot print the profile: %m");
}
