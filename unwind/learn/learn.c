#include "unwind/learn/learn.h"

#include <glib.h>
#include <string.h>

#include "unwind/arch/code.h"
#include "unwind/learn/calls.h"
#include "unwind/learn/derive.h"
#include "unwind/learn/go.h"
#include "unwind/learn/page.h"
#include "unwind/learn/rule_cache.h"
#include "unwind/walk/step.h"

enum {
    PAGES_WORTH_SAVING = 128,
    ENTRY_STUB_SIZE = 128, /* Start-up assembly often has no unwind entry. */
};

struct met_module {
    bool has_key;
    struct rule_cache_key key;
    uint32_t cached_pages; /* How many came from the rule cache. */

    bool has_sought_debug_frame;
    struct elf_file *debug_file;
    struct debug_frame debug_frame; /* Its `file` is NULL if there is none. */
};

/* Addresses in [start, end) that have the rule with that index. */
struct indexed_row {
    uint64_t start, end;
    uint16_t rule;
};

struct learner {
    struct publisher publisher;
    struct unwind_cache cache;
    struct learner_modules source;
    GHashTable *states;
    struct code_reader *reader;
    struct learner_memo memo;
    int64_t created_us;
    GHashTable *modules;    /* struct met_module, by number. */
    struct pair_map mended; /* Functions that have been held against their instructions. */

    GHashTable *queued_modules;
    GArray *queue; /* For each module still to do, the unwind_frame of its next page. */

    struct page page;
    uint32_t row_count; /* Of the function being decoded. */
    GArray *rows;       /* struct indexed_row: what is to be added to published pages. */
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

static uint16_t collect_row(const struct decoded_row *row, void *context)
{
    struct learner *learner = context;
    const struct indexed_row indexed = {row->start, row->end, index_of(learner, row)};
    g_array_append_val(learner->rows, indexed);
    return indexed.rule;
}

static uint16_t fill_page_if_within(const struct decoded_row *row, void *context)
{
    const struct page *page = &((struct learner *)context)->page;
    return row->end > page->start && row->start < page->start + PAGE_SIZE ? fill_page(row, context)
                                                                          : RULE_NONE;
}

/*
 * Whether the function just decoded has an entry that is plainly wrong: one rule although it opens
 * a frame, as hand-written code may have, or a frame that is still open at its last return.
 */
static bool is_suspect(const struct learner *learner, const struct image *image, uint64_t start,
                       uint64_t end)
{
    const struct page *page = &learner->page;
    const uint64_t last = MIN(end, page->start + PAGE_SIZE) - 1 - page->start;
    if (last >= PAGE_SIZE || page->rules[last] < RULE_FIRST)
        return false;
    const struct unwind_value sp = learner->publisher.table->rules[page->rules[last]].sp;
    if (memcmp(&sp, &ARCH_FRAMELESS_RULE.sp, sizeof sp) != 0)
        return end <= page->start + PAGE_SIZE && arch_may_end_in_return(image, end);
    return learner->row_count == 1 && start >= page->start &&
           last > start - page->start + ARCH_LONGEST_CALL &&
           arch_may_open_frame(image_bytes_from(image, start));
}

static void decode_page(struct learner *learner, const struct image *image)
{
    struct page *page = &learner->page;
    const uint64_t start = page->start, end = start + PAGE_SIZE;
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
        decode_function(learner->states, image, i, start, end, fill_page, learner);
        const uint64_t function_end = function + eh_frame_function_size(image, i);
        if (learner->row_count != 0 && is_suspect(learner, image, function, function_end))
            derive_function(learner->reader, image, function, function_end, fill_page_if_within,
                            learner);
    }
}

static void met_module_free(gpointer data)
{
    struct met_module *met = data;
    debug_frame_clear(&met->debug_frame);
    elf_file_close(met->debug_file);
    g_free(met);
}

/* At the first call for a module, publishes what earlier runs have learned of it. */
static struct met_module *meet(struct learner *learner, uint32_t module, const struct image *image)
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

/* Makes learner->page that of `frame`: as published, or else by the unwind tables. */
static bool open_page(struct learner *learner, unwind_frame frame, const struct image *image)
{
    meet(learner, unwind_frame_module(frame), image);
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

/* Moves learner->rows into their pages. Returns whether they were any. */
static bool publish_rows(struct learner *learner, uint32_t module, const struct image *image,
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
             at = page->start + PAGE_SIZE) {
            if (!is_open || at - page->start >= PAGE_SIZE) {
                if (is_open)
                    page_publish(page, &learner->publisher);
                open_page(learner, unwind_frame_at(module, at), image);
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

static bool find_debug_entry(struct learner *learner, struct met_module *met,
                             const struct image *image, uint64_t address, struct cfi_entry *entry)
{
    if (!met->has_sought_debug_frame && !debug_frame_open(image->file, &met->debug_frame) &&
        learner->source.open_debug_file != NULL &&
        (met->debug_file = learner->source.open_debug_file(image, learner->source.context)) != NULL)
        debug_frame_open(met->debug_file, &met->debug_frame);
    met->has_sought_debug_frame = true;
    return met->debug_frame.entries.entries != NULL &&
           debug_frame_entry(&met->debug_frame, address, entry);
}

/* Whether the code from the entry point runs straight to `address`. */
static bool is_in_entry_stub(struct learner *learner, const struct image *image, uint64_t address)
{
    struct instruction each;
    for (uint64_t at = image->entry_point;
         at != 0 && address - image->entry_point < ENTRY_STUB_SIZE &&
         code_read(learner->reader, image, at, &each);
         at += each.size) {
        if (address < at + each.size)
            return true;
        if (each.flow > FLOW_BRANCH && each.flow != FLOW_CALL)
            break;
    }
    return false;
}

/* A return address at a function's first byte that no call has left is the base of a fibre's stack.
 */
static bool is_planted(struct learner *learner, const struct image *image, uint64_t return_address)
{
    uint64_t start, end;
    return eh_frame_extent(image, return_address, &start, &end) && start == return_address &&
           !code_read_before(learner->reader, image, return_address, FLOW_CALL,
                             &(struct instruction){0});
}

/* Calls back with rows for an address that .eh_frame says nothing of, and for those around it. */
static void find_other_rows(struct learner *learner, unwind_frame frame, const struct image *image,
                            bool is_caller, decoded_row_callback *callback, void *context)
{
    const uint64_t address = unwind_frame_address(frame);
    struct decoded_row row = {address, address + 1, .outermost = true};
    struct cfi_entry entry;
    if (arch_signal_return(image, address + is_caller, &row.rule) != 0) {
        row.outermost = false;
        callback(&row, context);
    } else if (find_debug_entry(learner, meet(learner, unwind_frame_module(frame), image), image,
                                address, &entry)) {
        decode_entry(learner->states, &entry, entry.start, entry.start + entry.size, callback,
                     context);
    } else if (is_in_entry_stub(learner, image, address) ||
               (is_caller && is_planted(learner, image, address + 1))) {
        callback(&row, context);
    } else {
        derive_around(learner->reader, image, address, is_caller, callback, context);
    }
}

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
    if (!open_page(learner, frame, image))
        page_publish(&learner->page, &learner->publisher);
    if (table_find_rule(table, frame) != RULE_NOT_LEARNED)
        return table_find_rule(table, frame);

    find_other_rows(learner, frame, image, is_caller, collect_row, learner);
    publish_rows(learner, module, image, false);
    if (table_find_rule(table, frame) == RULE_NOT_LEARNED) {
        const struct indexed_row none = {unwind_frame_address(frame),
                                         unwind_frame_address(frame) + 1, RULE_NONE};
        g_array_append_val(learner->rows, none);
        publish_rows(learner, module, image, false);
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
        uint64_t start, end;
        if (image == NULL ||
            !eh_frame_extent(image, unwind_frame_address(walk->frames[i]), &start, &end) ||
            image_is_go(image, start) || pair_map_find(&learner->mended, start, module) != 0)
            continue;
        pair_map_intern(&learner->mended, start, module, 1);
        derive_function(learner->reader, image, start, end, collect_row, learner);
        has_mended |= publish_rows(learner, module, image, true);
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
        const struct image *image = learner_image(learner, unwind_frame_module(*next));
        if (!open_page(learner, *next, image))
            page_publish(&learner->page, &learner->publisher);
        *next += PAGE_SIZE;
        if (unwind_frame_address(*next) >= image->code_end || !table_can_hold(*next))
            g_array_remove_index(learner->queue, 0);
    }
    return learner->queue->len > 0;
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
    g_array_unref(learner->rows);
    code_reader_free(learner->reader);
    pair_map_clear(&learner->mended);
    pair_map_clear(&learner->memo.callees);
    pair_map_clear(&learner->memo.fits);
    pair_map_clear(&learner->memo.frame_depths);
    g_free(learner);
}
