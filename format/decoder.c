#include "format/decoder.h"

#include "format/columns.h"
#include "format/rows.h"

struct decoder {
    struct recording *recording;
    struct catalog *catalog;
    GArray *module_ids; /* uint32_t: the catalog's id for each of the file's. */
    GArray *file_ids;   /* Likewise, for the strings that name source files. */
    GArray *functions;  /* struct catalog_frame, without file and line. */

    struct recorded_run *run; /* The latest. */
    /* Where each key's row is in that run, so that a later row can replace it. */
    struct pair_map region_time_rows;
    struct pair_map metadata_rows;
};

static void split_columns(struct cursor *payload, struct cursor *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        columns[i] = cursor_get_column(payload);
}

static bool any_failed(const struct cursor *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i].failed)
            return true;
    return false;
}

static uint32_t id_at(const GArray *ids, uint32_t index)
{
    return g_array_index(ids, uint32_t, index);
}

static void add_id(GArray *ids, uint32_t id)
{
    g_array_append_val(ids, id);
}

static const char *get_kept_string(struct decoder *decoder, struct cursor *column)
{
    return catalog_keep_string(decoder->catalog, cursor_get_string(column));
}

void recorded_run_free(void *pointer)
{
    struct recorded_run *run = pointer;
    g_free((void *)run->run.argv);
    g_array_unref(run->threads);
    g_array_unref(run->region_times);
    g_ptr_array_unref(run->metadata);
    g_array_unref(run->chunks);
    g_free(run);
}

static void decode_event(struct decoder *decoder, struct cursor *column,
                         struct recording_event *event)
{
    event->name = get_kept_string(decoder, column);
    event->source = get_kept_string(decoder, column);
    event->reason = get_kept_string(decoder, column);
    const uint64_t flags = cursor_get(column);
    event->is_time = flags & EVENT_IS_TIME;
    event->is_wall = flags & EVENT_IS_WALL;
    event->includes_kernel = flags & EVENT_INCLUDES_KERNEL;
    event->threshold = cursor_get(column);
}

static void decode_fields(struct decoder *decoder, struct cursor *column)
{
    struct recorded_run *run = decoder->run;
    run->run.fields = run->fields;
    /* A later version may write more, and their columns are ignored like any unknown ones. */
    while (cursor_left(column) > 0 && run->run.field_count < RECORDING_MAX_FIELDS)
        run->fields[run->run.field_count++] = get_kept_string(decoder, column);
}

static void decode_run(struct decoder *decoder, struct cursor *columns)
{
    struct cursor *column = &columns[RUN_ROW];
    struct recorded_run *run = decoder->run = g_new0(struct recorded_run, 1);
    run->threads = g_array_new(FALSE, FALSE, sizeof(struct recording_thread));
    run->region_times = g_array_new(FALSE, FALSE, sizeof(struct recording_region_times));
    run->metadata = g_ptr_array_new();
    run->chunks = g_array_new(FALSE, FALSE, sizeof(struct chunk));
    run->totals.wait_status = -1;
    g_ptr_array_add(decoder->recording->runs, run);
    pair_map_clear(&decoder->region_time_rows);
    pair_map_clear(&decoder->metadata_rows);

    const uint64_t flags = cursor_get(column);
    run->is_complete = !(flags & RUN_WAS_INCOMPLETE);
    run->is_untimed = flags & RUN_IS_UNTIMED;
    const uint32_t argc = cursor_get_below(column, cursor_left(column));
    const char **argv = g_new0(const char *, argc + 1);
    for (uint32_t i = 0; i < argc; i++)
        argv[i] = get_kept_string(decoder, column);
    run->run.argv = (char *const *)argv;
    run->run.host = get_kept_string(decoder, column);
    run->run.start_unix_ns = (int64_t)cursor_get(column);
    const char *job = get_kept_string(decoder, column);
    run->run.job = *job != '\0' ? job : NULL;
    run->run.rank = cursor_get_u32(column);
    run->run.rank_count = cursor_get_u32(column);
    run->run.events = run->events;
    run->run.event_count = cursor_get_below(column, RECORDING_MAX_EVENTS + 1);
    for (size_t i = 0; i < run->run.event_count; i++)
        decode_event(decoder, column, &run->events[i]);
    decode_fields(decoder, &columns[RUN_FIELDS]);
}

static void decode_threads(struct decoder *decoder, struct cursor *column)
{
    GArray *threads = decoder->run->threads;
    while (cursor_left(column) > 0) {
        const uint32_t id = cursor_get_below(column, threads->len + 1);
        if (id == threads->len)
            g_array_set_size(threads, id + 1);
        struct recording_thread *thread = &g_array_index(threads, struct recording_thread, id);
        thread->pid = cursor_get_u32(column);
        thread->tid = cursor_get_u32(column);
        thread->program = get_kept_string(decoder, column);
        thread->name = get_kept_string(decoder, column);
    }
}

static void decode_modules(struct decoder *decoder, struct cursor *column)
{
    while (cursor_left(column) > 0) {
        struct catalog_module module = {.file.fd = -1};
        module.kind = cursor_get_below(column, MODULE_KIND_COUNT);
        module.pid = cursor_get_u32(column);
        module.file.path = cursor_get_string(column);
        const struct cursor build_id = cursor_get_column(column);
        module.file.build_id = build_id.at;
        module.file.build_id_size = cursor_left(&build_id);
        module.origin = cursor_get_string(column);
        add_id(decoder->module_ids, catalog_intern_module(decoder->catalog, &module));
    }
}

static void decode_locations(struct decoder *decoder, struct cursor *columns)
{
    uint64_t address = 0;
    while (cursor_left(&columns[LOCATION_MODULE]) > 0) {
        const uint32_t module =
            cursor_get_below(&columns[LOCATION_MODULE], decoder->module_ids->len);
        cursor_get_delta(&columns[LOCATION_ADDRESS], &address);
        if (columns[LOCATION_MODULE].failed || columns[LOCATION_ADDRESS].failed)
            return;
        add_id(
            decoder->recording->location_ids,
            catalog_intern_location(decoder->catalog, id_at(decoder->module_ids, module), address));
    }
}

static void decode_stacks(struct decoder *decoder, struct cursor *columns)
{
    GArray *stacks = decoder->recording->stacks;
    const GArray *location_ids = decoder->recording->location_ids;
    uint32_t id = stacks->len;
    if (cursor_left(&columns[STACK_PARENT]) > INT32_MAX - id) {
        cursor_fail(&columns[STACK_PARENT]);
        return;
    }
    g_array_set_size(stacks, id + (uint32_t)cursor_left(&columns[STACK_PARENT]));
    uint64_t highest = 0;
    for (; cursor_left(&columns[STACK_PARENT]) > 0; id++) {
        struct recorded_stack *stack = &g_array_index(stacks, struct recorded_stack, id);
        stack->parent = id - 1 - cursor_get_below(&columns[STACK_PARENT], id);
        stack->location = id_at(
            location_ids, cursor_get_rising(&columns[STACK_LOCATION], &highest, location_ids->len));
        if (stack->location == 0)
            cursor_fail(&columns[STACK_PARENT]);
    }
    g_array_set_size(stacks, id);
}

static uint32_t get_region(const struct recording *recording, struct cursor *column)
{
    return id_at(recording->region_ids, cursor_get_below(column, recording->region_ids->len));
}

static void decode_regions(struct decoder *decoder, struct cursor *column)
{
    while (cursor_left(column) > 0) {
        const uint32_t parent = get_region(decoder->recording, column);
        const char *kind = cursor_get_string(column);
        const char *name = cursor_get_string(column);
        add_id(decoder->recording->region_ids,
               catalog_intern_region(decoder->catalog, parent, kind, name));
    }
}

static void decode_region_times(struct decoder *decoder, struct cursor *column)
{
    GArray *rows = decoder->run->region_times;
    while (cursor_left(column) > 0) {
        struct recording_region_times times;
        times.thread = cursor_get_below(column, decoder->run->threads->len);
        times.region = get_region(decoder->recording, column);
        times.visits = cursor_get(column);
        times.inclusive_ns = cursor_get(column);
        times.shortest_ns = cursor_get(column);
        times.longest_ns = cursor_get(column);
        const uint32_t row =
            pair_map_intern(&decoder->region_time_rows, times.thread, times.region, rows->len + 1);
        g_array_set_size(rows, MAX(rows->len, row));
        g_array_index(rows, struct recording_region_times, row - 1) = times;
    }
}

static void decode_metadata(struct decoder *decoder, struct cursor *column)
{
    GPtrArray *rows = decoder->run->metadata;
    while (cursor_left(column) > 0) {
        const char *key = get_kept_string(decoder, column);
        const uint32_t value_at =
            pair_map_intern(&decoder->metadata_rows, (uintptr_t)key, 0, rows->len + 1);
        if (value_at > rows->len) {
            g_ptr_array_add(rows, (char *)key);
            g_ptr_array_add(rows, NULL);
        }
        g_ptr_array_index(rows, value_at) = (char *)get_kept_string(decoder, column);
    }
}

static void decode_totals(struct decoder *decoder, struct cursor *column)
{
    row_get_totals(column, &decoder->run->totals, decoder->run->run.event_count);
}

static void decode_functions(struct decoder *decoder, struct cursor *columns)
{
    struct catalog *catalog = decoder->catalog;
    while (cursor_left(&columns[FUNCTION_FILES]) > 0)
        add_id(decoder->file_ids,
               catalog_intern_string(catalog, cursor_get_string(&columns[FUNCTION_FILES])));
    struct cursor *names = &columns[FUNCTION_NAMES];
    while (cursor_left(names) > 0) {
        struct catalog_frame function = {0};
        function.name = catalog_intern_string(catalog, cursor_get_string(names));
        function.full_name = catalog_intern_string(catalog, cursor_get_string(names));
        if (function.full_name == 0)
            function.full_name = function.name;
        function.first_line = cursor_get_u32(&columns[FUNCTION_FIRST_LINE]);
        g_array_append_val(decoder->functions, function);
    }
}

/*
 * `frames` is kept from one row to the next, since function 0 means "the same function as the last
 * frame at this depth", and its line is then a difference from that frame's.
 */
static void decode_names(struct decoder *decoder, struct cursor *columns)
{
    const GArray *location_ids = decoder->recording->location_ids;
    struct catalog_frame frames[CATALOG_MAX_INLINE_DEPTH] = {0};
    uint64_t highest_function = 0, highest_file = 0;
    while (cursor_left(&columns[NAME_LOCATION]) > 0) {
        const uint32_t location = cursor_get_below(&columns[NAME_LOCATION], location_ids->len);
        const uint32_t count = cursor_get_below(&columns[NAME_DEPTH], CATALOG_MAX_INLINE_DEPTH) + 1;
        for (struct catalog_frame *frame = frames; frame < frames + count; frame++) {
            const uint32_t function = cursor_get_rising(&columns[NAME_FUNCTION], &highest_function,
                                                        decoder->functions->len);
            if (function != 0) {
                *frame = g_array_index(decoder->functions, struct catalog_frame, function);
                frame->line = frame->first_line;
            }
            frame->file =
                id_at(decoder->file_ids, cursor_get_rising(&columns[NAME_FILE], &highest_file,
                                                           decoder->file_ids->len));
            frame->line += (uint32_t)unzigzag(cursor_get(&columns[NAME_LINE]));
        }
        if (location == 0)
            cursor_fail(&columns[NAME_LOCATION]);
        if (any_failed(columns, NAME_COLUMNS))
            return;
        catalog_offer_names(decoder->catalog, id_at(location_ids, location), frames, count);
    }
}

static const struct {
    void (*decode)(struct decoder *decoder, struct cursor *columns);
    size_t column_count;
    bool needs_run;
    size_t optional_count; /* Further columns, which are empty where a chunk lacks them. */
} chunk_kinds[] = {
    [CHUNK_RUN] = {decode_run, RUN_FIELDS, false, RUN_COLUMNS - RUN_FIELDS},
    [CHUNK_THREADS] = {decode_threads, 1, true, 0},
    [CHUNK_MODULES] = {decode_modules, 1, false, 0},
    [CHUNK_LOCATIONS] = {decode_locations, LOCATION_COLUMNS, false, 0},
    [CHUNK_STACKS] = {decode_stacks, STACK_COLUMNS, false, 0},
    [CHUNK_REGIONS] = {decode_regions, 1, false, 0},
    [CHUNK_REGION_TIMES] = {decode_region_times, 1, true, 0},
    [CHUNK_METADATA] = {decode_metadata, 1, true, 0},
    [CHUNK_TOTALS] = {decode_totals, 1, true, 0},
    [CHUNK_FUNCTIONS] = {decode_functions, FUNCTION_COLUMNS, false, 0},
    [CHUNK_NAMES] = {decode_names, NAME_COLUMNS, false, 0},
};

bool decoder_knows(uint32_t type)
{
    return type < G_N_ELEMENTS(chunk_kinds) && chunk_kinds[type].decode != NULL;
}

bool decoder_add(struct decoder *decoder, uint32_t type, struct cursor *payload)
{
    if (chunk_kinds[type].needs_run && decoder->run == NULL)
        return false;
    struct cursor columns[MAX_COLUMNS];
    size_t count = chunk_kinds[type].column_count;
    split_columns(payload, columns, count);
    for (size_t i = 0; i < chunk_kinds[type].optional_count; i++)
        columns[count++] =
            cursor_left(payload) > 0 ? cursor_get_column(payload) : (struct cursor){0};
    /* Stacks are the bulk of the work, and leave the catalog alone. */
    g_autoptr(GMutexLocker) locker =
        type != CHUNK_STACKS ? g_mutex_locker_new(&decoder->catalog->lock) : NULL;
    chunk_kinds[type].decode(decoder, columns);
    return !any_failed(columns, count);
}

/* Reads the fields of a batch into `values`, and points its samples there. */
static void decode_sample_fields(struct cursor *columns, size_t field_count, uint64_t *previous,
                                 struct recorded_sample *batch, size_t count, uint64_t *values)
{
    for (size_t i = 0; i < count; i++) {
        batch[i].sample.fields = values;
        for (size_t field = 0; field < field_count; field++)
            *values++ = cursor_get_delta(&columns[field], &previous[field]);
    }
}

bool decode_samples(const struct recording *recording, const struct recorded_run *run,
                    uint32_t type, struct cursor *payload, const struct recording_visitor *visitor)
{
    const size_t field_count = run->run.field_count, column_count = SAMPLE_COLUMNS + field_count;
    struct cursor columns[MAX_COLUMNS] = {0};
    split_columns(payload, columns, column_count);
    uint64_t fields[RECORDING_MAX_FIELDS] = {0};
    uint64_t thread = 0, highest_stack = 0, time = 0, weights[RECORDING_MAX_EVENTS] = {0};
    while (cursor_left(&columns[SAMPLE_THREAD]) > 0) {
        struct recorded_sample batch[RECORDING_BATCH_SIZE];
        size_t count = 0;
        for (; count < RECORDING_BATCH_SIZE && cursor_left(&columns[SAMPLE_THREAD]) > 0; count++) {
            struct recording_sample *sample = &batch[count].sample;
            if (cursor_get_delta(&columns[SAMPLE_THREAD], &thread) >= run->threads->len)
                return false;
            sample->thread = (uint32_t)thread;
            sample->fields = NULL;
            sample->event = cursor_get_below(&columns[SAMPLE_EVENT], run->run.event_count);
            sample->region = get_region(recording, &columns[SAMPLE_REGION]);
            sample->stack =
                cursor_get_rising(&columns[SAMPLE_STACK], &highest_stack, recording->stacks->len);
            sample->weight = cursor_get_delta(&columns[SAMPLE_WEIGHT], &weights[sample->event]);
            if (type == CHUNK_SAMPLES) {
                sample->time_ns =
                    cursor_get_delta(&columns[SAMPLE_TIME], &time) * SAMPLE_TIME_UNIT_NS;
                batch[count].count = 1;
            } else {
                sample->time_ns = 0;
                batch[count].count = cursor_get(&columns[TALLY_COUNT]);
            }
        }
        uint64_t values[RECORDING_BATCH_SIZE * RECORDING_MAX_FIELDS];
        if (field_count > 0)
            decode_sample_fields(&columns[SAMPLE_COLUMNS], field_count, fields, batch, count,
                                 values);
        if (any_failed(columns, column_count))
            return false;
        visitor->samples(batch, count, visitor->context);
    }
    return !any_failed(columns, column_count);
}

struct decoder *decoder_new(struct recording *recording, struct catalog *catalog)
{
    struct decoder *decoder = g_new0(struct decoder, 1);
    decoder->recording = recording;
    decoder->catalog = catalog;
    decoder->module_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    decoder->file_ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    add_id(decoder->file_ids, 0);
    decoder->functions = g_array_new(FALSE, TRUE, sizeof(struct catalog_frame));
    g_array_set_size(decoder->functions, 1);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    g_array_unref(decoder->module_ids);
    g_array_unref(decoder->file_ids);
    g_array_unref(decoder->functions);
    pair_map_clear(&decoder->region_time_rows);
    pair_map_clear(&decoder->metadata_rows);
    g_free(decoder);
}
