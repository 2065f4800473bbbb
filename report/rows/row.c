#include "report/rows/row.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

json_t *row_weight(const struct profile_event *event, double weight)
{
    if (event->scale == 1 && weight == floor(weight) && fabs(weight) < 0x1p63)
        return json_integer((json_int_t)weight);
    return row_number(weight * event->scale);
}

double row_seconds(const struct profile_event *event, double value)
{
    return event->timed_weight != 0
               ? value / 1e9 * (double)event->totals.cpu_ns / (double)event->timed_weight
               : NAN;
}

double row_ns_per_weight(const struct profile_event *event)
{
    return event->info.is_time ? 1 : event->timed_weight != 0 ? 1e9 * row_seconds(event, 1) : 0;
}

char *row_format(const struct profile_event *event, double value)
{
    return (event->info.is_time ? text_seconds : text_count)(value);
}

const char *row_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

json_t *row_for_function(const struct profile_function *function)
{
    static const char *const kinds[] = {
        [FUNCTION_CODE] = "code",           [FUNCTION_LABEL] = "label",
        [FUNCTION_REGION] = "region",       [FUNCTION_MARKER] = "marker",
        [FUNCTION_REMAINDER] = "remainder",
    };
    return json_pack("{ss ss ss ss sI}", "name", function->name, "kind", kinds[function->kind],
                     "module", function->module, "file", function->file, "line",
                     (json_int_t)function->first_line);
}

/* The names of a measure's members. */
struct measure_keys {
    const char *weight;
    const char *samples;
    const char *percent;
    const char *low;
    const char *high;
    const char *ratio;
    const char *seconds;
};

#define KEYS(measure)                                                                              \
    {                                                                                              \
        measure, measure "_samples", measure "_percent", measure "_percent_low",                   \
            measure "_percent_high", measure "_ratio", measure "_seconds"                          \
    }

static const struct measure_keys self_keys = KEYS("self"), total_keys = KEYS("total");

static const struct measure_keys *keys_of(const char *measure)
{
    return strcmp(measure, "self") == 0 ? &self_keys : &total_keys;
}

static void add_measure(json_t *row, const struct measure_keys *keys,
                        const struct profile_event *event, struct sum sum)
{
    const double percent = sums_percent(sum.weight, event->weight);
    const struct interval interval = sums_interval(percent, event->samples);
    /* A remainder is measured, not sampled. */
    const bool is_exact = sum.samples == 0 && sum.weight > 0;
    row_set(row, keys->weight, row_weight(event, (double)sum.weight));
    if (event->timed_weight != 0)
        row_set(row, keys->seconds, row_number(row_seconds(event, row_get(row, keys->weight))));
    row_set_count(row, keys->samples, sum.samples);
    row_set(row, keys->percent, json_real(percent));
    row_set(row, keys->low, json_real(is_exact ? percent : interval.low));
    row_set(row, keys->high, json_real(is_exact ? percent : interval.high));
}

void row_add_shares(json_t *row, const struct profile *profile, const struct sums *by_event)
{
    json_t *others = profile->event_count > 1 ? json_array() : NULL;
    for (uint32_t i = 0; i < profile->event_count; i++) {
        json_t *shares = i == 0 ? row : json_pack("{ss}", "name", profile->events[i].info.name);
        add_measure(shares, &self_keys, &profile->events[i], by_event[i].self);
        add_measure(shares, &total_keys, &profile->events[i], by_event[i].total);
        if (i > 0) {
            row_set(shares, self_keys.ratio,
                    row_number(row_get(shares, "self") / row_get(row, "self")));
            row_set(shares, total_keys.ratio,
                    row_number(row_get(shares, "total") / row_get(row, "total")));
            json_array_append_new(others, shares);
        }
    }
    if (others != NULL)
        row_set(row, "events", others);
}

void row_add_event_columns(struct table *table, const struct profile *profile)
{
    for (uint32_t i = 1; i < profile->event_count; i++) {
        const struct recording_event *first = &profile->events[0].info;
        g_autofree char *ratio = g_strconcat("per ", first->is_time ? "s" : first->name, NULL);
        table_column(table, TABLE_RIGHT, profile->events[i].info.name);
        table_column(table, TABLE_RIGHT, ratio);
        table_make_optional(table);
    }
}

void row_add_event_cells(struct table *table, const struct profile *profile, const json_t *row,
                         const char *measure)
{
    const struct measure_keys *keys = keys_of(measure);
    for (uint32_t i = 1; i < profile->event_count; i++) {
        const json_t *shares = json_array_get(json_object_get(row, "events"), i - 1);
        const double ratio = row_get(shares, keys->ratio);
        table_cell(table, "%.1f%%", row_get(shares, keys->percent));
        if (isnan(ratio))
            table_cell(table, "-");
        else if (profile->events[i].info.is_time || ratio >= 100)
            table_cell_take(table,
                            row_format(&profile->events[i], ratio >= 100 ? round(ratio) : ratio));
        else
            table_cell(table, "%.3g", ratio);
    }
}

void row_add_share_cells(struct table *table, const json_t *row, const char *measure)
{
    const struct measure_keys *keys = keys_of(measure);
    const double low = row_get(row, keys->low), high = row_get(row, keys->high);
    table_cell(table, "%.1f%%", row_get(row, keys->percent));
    if (low == high)
        table_cell(table, "-");
    else
        table_cell(table, "%.1f-%.1f", low, high);
}

void row_print_excess(size_t count, FILE *out)
{
    if (count > 0)
        fprintf(out, "... and %zu more; --limit 0 shows all\n", count);
}
