#include "unwind/learn/learn.h"

#include <glib.h>
#include <string.h>

#include "unwind/arch/code.h"
#include "unwind/learn/go.h"
#include "unwind/learn/publish.h"
#include "unwind/learn/rule_cache.h"

enum {
    PAGE_SIZE = 1 << TABLE_PAGE_BITS,
    STRIDE = 8, /* Rules that are stored at once. */
    EDGES_PER_WORD = 64,
    PAGES_WORTH_SAVING = 128,
    ENTRY_STUB_SIZE = 128, /* Start-up assembly often has no unwind entry. */
};

struct met_module {
    bool has_key;
    struct rule_cache_key key;
    uint32_t cached_pages; /* How many came from the rule cache. */
};

struct learner {
    struct publisher publisher;
    struct unwind_cache cache;
    learner_image_callback *image_of;
    void *context;
    GHashTable *states;
    int64_t created_us;
    GHashTable *modules; /* struct met_module, by number. */

    GHashTable *queued_modules;
    GArray *queue; /* For each module still to do, the unwind_frame of its next page. */

    /* The page being learned: a rule for each byte, and a bit wherever one may differ from the
     * last. */
    uint64_t page_start;
    uint16_t rules[PAGE_SIZE];
    uint64_t edges[PAGE_SIZE / EDGES_PER_WORD + 1];
};

static void fill(struct learner *learner, size_t from, size_t to, uint16_t rule)
{
    learner->edges[from / EDGES_PER_WORD] |= UINT64_C(1) << from % EDGES_PER_WORD;
    learner->edges[to / EDGES_PER_WORD] |= UINT64_C(1) << to % EDGES_PER_WORD;
    const uint16_t several[STRIDE] = {rule, rule, rule, rule, rule, rule, rule, rule};
    for (; from + STRIDE <= to; from += STRIDE)
        memcpy(&learner->rules[from], several, sizeof several);
    for (; from < to; from++)
        learner->rules[from] = rule;
}

/* The next offset in the page whose rule may differ from that at `offset`, or the page's end. */
static uint32_t next_edge(const struct learner *learner, uint32_t offset)
{
    for (offset++;; offset += EDGES_PER_WORD - offset % EDGES_PER_WORD) {
        const uint64_t edges = learner->edges[offset / EDGES_PER_WORD] >> offset % EDGES_PER_WORD;
        if (edges != 0)
            return offset + (uint32_t)__builtin_ctzll(edges);
    }
}

static uint16_t on_row(const struct decoded_row *row, void *context)
{
    struct learner *learner = context;
    const uint16_t rule = row->known_index != 0 ? row->known_index
                          : row->outermost      ? RULE_OUTERMOST
                                                : publish_rule(&learner->publisher, &row->rule);
    fill(learner, row->start - learner->page_start, row->end - learner->page_start, rule);
    return rule;
}

/* True if it did: `address` is in this page and had no rule. */
static bool mark_outermost(struct learner *learner, uint64_t address)
{
    const uint64_t offset = address - learner->page_start;
    if (offset >= PAGE_SIZE || learner->rules[offset] != RULE_NONE)
        return false;
    fill(learner, offset, offset + 1, RULE_OUTERMOST);
    return true;
}

/* Gives what rule it can to the byte at `offset`, for which the unwind tables have none. */
static void fill_gap(struct learner *learner, const struct image *image, size_t offset)
{
    const uint64_t address = learner->page_start + offset;
    struct unwind_rule rule;
    uint64_t target;
    const size_t size = offset != 0 ? arch_signal_return(image, address, &rule) : 0;
    /* A return address is looked up one byte early. */
    if (size != 0)
        fill(learner, offset - 1, MIN(offset + size, PAGE_SIZE),
             publish_rule(&learner->publisher, &rule));
    else if (arch_read_call(image, address + 1, &target))
        fill(learner, offset, offset + 1, RULE_NONE_AT_CALL);
}

static void decode_page(struct learner *learner, const struct image *image)
{
    const uint64_t start = learner->page_start, end = start + PAGE_SIZE;
    if (end <= image->code_start || start >= image->code_end)
        return;
    for (size_t i = image_function_at(image, start);
         i < image->function_count && image_function_start(image, i) <= end; i++) {
        if (image_is_go(image, image_function_start(image, i))) {
            go_decode_function(image, i, start, end, on_row, learner);
            continue;
        }
        /*
         * A return address at a function's first byte, with no code before it, was not left by a
         * call. It was put there as the base of a fibre's stack, so the walk ends at it.
         */
        mark_outermost(learner, image_function_start(image, i) - 1);
        decode_function(learner->states, image, i, start, end, on_row, learner);
    }
    for (uint64_t address = MAX(image->entry_point, start);
         image->entry_point != 0 && address < image->entry_point + ENTRY_STUB_SIZE; address++)
        if (!mark_outermost(learner, address))
            break;
    for (uint32_t offset = 0; offset < PAGE_SIZE;)
        if (learner->rules[offset] == RULE_NONE)
            fill_gap(learner, image, offset++);
        else
            offset = next_edge(learner, offset);
}

/* At the first call for a module, publishes what earlier runs have learned of it. */
static void load_cached(struct learner *learner, uint32_t module, const struct image *image)
{
    if (g_hash_table_contains(learner->modules, GUINT_TO_POINTER(module)))
        return;
    struct met_module *met = g_new0(struct met_module, 1);
    g_hash_table_insert(learner->modules, GUINT_TO_POINTER(module), met);
    met->has_key = rule_cache_key(image->file, learner->created_us, &met->key);
    g_autoptr(GBytes) cached = met->has_key ? rule_cache_load(&met->key) : NULL;
    if (cached != NULL)
        publisher_import(&learner->publisher, module,
                         cursor_over(g_bytes_get_data(cached, NULL), g_bytes_get_size(cached)));
    met->cached_pages = publisher_page_count(&learner->publisher, module);
}

/* False if there is no room. */
static bool learn_page(struct learner *learner, unwind_frame frame)
{
    const struct image *image = learner_image(learner, unwind_frame_module(frame));
    if (image != NULL)
        load_cached(learner, unwind_frame_module(frame), image);
    if (table_find_rule(learner->publisher.table, frame) != RULE_NOT_LEARNED)
        return true;

    learner->page_start = unwind_frame_address(frame) / PAGE_SIZE * PAGE_SIZE;
    memset(learner->edges, 0, sizeof learner->edges);
    fill(learner, 0, PAGE_SIZE, RULE_NONE);
    if (image != NULL)
        decode_page(learner, image);
    uint32_t rows[PAGE_SIZE], count = 0;
    for (uint32_t offset = 0; offset < PAGE_SIZE; offset = next_edge(learner, offset))
        if (offset == 0 || learner->rules[offset] != learner->rules[offset - 1])
            rows[count++] = offset << 16 | learner->rules[offset];
    return publish_page(&learner->publisher, frame, rows, count);
}

const struct image *learner_image(const struct learner *learner, uint32_t module)
{
    return learner->image_of(module, learner->context);
}

uint16_t learner_rule(struct learner *learner, unwind_frame frame)
{
    return learn_page(learner, frame) ? table_find_rule(learner->publisher.table, frame)
                                      : RULE_NONE;
}

enum unwind_end learner_walk(struct learner *learner, struct unwind_walk *walk)
{
    walk->table = learner->publisher.table;
    walk->cache = &learner->cache;
    enum unwind_end end;
    while ((end = unwind_walk(walk)) == UNWIND_NOT_LEARNED)
        if (!learn_page(learner, walk->wanted))
            return UNWIND_BROKEN;
    return end;
}

void learner_queue_module(struct learner *learner, uint32_t module)
{
    if (!g_hash_table_add(learner->queued_modules, GUINT_TO_POINTER(module)))
        return;
    const struct image *image = learner_image(learner, module);
    if (image != NULL) {
        const unwind_frame first =
            unwind_frame_at(module, image->code_start & -(uint64_t)PAGE_SIZE);
        g_array_append_val(learner->queue, first);
    }
}

bool learner_work_ahead(struct learner *learner, unsigned pages)
{
    /* Half of the table is kept for code that is known to run. */
    if (learner->publisher.row_count > TABLE_ROWS / 2)
        return false;
    for (; pages > 0 && learner->queue->len > 0; pages--) {
        unwind_frame *next = &g_array_index(learner->queue, unwind_frame, 0);
        learner_rule(learner, *next);
        const struct image *image = learner_image(learner, unwind_frame_module(*next));
        *next += PAGE_SIZE;
        if (unwind_frame_address(*next) >= image->code_end || !table_can_hold(*next))
            g_array_remove_index(learner->queue, 0);
    }
    return learner->queue->len > 0;
}

struct learner *learner_new(struct unwind_table *table, learner_image_callback *image_of,
                            void *context)
{
    struct learner *learner = g_new0(struct learner, 1);
    publisher_init(&learner->publisher, table);
    learner->image_of = image_of;
    learner->context = context;
    learner->created_us = g_get_real_time();

    learner->states = decode_states_new();
    learner->modules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    learner->queued_modules = g_hash_table_new(NULL, NULL);
    learner->queue = g_array_new(FALSE, FALSE, sizeof(unwind_frame));
    return learner;
}

static void save_module(gpointer key, gpointer value, gpointer context)
{
    const struct learner *learner = context;
    const struct met_module *met = value;
    const uint32_t module = GPOINTER_TO_UINT(key);
    if (!met->has_key ||
        publisher_page_count(&learner->publisher, module) < met->cached_pages + PAGES_WORTH_SAVING)
        return;
    struct buffer pages = {0};
    publisher_export(&learner->publisher, module, &pages);
    if (!pages.failed)
        rule_cache_save(&met->key, pages.data, pages.size);
    buffer_free(&pages);
}

void learner_save(struct learner *learner)
{
    /* With the rules full, pages lack some that another run would have room for. */
    if (learner->publisher.rule_count < TABLE_RULES)
        g_hash_table_foreach(learner->modules, save_module, learner);
}

void learner_free(struct learner *learner)
{
    publisher_clear(&learner->publisher);
    g_hash_table_unref(learner->modules);
    g_hash_table_unref(learner->states);
    g_hash_table_unref(learner->queued_modules);
    g_array_unref(learner->queue);
    g_free(learner);
}
