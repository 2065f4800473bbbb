/* Appends rules and pages to an unwind table, and copies a module's between tables. */
#pragma once

#include <glib.h>

#include "base/bytes.h"
#include "unwind/walk/table.h"

struct publisher {
    struct unwind_table *table;
    uint32_t rule_count, row_count;
    uint32_t drop_count; /* How often all pages were dropped. */
    GHashTable *rule_indexes;
    GHashTable *pages; /* By module, a GArray of the indexes of its slots in the table. */
};

/* Borrows `table`, which must be zero at first, until publisher_clear(). */
void publisher_init(struct publisher *publisher, struct unwind_table *table);
void publisher_clear(struct publisher *publisher);

/* Returns the rule's index; RULE_NONE if the table is full. */
uint16_t publish_rule(struct publisher *publisher, const struct unwind_rule *rule);

/* The rows of the page that holds `frame`, until the next is published; NULL if it has none. */
const uint32_t *publisher_rows(const struct publisher *publisher, unwind_frame frame,
                               uint32_t *count);

/*
 * Adds or replaces the page that holds `frame`. `rows` are as in the table. If there is no room,
 * all other pages go, and those that are still in use will be learned again.
 */
void publish_page(struct publisher *publisher, unwind_frame frame, const uint32_t *rows,
                  uint32_t count);

uint32_t publisher_page_count(const struct publisher *publisher, uint32_t module);

/* Appends the module's pages, in a form that only this build reads. */
void publisher_export(const struct publisher *publisher, uint32_t module, struct buffer *out);

/*
 * Adds the pages that publisher_export() wrote to a module that has none yet. It stops at one that
 * is malformed, and leaves half of the table free.
 */
void publisher_import(struct publisher *publisher, uint32_t module, struct cursor in);
