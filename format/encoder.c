#include "format/encoder.h"

#include "format/rows.h"

static size_t total_size(const struct buffer *columns, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += columns[i].size;
    return size;
}

static void put_if_full(struct container_writer *out, uint32_t type, struct buffer *columns,
                        size_t count)
{
    if (total_size(columns, count) >= CHUNK_USUAL_SIZE)
        container_put_chunk(out, type, columns, count);
}

static void put_and_free(struct container_writer *out, uint32_t type, struct buffer *columns,
                         size_t count)
{
    if (total_size(columns, count) > 0)
        container_put_chunk(out, type, columns, count);
    for (size_t i = 0; i < count; i++)
        buffer_free(&columns[i]);
}

void encode_rows(struct container_writer *out, uint32_t type, struct buffer *column)
{
    put_and_free(out, type, column, 1);
}

void encode_rows_if_full(struct container_writer *out, uint32_t type, struct buffer *column)
{
    put_if_full(out, type, column, 1);
}

void encoded_clear(struct encoded *encoded)
{
    pair_map_clear(&encoded->function_ids);
    pair_map_clear(&encoded->file_ids);
}

void encode_run(struct container_writer *out, const struct recording_run *run, unsigned flags)
{
    struct buffer columns[RUN_COLUMNS] = {0};
    row_put_run(&columns[RUN_ROW], run, flags);
    for (size_t i = 0; i < run->field_count; i++)
        buffer_put_string(&columns[RUN_FIELDS], run->fields[i]);
    put_and_free(out, CHUNK_RUN, columns, run->field_count > 0 ? RUN_COLUMNS : RUN_FIELDS);
}

static void encode_modules(struct container_writer *out, const struct catalog *catalog,
                           uint32_t *done)
{
    struct buffer column = {0};
    while (*done < catalog->modules->len) {
        const struct catalog_module *module = catalog_module(catalog, (*done)++);
        buffer_put(&column, module->kind);
        buffer_put(&column, module->pid);
        buffer_put_string(&column, module->file.path);
        buffer_put(&column, module->file.build_id_size);
        buffer_put_bytes(&column, module->file.build_id, module->file.build_id_size);
        buffer_put_string(&column, module->origin);
        encode_rows_if_full(out, CHUNK_MODULES, &column);
    }
    encode_rows(out, CHUNK_MODULES, &column);
}

static void encode_locations(struct container_writer *out, const struct catalog *catalog,
                             uint32_t *done)
{
    while (*done + 1 < catalog->locations->len) {
        struct buffer columns[LOCATION_COLUMNS] = {0};
        uint64_t address = 0;
        while (*done + 1 < catalog->locations->len &&
               total_size(columns, LOCATION_COLUMNS) < CHUNK_USUAL_SIZE) {
            const struct catalog_location *location = catalog_location(catalog, ++*done);
            buffer_put(&columns[LOCATION_MODULE], location->module);
            buffer_put_delta(&columns[LOCATION_ADDRESS], &address, location->address);
        }
        put_and_free(out, CHUNK_LOCATIONS, columns, LOCATION_COLUMNS);
    }
}

static void encode_regions(struct container_writer *out, const struct catalog *catalog,
                           uint32_t *done)
{
    struct buffer column = {0};
    while (*done + 1 < catalog->regions->len) {
        const struct catalog_region *region = catalog_region(catalog, ++*done);
        row_put_region(&column, region->parent, catalog_string(catalog, region->kind),
                       catalog_string(catalog, region->name));
        encode_rows_if_full(out, CHUNK_REGIONS, &column);
    }
    encode_rows(out, CHUNK_REGIONS, &column);
}

void encode_catalog(struct container_writer *out, const struct catalog *catalog,
                    struct encoded *encoded)
{
    encode_modules(out, catalog, &encoded->modules);
    encode_locations(out, catalog, &encoded->locations);
    encode_regions(out, catalog, &encoded->regions);
}

void encode_stacks(struct container_writer *out, const struct tree *stacks, struct encoded *encoded)
{
    while (encoded->stacks + 1 < stacks->count) {
        struct buffer columns[STACK_COLUMNS] = {0};
        uint64_t highest = 0;
        while (encoded->stacks + 1 < stacks->count &&
               total_size(columns, STACK_COLUMNS) < CHUNK_USUAL_SIZE) {
            const uint32_t id = ++encoded->stacks;
            buffer_put(&columns[STACK_PARENT], id - 1 - stacks->nodes[id].parent);
            buffer_put_rising(&columns[STACK_LOCATION], &highest, stacks->nodes[id].key);
        }
        put_and_free(out, CHUNK_STACKS, columns, STACK_COLUMNS);
    }
}

/* Neighbouring addresses have nearly the same frames, so names are put in order of address. */
struct named_location {
    uint32_t id; /* In the file. */
    const struct catalog_location *location;
};

static int by_address(const void *left, const void *right)
{
    const struct catalog_location *a = ((const struct named_location *)left)->location;
    const struct catalog_location *b = ((const struct named_location *)right)->location;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

struct name_encoder {
    const struct catalog *catalog;
    struct encoded *encoded;
    struct buffer functions[FUNCTION_COLUMNS];
    struct buffer names[NAME_COLUMNS];
    struct name_history {
        uint64_t highest_function;
        uint64_t highest_file;
        struct {
            uint32_t function;
            uint64_t line;
        } at_depth[CATALOG_MAX_INLINE_DEPTH];
    } history;
};

static uint32_t function_id(struct name_encoder *encoder, const struct catalog_frame *frame)
{
    const uint32_t next = (uint32_t)encoder->encoded->function_ids.count + 1;
    const uint32_t id =
        pair_map_intern(&encoder->encoded->function_ids, pair_of(frame->name, frame->full_name),
                        frame->first_line, next);
    if (id == next) {
        const uint32_t full_name = frame->full_name == frame->name ? 0 : frame->full_name;
        struct buffer *names = &encoder->functions[FUNCTION_NAMES];
        buffer_put_string(names, catalog_string(encoder->catalog, frame->name));
        buffer_put_string(names, catalog_string(encoder->catalog, full_name));
        buffer_put(&encoder->functions[FUNCTION_FIRST_LINE], frame->first_line);
    }
    return id;
}

static uint32_t file_id(struct name_encoder *encoder, uint32_t file)
{
    const uint32_t next = (uint32_t)encoder->encoded->file_ids.count + 1;
    const uint32_t id = file == 0 ? 0 : pair_map_intern(&encoder->encoded->file_ids, file, 0, next);
    if (id == next)
        buffer_put_string(&encoder->functions[FUNCTION_FILES],
                          catalog_string(encoder->catalog, file));
    return id;
}

/*
 * A frame with the same function as the last one at its depth is put as function 0, with its line
 * as a difference from that one's. Any other line is relative to the function's first.
 */
static void put_name(struct name_encoder *encoder, const struct named_location *named)
{
    struct name_history *history = &encoder->history;
    struct buffer *columns = encoder->names;
    buffer_put(&columns[NAME_LOCATION], named->id);
    buffer_put(&columns[NAME_DEPTH], named->location->frame_count - 1);
    const struct catalog_frame *frames = catalog_frames(encoder->catalog, named->location);
    for (uint32_t depth = 0; depth < named->location->frame_count; depth++) {
        const struct catalog_frame *frame = &frames[depth];
        const uint32_t function = function_id(encoder, frame);
        const bool is_same = function == history->at_depth[depth].function;
        if (!is_same) {
            history->at_depth[depth].function = function;
            history->at_depth[depth].line = frame->first_line;
        }
        buffer_put_rising(&columns[NAME_FUNCTION], &history->highest_function,
                          is_same ? 0 : function);
        buffer_put_rising(&columns[NAME_FILE], &history->highest_file,
                          file_id(encoder, frame->file));
        buffer_put_delta(&columns[NAME_LINE], &history->at_depth[depth].line, frame->line);
    }
}

void encode_names(struct container_writer *out, const struct catalog *catalog,
                  const GArray *catalog_ids, struct encoded *encoded)
{
    if (encoded->frames == catalog->frames->len)
        return;
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(struct named_location));
    for (uint32_t id = 1; id < (catalog_ids != NULL ? catalog_ids : catalog->locations)->len;
         id++) {
        const uint32_t in_catalog =
            catalog_ids != NULL ? g_array_index(catalog_ids, uint32_t, id) : id;
        const struct named_location named = {id, catalog_location(catalog, in_catalog)};
        if (named.location->frame_count > 0 && named.location->first_frame >= encoded->frames)
            g_array_append_val(order, named);
    }
    g_array_sort(order, by_address);

    struct name_encoder encoder = {.catalog = catalog, .encoded = encoded};
    for (uint32_t i = 0; i < order->len; i++) {
        put_name(&encoder, &g_array_index(order, struct named_location, i));
        const size_t size = total_size(encoder.functions, FUNCTION_COLUMNS) +
                            total_size(encoder.names, NAME_COLUMNS);
        if (size >= 4 * (size_t)CHUNK_USUAL_SIZE || i + 1 == order->len) {
            put_and_free(out, CHUNK_FUNCTIONS, encoder.functions, FUNCTION_COLUMNS);
            put_and_free(out, CHUNK_NAMES, encoder.names, NAME_COLUMNS);
            encoder.history = (struct name_history){0};
        }
    }
    encoded->frames = catalog->frames->len;
}

static void add_row(struct sample_encoder *encoder, const struct recording_sample *sample)
{
    struct sample_history *history = &encoder->history;
    struct buffer *columns = encoder->columns;
    history->rows++;
    buffer_put_delta(&columns[SAMPLE_THREAD], &history->thread, sample->thread);
    buffer_put(&columns[SAMPLE_EVENT], sample->event);
    buffer_put(&columns[SAMPLE_REGION], sample->region);
    buffer_put_rising(&columns[SAMPLE_STACK], &history->highest_stack, sample->stack);
    buffer_put_delta(&columns[SAMPLE_WEIGHT], &history->weights[sample->event], sample->weight);
    for (size_t i = 0; i < encoder->field_count; i++)
        buffer_put_delta(&columns[SAMPLE_COLUMNS + i], &history->fields[i],
                         sample->fields != NULL ? sample->fields[i] : 0);
}

void sample_encoder_add(struct sample_encoder *encoder, const struct recording_sample *sample)
{
    add_row(encoder, sample);
    buffer_put_delta(&encoder->columns[SAMPLE_TIME], &encoder->history.time,
                     sample->time_ns / SAMPLE_TIME_UNIT_NS);
}

void sample_encoder_add_tally(struct sample_encoder *encoder, const struct recording_sample *sum,
                              uint64_t count)
{
    add_row(encoder, sum);
    buffer_put(&encoder->columns[TALLY_COUNT], count);
}

void encode_samples(struct container_writer *out, struct sample_encoder *encoder, uint32_t type)
{
    if (encoder->history.rows > 0)
        container_put_chunk(out, type, encoder->columns, SAMPLE_COLUMNS + encoder->field_count);
    encoder->history = (struct sample_history){0};
}

void sample_encoder_free(struct sample_encoder *encoder)
{
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        buffer_free(&encoder->columns[i]);
}
