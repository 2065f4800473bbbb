/* Reads the inputs of a profile, and tells the user what is amiss with them or with the filter. */

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "format/directory.h"
#include "report/profile/builder.h"

enum {
    /* Past this, a job's size is not believed. */
    MAX_RANKS = 1 << 24,
    /* Past this, a file's list of sampled ranks would take too long to try for each. */
    MAX_LIST_STEPS = 1 << 28,
};

/* On failure, takes back what the input added, so that the others can be shown without it. */
static bool add_input(struct builder *builder, const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = recording_read_bytes(path, error);
    if (bytes == NULL)
        return false;
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    if (strcmp(path, "-") == 0)
        path = "standard input";

    GArray *const arrays[] = {builder->tallies, builder->samples, builder->runs, builder->threads,
                              builder->region_times};
    uint32_t lengths[G_N_ELEMENTS(arrays)];
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        lengths[i] = arrays[i]->len;
    g_autoptr(GArray) events = array_copy(builder->events);
    const struct builder_costs costs = builder->costs;

    const bool is_recording = size == 0 || container_has_magic(data, size);
    if (is_recording ? builder_add_recording(builder, path, bytes, error)
                     : builder_add_folded(builder, path, g_steal_pointer(&bytes), error))
        return true;

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_set_size(arrays[i], lengths[i]);
    g_array_append_vals(g_array_set_size(builder->events, 0), events->data, events->len);
    builder->costs = costs;
    return false;
}

static bool add_inputs(struct builder *builder, const GPtrArray *paths, GError **error)
{
    g_autoptr(GError) first_failure = NULL;
    uint32_t failures = 0;
    for (uint32_t i = 0; i < paths->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (add_input(builder, paths->pdata[i], &failure))
            continue;
        builder_warn(builder, "left out: %s", failure->message);
        if (failures++ == 0)
            first_failure = g_steal_pointer(&failure);
    }
    return first_failure == NULL || failures < paths->len ||
           fail(error, "%s", first_failure->message);
}

static const char *metadata_value(const struct profile_run *run, const char *key)
{
    for (const char *const *pair = run->metadata; *pair != NULL; pair += 2)
        if (strcmp(pair[0], key) == 0)
            return pair[1];
    return NULL;
}

static void warn_of_ranks(struct builder *builder, GArray *ranks, const char *state)
{
    if (ranks->len == 0)
        return;
    g_autoptr(GString) list = g_string_new(NULL);
    filter_format_ranks(list, ranks);
    builder_warn(builder, "%s %s %s %s", ranks->len == 1 ? "rank" : "ranks", list->str,
                 ranks->len == 1 ? "is" : "are", state);
}

/* Warns of missing and incomplete ranks. Returns false unless the runs are of one job. */
static bool check_job(struct builder *builder, bool expects_all)
{
    const struct profile_run *runs = (void *)builder->runs->data;
    uint32_t size = 0;
    for (uint32_t i = 0; i < builder->runs->len; i++) {
        if (runs[i].job == NULL || runs[i].job != runs[0].job || runs[i].rank >= MAX_RANKS)
            return false;
        size = MAX(size, MAX(MIN(runs[i].rank_count, MAX_RANKS), runs[i].rank + 1));
    }
    enum {
        MISSING,
        INCOMPLETE,
        COMPLETE
    };
    g_autofree uint8_t *states = g_new0(uint8_t, size + 1);
    for (uint32_t i = 0; i < builder->runs->len; i++)
        states[runs[i].rank] = runs[i].is_complete ? COMPLETE : INCOMPLETE;

    const char *sampled = metadata_value(&runs[0], SAMPLED_RANKS_KEY);
    if (sampled != NULL && strlen(sampled) * size > MAX_LIST_STEPS)
        expects_all = false;
    const char *selected = builder->request->filter.ranks;
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) incomplete = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t rank = 0; rank < size; rank++) {
        if (states[rank] == INCOMPLETE)
            g_array_append_val(incomplete, rank);
        else if (states[rank] == MISSING && expects_all &&
                 (sampled == NULL || filter_has_rank(sampled, rank)) &&
                 (selected == NULL || filter_has_rank(selected, rank)))
            g_array_append_val(missing, rank);
    }
    warn_of_ranks(builder, missing, "missing");
    warn_of_ranks(builder, incomplete, "incomplete: still running, killed, or cut short");
    return true;
}

static void check_runs(struct builder *builder, bool has_directory)
{
    const struct profile_run *runs = (void *)builder->runs->data;
    const bool is_job = check_job(builder, has_directory || builder->runs->len > 1);
    bool events_differ = false;
    const char *last_warned = NULL;
    for (uint32_t i = 0; i < builder->runs->len; i++) {
        events_differ |= runs[i].events != runs[0].events;
        if (is_job || runs[i].is_complete || runs[i].path == last_warned)
            continue;
        last_warned = runs[i].path;
        builder_warn(builder,
                     runs[i].has_times ? "%s is incomplete: still being written, or cut short"
                                       : "%s was merged from runs that were incomplete",
                     last_warned);
    }
    if (events_differ)
        builder_warn(builder, "the recordings are of different events, which are kept apart; "
                              "choose with --event");
    if (builder->repeated_ranks > 0)
        builder_warn(builder, "%u of the ranks came more than once, and are counted once",
                     builder->repeated_ranks);
    for (uint32_t i = 0; i < builder->catalog->problems->len; i++)
        builder_warn(builder, "%s", (const char *)builder->catalog->problems->pdata[i]);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool check_events(const struct builder *builder, GError **error)
{
    const struct profile_filter *filter = &builder->request->filter;
    guint count;
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(builder->events_seen, &count);
    qsort(names, count, sizeof *names, by_text);
    g_autofree char *known = g_strjoinv(", ", names);

    if (g_strcmp0(filter->events, "") == 0)
        return fail(error, "--event names no event\nChoose from: %s", known);
    const char *list = filter->events != NULL ? filter->events : "";
    g_auto(GStrv) wanted = g_strsplit(list, ",", -1);
    for (char **item = wanted; *item != NULL; item++) {
        char **name = names;
        while (*name != NULL && filter_find(*item, *name, NULL) < 0 && strcmp(list, *name) != 0)
            name++;
        if (*name == NULL)
            return fail(error, "the event '%s' was not recorded\nChoose from: %s", *item, known);
    }
    bool has_wall = false;
    for (uint32_t i = 0; i < builder->events->len; i++)
        has_wall |= g_array_index(builder->events, struct profile_event, i).info.is_wall;
    return has_wall || !filter->only_waiting ||
           fail(error, "only the wall event samples threads that wait\nRecord with -e wall.");
}

/* A run that has not ended may have samples past the time that it last noted. */
static bool check_time(const struct builder *builder, GError **error)
{
    uint64_t end_ns = 0;
    for (uint32_t i = 0; i < builder->runs->len; i++)
        end_ns = MAX(end_ns, g_array_index(builder->runs, struct profile_run, i).totals.elapsed_ns);
    if (builder->from_ns <= end_ns || builder->tallies->len > 0)
        return true;
    g_autofree char *end = text_seconds((double)end_ns / 1e9);
    return fail(
        error,
        "--time %s starts after the run, which took %s\nTimes without a unit are in seconds.",
        builder->request->filter.time, end);
}

/* A filter that matches nothing is probably mistyped, and an empty view would hide that. */
static bool check_filter(const struct builder *builder, GError **error)
{
    const struct profile_filter *filter = &builder->request->filter;
    if (filter->ranks != NULL &&
        (builder->runs->len == 0 ||
         (builder->threads->len == 0 && filter->threads == NULL && filter->processes == NULL)))
        return fail(error,
                    "there is no recording of rank %s\n"
                    "`prof-sample report --by rank` lists the ranks.",
                    filter->ranks);
    if (builder->runs->len == 0)
        return fail(error, "that holds names but no samples\nGive the directory that it is in.");
    if (builder->threads->len == 0 && (filter->threads != NULL || filter->processes != NULL))
        return fail(error,
                    "no thread matches%s%s%s%s\n`prof-sample report --by thread` lists them.",
                    filter->threads != NULL ? " --thread " : "",
                    filter->threads != NULL ? filter->threads : "",
                    filter->processes != NULL ? " --process " : "",
                    filter->processes != NULL ? filter->processes : "");
    const GArray *regions = builder->region_selected;
    if (filter->regions != NULL && memchr(regions->data, true, regions->len) == NULL)
        return fail(error, "no region is called '%s'\n`prof-sample report --regions` lists them.",
                    filter->regions);
    return check_events(builder, error) && check_time(builder, error);
}

struct profile *profile_load(const char *const *paths, const struct profile_request *request,
                             GError **error)
{
    g_auto(Inputs) inputs = {0};
    if (!inputs_list(&inputs, paths, error))
        return NULL;
    const struct profile_filter *filter = &request->filter;
    struct builder builder;
    builder_init(&builder, request);
    for (uint32_t i = 0; i < inputs.warnings->len; i++)
        builder_warn(&builder, "%s", (const char *)inputs.warnings->pdata[i]);
    struct profile *profile = NULL;
    if (filter_parse_time(filter->time, &builder.from_ns, &builder.until_ns, error) &&
        (filter->ranks == NULL || filter_check_ranks(filter->ranks, error)) &&
        add_inputs(&builder, inputs.paths, error) && check_filter(&builder, error)) {
        check_runs(&builder, inputs.has_directory);
        profile = builder_finish(&builder, error);
    }
    builder_clear(&builder);
    return profile;
}
