/* A damaged file fails its checksum before the decoder sees it, so these tests call it directly. */

#include "region/stream/decoder.h"
#include "base/memory.h"
#include "tests/region/support.h"

/* As prof-sample(5) describes them: a change here would make old recordings unreadable. */
static const uint8_t records[] = "\006loop\0a\0"         /* Path 1. */
                                 "\016io\0b\0"           /* Path 2, inside it. */
                                 "\006\0k\0"             /* Key 3. */
                                 "\017\144\001\032\005"  /* In path 1 at tick 100, with k=-3. */
                                 "\020\001"              /* Path 2 begins. */
                                 "\033\001v\0"           /* k=v begins. */
                                 "\014\001"              /* The older k ends. */
                                 "\001\001"              /* The region ends. */
                                 "\025\001\011\024\012"; /* A total of path 2. */

START_TEST(known_records)
{
    struct prof_snapshot decoder = {0};
    decoder_set_scale(&decoder, &(struct timescale){{.ticks = 200, .ns = 1000}, 2});
    g_autoptr(GString) lines = g_string_new(NULL);
    const struct cursor all = {.at = records, .end = records + sizeof records - 1};
    ck_assert_int_eq(decoder_run(&decoder, all, describe_snapshot, lines), 5);
    ck_assert_str_eq(lines->str, "B b /a/b k=-3\nb k /a/b k=-3 k=v\ne k /a/b k=-3 k=v\n"
                                 "E b /a/b k=v\nT b /a/b k=v x9\n");
    ck_assert_int_eq(prof_snapshot_time_ns(&decoder), 1000 - 2 * 95);
    ck_assert_double_eq_tol(prof_snapshot_inclusive(&decoder), 40e-9, 1e-12);
    ck_assert_str_eq(prof_snapshot_string(&decoder, "k", NULL), "v");
    ck_assert_int_eq(prof_snapshot_int(&decoder, "k", 42), 42);
    decoder_free(&decoder);
}

START_TEST(mutated_records)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    g_autoptr(GString) lines = g_string_new(NULL);
    int refused = 0;
    for (int round = 0; round < 50000; round++) {
        const int size = g_rand_int_range(random, 20, sizeof records);
        g_autofree uint8_t *copy = memory_copy(records, size);
        for (int left = g_rand_int_range(random, 1, 4); left > 0; left--)
            copy[g_rand_int_range(random, 0, size)] = g_rand_int(random) % (round % 2 ? 256 : 40);
        struct prof_snapshot decoder = {0};
        refused += decoder_run(&decoder, (struct cursor){.at = copy, .end = copy + size},
                               describe_snapshot, g_string_truncate(lines, 0)) < 0;
        decoder_free(&decoder);
    }
    ck_assert_int_gt(refused, 10000);
    ck_assert_int_lt(refused, 50000);
}

SUITE_OF("decoder", known_records, mutated_records)
