/*
 * Writes pprof's format: a gzipped protocol buffer. Each field that holds text is an index into the
 * profile's strings, of which the first is empty. Ids count from 1.
 */
#include <string.h>
#include <zlib.h>

#include "base/pair_map.h"
#include "report/export/export.h"
#include "report/export/protobuf.h"

enum {
    BLOCK_SIZE = 256 * 1024,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

/* The fields that we write, numbered as in pprof's profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_START_UNIX_NS = 9,
    PROFILE_DURATION_NS = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,

    VALUE_TYPE_NAME = 1,
    VALUE_TYPE_UNIT = 2,

    SAMPLE_LOCATION_IDS = 1, /* Innermost first. */
    SAMPLE_VALUES = 2,       /* One for each sample type. */
    SAMPLE_LABEL = 3,

    LABEL_KEY = 1,
    LABEL_TEXT = 2,

    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    /* These flags and those between tell a reader that it need not look for the binary. */
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_INLINED_FRAMES = 10,

    LOCATION_ID = 1,
    LOCATION_MAPPING_ID = 2,
    LOCATION_LINE = 4, /* Inlined frames, innermost first, then the real function. */

    LINE_FUNCTION_ID = 1,
    LINE_NUMBER = 2,

    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_FIRST_LINE = 5,
};

struct pprof_writer {
    const struct profile *profile;
    FILE *out;
    /* The profile's fields may come in any order, so each goes out when it is first needed. */
    protobuf pending;
    z_stream gzip;

    GHashTable *string_ids;
    struct pair_map mapping_ids;  /* By module. */
    struct pair_map function_ids; /* By function and file: a line has no file of its own. */
    /* A location is a real frame with those inlined into it: a path in this tree of frames. */
    struct tree locations;
    bool *is_location_written;
};

static void compress_pending(struct pprof_writer *writer, int flush)
{
    if (writer->pending.failed)
        g_error("out of memory");
    uint8_t packed[BLOCK_SIZE / 4];
    writer->gzip.next_in = writer->pending.data;
    writer->gzip.avail_in = (uInt)writer->pending.size;
    do {
        writer->gzip.next_out = packed;
        writer->gzip.avail_out = sizeof packed;
        deflate(&writer->gzip, flush);
        fwrite(packed, 1, sizeof packed - writer->gzip.avail_out, writer->out);
    } while (writer->gzip.avail_out == 0);
    writer->pending.size = 0;
}

/* Makes `part` a field of the profile, and empties it. */
static void put(struct pprof_writer *writer, unsigned field, protobuf *part)
{
    protobuf_move_part(&writer->pending, field, part);
    if (writer->pending.size >= BLOCK_SIZE)
        compress_pending(writer, Z_NO_FLUSH);
}

static uint32_t string_id(struct pprof_writer *writer, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(writer->string_ids, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const uint32_t id = g_hash_table_size(writer->string_ids);
    g_hash_table_insert(writer->string_ids, g_strdup(text), GUINT_TO_POINTER(id));
    protobuf_put_bytes(&writer->pending, PROFILE_STRING, text, strlen(text));
    return id;
}

static uint32_t mapping_id(struct pprof_writer *writer, const char *module)
{
    if (!*module)
        return 0;
    const uint32_t file = string_id(writer, module);
    const uint32_t new_id = (uint32_t)writer->mapping_ids.count + 1;
    const uint32_t id = pair_map_intern(&writer->mapping_ids, file, 0, new_id);
    if (id == new_id) {
        g_auto(protobuf) mapping = {0};
        protobuf_put_number(&mapping, MAPPING_ID, id);
        protobuf_put_number(&mapping, MAPPING_FILE, file);
        for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINED_FRAMES; flag++)
            protobuf_put_number(&mapping, flag, true);
        put(writer, PROFILE_MAPPING, &mapping);
    }
    return id;
}

static uint32_t function_id(struct pprof_writer *writer, const struct profile_frame *frame)
{
    const uint32_t file = string_id(writer, frame->file);
    const uint32_t new_id = (uint32_t)writer->function_ids.count + 1;
    const uint32_t id = pair_map_intern(&writer->function_ids, frame->function, file, new_id);
    if (id == new_id) {
        const struct profile_function *source = &writer->profile->functions[frame->function];
        /* Given a system name, pprof would make its own short name from that. */
        g_auto(protobuf) function = {0};
        protobuf_put_number(&function, FUNCTION_ID, id);
        protobuf_put_number(&function, FUNCTION_NAME, string_id(writer, source->name));
        protobuf_put_number(&function, FUNCTION_FILE, file);
        if (strcmp(source->file, frame->file) == 0)
            protobuf_put_number(&function, FUNCTION_FIRST_LINE, source->first_line);
        put(writer, PROFILE_FUNCTION, &function);
    }
    return id;
}

static void put_location(struct pprof_writer *writer, uint32_t id)
{
    const struct tree_node *paths = writer->locations.nodes;
    g_auto(protobuf) location = {0}, line = {0};
    const char *module = "";
    for (uint32_t path = id; path; path = paths[path].parent) {
        const struct profile_frame *frame = &writer->profile->frames[paths[path].key];
        protobuf_put_number(&line, LINE_FUNCTION_ID, function_id(writer, frame));
        protobuf_put_number(&line, LINE_NUMBER, frame->line);
        protobuf_move_part(&location, LOCATION_LINE, &line);
        module = writer->profile->functions[frame->function].module;
    }
    protobuf_put_number(&location, LOCATION_ID, id);
    protobuf_put_number(&location, LOCATION_MAPPING_ID, mapping_id(writer, module));
    put(writer, PROFILE_LOCATION, &location);
    writer->is_location_written[id] = true;
}

/* pprof takes the first mapping for the program, and complains if there is none. */
static const char *main_module(const struct profile *profile)
{
    const char *program = profile->thread_count ? profile->threads[0].program : "";
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const char *slash = strrchr(profile->functions[i].module, '/');
        if (slash && strcmp(slash + 1, program) == 0)
            return profile->functions[i].module;
    }
    return *program ? program : profile->runs[0].path;
}

static void put_value_type(struct pprof_writer *writer, unsigned field,
                           const struct profile_event *event)
{
    g_auto(protobuf) type = {0};
    protobuf_put_number(&type, VALUE_TYPE_NAME, string_id(writer, event->info.name));
    protobuf_put_number(&type, VALUE_TYPE_UNIT, string_id(writer, export_unit(event)));
    put(writer, field, &type);
}

static void put_head(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    protobuf *head = &writer->pending;
    string_id(writer, "");
    for (uint32_t event = 0; event < profile->event_count; event++)
        put_value_type(writer, PROFILE_SAMPLE_TYPE, &profile->events[event]);
    protobuf_put_number(head, PROFILE_COMMENT, string_id(writer, profile->runs[0].command));
    mapping_id(writer, main_module(profile));

    put_value_type(writer, PROFILE_PERIOD_TYPE, &profile->events[0]);
    protobuf_put_number(head, PROFILE_START_UNIX_NS, (uint64_t)profile->runs[0].start_unix_ns);
    protobuf_put_number(head, PROFILE_DURATION_NS, profile->elapsed_ns);
    protobuf_put_number(head, PROFILE_PERIOD, profile->events[0].info.threshold);
    protobuf_put_number(head, PROFILE_DEFAULT_SAMPLE_TYPE,
                        string_id(writer, profile->events[0].info.name));
}

/* Takes over `text`. Numbers go as text too, since pprof drops a numeric 0. */
static void add_label(struct pprof_writer *writer, protobuf *sample, const char *key, char *text)
{
    g_auto(protobuf) label = {0};
    protobuf_put_number(&label, LABEL_KEY, string_id(writer, key));
    protobuf_put_number(&label, LABEL_TEXT, string_id(writer, text));
    protobuf_move_part(sample, SAMPLE_LABEL, &label);
    g_free(text);
}

/* The part of a sample that all those of one thread in one region share. */
static protobuf make_labels(struct pprof_writer *writer, const struct profile_tally *tally)
{
    const struct profile_thread *thread = &writer->profile->threads[tally->thread];
    const struct profile_run *run = &writer->profile->runs[thread->run];
    protobuf labels = {0};
    if (run->is_folded)
        return labels;
    add_label(writer, &labels, "pid", g_strdup_printf("%u", thread->pid));
    add_label(writer, &labels, "tid", g_strdup_printf("%u", thread->tid));
    if (*thread->name)
        add_label(writer, &labels, "thread", g_strdup(thread->name));
    if (thread->rank != NO_RANK)
        add_label(writer, &labels, "rank", g_strdup_printf("%u", thread->rank));
    if (tally->region)
        add_label(writer, &labels, "region", profile_region_path(writer->profile, tally->region));
    return labels;
}

/* For one node. Following `caller` from a leaf gives its stack as pprof's locations. */
struct location_link {
    uint32_t location; /* That ends at this node. */
    uint32_t caller;   /* The node above that location. */
};

static struct location_link *link_nodes(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    struct location_link *links = g_new0(struct location_link, profile->node_count);
    for (uint32_t id = 1; id < profile->node_count; id++) {
        const struct profile_node *node = &profile->nodes[id];
        const struct location_link outer = profile->frames[node->frame].is_inlined
                                               ? links[node->parent]
                                               : (struct location_link){.caller = node->parent};
        links[id] = (struct location_link){
            tree_intern(&writer->locations, outer.location, node->frame), outer.caller};
    }
    writer->is_location_written = g_new0(bool, writer->locations.count);
    return links;
}

static void put_samples(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    g_autofree struct location_link *links = link_nodes(writer);
    g_auto(protobuf) sample = {0}, numbers = {0};
    g_autoptr(GArray) label_sets = g_array_new(FALSE, FALSE, sizeof(protobuf));
    g_array_set_clear_func(label_sets, (GDestroyNotify)buffer_free);
    struct pair_map label_set_ids = {0};
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        for (uint32_t node = tally->node; node; node = links[node].caller) {
            if (!writer->is_location_written[links[node].location])
                put_location(writer, links[node].location);
            buffer_put(&numbers, links[node].location);
        }
        protobuf_move_part(&sample, SAMPLE_LOCATION_IDS, &numbers);
        for (uint32_t event = 0; event < profile->event_count; event++)
            buffer_put(&numbers, event == tally->event ? tally->weight : 0);
        protobuf_move_part(&sample, SAMPLE_VALUES, &numbers);

        const uint32_t set =
            pair_map_intern(&label_set_ids, tally->thread, tally->region, label_sets->len + 1);
        if (set > label_sets->len) {
            const protobuf made = make_labels(writer, tally);
            g_array_append_val(label_sets, made);
        }
        const protobuf *labels = &g_array_index(label_sets, protobuf, set - 1);
        buffer_put_bytes(&sample, labels->data, labels->size);
        put(writer, PROFILE_SAMPLE, &sample);
    }
    pair_map_clear(&label_set_ids);
}

void export_pprof(const struct profile *profile, FILE *out)
{
    g_autofree struct pprof_writer *writer = g_new0(struct pprof_writer, 1);
    writer->profile = profile;
    writer->out = out;
    writer->string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tree_init(&writer->locations);
    if (deflateInit2(&writer->gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");

    put_head(writer);
    put_samples(writer);
    compress_pending(writer, Z_FINISH);

    deflateEnd(&writer->gzip);
    buffer_free(&writer->pending);
    g_hash_table_unref(writer->string_ids);
    pair_map_clear(&writer->mapping_ids);
    pair_map_clear(&writer->function_ids);
    tree_clear(&writer->locations);
    g_free(writer->is_location_written);
}
