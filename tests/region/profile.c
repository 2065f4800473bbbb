#include <errno.h>
#include <stdatomic.h>

#include "tests/region/support.h"

static double sum_of_exclusive(const prof_times *times)
{
    double sum = 0;
    for (size_t i = 0; i < prof_times_count(times); i++)
        sum += prof_times_exclusive(times, prof_times_name(times, i));
    return sum;
}

START_TEST(known_lengths)
{
    const double start = seconds_now();
    prof_profile *profile = started_profile();
    const double outside = spin(0.005);
    PROF_BEGIN("outer");
    const double own = spin(0.01);
    double inner = 0;
    for (int i = 0; i < 3; i++) {
        PROF_BEGIN("inner");
        inner += spin(0.01);
        PROF_END("inner");
    }
    PROF_END("outer");
    prof_profile_stop(profile);
    const double slack = seconds_now() - start - outside - own - inner;

    prof_times *times = prof_profile_query(profile, NULL);
    ck_assert_int_eq(prof_times_count(times), 2);
    ck_assert_str_eq(prof_times_name(times, 0), "inner");
    ck_assert_ptr_null(prof_times_name(times, 2));
    ck_assert_int_eq(prof_times_visits(times, "inner"), 3);
    ck_assert_int_eq(prof_times_visits(times, "absent"), 0);
    assert_between(prof_times_inclusive(times, "inner"), inner, inner + slack);
    assert_between(prof_times_exclusive(times, "outer"), own, own + slack);
    assert_between(prof_times_inclusive(times, "outer"), own + inner, own + inner + slack);
    assert_between(prof_times_profiled(times) - prof_times_selected(times), outside,
                   outside + slack);
    assert_same_time(sum_of_exclusive(times), prof_times_selected(times));
    prof_times_free(times);
    prof_profile_destroy(profile);
}

static void recurse(int depth)
{
    PROF_FUNCTION();
    PROF_SCOPE("between");
    spin(0.001);
    if (depth > 1)
        recurse(depth - 1);
}

START_TEST(recursion_counts_once)
{
    prof_profile *profile = started_profile();
    recurse(10);
    prof_times *times = prof_profile_query(profile, NULL);
    ck_assert_int_eq(prof_times_visits(times, "recurse"), 10);
    ck_assert_double_ge(prof_times_selected(times), 0.0099);
    assert_same_time(prof_times_inclusive(times, "recurse"), prof_times_selected(times));
    assert_same_time(sum_of_exclusive(times), prof_times_selected(times));
    prof_times_free(times);
}

START_TEST(other_kinds_leave_their_time_with_the_parent)
{
    prof_profile *profile = started_profile();
    {
        PROF_PHASE("solve");
        PROF_SCOPE_KIND("io", "read");
        spin(0.002);
        PROF_PHASE("parse");
        spin(0.001);
    }
    visit("plain");
    prof_profile_stop(profile);

    prof_times *all = prof_profile_query(profile, NULL);
    prof_times *phases = prof_profile_query(profile, "phase");
    prof_times *io = prof_profile_query(profile, "io");
    prof_times *loops = prof_profile_query(profile, "loop");
    ck_assert_int_eq(prof_times_count(phases), 2);
    assert_same_time(prof_times_exclusive(phases, "solve"),
                     prof_times_exclusive(all, "solve") + prof_times_exclusive(all, "read"));
    assert_same_time(prof_times_selected(phases), prof_times_inclusive(all, "solve"));
    assert_same_time(sum_of_exclusive(phases), prof_times_selected(phases));
    assert_same_time(prof_times_exclusive(io, "read"), prof_times_inclusive(all, "read"));
    ck_assert_ptr_nonnull(loops);
    ck_assert_int_eq(prof_times_count(loops), 0);
    assert_same_time(prof_times_profiled(loops), prof_times_profiled(all));
    prof_times_free(all);
    prof_times_free(phases);
    prof_times_free(io);
    prof_times_free(loops);

    ck_assert_ptr_null(prof_profile_query(profile, "fnction"));
    ck_assert_int_eq(errno, EINVAL);
    ck_assert_ptr_nonnull(strstr(prof_error(), "unknown kind \"fnction\""));
}

START_TEST(start_stop_and_clear_inside_a_region)
{
    prof_profile *profile = prof_profile_create();
    PROF_BEGIN("main");
    double least = 0;
    double most = 0;
    for (int round = 0; round < 3; round++) {
        spin(0.005);
        visit("unseen");
        const double start = seconds_now();
        prof_profile_start(profile);
        least += spin(0.002);
        if (round == 2)
            PROF_END("main");
        prof_profile_stop(profile);
        most += seconds_now() - start;
    }
    prof_times *times = prof_profile_query(profile, NULL);
    ck_assert_int_eq(prof_times_count(times), 1);
    assert_between(prof_times_inclusive(times, "main"), least, most);
    assert_between(prof_times_profiled(times), least, most);
    prof_times_free(times);

    prof_profile_start(profile);
    PROF_BEGIN("open");
    spin(0.005);
    const double start = seconds_now();
    prof_profile_clear(profile);
    least = spin(0.002);
    times = prof_profile_query(profile, NULL);
    ck_assert_int_eq(prof_times_count(times), 1);
    assert_between(prof_times_inclusive(times, "open"), least, seconds_now() - start);
    prof_times_free(times);
    PROF_END("open");
    ck_assert_int_eq(prof_mistake_count(), 0);
}

START_TEST(profiles_are_independent)
{
    prof_profile *first = started_profile();
    visit("step");
    prof_profile *second = started_profile();
    visit("step");
    prof_profile_stop(first);
    visit("step");
    visit("step");
    ck_assert_int_eq(visits_so_far(first, "step"), 2);
    prof_profile_clear(first);
    prof_profile_destroy(first);
    ck_assert_int_eq(visits_so_far(second, "step"), 3);
}

START_TEST(regions_that_straddle_a_time_with_no_profile)
{
    PROF_BEGIN("before");
    ck_assert(!prof_is_tracking());
    prof_profile *profile = started_profile();
    PROF_END("before");
    PROF_BEGIN("stale");
    prof_profile_destroy(profile);
    g_thread_join(g_thread_new(NULL, (GThreadFunc)(void (*)(void))visit, "disables tracking"));
    PROF_END("stale");
    ck_assert(!prof_is_tracking());

    profile = started_profile();
    visit("after");
    prof_times *times = prof_profile_query(profile, NULL);
    ck_assert_int_eq(prof_times_count(times), 1);
    ck_assert_int_eq(prof_mistake_count(), 0);
    prof_times_free(times);
}

START_TEST(names_built_at_run_time)
{
    prof_profile *profile = started_profile();
    char name[32];
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < 5000; i++) {
            snprintf(name, sizeof name, "level %d", i);
            PROF_SCOPE(name);
            snprintf(name, sizeof name, "overwritten");
        }
    prof_times *times = prof_profile_query(profile, NULL);
    ck_assert_int_eq(prof_times_count(times), 5000);
    ck_assert_int_eq(prof_times_visits(times, "level 4321"), 2);
    ck_assert_int_eq(prof_mistake_count(), 0);
    prof_times_free(times);
}

enum {
    STEPS = 100000
};
static atomic_int finished;

static void *work(void *unused)
{
    for (int i = 0; i < STEPS; i++) {
        PROF_SCOPE("step");
        visit("part");
    }
    finished++;
    return unused;
}

START_TEST(queries_while_threads_come_and_go)
{
    const double start = seconds_now();
    prof_profile *profile = started_profile();
    for (int wave = 1; wave <= 3; wave++) {
        GThread *threads[4];
        for (int i = 0; i < 4; i++)
            threads[i] = g_thread_new(NULL, work, NULL);
        while (finished < 4 * wave) {
            prof_profile_destroy(started_profile());
            prof_times *times = prof_profile_query(profile, NULL);
            assert_same_time(sum_of_exclusive(times), prof_times_selected(times));
            assert_between(prof_times_selected(times), 0, prof_times_profiled(times));
            assert_between(prof_times_profiled(times), 0, 5 * (seconds_now() - start));
            prof_times_free(times);
        }
        for (int i = 0; i < 4; i++)
            g_thread_join(threads[i]);
    }
    ck_assert_int_eq(visits_so_far(profile, "part"), 12 * STEPS);
}

START_TEST(a_forked_child_starts_afresh_inside_its_regions)
{
    prof_profile *profile = started_profile();
    prof_channel *trace = started_channel(PROF_TRACE);
    PROF_BEGIN("pool");
    PROF_ATTRIBUTE_BEGIN_STRING("role", "worker");
    visit("before");
    spin(0.01);
    const double start = seconds_now();
    const pid_t child = fork();
    if (child == 0) {
        visit("child");
        const double least = spin(0.002);
        PROF_END("pool");
        prof_times *times = prof_profile_query(profile, NULL);
        ck_assert_int_eq(prof_times_count(times), 2);
        assert_between(prof_times_inclusive(times, "pool"), least, seconds_now() - start);
        expect_flush(trace, "B child /pool/child role=worker\n"
                            "E child /pool/child role=worker\n"
                            "E pool /pool role=worker\n");
        _exit((int)prof_mistake_count());
    }
    expect_clean_exit(child);
    PROF_ATTRIBUTE_END("role");
    PROF_END("pool");
    ck_assert_int_eq(visits_so_far(profile, "child"), 0);
    ck_assert_int_eq(prof_channel_flush(trace, NULL, NULL), 6);
    prof_channel_destroy(trace);
}

START_TEST(summary_keeps_names_as_text)
{
    prof_profile *profile = started_profile();
    visit("two\nlines\033[2J");
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    ck_assert_int_eq(prof_profile_print(profile, NULL, out), 0);
    ck_assert_int_eq(prof_profile_print(profile, "nonsense", out), -1);
    fclose(out);
    ck_assert_ptr_nonnull(strstr(text, " 1  two\\x0alines\\x1b[2J\n"));
    ck_assert_ptr_nonnull(strstr(text, "s profiled\n"));
}

SUITE_OF("profile", known_lengths, recursion_counts_once,
         other_kinds_leave_their_time_with_the_parent, start_stop_and_clear_inside_a_region,
         profiles_are_independent, regions_that_straddle_a_time_with_no_profile,
         names_built_at_run_time, queries_while_threads_come_and_go,
         a_forked_child_starts_afresh_inside_its_regions, summary_keeps_names_as_text)
