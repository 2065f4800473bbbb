#include "src/count/event_catalog.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "src/count/counter.h"
#include "src/record/events/generic.h"
#include "src/record/events/papi_names.h"
#include "src/record/events/plan.h"
#include "src/record/events/trial.h"

enum {
    TRIAL_INTERRUPTS = 8
};

struct event_search {
    char *const *words;
    json_t *found;
};

static void add_if_matching(struct event_search *search, const char *name, const char *kind,
                            const char *description)
{
    bool matches = search->words[0] == NULL;
    for (char *const *word = search->words; *word != NULL; word++)
        matches |= strcasestr(name, *word) != NULL || strcasestr(description, *word) != NULL ||
                   g_ascii_strcasecmp(kind, *word) == 0;
    if (!matches)
        return;
    json_t *event = json_pack("{ss ss}", "name", name, "kind", kind);
    row_take_text(event, "description",
                  g_strstrip(g_strdelimit(g_strdup(description), "\n\t", ' ')));
    json_array_append_new(search->found, event);
}

static void add_papi_if_matching(const char *name, const char *description, enum papi_kind kind,
                                 void *context)
{
    struct event_search *search = context;
    /* libpfm4 has several names for each of perf's own events, and describes them by the first. */
    const bool is_alias =
        g_str_has_prefix(description, "PERF_COUNT_") && strstr(name, "PERF_COUNT_") == NULL;
    if (search->words[0] != NULL || !is_alias)
        add_if_matching(search, name, kind == PAPI_KIND_PRESET ? "preset" : "native", description);
}

json_t *event_catalog_search(char *const *words)
{
    struct event_search search = {words, json_array()};
    for (const struct generic_event *event = GENERIC_EVENTS; event->name != NULL; event++)
        add_if_matching(&search, event->name,
                        event->perf_type == PERF_TYPE_SOFTWARE ? "software" : "hardware",
                        event->description);
    add_if_matching(&search, WALL_EVENT, "software", "Elapsed time, on and off the processor");
    papi_visit_events(words[0] != NULL ? PAPI_KIND_MASK : PAPI_KIND_NATIVE, add_papi_if_matching,
                      &search);
    return search.found;
}

/* The cause without the "NAME is not available: " before it. */
static char *bare_cause(const GError *error)
{
    static const char lead[] = " is not available: ";
    g_autofree char *cause = error_cause(error);
    const char *rest = strstr(cause, lead);
    return g_strdup(rest != NULL ? rest + strlen(lead) : cause);
}

void event_catalog_try_counting(json_t *event)
{
    g_autoptr(GError) error = NULL;
    struct counted_event counted;
    const char *name = row_text(event, "name");
    /* The only counter behind the wall event is that of cpu-time, so try that one. */
    const double count = counted_event_find(strcmp(name, WALL_EVENT) == 0 ? "cpu-time" : name,
                                            false, &counted, &error) == EVENT_FOUND
                             ? counter_try(&counted, &error)
                             : NAN;
    row_set_text(event, "status", isnan(count) ? "unavailable" : count != 0 ? "counts" : "silent");
    row_set(event, "counts", json_boolean(!isnan(count) && count != 0));
    row_set_number(event, "trial_count", round(count));
    row_take_text(event, "reason", error != NULL ? bare_cause(error) : NULL);
    const bool is_derived = counted.definition.term_count > 1;
    row_set(event, "derived", json_boolean(is_derived));
    json_t *parts = json_array();
    for (size_t i = 0; is_derived && i < counted.definition.term_count; i++)
        json_array_append_new(parts, json_string(counted.definition.term_names[i]));
    row_set(event, "derived_from", parts);
}

static bool overflows_through(const char *name, double count, enum source_id source)
{
    const struct request request = {{name}, 1, .source = source};
    struct plan plan;
    if (!plan_make(&request, NULL, &plan, NULL))
        return false;
    /* Planning has already seen these interrupt, or has tried a timer, which always does. */
    if (event_is_time(&plan.events[0].event) || event_is_cycles(&plan.events[0].event))
        return true;
    plan.config.events[0].follows_rate = false;
    plan.config.events[0].threshold = (uint64_t)CLAMP(count / TRIAL_INTERRUPTS, 1, INT_MAX);
    return trial_overflows(&plan.config);
}

void event_catalog_try_sampling(json_t *event)
{
    const char *name = row_text(event, "name");
    const bool counts = json_is_true(json_object_get(event, "counts"));
    json_t *sources = json_array();
    for (enum source_id source = SOURCE_NONE + 1; source < SOURCE_COUNT; source++)
        /* Timers work even where nothing may be counted. */
        if ((counts ||
             (source == SOURCE_TIMER && strcmp(row_text(event, "kind"), "software") == 0)) &&
            overflows_through(name, row_get(event, "trial_count"), source))
            json_array_append_new(sources, json_string(source_name(source)));
    row_set(event, "overflows", json_boolean(json_array_size(sources) != 0));
    row_set(event, "sources", sources);
}
