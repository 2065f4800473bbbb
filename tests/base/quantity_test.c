#include "base/quantity.h"

#include <glib.h>
#include <inttypes.h>

#include "tests/support/suite.h"

static const struct {
    const char *text;
    uint64_t count;
} COUNTS[] = {{"100", 100},     {" 2M ", 2000000},   {"2m", 2000000}, {"1.5k", 1500},
              {"2e6", 2000000}, {"3 G", 3000000000}, {"100\r", 100}};

static const char *const NO_COUNTS[] = {"", "k", "-1", "1.5", "1,000", "1kk", "nan", "inf", "1e19"};

START_TEST(counts_as_people_type_them)
{
    uint64_t count = 0;
    ck_assert(quantity_parse_count(COUNTS[_i].text, &count));
    ck_assert_uint_eq(count, COUNTS[_i].count);
}
END_TEST

START_TEST(what_is_no_count_is_refused)
{
    uint64_t count;
    ck_assert(!quantity_parse_count(NO_COUNTS[_i], &count));
}
END_TEST

START_TEST(every_unit_of_time_round_trips)
{
    static const struct {
        const char *suffix;
        uint64_t ns;
    } units[] = {{"ns", 1}, {"us", 1000}, {" MS", 1000000}, {"s", 1000000000}, {"", 7}};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        const uint64_t number = (uint64_t)g_rand_int_range(random, 0, 1000000);
        const size_t unit = g_rand_int(random) % G_N_ELEMENTS(units);
        g_autofree char *text = g_strdup_printf("%" PRIu64 "%s", number, units[unit].suffix);
        uint64_t ns = 0;
        ck_assert(quantity_parse_time(text, 7, &ns));
        ck_assert_uint_eq(ns, number * units[unit].ns);
    }
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("quantity");
    TCase *cases = tcase_create("parse");
    tcase_add_loop_test(cases, counts_as_people_type_them, 0, G_N_ELEMENTS(COUNTS));
    tcase_add_loop_test(cases, what_is_no_count_is_refused, 0, G_N_ELEMENTS(NO_COUNTS));
    tcase_add_test(cases, every_unit_of_time_round_trips);
    suite_add_tcase(suite, cases);
    return suite;
}
