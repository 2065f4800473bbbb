#include "unwind/walk/table.h"

enum {
    ROWS_PER_LINE = 16,
    PREFETCHED_LINES = 4
};

static uint16_t search_page(const struct unwind_table *table, uint32_t page, uint32_t offset)
{
    const uint32_t wanted = offset << 16 | UINT16_MAX;
    uint32_t row = page + 1;
    /* The search would miss the cache at each step, one after another. */
    for (uint32_t line = 1; line < PREFETCHED_LINES; line++)
        __builtin_prefetch(&table->rows[(page + line * ROWS_PER_LINE) % TABLE_ROWS]);
    for (uint32_t count = table->rows[page]; count > 1; count -= count / 2)
        if (table->rows[(row + count / 2) % TABLE_ROWS] <= wanted)
            row += count / 2;
    return (uint16_t)table->rows[row % TABLE_ROWS];
}

uint16_t table_find_rule(const struct unwind_table *table, unwind_frame frame)
{
    if (!table_can_hold(frame))
        return RULE_NONE;
    for (uint32_t probe = 0; probe < TABLE_PROBES; probe++) {
        const _Atomic uint64_t *place = &table->pages[table_page_slot(frame, probe)];
        /* Acquire: the page's rows and rules were written before its slot. */
        const uint64_t slot = atomic_load_explicit(place, memory_order_acquire);
        if (slot == 0)
            break;
        if (slot / TABLE_ROWS != table_page_key(frame))
            continue;
        const uint16_t rule = search_page(table, slot % TABLE_ROWS, frame % (1 << TABLE_PAGE_BITS));
        /* Acquire: if the rows were reused meanwhile, the slot was cleared before that. */
        atomic_thread_fence(memory_order_acquire);
        return atomic_load_explicit(place, memory_order_relaxed) == slot ? rule : RULE_NOT_LEARNED;
    }
    return RULE_NOT_LEARNED;
}
