/* Learns whole pages of code from .eh_frame, Go's table and the rule cache. */

#include <string.h>

#include "unwind/arch/code.h"
#include "unwind/learn/derive.h"
#include "unwind/learn/go.h"
#include "unwind/learn/learner.h"

enum {
    PAGES_WORTH_SAVING = 128,
    LONGEST_PROLOGUE = 256,
};

static uint16_t index_of(struct learner *learner, const struct decoded_row *row)
{
    return row->known_index != 0 ? row->known_index
           : row->outermost      ? RULE_OUTERMOST
                                 : publish_rule(&learner->publisher, &row->rule);
}

static uint16_t fill_page(const struct decoded_row *row, void *context)
{
    struct learner *learner = context;
    const uint16_t rule = index_of(learner, row);
    page_fill(&learner->page, row->start, row->end, rule);
    learner->row_count++;
    return rule;
}

uint16_t learner_collect_row(const struct decoded_row *row, void *context)
{
    struct learner *learner = context;
    const struct indexed_row indexed = {row->start, row->end, index_of(learner, row)};
    g_array_append_val(learner->rows, indexed);
    return indexed.rule;
}

static uint16_t fill_page_if_within(const struct decoded_row *row, void *context)
{
    const struct page *page = &((struct learner *)context)->page;
    return row->end > page->start && row->start < page->start + CODE_PAGE_SIZE
               ? fill_page(row, context)
               : RULE_NONE;
}

/* One function's unwind entry, as it is decoded from its start to the end of the page. */
struct entry_check {
    struct learner *learner;
    const struct image *image;
    uint64_t start;
    bool misses_frame; /* A rule by the stack pointer goes on past an instruction that lowers it. */
};

static uint16_t fill_page_and_check(const struct decoded_row *row, void *context)
{
    struct entry_check *check = context;
    struct learner *learner = check->learner;
    const uint16_t rule =
        row->end > learner->page.start ? fill_page(row, learner) : index_of(learner, row);
    const uint64_t end = MIN(row->end, check->start + LONGEST_PROLOGUE);
    if (rule >= RULE_FIRST && row->start < end &&
        learner->publisher.table->rules[rule].sp.base == REGISTER_SP) {
        struct cursor code = image_bytes_from(check->image, row->start);
        check->misses_frame |= arch_may_take_room_within(cursor_take(&code, end - row->start));
    }
    return rule;
}

/*
 * Whether the function just decoded has an entry that is plainly wrong: one rule although it opens
 * a frame, as hand-written code may have, or a frame that is still open at its last return.
 */
static bool is_suspect(const struct learner *learner, const struct image *image, uint64_t start,
                       uint64_t end)
{
    const struct page *page = &learner->page;
    const uint64_t last = MIN(end, page->start + CODE_PAGE_SIZE) - 1 - page->start;
    if (last >= CODE_PAGE_SIZE || page->rules[last] < RULE_FIRST)
        return false;
    const struct unwind_value sp = learner->publisher.table->rules[page->rules[last]].sp;
    if (memcmp(&sp, &ARCH_FRAMELESS_RULE.sp, sizeof sp) != 0)
        return end <= page->start + CODE_PAGE_SIZE && arch_may_end_in_return(image, end);
    return learner->row_count == 1 && start >= page->start &&
           last > start - page->start + ARCH_LONGEST_CALL &&
           arch_may_open_frame(image_bytes_from(image, start));
}

static void decode_page(struct learner *learner, const struct image *image)
{
    struct page *page = &learner->page;
    const uint64_t start = page->start, end = start + CODE_PAGE_SIZE;
    if (end <= image->code_start || start >= image->code_end)
        return;
    for (size_t i = image_function_at(image, start);
         i < image->function_count && image_function_start(image, i) < end; i++) {
        const uint64_t function = image_function_start(image, i);
        if (image_is_go(image, function)) {
            go_decode_function(image, i, start, end, fill_page, learner);
            continue;
        }
        learner->row_count = 0;
        struct entry_check check = {learner, image, function, false};
        decode_function(learner->states, image, i, function, end, fill_page_and_check, &check);
        const uint64_t function_end = function + eh_frame_function_size(image, i);
        if (learner->row_count != 0 &&
            (check.misses_frame || is_suspect(learner, image, function, function_end)))
            derive_function(learner->reader, image, function, function_end, fill_page_if_within,
                            learner);
    }
}

struct met_module *learner_meet(struct learner *learner, uint32_t module, const struct image *image)
{
    struct met_module *met = g_hash_table_lookup(learner->modules, GUINT_TO_POINTER(module));
    if (met != NULL)
        return met;
    met = g_new0(struct met_module, 1);
    g_hash_table_insert(learner->modules, GUINT_TO_POINTER(module), met);
    met->has_key = rule_cache_key(image->file, learner->created_us, &met->key);
    g_autoptr(GBytes) cached = met->has_key ? rule_cache_load(&met->key) : NULL;
    if (cached != NULL)
        publisher_import(&learner->publisher, module,
                         cursor_over(g_bytes_get_data(cached, NULL), g_bytes_get_size(cached)));
    met->cached_pages = publisher_page_count(&learner->publisher, module);
    return met;
}

bool learner_open_page(struct learner *learner, unwind_frame frame, const struct image *image)
{
    learner_meet(learner, unwind_frame_module(frame), image);
    const bool was_published = page_load(&learner->page, &learner->publisher, frame);
    if (!was_published)
        decode_page(learner, image);
    return was_published;
}

static gint by_start(gconstpointer left, gconstpointer right)
{
    const struct indexed_row *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

bool learner_publish_rows(struct learner *learner, uint32_t module, const struct image *image,
                          bool replace)
{
    GArray *rows = learner->rows;
    const guint count = rows->len;
    /* The sort is stable, so of two rows for one address, the first stays. */
    g_array_sort(rows, by_start);
    struct page *page = &learner->page;
    bool is_open = false;
    for (guint i = 0; i < count; i++) {
        const struct indexed_row row = g_array_index(rows, struct indexed_row, i);
        for (uint64_t at = row.start; at < MIN(row.end, image->code_end) && at <= UINT32_MAX;
             at = page->start + CODE_PAGE_SIZE) {
            if (!is_open || at - page->start >= CODE_PAGE_SIZE) {
                if (is_open)
                    page_publish(page, &learner->publisher);
                learner_open_page(learner, unwind_frame_at(module, at), image);
                is_open = true;
            }
            (replace ? page_fill : page_fill_gaps)(page, at, row.end, row.rule);
        }
    }
    if (is_open)
        page_publish(page, &learner->publisher);
    g_array_set_size(rows, 0);
    return count != 0;
}

void learner_queue_module(struct learner *learner, uint32_t module)
{
    if (!g_hash_table_add(learner->queued_modules, GUINT_TO_POINTER(module)))
        return;
    const struct image *image = learner_image(learner, module);
    if (image != NULL) {
        const unwind_frame first =
            unwind_frame_at(module, image->code_start & -(uint64_t)CODE_PAGE_SIZE);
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
        const struct image *image = learner_image(learner, unwind_frame_module(*next));
        if (!learner_open_page(learner, *next, image))
            page_publish(&learner->page, &learner->publisher);
        *next += CODE_PAGE_SIZE;
        if (unwind_frame_address(*next) >= image->code_end || !table_can_hold(*next))
            g_array_remove_index(learner->queue, 0);
    }
    return learner->queue->len > 0;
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
