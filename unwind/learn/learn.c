#include "unwind/learn/learn.h"

#include <glib.h>
#include <string.h>

#include "unwind/learn/calls.h"
#include "unwind/learn/derive.h"
#include "unwind/learn/learner.h"
#include "unwind/walk/step.h"

static void publish_one(struct learner *learner, unwind_frame frame, uint16_t rule)
{
    page_load(&learner->page, &learner->publisher, frame);
    page_fill(&learner->page, unwind_frame_address(frame), unwind_frame_address(frame) + 1, rule);
    page_publish(&learner->page, &learner->publisher);
}

static uint16_t learn(struct learner *learner, unwind_frame frame, bool is_caller)
{
    const struct unwind_table *table = learner->publisher.table;
    const uint32_t module = unwind_frame_module(frame);
    const struct image *image = learner_image(learner, module);
    const uint16_t known = table_find_rule(table, frame);
    if (known != RULE_NOT_LEARNED || image == NULL)
        return known ?: RULE_NONE;
    if (!learner_open_page(learner, frame, image))
        page_publish(&learner->page, &learner->publisher);
    if (table_find_rule(table, frame) != RULE_NOT_LEARNED)
        return table_find_rule(table, frame);

    learner_find_other_rows(learner, frame, image, is_caller);
    learner_publish_rows(learner, module, image, false);
    if (table_find_rule(table, frame) == RULE_NOT_LEARNED) {
        const struct indexed_row none = {unwind_frame_address(frame),
                                         unwind_frame_address(frame) + 1, RULE_NONE};
        g_array_append_val(learner->rows, none);
        learner_publish_rows(learner, module, image, false);
    }
    return table_find_rule(table, frame) ?: RULE_NONE;
}

static void learn_stub(struct learner *learner, struct unwind_walk *walk)
{
    uint8_t code[STUB_SIZE];
    struct unwind_rule rule;
    /* If the code has changed since, the walk will ask again. */
    if (walk->read_code(walk, walk->registers.value[REGISTER_PC], code, sizeof code) == CODE_READ)
        publish_one(learner, stub_key(code),
                    derive_stub(learner->reader, code, &rule)
                        ? publish_rule(&learner->publisher, &rule)
                        : RULE_NONE);
}

const struct image *learner_image(const struct learner *learner, uint32_t module)
{
    return learner->source.image_of(module, learner->source.context);
}

struct learner_memo *learner_memo(struct learner *learner)
{
    return &learner->memo;
}

struct code_reader *learner_reader(const struct learner *learner)
{
    return learner->reader;
}

uint16_t learner_rule(struct learner *learner, unwind_frame frame)
{
    return learn(learner, frame, true);
}

/* The row that holds one address. */
struct row_search {
    uint64_t address;
    struct decoded_row found;
};

static uint16_t keep_if_over(const struct decoded_row *row, void *context)
{
    struct row_search *search = context;
    if (search->found.end == 0 && search->address >= row->start && search->address < row->end)
        search->found = *row;
    return 0;
}

/* Once the table has no room for another rule, each one that it lacks is worked out anew. */
static int step_without_table(struct learner *learner, struct unwind_walk *walk, unwind_frame frame)
{
    const struct image *image = learner_image(learner, unwind_frame_module(frame));
    struct row_search search = {.address = unwind_frame_address(frame)};
    g_autoptr(GHashTable) states = decode_states_new();
    if (image != NULL && image->function_count != 0 && !image_is_go(image, search.address))
        decode_function(states, image, image_function_at(image, search.address), search.address,
                        search.address + 1, keep_if_over, &search);
    return search.found.end != 0 && !search.found.outermost ? apply(walk, &search.found.rule)
                                                            : UNWIND_BROKEN;
}

static enum unwind_end walk_once(struct learner *learner, struct unwind_walk *walk)
{
    enum unwind_end end;
    while ((end = unwind_walk(walk)) == UNWIND_NOT_LEARNED) {
        const unwind_frame frame = walk->wanted;
        if (unwind_frame_module(frame) == UNWIND_STUB_MODULE) {
            learn_stub(learner, walk);
        } else if (learn(learner, frame, !walk->registers.interrupted) == RULE_NONE) {
            walk->frames[walk->depth++] = frame;
            if ((learner->publisher.rule_count < TABLE_RULES ||
                 step_without_table(learner, walk, frame) != STEPPED) &&
                step_by_search(learner, walk, frame) != STEPPED)
                return UNWIND_BROKEN;
        }
    }
    return end;
}

bool learner_mend(struct learner *learner, const struct unwind_walk *walk)
{
    bool has_mended = false;
    for (uint32_t i = 0; i < walk->depth; i = unwind_next_suspect(walk, i)) {
        const uint32_t module = unwind_frame_module(walk->frames[i]);
        const struct image *image = learner_image(learner, module);
        /* A mended rule is dropped with its page. */
        const uint32_t owner = learner->publisher.drop_count << 16 | module;
        uint64_t start, end;
        if (image == NULL ||
            !eh_frame_extent(image, unwind_frame_address(walk->frames[i]), &start, &end) ||
            image_is_go(image, start) || pair_map_find(&learner->mended, start, owner) != 0)
            continue;
        pair_map_intern(&learner->mended, start, owner, 1);
        derive_function(learner->reader, image, start, end, learner_collect_row, learner);
        has_mended |= learner_publish_rows(learner, module, image, true);
    }
    if (has_mended)
        memset(&learner->cache, 0, sizeof learner->cache);
    return has_mended;
}

enum unwind_end learner_walk(struct learner *learner, struct unwind_walk *walk)
{
    walk->table = learner->publisher.table;
    walk->cache = &learner->cache;
    const struct unwind_registers first = walk->registers;
    const uint32_t first_depth = walk->depth;
    for (;;) {
        const enum unwind_end end = walk_once(learner, walk);
        if ((end != UNWIND_BROKEN && end != UNWIND_UNREADABLE) || !learner_mend(learner, walk))
            return end;
        walk->registers = first;
        walk->depth = first_depth;
    }
}

static void met_module_free(gpointer data)
{
    struct met_module *met = data;
    debug_frame_clear(&met->debug_frame);
    elf_file_close(met->debug_file);
    g_free(met);
}

struct learner *learner_new(struct unwind_table *table, struct learner_modules modules)
{
    struct learner *learner = g_new0(struct learner, 1);
    publisher_init(&learner->publisher, table);
    learner->source = modules;
    learner->reader = code_reader_new();
    learner->rows = g_array_new(FALSE, FALSE, sizeof(struct indexed_row));
    learner->created_us = g_get_real_time();

    learner->states = decode_states_new();
    learner->modules = g_hash_table_new_full(NULL, NULL, NULL, met_module_free);
    learner->queued_modules = g_hash_table_new(NULL, NULL);
    learner->queue = g_array_new(FALSE, FALSE, sizeof(unwind_frame));
    return learner;
}

void learner_free(struct learner *learner)
{
    publisher_clear(&learner->publisher);
    g_hash_table_unref(learner->modules);
    g_hash_table_unref(learner->states);
    g_hash_table_unref(learner->queued_modules);
    g_array_unref(learner->queue);
    g_array_unref(learner->rows);
    code_reader_free(learner->reader);
    pair_map_clear(&learner->mended);
    pair_map_clear(&learner->failures);
    pair_map_clear(&learner->memo.callees);
    pair_map_clear(&learner->memo.fits);
    pair_map_clear(&learner->memo.frame_depths);
    g_free(learner);
}
