#include "unwind/learn/page.h"

#include <string.h>

enum {
    STRIDE = 8 /* Rules that are stored at once. */
};

static size_t offset_in(const struct page *page, uint64_t address)
{
    return CLAMP(address, page->start, page->start + CODE_PAGE_SIZE) - page->start;
}

void page_fill(struct page *page, uint64_t start, uint64_t end, uint16_t rule)
{
    size_t from = offset_in(page, start);
    const size_t to = offset_in(page, end);
    page->edges[from / EDGES_PER_WORD] |= UINT64_C(1) << from % EDGES_PER_WORD;
    page->edges[to / EDGES_PER_WORD] |= UINT64_C(1) << to % EDGES_PER_WORD;
    const uint16_t several[STRIDE] = {rule, rule, rule, rule, rule, rule, rule, rule};
    for (; from + STRIDE <= to; from += STRIDE)
        memcpy(&page->rules[from], several, sizeof several);
    for (; from < to; from++)
        page->rules[from] = rule;
}

void page_fill_gaps(struct page *page, uint64_t start, uint64_t end, uint16_t rule)
{
    for (size_t offset = offset_in(page, start); offset < offset_in(page, end); offset++)
        if (page->rules[offset] < RULE_OUTERMOST)
            page_fill(page, page->start + offset, page->start + offset + 1, rule);
}

bool page_load(struct page *page, const struct publisher *publisher, unwind_frame frame)
{
    page->module = unwind_frame_module(frame);
    page->start = unwind_frame_address(frame) / CODE_PAGE_SIZE * CODE_PAGE_SIZE;
    memset(page->edges, 0, sizeof page->edges);
    page_fill(page, page->start, page->start + CODE_PAGE_SIZE, RULE_NOT_LEARNED);
    uint32_t count = 0;
    const uint32_t *rows = publisher_rows(publisher, frame, &count);
    for (uint32_t i = 0; i < count; i++)
        page_fill(page, page->start + (rows[i] >> 16),
                  page->start + (i + 1 < count ? rows[i + 1] >> 16 : CODE_PAGE_SIZE),
                  (uint16_t)rows[i]);
    return rows != NULL;
}

/* The next offset whose rule may differ from that at `offset`, or the page's end. */
static uint32_t next_edge(const struct page *page, uint32_t offset)
{
    for (offset++;; offset += EDGES_PER_WORD - offset % EDGES_PER_WORD) {
        const uint64_t edges = page->edges[offset / EDGES_PER_WORD] >> offset % EDGES_PER_WORD;
        if (edges != 0)
            return offset + (uint32_t)__builtin_ctzll(edges);
    }
}

void page_publish(const struct page *page, struct publisher *publisher)
{
    uint32_t rows[CODE_PAGE_SIZE], count = 0;
    for (uint32_t offset = 0; offset < CODE_PAGE_SIZE; offset = next_edge(page, offset))
        if (offset == 0 || page->rules[offset] != page->rules[offset - 1])
            rows[count++] = offset << 16 | page->rules[offset];
    publish_page(publisher, unwind_frame_at(page->module, page->start), rows, count);
}
