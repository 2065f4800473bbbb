#include "src/count/series.h"

#include <math.h>

#include "base/clock.h"
#include "bench/statistics.h"

struct series {
    char *name;
    struct counted_event counted;
    struct counter counter;
    bool is_from_usage;
    GError *error;
    GArray *values;
    double least_share;
};

double series_cpu_seconds(const struct rusage *usage)
{
    return (double)(timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime)) / 1e9;
}

/* NAN for an event that getrusage() does not know. */
static double from_usage(const struct counted_event *counted, const struct rusage *usage)
{
    if (counted->is_time)
        return 1e9 * series_cpu_seconds(usage);
    const struct event_encoding *term = &counted->definition.terms[0];
    if (term->type != PERF_TYPE_SOFTWARE || counted->has_one_mode_by_name)
        return NAN;
    switch (term->config[0]) {
    case PERF_COUNT_SW_PAGE_FAULTS:
        return (double)(usage->ru_minflt + usage->ru_majflt);
    case PERF_COUNT_SW_PAGE_FAULTS_MIN:
        return (double)usage->ru_minflt;
    case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
        return (double)usage->ru_majflt;
    case PERF_COUNT_SW_CONTEXT_SWITCHES:
        return (double)(usage->ru_nvcsw + usage->ru_nivcsw);
    default:
        return NAN;
    }
}

struct series *series_new(const char *name, bool only_user, GError **error)
{
    struct series *series = g_new0(struct series, 1);
    series->values = g_array_new(FALSE, FALSE, sizeof(double));
    series->least_share = 1;
    const enum event_lookup found =
        counted_event_find(name, only_user, &series->counted, &series->error);
    if (found == EVENT_UNKNOWN || found == EVENT_INVALID) {
        g_propagate_error(error, g_steal_pointer(&series->error));
        series_free(series);
        return NULL;
    }
    series->name = g_strdup(
        series->counted.definition.name[0] != '\0' ? series->counted.definition.name : name);
    return series;
}

void series_free(struct series *series)
{
    counter_stop(&series->counter);
    g_clear_error(&series->error);
    g_array_unref(series->values);
    g_free(series->name);
    g_free(series);
}

void series_begin_run(struct series *series)
{
    if (series->error != NULL || series->is_from_usage ||
        counter_start(&series->counter, &series->counted, COUNT_CHILDREN, &series->error))
        return;
    series->is_from_usage = !isnan(from_usage(&series->counted, &(struct rusage){0}));
    if (series->is_from_usage)
        g_clear_error(&series->error);
}

void series_end_run(struct series *series, const struct rusage *usage)
{
    if (series->error != NULL)
        return;
    struct count count = series->is_from_usage
                             ? (struct count){from_usage(&series->counted, usage), 1}
                             : counter_read(&series->counter);
    counter_stop(&series->counter);
    series->least_share = MIN(series->least_share, count.share);
    if (series->counted.is_time)
        count.value /= 1e9;
    if (!isnan(count.value))
        g_array_append_val(series->values, count.value);
}

/* Returns why the mean must not be shown, to g_free(); or NULL if it is valid. */
static char *why_no_value(const struct series *series, double mean)
{
    if (series->error != NULL)
        return g_strdelimit(g_strdup(series->error->message), "\n", ' ');
    if (isnan(mean))
        return g_strdup_printf("%s never had a counter: the run was too short for its turn, or "
                               "others hold them all. Count fewer events, or a longer run.",
                               series->name);
    /* A driver may accept an event that the processor does not have. */
    if (mean == 0 && series->counted.is_hardware &&
        !counted_event_has_one_core_type(&series->counted) &&
        counter_try(&series->counted, NULL) == 0)
        return g_strdup_printf("%s counted nothing, in the run or in a trial: this processor may "
                               "not have it.",
                               series->name);
    return NULL;
}

static json_t *number_for(const struct series *series, double value)
{
    /* A formula may give a fraction, such as a rate; a count is whole. */
    const bool is_whole =
        !series->counted.is_time && (value == round(value) || fabs(value) >= 1000);
    return is_whole && fabs(value) < 0x1p62 ? json_integer(llround(value)) : row_number(value);
}

json_t *series_describe(const struct series *series)
{
    const double *values = (const void *)series->values->data;
    const struct spread spread = statistics_spread(values, series->values->len);
    char *reason = why_no_value(series, spread.mean);
    const bool has_value = reason == NULL;

    json_t *row = json_object(), *each = json_array();
    row_take_text(row, "name", g_strdup(series->name));
    row_set(row, "value", has_value ? number_for(series, spread.mean) : json_null());
    row_set_text(row, "unit", series->counted.is_time ? "seconds" : "count");
    for (guint i = 0; i < series->values->len && has_value; i++)
        json_array_append_new(each, number_for(series, values[i]));
    row_set(row, "values", each);
    row_set_number(row, "spread_percent",
                   has_value ? 100 * spread.deviation / fabs(spread.mean) : NAN);
    row_set_number(row, "counted_percent", has_value ? 100 * series->least_share : NAN);
    row_set(row, "includes_kernel",
            !has_value ? json_null()
                       : json_boolean(series->is_from_usage ||
                                      counted_event_includes_kernel(&series->counted)));
    row_set(row, "derived", json_boolean(series->counted.definition.term_count > 1));
    row_set_text(row, "source", !has_value ? NULL : series->is_from_usage ? "rusage" : "perf");
    row_take_text(row, "reason", reason);
    return row;
}
