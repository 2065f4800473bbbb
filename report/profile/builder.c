/* Interns the functions, frames, nodes and events of a profile. */
#include "report/profile/builder.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

static const char *const marker_names[MARKER_COUNT] = {
    [MARKER_TOO_DEEP] = "[too deep]",
    [MARKER_BROKEN_STACK] = "[broken stack]",
    [MARKER_WAITING] = "[waiting]",
    [MARKER_KERNEL] = "[kernel time]",
    [MARKER_LOST] = "[lost samples]",
    [MARKER_THROTTLED] = "[throttled]",
    [MARKER_START_UP] = "[start-up]",
    [MARKER_THREAD_TAIL] = "[thread tail]",
    [MARKER_UNARMED] = "[unarmed thread]",
    [MARKER_UNPROFILED] = "[unprofiled]",
    [MARKER_PREEMPTED] = "[waiting for a CPU]",
    [MARKER_NOT_COUNTED] = "[not counted]",
    [MARKER_PROFILER] = "[profiler]",
};

const char *profile_marker_name(enum marker marker)
{
    return marker < MARKER_COUNT ? marker_names[marker] : "[unknown marker]";
}

static GArray *new_array(size_t element_size)
{
    return g_array_new(FALSE, TRUE, (guint)element_size);
}

static void clear_run(void *run)
{
    g_free((void *)((struct profile_run *)run)->metadata);
}

void builder_init(struct builder *builder, const struct profile_request *request)
{
    *builder = (struct builder){
        .request = request,
        .catalog = catalog_new(),
        .naming.keep_open = true,
        .profile = g_new0(struct profile, 1),
        .functions = new_array(sizeof(struct profile_function)),
        .frames = new_array(sizeof(struct profile_frame)),
        .tallies = g_array_new(FALSE, FALSE, sizeof(struct profile_tally)),
        .events = new_array(sizeof(struct profile_event)),
        .runs = new_array(sizeof(struct profile_run)),
        .threads = new_array(sizeof(struct profile_thread)),
        .region_times = new_array(sizeof(struct recording_region_times)),
        .samples = new_array(sizeof(struct profile_sample)),
        .depths = g_array_set_size(new_array(sizeof(uint16_t)), 1),
        .last_tallies = new_array(sizeof(uint32_t)),
        .printable = g_ptr_array_new(),
        .location_spans = new_array(sizeof(struct span)),
        .location_frames = new_array(sizeof(uint32_t)),
        .location_phases = new_array(sizeof(uint8_t)),
        .region_selected = new_array(sizeof(bool)),
        .events_seen = g_hash_table_new(g_str_hash, g_str_equal),
        .ranks_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    builder->profile->strings = g_string_chunk_new(64 << 10);
    builder->profile->warnings = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(builder->runs, clear_run);
    tree_init(&builder->tree);
    builder_plain_frame(builder, "all", FUNCTION_LABEL);
}

void builder_clear(struct builder *builder)
{
    GArray *arrays[] = {builder->functions,
                        builder->frames,
                        builder->tallies,
                        builder->events,
                        builder->runs,
                        builder->threads,
                        builder->region_times,
                        builder->samples,
                        builder->depths,
                        builder->location_spans,
                        builder->location_frames,
                        builder->location_phases,
                        builder->region_selected};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_clear_pointer(&builder->profile, profile_free);
    naming_clear(&builder->naming);
    catalog_free(builder->catalog);
    tree_clear(&builder->tree);
    g_free(builder->activities);
    g_ptr_array_unref(builder->printable);
    pair_map_clear(&builder->function_ids);
    pair_map_clear(&builder->frame_ids);
    pair_map_clear(&builder->tally_ids);
    g_array_unref(builder->last_tallies);
    g_hash_table_unref(builder->events_seen);
    g_hash_table_unref(builder->ranks_seen);
}

static const char *text_of(struct builder *builder, uint32_t string)
{
    if (string >= builder->printable->len)
        g_ptr_array_set_size(builder->printable, (int)builder->catalog->strings->len);
    void **text = &builder->printable->pdata[string];
    if (*text == NULL) {
        g_autofree char *printable = text_printable(catalog_string(builder->catalog, string));
        *text = g_string_chunk_insert(builder->profile->strings, printable);
    }
    return *text;
}

const char *builder_text(struct builder *builder, const char *raw)
{
    return text_of(builder, catalog_intern_string(builder->catalog, raw));
}

void builder_warn(struct builder *builder, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    message[strcspn(message, "\n")] = '\0'; /* A list of inputs has no room for each remedy. */
    g_ptr_array_add(builder->profile->warnings, text_printable(message));
}

static uint32_t intern_function(struct builder *builder, const struct catalog_frame *frame,
                                uint32_t module_path, enum function_kind kind, enum marker marker)
{
    const uint32_t name = builder->request->full_names ? frame->full_name : frame->name;
    const uint32_t id = pair_map_intern(&builder->function_ids, pair_of(name, module_path), kind,
                                        builder->functions->len + 1) -
                        1;
    if (id == builder->functions->len) {
        const struct profile_function function = {
            .name = name != 0 ? text_of(builder, name) : "[unnamed]",
            .full_name = text_of(builder, frame->full_name),
            .module = text_of(builder, module_path),
            .file = text_of(builder, frame->file),
            .first_line = frame->first_line,
            .kind = kind,
            .marker = marker,
        };
        g_array_append_val(builder->functions, function);
    }
    return id;
}

static uint32_t intern_frame(struct builder *builder, uint32_t function, uint32_t file,
                             uint32_t line, bool is_inlined)
{
    const bool with_lines = builder->request->with_lines;
    const uint32_t id =
        !with_lines ? function
                    : pair_map_intern(&builder->frame_ids, pair_of(file, line),
                                      function << 1 | is_inlined, builder->frames->len + 1) -
                          1;
    if (id == builder->frames->len) {
        const struct profile_frame frame = {
            .function = function,
            .line = with_lines ? line : 0,
            .file = text_of(builder, file),
            .raw_file = g_string_chunk_insert_const(builder->profile->strings,
                                                    catalog_string(builder->catalog, file)),
            .is_inlined = true,
        };
        g_array_append_val(builder->frames, frame);
    }
    g_array_index(builder->frames, struct profile_frame, id).is_inlined &= is_inlined;
    return id;
}

static uint32_t named_frame(struct builder *builder, const char *name, enum function_kind kind,
                            enum marker marker)
{
    const uint32_t string = catalog_intern_string(builder->catalog, name);
    const struct catalog_frame frame = {.name = string, .full_name = string};
    return intern_frame(builder, intern_function(builder, &frame, 0, kind, marker), 0, 0, false);
}

uint32_t builder_plain_frame(struct builder *builder, const char *name, enum function_kind kind)
{
    return named_frame(builder, name, kind, MARKER_COUNT);
}

uint32_t builder_stand_in_frame(struct builder *builder, const char *name, uint32_t like)
{
    const uint32_t string = catalog_intern_string(builder->catalog, name);
    const uint32_t module = catalog_intern_string(
        builder->catalog, g_array_index(builder->functions, struct profile_function, like).module);
    const struct catalog_frame frame = {.name = string, .full_name = string};
    return intern_frame(builder,
                        intern_function(builder, &frame, module, FUNCTION_CODE, MARKER_COUNT), 0, 0,
                        false);
}

static uint32_t marker_frame(struct builder *builder, uint64_t number)
{
    const enum marker marker = (enum marker)MIN(number, MARKER_COUNT);
    return named_frame(builder, profile_marker_name(marker),
                       marker >= MARKER_FIRST_REMAINDER ? FUNCTION_REMAINDER : FUNCTION_MARKER,
                       marker);
}

uint32_t builder_folded_frame(struct builder *builder, const char *name)
{
    for (uint32_t marker = 0; name[0] == '[' && marker < MARKER_COUNT; marker++)
        if (strcmp(name, marker_names[marker]) == 0)
            return marker_frame(builder, marker);
    return builder_plain_frame(builder, name, FUNCTION_CODE);
}

static void add_location_frames(struct builder *builder, const struct catalog_location *location)
{
    const struct catalog_module *module = catalog_module(builder->catalog, location->module);
    if (module->kind == MODULE_KIND_MARKER) {
        const uint32_t frame = marker_frame(builder, location->address);
        g_array_append_val(builder->location_frames, frame);
        return;
    }
    const uint32_t path = catalog_intern_string(builder->catalog, module->file.path);
    for (uint32_t i = 0; i < location->frame_count; i++) {
        const struct catalog_frame *named = &catalog_frames(builder->catalog, location)[i];
        const uint32_t function =
            intern_function(builder, named, path, FUNCTION_CODE, MARKER_COUNT);
        const uint32_t frame = intern_frame(builder, function, named->file, named->line, i > 0);
        g_array_append_val(builder->location_frames, frame);
    }
}

const uint32_t *builder_location_frames(struct builder *builder, uint32_t location, uint32_t *count)
{
    if (location >= builder->location_spans->len)
        g_array_set_size(builder->location_spans, builder->catalog->locations->len);
    struct span *span = &g_array_index(builder->location_spans, struct span, location);
    if (span->count == 0) {
        span->first = builder->location_frames->len;
        add_location_frames(builder, catalog_location(builder->catalog, location));
        span->count = builder->location_frames->len - span->first;
    }
    *count = span->count;
    return &g_array_index(builder->location_frames, uint32_t, span->first);
}

uint32_t builder_child(struct builder *builder, uint32_t parent, uint32_t frame)
{
    const uint16_t depth = (uint16_t)(g_array_index(builder->depths, uint16_t, parent) + 1);
    if (depth > PROFILE_MAX_DEPTH)
        return parent;
    if (depth == PROFILE_MAX_DEPTH)
        frame = marker_frame(builder, MARKER_TOO_DEEP);
    const uint32_t child = tree_intern(&builder->tree, parent, frame);
    if (child == builder->depths->len)
        g_array_set_size(builder->depths, (guint)builder->tree.capacity);
    g_array_index(builder->depths, uint16_t, child) = depth;
    return child;
}

int builder_add_event(struct builder *builder, const struct recording_event *event)
{
    const struct profile_filter *filter = &builder->request->filter;
    const char *name = builder_text(builder, event->name);
    g_hash_table_add(builder->events_seen, (char *)name);
    if ((filter->events != NULL && filter_find(filter->events, name, NULL) < 0) ||
        (filter->only_waiting && !event->is_wall))
        return NOT_SELECTED;

    const uint64_t threshold = MAX(event->threshold, 1);
    for (uint32_t i = 0; i < builder->events->len; i++) {
        struct recording_event *known =
            &g_array_index(builder->events, struct profile_event, i).info;
        if (known->name == name && known->is_time == event->is_time) {
            known->threshold = MIN(known->threshold, threshold);
            return (int)i;
        }
    }
    if (builder->events->len == BUILDER_MAX_EVENTS) {
        builder_warn(builder, "%s is left out, since a view takes %d events at most", name,
                     BUILDER_MAX_EVENTS);
        return NOT_SELECTED;
    }
    struct profile_event added = {.info = *event, .scale = event->is_time ? 1e-9 : 1};
    added.info.name = name;
    added.info.source = builder_text(builder, event->source);
    added.info.reason = builder_text(builder, event->reason);
    added.info.threshold = threshold;
    g_array_append_val(builder->events, added);
    return (int)builder->events->len - 1;
}

static void add_event_totals(struct recording_event_totals *sum,
                             const struct recording_event_totals *more)
{
    const double interrupts = (double)sum->interrupts + (double)more->interrupts;
    const double cost = (double)sum->interrupts * (double)sum->interrupt_cost_ns +
                        (double)more->interrupts * (double)more->interrupt_cost_ns;
    sum->interrupt_cost_ns =
        interrupts > 0 ? (uint64_t)MIN(cost / interrupts + 0.5, 0x1p63) : more->interrupt_cost_ns;
    sum->interrupts += more->interrupts;
    sum->handler_ns += more->handler_ns;
    for (size_t cause = 0; cause < LOSS_CAUSE_COUNT; cause++)
        sum->lost[cause] += more->lost[cause];
    sum->thresholds_due += more->thresholds_due;
    sum->thresholds_throttled += more->thresholds_throttled;
    sum->kernel_throttle_records += more->kernel_throttle_records;
    sum->threads_unarmed += more->threads_unarmed;
    sum->threads_fell_back += more->threads_fell_back;
    sum->cpu_ns += more->cpu_ns;
    sum->enabled_ns += more->enabled_ns;
    sum->uncounted_ns += more->uncounted_ns;
}

void builder_note_totals(struct builder *builder, const struct recorded_run *run, const int *events,
                         const uint64_t *weights)
{
    struct builder_costs *costs = &builder->costs;
    double cpu_ns = (double)run->totals.user_ns + (double)run->totals.system_ns;
    for (size_t i = 0; i < run->run.event_count; i++) {
        const struct recording_event_totals *totals = &run->totals.events[i];
        if (cpu_ns == 0 && run->events[i].is_time && !run->events[i].is_wall)
            cpu_ns = (double)weights[i];

        costs->thresholds_due += (double)totals->thresholds_due;
        costs->thresholds_throttled += (double)totals->thresholds_throttled;
        costs->lost_samples += totals->lost[LOSS_RING_FULL];
        if (events[i] == NOT_SELECTED)
            continue;
        struct profile_event *event =
            &g_array_index(builder->events, struct profile_event, events[i]);
        event->unfiltered_weight += weights[i];
        event->timed_weight += totals->cpu_ns != 0 ? weights[i] : 0;
        add_event_totals(&event->totals, totals);
    }
    overhead_add(&builder->profile->overhead, &run->totals, run->run.event_count);
    costs->cpu_ns += cpu_ns > 0 || run->run.event_count == 0 ? cpu_ns : NAN;
}
