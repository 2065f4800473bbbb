/* One page of a module's code while its rules are put together: the index of one for each byte. */
#pragma once

#include "unwind/learn/publish.h"

enum {
    CODE_PAGE_SIZE = 1 << TABLE_PAGE_BITS,
    EDGES_PER_WORD = 64,
};

struct page {
    uint32_t module;
    uint64_t start;
    uint16_t rules[CODE_PAGE_SIZE];
    /* A bit wherever a rule may differ from the last. */
    uint64_t edges[CODE_PAGE_SIZE / EDGES_PER_WORD + 1];
};

/* Begins with what is published of the page that holds `frame`. False if that is nothing. */
bool page_load(struct page *page, const struct publisher *publisher, unwind_frame frame);

/* Sets the rule of the addresses in [start, end) that lie in the page. */
void page_fill(struct page *page, uint64_t start, uint64_t end, uint16_t rule);

/* The same for those of them that have no rule yet. */
void page_fill_gaps(struct page *page, uint64_t start, uint64_t end, uint16_t rule);

void page_publish(const struct page *page, struct publisher *publisher);
