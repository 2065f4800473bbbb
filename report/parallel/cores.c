#include "report/parallel/cores.h"

#include "base/pair_map.h"

enum {
    /* Other threads may mostly sleep, and lose nothing unless they use this much of the cores. */
    SATURATED_PERCENT = 70
};

/* The workers of one host that are allowed the same processors. */
struct core_group {
    const char *host, *cpus;
    uint32_t cpu_count, worker_count;
    double cpu_ns;
    bool is_one_team; /* They are ranks or OpenMP's, and so meant to run at once. */
    GArray *ranks;    /* uint32_t, without repeats. */
};

static uint32_t count_cpus(const char *list)
{
    uint64_t count = 0;
    for (char *at = (char *)list; g_ascii_isdigit(*at); at += *at == ',') {
        const uint64_t first = g_ascii_strtoull(at, &at, 10);
        count += 1 + (*at == '-' ? g_ascii_strtoull(at + 1, &at, 10) - first : 0);
    }
    return (uint32_t)CLAMP(count, 1, UINT32_MAX);
}

static void clear_group(void *group)
{
    g_array_unref(((struct core_group *)group)->ranks);
}

static GArray *find_groups(const struct profile *profile, const struct workers *workers)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct core_group));
    g_array_set_clear_func(groups, clear_group);
    struct pair_map hosts = {0}, ids = {0};
    for (const struct worker *worker = workers->all; worker < workers->all + workers->count;
         worker++) {
        const struct profile_thread *thread = &profile->threads[worker->thread];
        const char *host = profile->runs[thread->run].host;
        if (thread->cpus == NULL)
            continue;
        const uint32_t id =
            pair_map_intern(&ids, (uintptr_t)thread->cpus,
                            pair_map_intern(&hosts, (uintptr_t)host, 0, (uint32_t)hosts.count + 1),
                            groups->len + 1);
        if (id > groups->len) {
            const struct core_group empty = {host, thread->cpus, count_cpus(thread->cpus),
                                             .ranks = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
            g_array_append_val(groups, empty);
        }
        struct core_group *group = &g_array_index(groups, struct core_group, id - 1);
        group->worker_count++;
        group->cpu_ns += worker->cpu_ns;
        group->is_one_team |= thread->runs_openmp || thread->rank != NO_RANK;
        /* A rank's workers come together. */
        if (thread->rank != NO_RANK &&
            (group->ranks->len == 0 ||
             g_array_index(group->ranks, uint32_t, group->ranks->len - 1) != thread->rank))
            g_array_append_val(group->ranks, thread->rank);
    }
    pair_map_clear(&hosts);
    pair_map_clear(&ids);
    return groups;
}

static int by_value(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static json_t *describe(const struct core_group *group, uint32_t others)
{
    g_autoptr(GString) ranks = g_string_new(NULL);
    g_array_sort(group->ranks, by_value);
    filter_format_ranks(ranks, group->ranks);
    g_autofree char *more = others > 0 ? g_strdup_printf(", and likewise in %u more place%s",
                                                         others, others == 1 ? "" : "s")
                                       : g_strdup("");
    if (group->cpu_count == 1 && group->ranks->len > 1)
        return json_sprintf(
            "ranks %s are pinned to the same core, %s of %s%s: check the launcher's binding",
            ranks->str, group->cpus, group->host, more);
    return json_sprintf(
        "%u busy threads%s%s share %u allowed core%s (%s)%s: start fewer, or allow more cores",
        group->worker_count,
        group->ranks->len > 1    ? " of ranks "
        : group->ranks->len == 1 ? " of rank "
                                 : "",
        ranks->str, group->cpu_count, group->cpu_count == 1 ? "" : "s", group->cpus, more);
}

void cores_add_notes(const struct profile *profile, const struct workers *workers, json_t *notes)
{
    g_autoptr(GArray) groups = find_groups(profile, workers);
    for (int are_pinned = 1; are_pinned >= 0; are_pinned--) {
        const struct core_group *first = NULL;
        uint32_t count = 0;
        for (guint i = 0; i < groups->len; i++) {
            const struct core_group *group = &g_array_index(groups, struct core_group, i);
            const bool is_saturated =
                100 * group->cpu_ns >= SATURATED_PERCENT * workers->elapsed_ns * group->cpu_count;
            if (are_pinned == (group->cpu_count == 1 && group->ranks->len > 1) &&
                group->worker_count > group->cpu_count && (group->is_one_team || is_saturated) &&
                count++ == 0)
                first = group;
        }
        if (first != NULL)
            json_array_append_new(notes, describe(first, count - 1));
    }
}

uint32_t cores_count_usable(const struct profile *profile, const struct workers *workers)
{
    g_autoptr(GArray) groups = find_groups(profile, workers);
    uint32_t count = workers->count;
    for (guint i = 0; i < groups->len; i++) {
        const struct core_group *group = &g_array_index(groups, struct core_group, i);
        count -= group->worker_count - MIN(group->worker_count, group->cpu_count);
    }
    return count;
}
