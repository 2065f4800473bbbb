/* However coarsely the page's cells are summed, no weight is lost or moves to another stack. */
#include "report/flame/cells.h"
#include "tests/support/suite.h"

enum {
    RUNS = 3,
    THREADS = 12,
    NODES = 50,
    SAMPLES = 60000,
};

static struct profile_function function;
static struct profile_frame frame;
static struct profile_node nodes[NODES];
static struct profile_event events[2];
static struct profile_run runs[RUNS];
static struct profile_thread threads[THREADS];
static struct profile_sample samples[SAMPLES];
static struct profile_tally tallies[SAMPLES];

static struct profile random_profile(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t i = 0; i < THREADS; i++) {
        threads[i] = (struct profile_thread){.run = i % RUNS, .tid = i, .rank = NO_RANK};
        runs[i % RUNS].has_times = true;
    }
    for (uint32_t i = 0; i < SAMPLES; i++) {
        const struct profile_tally tally = {
            .weight = g_rand_int(random),
            .samples = 1,
            .node = g_rand_int(random) % NODES,
            .thread = i / (SAMPLES / THREADS),
            .event = g_rand_int(random) % 2,
        };
        tallies[i] = tally;
        samples[i] = (struct profile_sample){i % (SAMPLES / THREADS) * 1000000ULL, tally.weight,
                                             tally.node, tally.thread, tally.event};
    }
    return (struct profile){
        &function,
        &frame,
        nodes,
        tallies,
        events,
        runs,
        threads,
        .samples = samples,
        .node_count = NODES,
        .tally_count = SAMPLES,
        .run_count = RUNS,
        .thread_count = THREADS,
        .event_count = 2,
        .sample_count = SAMPLES,
    };
}

static const struct {
    uint32_t limit, bins, lanes;
} cases[] = {
    {1000000, 250, THREADS}, {20000, 10, THREADS}, {2000, 1, THREADS}, {500, 1, RUNS}, {100, 1, 0},
};

START_TEST(sums_survive_coarsening)
{
    function.marker = _i == 1 ? MARKER_WAITING : MARKER_COUNT;
    const struct profile profile = random_profile();
    struct cells cells;
    cells_build(&cells, &profile, cases[_i].limit);
    ck_assert_uint_le(cells.count, cases[_i].limit);
    ck_assert_uint_eq(cells.bin_count, cases[_i].bins);
    ck_assert_uint_eq(cells.lanes != NULL ? cells.lanes->count : 0, cases[_i].lanes);

    uint64_t unaccounted[NODES][THREADS][2] = {0}, sample_count = 0;
    for (const struct profile_tally *tally = tallies; tally < tallies + SAMPLES; tally++) {
        const uint32_t lane = cells.lanes != NULL ? cells.lanes->of_thread[tally->thread] : 0;
        unaccounted[tally->node][lane][tally->event] += tally->weight;
    }
    for (const struct cell *cell = cells.cells; cell < cells.cells + cells.count; cell++) {
        const struct flame_slice *slice =
            &g_array_index(cells.slices, struct flame_slice, cell->slice);
        g_assert(slice->bin < cells.bin_count &&
                 (cell == cells.cells || cell[-1].node <= cell->node));
        unaccounted[cell->node][slice->lane][slice->event] -= cell->sum.weight;
        sample_count += cell->sum.samples;
    }
    static const uint64_t nothing[NODES][THREADS][2];
    ck_assert(memcmp(unaccounted, nothing, sizeof unaccounted) == 0);
    ck_assert_uint_eq(sample_count, SAMPLES);
    cells_clear(&cells);
}
END_TEST

START_TEST(a_long_wait_fills_the_bins_before_it)
{
    struct profile profile = random_profile();
    function.marker = MARKER_WAITING;
    samples[0] = (struct profile_sample){.time_ns = 1002, .weight = 100};
    profile.sample_count = 1;
    struct cells cells;
    cells_build(&cells, &profile, 1000);
    ck_assert_uint_eq(cells.bin_ns, 5);
    ck_assert_uint_eq(cells.count, 21);
    for (uint32_t i = 0; i < cells.count; i++) {
        const uint32_t bin =
            g_array_index(cells.slices, struct flame_slice, cells.cells[i].slice).bin;
        ck_assert_uint_eq(cells.cells[i].sum.weight, bin == 200 ? 2 : bin == 180 ? 3 : 5);
    }
    cells_clear(&cells);
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("cells");
    TCase *tests = tcase_create("cells");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, sums_survive_coarsening, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, a_long_wait_fills_the_bins_before_it);
    suite_add_tcase(suite, tests);
    return suite;
}
