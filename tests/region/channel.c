#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "tests/region/support.h"

static void expect_file(const char *path, const char *expected)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    ck_assert_msg(prof_recording_read(path, describe_snapshot, lines) >= 0, "%s", prof_error());
    ck_assert_msg(strcmp(lines->str, expected) == 0, "%s holds %.500s", path, lines->str);
}

START_TEST(channels_are_independent)
{
    prof_channel *early = started_channel(PROF_TRACE);
    prof_channel *late = prof_channel_create(PROF_TRACE);
    prof_channel *totals = started_channel(PROF_AGGREGATE);
    PROF_LOOP_BEGIN("steps");
    PROF_ATTRIBUTE_BEGIN_STRING("solver", "cg");
    PROF_ITERATION_BEGIN("steps", -7);
    prof_channel_start(late);
    PROF_ATTRIBUTE_END("solver");
    prof_channel_stop(early);
    visit("a");
    PROF_ITERATION_END("steps");
    PROF_LOOP_END("steps");
    expect_flush(early, "B steps /steps\n"
                        "b solver /steps solver=cg\n"
                        "b steps /steps solver=cg steps=-7\n"
                        "e solver /steps solver=cg steps=-7\n");
    prof_channel_destroy(early);
    expect_flush(late, "e solver /steps solver=cg steps=-7\n"
                       "B a /steps/a steps=-7\n"
                       "E a /steps/a steps=-7\n"
                       "e steps /steps steps=-7\n"
                       "E steps /steps\n");
    expect_flush(late, "");
    expect_flush(totals, "T steps /steps x1\nT a /steps/a x1\n");
    expect_flush(totals, "");
}

static void note_time(const prof_snapshot *snapshot, void *data)
{
    double **next = data;
    *(*next)++ = prof_snapshot_get_type(snapshot) == PROF_SNAPSHOT_TOTAL
                     ? prof_snapshot_exclusive(snapshot)
                     : (double)prof_snapshot_time_ns(snapshot) / 1e9;
    ck_assert_str_eq(prof_snapshot_kind(snapshot, 0), "phase");
    ck_assert_ptr_null(prof_snapshot_region(snapshot, 2));
}

START_TEST(times_are_the_monotonic_clock)
{
    prof_channel *trace = started_channel(PROF_TRACE);
    prof_channel *totals = started_channel(PROF_AGGREGATE);
    double clock[5] = {seconds_now()};
    for (int i = 0; i < 4; i++) {
        i < 2 ? PROF_PHASE_BEGIN("p") : PROF_PHASE_END("p");
        clock[i + 1] = seconds_now();
        spin(0.002);
    }
    double times[6];
    double *next = times;
    ck_assert_int_eq(prof_channel_write(trace, "t.prof"), 4);
    ck_assert_int_eq(prof_recording_read("t.prof", note_time, &next), 4);
    ck_assert_int_eq(prof_channel_flush(totals, note_time, &next), 2);
    for (int i = 0; i < 4; i++) {
        ck_assert_double_ge(times[i], clock[i] + (i > 0 ? 0.002 : 0) - 1e-5);
        ck_assert_double_le(times[i], clock[i + 1] + 1e-5);
    }
    assert_between(times[5], times[2] - times[1], times[2] - times[1]);
    assert_between(times[4] + times[5], times[3] - times[0], times[3] - times[0]);
}

/* What a random program has open, kept by the test itself. */
struct random_program {
    GRand *random;
    GPtrArray *regions;
    GPtrArray *attributes; /* "key=value" */
};

static void expect_line(const struct random_program *program, GString *lines, char type,
                        const char *name)
{
    if (lines == NULL)
        return;
    g_string_append_printf(lines, "%c %s ", type, name);
    for (guint i = 0; i < program->regions->len; i++)
        g_string_append_printf(lines, "/%s", (char *)program->regions->pdata[i]);
    for (guint i = 0; i < program->attributes->len; i++)
        g_string_append_printf(lines, " %s", (char *)program->attributes->pdata[i]);
    g_string_append_c(lines, '\n');
}

static void toggle_attribute(struct random_program *program, GString *lines)
{
    const char key[] = {(char)g_rand_int_range(program->random, 'k', 'p'), '\0'};
    const bool may_end = g_rand_int(program->random) % 8 != 0;
    for (guint i = program->attributes->len; may_end && i-- > 0;)
        if (*(char *)program->attributes->pdata[i] == *key) {
            PROF_ATTRIBUTE_END(key);
            expect_line(program, lines, 'e', key);
            g_ptr_array_remove_index(program->attributes, i);
            return;
        }
    const int size = g_rand_int_range(program->random, 0, 64);
    if (g_rand_boolean(program->random)) {
        const int64_t value = (int64_t)((uint64_t)g_rand_int(program->random) << size);
        PROF_ATTRIBUTE_BEGIN_INT(key, value);
        g_ptr_array_add(program->attributes, g_strdup_printf("%s=%" G_GINT64_FORMAT, key, value));
    } else {
        g_autofree char *value = g_strnfill(size == 63 ? 4095 : size, 'v');
        PROF_ATTRIBUTE_BEGIN_STRING(key, value);
        g_ptr_array_add(program->attributes, g_strdup_printf("%s=%s", key, value));
    }
    expect_line(program, lines, 'b', key);
}

static void annotate_at_random(struct random_program *program, GString *lines)
{
    const int choice = g_rand_int_range(program->random, 0, 20);
    if (choice < 7) {
        toggle_attribute(program, lines);
    } else if (choice < 13 || program->regions->len == 0) {
        char *name = g_strdup_printf("r%d", g_rand_int_range(program->random, 0, 4));
        PROF_BEGIN_KIND(choice % 2 ? "mine" : NULL, name);
        g_ptr_array_add(program->regions, name);
        expect_line(program, lines, 'B', name);
    } else {
        const char *name = program->regions->pdata[program->regions->len - 1];
        PROF_END(name);
        expect_line(program, lines, 'E', name);
        g_ptr_array_set_size(program->regions, (int)program->regions->len - 1);
    }
}

START_TEST(every_snapshot_arrives_once_by_any_mix_of_flushes)
{
    capture_stderr();
    struct random_program program = {g_rand_new_with_seed(5),
                                     g_ptr_array_new_with_free_func(g_free),
                                     g_ptr_array_new_with_free_func(g_free)};
    prof_channel *channel = prof_channel_create(PROF_TRACE);
    g_autoptr(GString) in_file = g_string_new(NULL);
    g_autoptr(GString) pending = g_string_new(NULL);
    for (int round = 0; round < 150; round++) {
        const bool runs = g_rand_int(program.random) % 4 != 0;
        runs ? prof_channel_start(channel) : prof_channel_stop(channel);
        for (int left = g_rand_int_range(program.random, 0, 1500); left > 0; left--)
            annotate_at_random(&program, runs ? pending : NULL);
        const int way = g_rand_int_range(program.random, 0, 3);
        if (way == 0) {
            expect_flush(channel, pending->str);
        } else if (way == 1) {
            ck_assert_int_ge(prof_channel_write(channel, "t.prof"), 0);
            g_string_append(in_file, pending->str);
        }
        if (way < 2)
            g_string_truncate(pending, 0);
    }
    expect_file("t.prof", in_file->str);
    ck_assert_int_eq(prof_mistake_count(), 0);
    ck_assert(!g_file_test("t.prof.old", G_FILE_TEST_EXISTS));
    g_rand_free(program.random);
    g_ptr_array_unref(program.regions);
    g_ptr_array_unref(program.attributes);
}

enum {
    THREADS = 4,
    STEPS = 100000,
    SNAPSHOTS = THREADS * STEPS * 4,
};
static atomic_int finished;

static void *iterate(void *unused)
{
    for (int i = 0; i < STEPS; i++) {
        PROF_ITERATION("steps", i);
        visit(i % 2 ? "odd" : "even");
    }
    finished++;
    return unused;
}

struct iteration_check {
    uint64_t time[THREADS + 1];
    int64_t count;
    int64_t wrong;
};

static void check_iteration(const prof_snapshot *snapshot, void *data)
{
    struct iteration_check *check = data;
    uint64_t *time = &check->time[prof_snapshot_thread(snapshot)];
    const int64_t step = prof_snapshot_int(snapshot, "steps", -1);
    const char *region = prof_snapshot_region(snapshot, 0);
    check->wrong += step < 0 || prof_snapshot_time_ns(snapshot) < *time ||
                    (region != NULL && strcmp(region, step % 2 ? "odd" : "even") != 0);
    *time = prof_snapshot_time_ns(snapshot);
    check->count++;
}

START_TEST(flushes_while_threads_trace)
{
    prof_channel *roomy = started_channel(PROF_TRACE);
    prof_channel *tight = started_channel(PROF_TRACE);
    prof_channel_set_limit(tight, 1);
    GThread *threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new(NULL, iterate, NULL);
    struct iteration_check from_tight = {0};
    int64_t written = 0;
    for (bool is_last = false; !is_last;) {
        is_last = finished == THREADS;
        written += prof_channel_write(roomy, "t.prof");
        prof_channel_flush(tight, check_iteration, &from_tight);
        prof_channel_destroy(started_channel(PROF_TRACE));
    }
    for (int i = 0; i < THREADS; i++)
        g_thread_join(threads[i]);

    struct iteration_check from_file = {0};
    ck_assert_int_eq(written, SNAPSHOTS);
    ck_assert_int_eq(prof_recording_read("t.prof", check_iteration, &from_file), SNAPSHOTS);
    ck_assert_int_eq(from_file.wrong, 0);
    ck_assert_int_eq(from_tight.count + prof_channel_dropped(tight), SNAPSHOTS);
    ck_assert_int_eq(from_tight.wrong, 0);
}

START_TEST(a_full_trace_drops_counts_and_recovers)
{
    prof_channel *channel = started_channel(PROF_TRACE);
    prof_channel_set_limit(channel, 100000);
    iterate(NULL);
    const int64_t kept = prof_channel_flush(channel, NULL, NULL);
    ck_assert_int_gt(kept, 10000);
    ck_assert_int_le(kept, 100000 / 2);
    ck_assert_int_eq(kept + prof_channel_dropped(channel), 4 * STEPS);
    visit("later");
    expect_flush(channel, "B later /later\nE later /later\n");
}

START_TEST(a_snapshot_takes_at_most_eight_bytes)
{
    prof_channel *channel = started_channel(PROF_TRACE);
    iterate(NULL);
    ck_assert_int_eq(prof_channel_write(channel, "t.prof"), 4 * STEPS);
    struct stat status;
    ck_assert_int_eq(stat("t.prof", &status), 0);
    ck_assert_int_le(status.st_size, 8 * 4 * STEPS);
}

START_TEST(writing_destroys_nothing)
{
    prof_channel *first = started_channel(PROF_AGGREGATE);
    visit("a");
    g_file_set_contents("notes.txt", "precious", -1, NULL);
    ck_assert_int_eq(prof_channel_write(first, "notes.txt"), -1);
    ck_assert_ptr_nonnull(strstr(prof_error(), "notes.txt exists and is not a recording"));
    ck_assert_int_eq(prof_channel_write(first, "absent/t.prof"), -1);
    ck_assert_int_eq(errno, ENOENT);
    ck_assert_int_eq(prof_channel_write(first, "t.prof"), 1);

    prof_channel *second = started_channel(PROF_AGGREGATE);
    visit("b");
    ck_assert_int_eq(prof_channel_write(second, "t.prof"), 1);
    expect_file("t.prof.old", "T a /a x1\n");
    expect_file("t.prof", "T b /b x1\n");
}

START_TEST(a_full_disk_loses_nothing)
{
    prof_channel *channel = started_channel(PROF_TRACE);
    visit("first");
    ck_assert_int_eq(prof_channel_write(channel, "t.prof"), 2);
    iterate(NULL);
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, before.rlim_max});
    const int64_t failed = prof_channel_write(channel, "t.prof");
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(failed, -1);
    expect_file("t.prof", "B first /first\nE first /first\n");
    ck_assert_int_eq(prof_channel_write(channel, "t.prof"), 4 * STEPS);
    ck_assert_int_eq(prof_recording_read("t.prof", NULL, NULL), 4 * STEPS + 2);
}

START_TEST(damaged_files_are_refused)
{
    prof_channel *channel = started_channel(PROF_TRACE);
    visit("a");
    prof_channel_write(channel, "t.prof");
    struct stat status;
    ck_assert_int_eq(stat("t.prof", &status), 0);
    for (off_t length = status.st_size; length-- > 0;) {
        ck_assert_int_eq(truncate("t.prof", length), 0);
        ck_assert_int_eq(prof_recording_read("t.prof", NULL, NULL), -1);
    }
    ck_assert_int_eq(prof_recording_read(".", NULL, NULL), -1);
}

static void flush_again(const prof_snapshot *snapshot, void *channel)
{
    visit(prof_snapshot_name(snapshot));
    ck_assert_int_eq(prof_channel_flush(channel, NULL, NULL), -1);
    ck_assert_int_eq(errno, EDEADLK);
}

START_TEST(a_callback_may_annotate_but_not_flush)
{
    prof_channel *channel = started_channel(PROF_TRACE);
    visit("a");
    ck_assert_int_eq(prof_channel_flush(channel, flush_again, channel), 2);
    ck_assert_int_eq(prof_channel_flush(channel, NULL, NULL), 4);
}

SUITE_OF("channel", channels_are_independent, times_are_the_monotonic_clock,
         every_snapshot_arrives_once_by_any_mix_of_flushes, flushes_while_threads_trace,
         a_full_trace_drops_counts_and_recovers, a_snapshot_takes_at_most_eight_bytes,
         writing_destroys_nothing, a_full_disk_loses_nothing, damaged_files_are_refused,
         a_callback_may_annotate_but_not_flush)
