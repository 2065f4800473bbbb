/* Writes pprof's format: a gzipped protocol buffer, as pprof.proto describes. */
#include <isa-l/igzip_lib.h>
#include <string.h>

#include "base/pair_map.h"
#include "report/export/export.h"
#include "report/export/pprof.pb-c.h"

enum {
    BLOCK_SIZE = 256 * 1024,
    MAX_LABELS = 5
};

struct pprof_writer {
    const struct profile *profile;
    FILE *out;
    GByteArray *pending;
    struct isal_zstream gzip;
    uint8_t gzip_work[ISAL_DEF_LVL1_DEFAULT];

    GHashTable *string_ids;
    struct pair_map mapping_ids;  /* By module. */
    struct pair_map function_ids; /* By function and file: a line has no file of its own. */
    /* A location is a real frame with those inlined into it: a path in this tree of frames. */
    struct tree locations;
    bool *is_location_written;
};

static void compress_pending(struct pprof_writer *writer, bool is_last)
{
    uint8_t packed[BLOCK_SIZE / 4];
    writer->gzip.next_in = writer->pending->data;
    writer->gzip.avail_in = writer->pending->len;
    writer->gzip.end_of_stream = is_last;
    do {
        writer->gzip.next_out = packed;
        writer->gzip.avail_out = sizeof packed;
        if (isal_deflate(&writer->gzip) != COMP_OK)
            g_error("the compressor refused its settings");
        fwrite(packed, 1, sizeof packed - writer->gzip.avail_out, writer->out);
    } while (writer->gzip.avail_in || (is_last && writer->gzip.internal_state.state != ZSTATE_END));
    g_byte_array_set_size(writer->pending, 0);
}

/* Messages that follow each other merge into one, so the profile goes out a piece at a time. */
static void put(struct pprof_writer *writer, const Pprof__Profile *piece)
{
    const guint start = writer->pending->len;
    g_byte_array_set_size(writer->pending, start + (guint)pprof__profile__get_packed_size(piece));
    pprof__profile__pack(piece, writer->pending->data + start);
    if (writer->pending->len >= BLOCK_SIZE)
        compress_pending(writer, false);
}

#define PUT_ONE(writer, field, element)                                                            \
    do {                                                                                           \
        Pprof__Profile piece = PPROF__PROFILE__INIT;                                               \
        piece.n_##field = 1;                                                                       \
        piece.field = &(__typeof__(*piece.field)){element};                                        \
        put(writer, &piece);                                                                       \
    } while (0)

static uint32_t string_id(struct pprof_writer *writer, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(writer->string_ids, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    const uint32_t id = g_hash_table_size(writer->string_ids);
    char *copy = g_strdup(text);
    g_hash_table_insert(writer->string_ids, copy, GUINT_TO_POINTER(id));
    PUT_ONE(writer, strings, copy);
    return id;
}

static uint32_t string_id_take(struct pprof_writer *writer, char *text)
{
    const uint32_t id = string_id(writer, text);
    g_free(text);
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
        Pprof__Mapping mapping = PPROF__MAPPING__INIT;
        mapping.id = id;
        mapping.file = file;
        mapping.has_functions = mapping.has_files = mapping.has_lines = true;
        mapping.has_inlined_frames = true;
        PUT_ONE(writer, mappings, &mapping);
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
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = id;
        function.name = string_id(writer, source->name);
        function.file = file;
        function.first_line = strcmp(source->file, frame->file) == 0 ? source->first_line : 0;
        PUT_ONE(writer, functions, &function);
    }
    return id;
}

static void put_location(struct pprof_writer *writer, uint32_t id)
{
    const struct tree_node *paths = writer->locations.nodes;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id;
    for (uint32_t path = id; path; path = paths[path].parent)
        location.n_lines++;
    g_autofree Pprof__Line *lines = g_new(Pprof__Line, location.n_lines);
    g_autofree Pprof__Line **pointers = g_new(Pprof__Line *, location.n_lines);
    for (uint32_t path = id, i = 0; path; path = paths[path].parent, i++) {
        const struct profile_frame *frame = &writer->profile->frames[paths[path].key];
        pprof__line__init(pointers[i] = &lines[i]);
        lines[i].function_id = function_id(writer, frame);
        lines[i].line = frame->line;
        location.mapping_id =
            mapping_id(writer, writer->profile->functions[frame->function].module);
    }
    location.lines = pointers;
    PUT_ONE(writer, locations, &location);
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

static Pprof__ValueType value_type(struct pprof_writer *writer, const struct profile_event *event)
{
    Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
    type.type = string_id(writer, event->info.name);
    type.unit = string_id(writer, export_unit(event));
    return type;
}

static void put_head(struct pprof_writer *writer)
{
    const struct profile *profile = writer->profile;
    string_id(writer, "");
    for (uint32_t event = 0; event < profile->event_count; event++) {
        Pprof__ValueType type = value_type(writer, &profile->events[event]);
        PUT_ONE(writer, sample_types, &type);
    }
    if (*profile->runs[0].command)
        PUT_ONE(writer, comments, string_id(writer, profile->runs[0].command));
    mapping_id(writer, main_module(profile));

    Pprof__ValueType period_type = value_type(writer, &profile->events[0]);
    Pprof__Profile head = PPROF__PROFILE__INIT;
    head.start_unix_ns = profile->runs[0].start_unix_ns;
    head.duration_ns = (int64_t)profile->elapsed_ns;
    head.period_type = &period_type;
    head.period = (int64_t)profile->events[0].info.threshold;
    head.default_sample_type = period_type.type;
    put(writer, &head);
}

/* Those of one thread in one region. Numbers go as text, since pprof drops a numeric 0. */
struct pprof_labels {
    size_t count;
    Pprof__Label all[MAX_LABELS], *pointers[MAX_LABELS];
};

/* Takes over `text`. */
static void add_label(struct pprof_writer *writer, struct pprof_labels *labels, const char *key,
                      char *text)
{
    Pprof__Label *label = labels->pointers[labels->count] = &labels->all[labels->count];
    labels->count++;
    pprof__label__init(label);
    label->key = string_id(writer, key);
    label->text = string_id_take(writer, text);
}

static struct pprof_labels *make_labels(struct pprof_writer *writer,
                                        const struct profile_tally *tally)
{
    const struct profile_thread *thread = &writer->profile->threads[tally->thread];
    const struct profile_run *run = &writer->profile->runs[thread->run];
    struct pprof_labels *labels = g_new0(struct pprof_labels, 1);
    if (run->is_folded)
        return labels;
    add_label(writer, labels, "pid", g_strdup_printf("%u", thread->pid));
    add_label(writer, labels, "tid", g_strdup_printf("%u", thread->tid));
    if (*thread->name)
        add_label(writer, labels, "thread", g_strdup(thread->name));
    if (run->job)
        add_label(writer, labels, "rank", g_strdup_printf("%u", run->rank));
    if (tally->region)
        add_label(writer, labels, "region", profile_region_path(writer->profile, tally->region));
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
    g_autofree uint64_t *stack = g_new(uint64_t, profile->node_count);
    g_autofree int64_t *values = g_new0(int64_t, profile->event_count);
    g_autoptr(GPtrArray) label_sets = g_ptr_array_new_with_free_func(g_free);
    struct pair_map label_set_ids = {0};
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        Pprof__Sample sample = PPROF__SAMPLE__INIT;
        sample.location_ids = stack;
        for (uint32_t node = tally->node; node; node = links[node].caller) {
            if (!writer->is_location_written[links[node].location])
                put_location(writer, links[node].location);
            stack[sample.n_location_ids++] = links[node].location;
        }
        const uint32_t set =
            pair_map_intern(&label_set_ids, tally->thread, tally->region, label_sets->len + 1);
        if (set > label_sets->len)
            g_ptr_array_add(label_sets, make_labels(writer, tally));
        struct pprof_labels *labels = label_sets->pdata[set - 1];
        sample.labels = labels->pointers;
        sample.n_labels = labels->count;
        sample.values = values;
        sample.n_values = profile->event_count;
        values[tally->event] = (int64_t)tally->weight;
        PUT_ONE(writer, samples, &sample);
        values[tally->event] = 0;
    }
    pair_map_clear(&label_set_ids);
}

void export_pprof(const struct profile *profile, FILE *out)
{
    g_autofree struct pprof_writer *writer = g_new0(struct pprof_writer, 1);
    writer->profile = profile;
    writer->out = out;
    writer->pending = g_byte_array_new();
    writer->string_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    tree_init(&writer->locations);
    isal_deflate_init(&writer->gzip);
    writer->gzip.gzip_flag = IGZIP_GZIP;
    writer->gzip.level = 1;
    writer->gzip.level_buf = writer->gzip_work;
    writer->gzip.level_buf_size = sizeof writer->gzip_work;

    put_head(writer);
    put_samples(writer);
    compress_pending(writer, true);

    g_byte_array_unref(writer->pending);
    g_hash_table_unref(writer->string_ids);
    pair_map_clear(&writer->mapping_ids);
    pair_map_clear(&writer->function_ids);
    tree_clear(&writer->locations);
    g_free(writer->is_location_written);
}
