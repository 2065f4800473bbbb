/* The order of the columns in each chunk that has several. prof-sample(5) says what they hold. */
#pragma once

#include "base/bytes.h"
#include "format/recording.h"

enum {
    RUN_ROW,
    RUN_FIELDS, /* Optional. */
    RUN_COLUMNS
};

enum {
    LOCATION_MODULE,
    LOCATION_ADDRESS,
    LOCATION_COLUMNS
};
enum {
    STACK_PARENT,
    STACK_LOCATION,
    STACK_COLUMNS
};
enum {
    FUNCTION_FILES,
    FUNCTION_NAMES,
    FUNCTION_FIRST_LINE,
    FUNCTION_COLUMNS
};
enum {
    NAME_LOCATION,
    NAME_DEPTH,
    NAME_FUNCTION,
    NAME_FILE,
    NAME_LINE,
    NAME_COLUMNS
};

enum {
    SAMPLE_THREAD,
    SAMPLE_EVENT,
    SAMPLE_REGION,
    SAMPLE_STACK,
    SAMPLE_WEIGHT,
    SAMPLE_TIME,
    SAMPLE_COLUMNS,            /* After those comes one for each of the run's fields. */
    TALLY_COUNT = SAMPLE_TIME, /* A tally has a count in place of a time. */
};

enum {
    MAX_COLUMNS = SAMPLE_COLUMNS + RECORDING_MAX_FIELDS,
    SAMPLE_TIME_UNIT_NS = 1000
};

/*
 * Puts an id in the format's "rising" code. Ids are handed out in order of first use, so a new one
 * is just above *highest, the greatest so far in the column, and is put as that small step. Any
 * other is put as itself, which gives zstd the same bytes each time. The low bit tells the two
 * apart.
 */
static inline void buffer_put_rising(struct buffer *buffer, uint64_t *highest, uint32_t id)
{
    buffer_put(buffer, id > *highest ? 2 * (id - *highest) - 1 : 2 * (uint64_t)id);
    if (id > *highest)
        *highest = id;
}

/* Reads that code. The cursor fails unless the id is less than `limit`. */
static inline uint32_t cursor_get_rising(struct cursor *cursor, uint64_t *highest, uint32_t limit)
{
    const uint64_t code = cursor_get(cursor);
    const uint64_t id = code & 1 ? *highest + code / 2 + 1 : code / 2;
    if (id >= limit)
        return (uint32_t)cursor_fail(cursor);
    if (id > *highest)
        *highest = id;
    return (uint32_t)id;
}
