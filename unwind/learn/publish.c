#include "unwind/learn/publish.h"

#include <string.h>

#include "base/memory.h"

enum {
    MOST_ROWS = 1 << TABLE_PAGE_BITS
};

static guint hash_rule(gconstpointer rule)
{
    uint32_t words[sizeof(struct unwind_rule) / sizeof(uint32_t)];
    uint64_t hash = 0;
    memcpy(words, rule, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean rules_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(struct unwind_rule)) == 0;
}

void publisher_init(struct publisher *publisher, struct unwind_table *table)
{
    *publisher = (struct publisher){
        .table = table,
        .rule_count = RULE_FIRST,
        .rule_indexes = g_hash_table_new_full(hash_rule, rules_equal, g_free, NULL),
        .pages = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
}

void publisher_clear(struct publisher *publisher)
{
    g_hash_table_unref(publisher->rule_indexes);
    g_hash_table_unref(publisher->pages);
}

uint16_t publish_rule(struct publisher *publisher, const struct unwind_rule *rule)
{
    const void *known = g_hash_table_lookup(publisher->rule_indexes, rule);
    if (known != NULL)
        return (uint16_t)GPOINTER_TO_UINT(known);
    if (publisher->rule_count == TABLE_RULES)
        return RULE_NONE;
    publisher->table->rules[publisher->rule_count] = *rule;
    g_hash_table_insert(publisher->rule_indexes, memory_copy(rule, sizeof *rule),
                        GUINT_TO_POINTER(publisher->rule_count));
    return (uint16_t)publisher->rule_count++;
}

static GArray *pages_of(const struct publisher *publisher, uint32_t module)
{
    GArray *pages = g_hash_table_lookup(publisher->pages, GUINT_TO_POINTER(module));
    if (pages == NULL) {
        pages = g_array_new(FALSE, FALSE, sizeof(uint32_t));
        g_hash_table_insert(publisher->pages, GUINT_TO_POINTER(module), pages);
    }
    return pages;
}

/* The slot that has the page, or else a free one for it; TABLE_PAGE_SLOTS if there is neither. */
static uint32_t slot_for(const struct unwind_table *table, unwind_frame frame)
{
    for (uint32_t probe = 0; probe < TABLE_PROBES; probe++) {
        const uint32_t index = table_page_slot(frame, probe);
        const uint64_t slot = atomic_load_explicit(&table->pages[index], memory_order_relaxed);
        if (slot == 0 || slot / TABLE_ROWS == table_page_key(frame))
            return index;
    }
    return TABLE_PAGE_SLOTS;
}

const uint32_t *publisher_rows(const struct publisher *publisher, unwind_frame frame,
                               uint32_t *count)
{
    const struct unwind_table *table = publisher->table;
    const uint32_t index = slot_for(table, frame);
    if (index == TABLE_PAGE_SLOTS || table->pages[index] == 0)
        return NULL;
    const uint32_t *rows = &table->rows[table->pages[index] % TABLE_ROWS];
    *count = rows[0];
    return rows + 1;
}

static void drop_pages(struct publisher *publisher)
{
    for (size_t i = 0; i < TABLE_PAGE_SLOTS; i++)
        atomic_store_explicit(&publisher->table->pages[i], 0, memory_order_relaxed);
    /* Release: a reader that meets a reused row must find its slot changed. */
    atomic_thread_fence(memory_order_release);
    publisher->row_count = 0;
    publisher->drop_count++;
    g_hash_table_remove_all(publisher->pages);
}

void publish_page(struct publisher *publisher, unwind_frame frame, const uint32_t *rows,
                  uint32_t count)
{
    struct unwind_table *table = publisher->table;
    if (publisher->row_count + 1 + count > TABLE_ROWS || slot_for(table, frame) == TABLE_PAGE_SLOTS)
        drop_pages(publisher);
    const uint32_t first = publisher->row_count, index = slot_for(table, frame);
    table->rows[first] = count;
    memcpy(&table->rows[first + 1], rows, count * sizeof *rows);
    publisher->row_count += 1 + count;
    if (table->pages[index] == 0)
        g_array_append_val(pages_of(publisher, unwind_frame_module(frame)), index);
    /* Release: a reader that finds the slot must find the rows and rules too. */
    atomic_store_explicit(&table->pages[index], table_page_key(frame) * TABLE_ROWS + first,
                          memory_order_release);
}

uint32_t publisher_page_count(const struct publisher *publisher, uint32_t module)
{
    return pages_of(publisher, module)->len;
}

void publisher_export(const struct publisher *publisher, uint32_t module, struct buffer *out)
{
    const struct unwind_table *table = publisher->table;
    buffer_put(out, publisher->rule_count * sizeof *table->rules);
    buffer_put_bytes(out, table->rules, publisher->rule_count * sizeof *table->rules);
    const GArray *pages = pages_of(publisher, module);
    for (guint i = 0; i < pages->len; i++) {
        const uint64_t slot = table->pages[g_array_index(pages, uint32_t, i)];
        const uint32_t *rows = &table->rows[slot % TABLE_ROWS];
        buffer_put(out, (uint32_t)(slot / TABLE_ROWS << TABLE_PAGE_BITS));
        buffer_put(out, rows[0] * sizeof *rows);
        buffer_put_bytes(out, rows + 1, rows[0] * sizeof *rows);
    }
}

/* The rules of the table that pages were exported from, and their indexes in ours, or 0. */
struct imported_rules {
    struct cursor bytes;
    uint16_t *indexes;
};

/* Returns RULE_NOT_LEARNED if there is no such rule, or no room for it. */
static uint16_t import_rule(struct publisher *publisher, struct imported_rules *rules,
                            uint16_t index)
{
    struct unwind_rule rule;
    if (index < RULE_FIRST)
        return index;
    if (rules->indexes[index] == 0 && index < cursor_left(&rules->bytes) / sizeof rule &&
        publisher->rule_count < TABLE_RULES / 2) {
        memcpy(&rule, rules->bytes.at + index * sizeof rule, sizeof rule);
        rules->indexes[index] = publish_rule(publisher, &rule);
    }
    return rules->indexes[index];
}

void publisher_import(struct publisher *publisher, uint32_t module, struct cursor in)
{
    g_autofree uint16_t *indexes = g_new0(uint16_t, TABLE_RULES);
    struct imported_rules rules = {cursor_get_column(&in), indexes};
    while (cursor_left(&in) > 0 && publisher->row_count < TABLE_ROWS / 2) {
        const unwind_frame frame = unwind_frame_at(module, cursor_get_u32(&in));
        const struct cursor bytes = cursor_get_column(&in);
        const size_t count = cursor_left(&bytes) / sizeof(uint32_t);
        if (count == 0 || count > MOST_ROWS)
            return;
        uint32_t rows[MOST_ROWS];
        memcpy(rows, bytes.at, count * sizeof *rows);
        for (size_t i = 0; i < count; i++) {
            const uint16_t rule = import_rule(publisher, &rules, (uint16_t)rows[i]);
            if ((rule == RULE_NOT_LEARNED && (uint16_t)rows[i] != RULE_NOT_LEARNED) ||
                rows[i] >> 16 >= MOST_ROWS)
                return;
            rows[i] = (rows[i] & ~(uint32_t)UINT16_MAX) | rule;
        }
        publish_page(publisher, frame, rows, (uint32_t)count);
    }
}
