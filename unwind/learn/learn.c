#include "unwind/learn/learn.h"

#include <glib.h>
#include <string.h>

#include "unwind/arch/code.h"
#include "unwind/learn/go.h"

enum {
    PAGE_SIZE = 1 << TABLE_PAGE_BITS,
    ENTRY_STUB_SIZE = 128, /* Start-up assembly often has no unwind entry. */
};

struct learner {
    struct unwind_table *table;
    struct unwind_cache cache;
    learner_image_callback *image_of;
    void *context;
    GHashTable *rule_indexes;
    uint32_t rule_count, row_count;

    GHashTable *queued_modules;
    GArray *queue; /* For each module still to do, the unwind_frame of its next page. */

    /* The page being learned: a rule for each byte. */
    uint64_t page_start;
    uint16_t rules[PAGE_SIZE];
};

static guint hash_rule(gconstpointer rule)
{
    uint64_t words[sizeof(struct unwind_rule) / sizeof(uint64_t)], hash = 0;
    memcpy(words, rule, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean rules_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct unwind_rule)) == 0;
}

static uint16_t intern_rule(struct learner *learner, const struct unwind_rule *rule)
{
    const void *known = g_hash_table_lookup(learner->rule_indexes, rule);
    if (known != NULL)
        return (uint16_t)GPOINTER_TO_UINT(known);
    if (learner->rule_count == TABLE_RULES)
        return RULE_NONE;
    learner->table->rules[learner->rule_count] = *rule;
    g_hash_table_insert(learner->rule_indexes, g_memdup2(rule, sizeof *rule),
                        GUINT_TO_POINTER(learner->rule_count));
    return (uint16_t)learner->rule_count++;
}

static void on_row(const struct decoded_row *row, void *context)
{
    struct learner *learner = context;
    const uint16_t rule = row->outermost ? RULE_OUTERMOST : intern_rule(learner, &row->rule);
    for (uint64_t address = row->start; address < row->end; address++)
        learner->rules[address - learner->page_start] = rule;
}

/* True if it did: `address` is in this page and had no rule. */
static bool mark_outermost(struct learner *learner, uint64_t address)
{
    const uint64_t offset = address - learner->page_start;
    if (offset >= PAGE_SIZE || learner->rules[offset] != RULE_NONE)
        return false;
    learner->rules[offset] = RULE_OUTERMOST;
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
    for (size_t byte = offset - 1; size != 0 && byte < MIN(offset + size, PAGE_SIZE); byte++)
        learner->rules[byte] = intern_rule(learner, &rule);
    if (size == 0 && arch_read_call(image, address + 1, &target))
        learner->rules[offset] = RULE_NONE_AT_CALL;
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
        decode_function(image, i, start, end, on_row, learner);
    }
    for (uint64_t address = MAX(image->entry_point, start);
         image->entry_point != 0 && address < image->entry_point + ENTRY_STUB_SIZE; address++)
        if (!mark_outermost(learner, address))
            break;
    for (size_t offset = 0; offset < PAGE_SIZE; offset++)
        if (learner->rules[offset] == RULE_NONE)
            fill_gap(learner, image, offset);
}

/* Appends the page's rules to the table, a row for each change. False if there is no room. */
static bool publish_page(struct learner *learner, unwind_frame frame)
{
    struct unwind_table *table = learner->table;
    if (learner->row_count + 1 + PAGE_SIZE > TABLE_ROWS)
        return false;
    const uint32_t first = learner->row_count++;
    for (uint32_t offset = 0; offset < PAGE_SIZE; offset++)
        if (offset == 0 || learner->rules[offset] != learner->rules[offset - 1])
            table->rows[learner->row_count++] = offset << 16 | learner->rules[offset];
    table->rows[first] = learner->row_count - first - 1;

    for (uint32_t probe = 0; probe < TABLE_PROBES; probe++) {
        _Atomic uint64_t *slot = &table->pages[table_page_slot(frame, probe)];
        if (atomic_load_explicit(slot, memory_order_relaxed) == 0) {
            /* Release: a reader that finds the slot must find the rows and rules too. */
            atomic_store_explicit(slot, table_page_key(frame) * TABLE_ROWS + first,
                                  memory_order_release);
            return true;
        }
    }
    return false;
}

static bool learn_page(struct learner *learner, unwind_frame frame)
{
    learner->page_start = unwind_frame_address(frame) / PAGE_SIZE * PAGE_SIZE;
    for (size_t offset = 0; offset < PAGE_SIZE; offset++)
        learner->rules[offset] = RULE_NONE;
    const struct image *image = learner_image(learner, unwind_frame_module(frame));
    if (image != NULL)
        decode_page(learner, image);
    return publish_page(learner, frame);
}

const struct image *learner_image(const struct learner *learner, uint32_t module)
{
    return learner->image_of(module, learner->context);
}

uint16_t learner_rule(struct learner *learner, unwind_frame frame)
{
    if (table_find_rule(learner->table, frame) == RULE_NOT_LEARNED && !learn_page(learner, frame))
        return RULE_NONE;
    return table_find_rule(learner->table, frame);
}

enum unwind_end learner_walk(struct learner *learner, struct unwind_walk *walk)
{
    walk->table = learner->table;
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
    if (learner->row_count > TABLE_ROWS / 2)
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
    learner->table = table;
    learner->image_of = image_of;
    learner->context = context;
    learner->rule_indexes = g_hash_table_new_full(hash_rule, rules_equal, g_free, NULL);
    learner->rule_count = RULE_FIRST;
    learner->queued_modules = g_hash_table_new(NULL, NULL);
    learner->queue = g_array_new(FALSE, FALSE, sizeof(unwind_frame));
    return learner;
}

void learner_free(struct learner *learner)
{
    g_hash_table_unref(learner->rule_indexes);
    g_hash_table_unref(learner->queued_modules);
    g_array_unref(learner->queue);
    g_free(learner);
}
