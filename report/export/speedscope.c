/*
 * Writes speedscope's JSON. Frames and headings go through Jansson; the samples, which may be
 * millions, are streamed.
 */
#include <jansson.h>

#include "report/export/export.h"

struct speedscope_writer {
    const struct profile *profile;
    FILE *out;
    /*
     * The stack last written: its text, and by depth its nodes and where they end in the text. The
     * next stack mostly shares a long prefix with it, which is not formatted again.
     */
    GString *stack;
    uint32_t open_nodes[PROFILE_MAX_DEPTH + 1];
    size_t open_ends[PROFILE_MAX_DEPTH + 1];
    uint32_t open_depth;
    bool is_thinned;
};

bool export_speedscope_thins(const struct profile *profile)
{
    uint64_t count = profile->sample_count;
    for (uint32_t i = 0; i < profile->tally_count; i++)
        count += !profile->runs[profile->threads[profile->tallies[i].thread].run].has_times;
    return count > SPEEDSCOPE_MAX_SAMPLES;
}

/* Takes over `value`. */
static void put_json(FILE *out, json_t *value, size_t flags)
{
    json_dumpf(value, out, JSON_COMPACT | JSON_ENCODE_ANY | flags);
    json_decref(value);
}

static void put_frames(const struct profile *profile, FILE *out)
{
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        /* speedscope colours by file. */
        const char *file = *function->file ? function->file : function->module;
        fputs(i ? ",\n" : "\n", out);
        put_json(out,
                 json_pack("{ss ss* so*}", "name", function->name, "file", *file ? file : NULL,
                           "line",
                           function->first_line ? json_integer(function->first_line) : NULL),
                 0);
    }
}

static void append_number(GString *text, uint64_t number)
{
    char digits[24], *const end = digits + sizeof digits, *start = end;
    *--start = ',';
    do
        *--start = (char)('0' + number % 10);
    while (number /= 10);
    g_string_append_len(text, start, end - start);
}

static void put_stack(struct speedscope_writer *writer, uint32_t leaf)
{
    const struct profile_node *nodes = writer->profile->nodes;
    uint32_t shared = leaf;
    for (; shared && (nodes[shared].depth > writer->open_depth ||
                      writer->open_nodes[nodes[shared].depth] != shared);
         shared = nodes[shared].parent)
        writer->open_nodes[nodes[shared].depth] = shared;
    writer->open_depth = nodes[leaf].depth;
    g_string_truncate(writer->stack, writer->open_ends[nodes[shared].depth]);
    for (uint32_t depth = nodes[shared].depth + 1U; depth <= writer->open_depth; depth++) {
        const uint32_t frame = nodes[writer->open_nodes[depth]].frame;
        append_number(writer->stack, writer->profile->frames[frame].function);
        writer->open_ends[depth] = writer->stack->len;
    }
    putc_unlocked('[', writer->out);
    fwrite_unlocked(writer->stack->str, 1, MAX(writer->stack->len, 1) - 1, writer->out);
    putc_unlocked(']', writer->out);
}

/* Writes the profile of one event in one thread, unless it is empty. Returns its weight. */
static uint64_t put_profile(struct speedscope_writer *writer, const struct profile_sample *samples,
                            const struct profile_sample *end, uint32_t event_id, bool is_first)
{
    const struct profile *profile = writer->profile;
    const struct profile_event *event = &profile->events[event_id];
    const bool has_fractions = !event->info.is_time && event->scale != 1;
    g_autoptr(GString) weights = g_string_new(NULL);
    /*
     * To thin, weight is carried forward, and a sample is written only when that reaches a multiple
     * of the step, or when it is the last. So the total is kept.
     */
    const uint64_t step = writer->is_thinned ? event->weight / SPEEDSCOPE_MAX_SAMPLES + 1 : 1;
    while (end > samples && end[-1].event != event_id)
        end--;
    uint64_t total = 0, carried = 0;
    for (const struct profile_sample *sample = samples; sample < end;) {
        const uint32_t node = sample->node;
        for (; sample < end && (sample->node == node || sample->event != event_id); sample++)
            carried += sample->event == event_id ? sample->weight : 0;
        const uint64_t weight = sample < end ? carried - carried % step : carried;
        if (!weight)
            continue;
        carried -= weight;
        fputs_unlocked(total      ? ",\n"
                       : is_first ? "\n{\"samples\":[\n"
                                  : ",\n{\"samples\":[\n",
                       writer->out);
        put_stack(writer, node);
        if (has_fractions)
            g_string_append_printf(weights, "%.6f,", (double)weight * event->scale);
        else
            append_number(weights, weight);
        total += weight;
    }
    if (!total)
        return 0;
    fprintf(writer->out, "],\n\"weights\":[%s],\n",
            g_string_truncate(weights, weights->len - 1)->str);

    const struct profile_thread *thread = &profile->threads[samples->thread];
    const struct profile_run *run = &profile->runs[thread->run];
    g_autofree char *label =
        run->is_folded ? g_strdup(run->path) : profile_thread_label(thread, run);
    put_json(writer->out,
             json_pack("{ss ss++ ss si so}", "type", "sampled", "name", label, ": ",
                       event->info.name, "unit", event->info.is_time ? "nanoseconds" : "none",
                       "startValue", 0, "endValue",
                       has_fractions ? json_real((double)total * event->scale)
                                     : json_integer((json_int_t)total)),
             JSON_EMBED);
    putc('}', writer->out);
    return total;
}

static int by_thread_and_node(const void *left, const void *right)
{
    const struct profile_sample *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

/* Merged recordings and folded files have no order in time, so theirs is that of the tree. */
static GArray *untimed_samples(const struct profile *profile)
{
    GArray *samples = g_array_new(false, false, sizeof(struct profile_sample));
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        const struct profile_sample sample = {.weight = tally->weight,
                                              .node = tally->node,
                                              .thread = tally->thread,
                                              .event = tally->event};
        if (!profile->runs[profile->threads[tally->thread].run].has_times)
            g_array_append_val(samples, sample);
    }
    g_array_sort(samples, by_thread_and_node);
    return samples;
}

struct profile_counts {
    uint32_t written;
    uint32_t busiest; /* By the first event: the profile that speedscope opens on. */
    uint64_t busiest_weight;
};

static void put_threads(struct speedscope_writer *writer, const struct profile_sample *samples,
                        size_t count, struct profile_counts *counts)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && samples[end].thread == samples[first].thread)
            end++;
        for (uint32_t event = 0; event < writer->profile->event_count; event++) {
            const uint64_t weight =
                put_profile(writer, samples + first, samples + end, event, !counts->written);
            if (event == 0 && weight > counts->busiest_weight)
                *counts = (struct profile_counts){counts->written, counts->written, weight};
            counts->written += weight > 0;
        }
    }
}

void export_speedscope(const struct profile *profile, FILE *out)
{
    g_autofree struct speedscope_writer *writer = g_new0(struct speedscope_writer, 1);
    writer->profile = profile;
    writer->out = out;
    writer->is_thinned = export_speedscope_thins(profile);
    writer->stack = g_string_new(NULL);

    const struct profile_run *run = &profile->runs[0];
    putc('{', out);
    put_json(out,
             json_pack("{ss ss ss}", "$schema",
                       "https://www.speedscope.app/file-format-schema.json", "exporter",
                       "prof-sample", "name", *run->command ? run->command : run->path),
             JSON_EMBED);
    fputs(",\n\"shared\":{\"frames\":[", out);
    put_frames(profile, out);
    fputs("]},\n\"profiles\":[", out);
    struct profile_counts counts = {0};
    put_threads(writer, profile->samples, profile->sample_count, &counts);
    g_autoptr(GArray) untimed = untimed_samples(profile);
    put_threads(writer, (const struct profile_sample *)untimed->data, untimed->len, &counts);
    fprintf(out, "],\n\"activeProfileIndex\":%u}\n", counts.busiest);
    g_string_free(writer->stack, true);
}
