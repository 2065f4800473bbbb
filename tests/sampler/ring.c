/* The ring's writer against its reader, by seeded chance. */

#include <glib.h>
#include <sys/mman.h>

#include "sampler/handler/ring.h"
#include "src/record/session/ring_reader.h"
#include "tests/support/suite.h"

enum {
    WORD = sizeof(uint64_t),
    GUARD = 1 << 16,
};

struct ends {
    struct ring *ring;
    GRand *chance; /* The writer's. */
    uint64_t written, read, tail;
    _Atomic bool is_over;
};

/* Any access beyond the ring faults. */
static struct ends ends_new(guint32 seed)
{
    char *block = mmap(NULL, RING_SPAN + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(mprotect(block + GUARD, RING_SPAN, PROT_READ | PROT_WRITE) == 0);
    return (struct ends){(struct ring *)(block + GUARD), g_rand_new_with_seed(seed)};
}

static size_t some_size(GRand *chance)
{
    return WORD * g_rand_int_range(chance, 2, 2 + (1 << g_rand_int_range(chance, 0, 16)));
}

/* Every word of a record holds its number. False if the ring was full. */
static bool write_one(struct ends *ends)
{
    const size_t least = some_size(ends->chance), wanted = some_size(ends->chance);
    size_t room;
    uint64_t *words = ring_reserve(ends->ring, least, &room);
    if (words == NULL)
        return false;
    g_assert_true(room >= least);
    const size_t size = MIN(wanted, room);
    for (size_t i = 1; i < size / WORD; i++)
        words[i] = ends->written;
    ring_commit(ends->ring, (struct record *)words, RECORD_SAMPLE, size);
    ends->written++;
    return true;
}

static bool is_next(enum record_kind kind, const void *record, size_t size, void *context)
{
    struct ends *ends = context;
    bool is_right = kind == RECORD_SAMPLE;
    for (size_t i = 1; i < size / WORD; i++)
        is_right &= ((const uint64_t *)record)[i] == ends->read;
    ends->read++;
    return is_right;
}

static void read_all(struct ends *ends)
{
    g_assert_true(ring_read(ends->ring, &ends->tail, is_next, ends));
}

START_TEST(records_come_whole_and_in_order)
{
    struct ends ends = ends_new(_i);
    size_t refusals = 0;
    for (int round = 0; round < 100; round++) {
        for (int left = g_rand_int_range(ends.chance, 0, 200); left > 0; left--) {
            if (write_one(&ends))
                continue;
            refusals++;
            ck_assert_uint_gt(ring_backlog(ends.ring), RING_SIZE / 3);
        }
        read_all(&ends);
        ck_assert_uint_eq(ends.read, ends.written);
        ck_assert_uint_eq(ring_backlog(ends.ring), 0);
    }
    ck_assert_uint_gt(refusals, 0);
    g_rand_free(ends.chance);
}
END_TEST

static gpointer write_many(gpointer argument)
{
    struct ends *ends = argument;
    while (ends->written < 10000)
        if (!write_one(ends))
            g_usleep(10);
    ends->is_over = true;
    return NULL;
}

START_TEST(both_ends_at_once)
{
    struct ends ends = ends_new(_i);
    GThread *writer = g_thread_new("writer", write_many, &ends);
    while (!ends.is_over)
        read_all(&ends);
    g_thread_join(writer);
    read_all(&ends);
    ck_assert_uint_eq(ends.read, ends.written);
    g_rand_free(ends.chance);
}
END_TEST

static bool lies_within(enum record_kind kind, const void *record, size_t size, void *context)
{
    const struct ends *ends = context;
    const size_t offset = (const uint8_t *)record - ends->ring->data;
    g_assert_true(offset % WORD == 0 && offset < RING_SIZE && size <= RING_SIZE - offset);
    return true;
}

static uint64_t garbage(GRand *chance, uint64_t old)
{
    const uint64_t bits = (uint64_t)g_rand_int(chance) << 32 | g_rand_int(chance);
    switch (g_rand_int_range(chance, 0, 3)) {
    case 0:
        return old ^ UINT64_C(1) << bits % 64;
    case 1:
        return RING_SIZE - bits % 16;
    default:
        return bits >> bits % 64;
    }
}

START_TEST(garbage_keeps_both_ends_inside)
{
    struct ends ends = ends_new(_i);
    struct ring *ring = ends.ring;
    size_t complaints = 0;
    for (int round = 0; round < 3000; round++) {
        write_one(&ends);
        _Atomic uint64_t *const victims[] = {&ring->head, &ring->tail, &ring->rewound_to,
                                             (_Atomic uint64_t *)ring->data};
        _Atomic uint64_t *victim = victims[g_rand_int_range(ends.chance, 0, 4)];
        *victim = garbage(ends.chance, *victim);
        if (g_rand_boolean(ends.chance))
            complaints += !ring_read(ring, &ends.tail, lies_within, &ends);
    }
    ck_assert_uint_gt(complaints, 0);
    g_rand_free(ends.chance);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("ring");
    TCase *cases = tcase_create("ring");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, records_come_whole_and_in_order, 0, 5);
    tcase_add_loop_test(cases, both_ends_at_once, 0, 3);
    tcase_add_loop_test(cases, garbage_keeps_both_ends_inside, 0, 10);
    suite_add_tcase(suite, cases);
    return suite;
}
