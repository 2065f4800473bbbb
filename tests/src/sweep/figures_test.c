#include <math.h>

#include "bench/statistics.h"
#include "src/count/formula.h"
#include "src/count/ratios.h"
#include "src/sweep/figures.h"
#include "tests/support/suite.h"

static const struct {
    const char *formula;
    double value;
} FORMULAS[] = {
    {"N0|", 10},
    {"N0|N1|-|N2|-|", 4},
    {"N0|N1|2|*|+|N2|4|*|+", 26},
    {"N1|#|*|N0|/|", 400},
    {"", NAN},
    {"N0|+|", NAN},
    {"N0|N1|", NAN},
    {"N3|", NAN},
    {"N0|0|/|", NAN},
    {"N0|x|+|", NAN},
};

START_TEST(formulas_of_derived_events)
{
    const double value = formula_evaluate(FORMULAS[_i].formula, (double[]){10, 4, 2}, 3, 1000);
    ck_assert(value == FORMULAS[_i].value || (isnan(value) && isnan(FORMULAS[_i].value)));
}
END_TEST

START_TEST(a_ratio_needs_both_counts_from_the_same_code)
{
    g_autoptr(Json) events =
        json_loads("[{\"name\": \"instructions\", \"value\": 900, \"includes_kernel\": true},"
                   " {\"name\": \"PAPI_TOT_INS\", \"value\": 300, \"includes_kernel\": false},"
                   " {\"name\": \"PAPI_TOT_CYC\", \"value\": 200, \"includes_kernel\": false},"
                   " {\"name\": \"branch-misses\", \"value\": null, \"includes_kernel\": true},"
                   " {\"name\": \"branches\", \"value\": 5, \"includes_kernel\": true},"
                   " {\"name\": \"PAPI_L1_DCM\", \"value\": 5, \"includes_kernel\": false},"
                   " {\"name\": \"PAPI_L1_DCA\", \"value\": 50, \"includes_kernel\": false}]",
                   0, NULL);
    g_autoptr(Json) ratios = ratios_derive(events);
    ck_assert_uint_eq(json_array_size(ratios), 2);
    ck_assert_double_eq(row_get(json_array_get(ratios, 0), "value"), 1.5);
    ck_assert_double_eq(row_get(json_array_get(ratios, 1), "value"), 0.1);
}
END_TEST

START_TEST(intervals_hold_the_truth_19_times_in_20)
{
    static const size_t counts[] = {3, 10, 50};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int held = 0;
    for (int trial = 0; trial < 2000; trial++) {
        double values[50];
        for (size_t i = 0; i < counts[_i]; i++)
            values[i] = 7 + sqrt(-2 * log(1 - g_rand_double(random))) *
                                cos(2 * M_PI * g_rand_double(random));
        const struct estimate estimate = statistics_trimmed_mean(values, counts[_i]);
        held += fabs(estimate.value - 7) <= estimate.margin;
    }
    ck_assert_double_eq_tol(held / 20.0, 95, 2.5);
}
END_TEST

START_TEST(the_thresholds_for_cycles)
{
    g_autoptr(GArray) thresholds = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    threshold_steps(2e8, 5000, thresholds);
    ck_assert_uint_eq(thresholds->len, 15);
    ck_assert_uint_eq(g_array_index(thresholds, uint64_t, 0), 200000000);
    ck_assert_uint_eq(g_array_index(thresholds, uint64_t, 2), 50000000);
    ck_assert_uint_eq(g_array_index(thresholds, uint64_t, 14), 5000);
}
END_TEST

/* Ten turns of a second each, where 1,000 units a second is the undisturbed speed. */
static struct threshold_turns ten_turns(uint64_t threshold, double work, double interrupts)
{
    const struct threshold_turns measured = {
        threshold, .turns = g_array_new(FALSE, FALSE, sizeof(struct turn))};
    for (int i = 0; i < 10; i++)
        g_array_append_vals(measured.turns, &(struct turn){{work, 1, interrupts}, 1000}, 1);
    return measured;
}

START_TEST(a_row_follows_its_definitions)
{
    /* A unit makes 1,000 events, so 800 units call for 8,000 interrupts. */
    const struct threshold_turns reference = ten_turns(10000, 1000, 100),
                                 measured = ten_turns(100, 800, 2000);
    g_autoptr(Json) row = threshold_describe(&measured, &reference, 1000);
    ck_assert_double_eq_tol(row_get(row, "overhead_percent"), 20, 1e-9);
    ck_assert_double_eq_tol(row_get(row, "throttle_percent"), 75, 1e-9);
    ck_assert_double_eq_tol(row_get(row, "work_per_second"), 800, 1e-9);
    ck_assert_double_eq_tol(row_get(row, "seconds_per_sample"), 1e-4, 1e-12);
    ck_assert(json_is_true(json_object_get(row, "steady")));

    /* One disturbed turn marks the row, and leaves its figure alone. */
    struct slice *slice = &g_array_index(measured.turns, struct turn, 3).slice;
    *(_i == 0 ? &slice->work : &slice->interrupts) *= 0.7;
    g_autoptr(Json) disturbed = threshold_describe(&measured, &reference, 1000);
    ck_assert(json_is_false(json_object_get(disturbed, "steady")));
    ck_assert_double_eq_tol(row_get(disturbed, "overhead_percent"), 20, 1e-9);

    slice->stalled = true;
    g_autoptr(Json) stalled = threshold_describe(&measured, &reference, 1000);
    ck_assert_double_eq(row_get(stalled, "overhead_percent"), 100);
    ck_assert(json_is_null(json_object_get(stalled, "throttle_percent")));
    g_array_unref(measured.turns);
    g_array_unref(reference.turns);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("figures");
    TCase *cases = tcase_create("all");
    tcase_add_loop_test(cases, formulas_of_derived_events, 0, G_N_ELEMENTS(FORMULAS));
    tcase_add_test(cases, a_ratio_needs_both_counts_from_the_same_code);
    tcase_add_loop_test(cases, intervals_hold_the_truth_19_times_in_20, 0, 3);
    tcase_add_test(cases, the_thresholds_for_cycles);
    tcase_add_loop_test(cases, a_row_follows_its_definitions, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
