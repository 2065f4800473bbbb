/* The writer, the reader and merge, against random recordings whose contents are known. */

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

#include "format/container.h"
#include "format/directory.h"
#include "format/merge.h"
#include "format/writer.h"
#include "symbols/naming.h"
#include "tests/format/hostile.h"
#include "tests/format/random_run.h"
#include "tests/support/suite.h"

static char *scratch;
static GError *error;

static void enter_scratch(void)
{
    scratch = g_dir_make_tmp("test-recording-XXXXXX", NULL);
    ck_assert_int_eq(g_chdir(scratch), 0);
}

static void remove_scratch(void)
{
    g_autoptr(GDir) listing = g_dir_open(scratch, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;)
        g_unlink(name);
    g_rmdir(scratch);
    g_free(scratch);
    g_clear_error(&error);
}

static struct profile *load(const char *path)
{
    g_clear_error(&error);
    return profile_load((const char *[]){path, NULL},
                        &(struct profile_request){.with_samples = true}, &error);
}

static void save(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "w");
    ck_assert(file != NULL && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static struct profile *load_bytes(const void *data, size_t size)
{
    g_unlink("bytes.prof");
    save("bytes.prof", data, size);
    return load("bytes.prof");
}

static char *random_bytes(uint32_t seed, uint32_t samples, size_t *size)
{
    random_run_write(&(struct random_run){seed, samples}, "random.prof", NULL);
    char *data;
    ck_assert(g_file_get_contents("random.prof", &data, size, NULL));
    return data;
}

static void expect_error(const void *result, const char *part)
{
    ck_assert_ptr_null(result);
    ck_assert_msg(strstr(error->message, part) != NULL, "%s", error->message);
    g_clear_error(&error);
}

static struct writer *open_simple(const char *path, const char *host)
{
    static const struct recording_event event = {"faults", "perf", "", .threshold = 1};
    struct writer *writer = writer_open(
        path, &(struct recording_run){.host = host, .events = &event, .event_count = 1}, &error);
    if (writer != NULL)
        writer_add_thread(writer, &(struct recording_thread){1, 1, "app", "app"});
    return writer;
}

static void expect_host(const char *path, const char *host)
{
    g_autoptr(Profile) profile = load(path);
    ck_assert_ptr_nonnull(profile);
    ck_assert_str_eq(profile->runs[0].host, host);
}

START_TEST(numbers_survive_and_overruns_fail)
{
    struct buffer buffer = {0};
    for (unsigned bits = 0; bits < 64; bits++)
        buffer_put(&buffer, zigzag(-((uint64_t)1 << bits)));
    struct cursor cursor = {buffer.data, buffer.data + buffer.size, false};
    for (unsigned bits = 0; bits < 64; bits++)
        ck_assert_uint_eq(unzigzag(cursor_get(&cursor)), -((uint64_t)1 << bits));
    ck_assert(!cursor.failed);
    ck_assert_str_eq(cursor_get_string(&cursor), "");
    ck_assert(cursor.failed);
    buffer_free(&buffer);

    const uint8_t example[] = {0xe5, 0x8e, 0x26, 0x05, 'a'};
    cursor = (struct cursor){example, example + sizeof example, false};
    ck_assert_uint_eq(cursor_get(&cursor), 624485);
    ck_assert(cursor_get_column(&cursor).failed);
}

START_TEST(what_is_written_is_read)
{
    /* The last is long enough to need several chunks of each kind. */
    const uint32_t samples = _i < 10 ? (uint32_t)(_i * _i * 20) : 150000;
    g_autoptr(GHashTable) written = stack_weights_new();
    random_run_write(&(struct random_run){(uint32_t)_i, samples}, "a.prof", written);
    g_autoptr(Profile) profile = load("a.prof");
    ck_assert(profile->is_complete);
    ck_assert_str_eq(profile->runs[0].command, "app 'a b'");
    g_autoptr(GHashTable) read = stack_weights_of(profile);
    ck_assert(stack_weights_equal(written, read));

    ck_assert_uint_eq(profile->sample_count, samples);
    uint64_t milliseconds = 0;
    for (uint32_t i = 0; i < samples; i++)
        milliseconds += profile->samples[i].time_ns / 1000000 + 1;
    ck_assert_uint_eq(milliseconds, samples * (samples + (uint64_t)1) / 2);
}

START_TEST(every_truncation_gives_what_is_whole)
{
    size_t size;
    g_autofree char *data = random_bytes(3, 20, &size);
    uint32_t samples = 0, steps = 0;
    for (size_t length = 0; length < size; length++) {
        g_autoptr(Profile) profile = load_bytes(data, length);
        if (profile == NULL) {
            ck_assert_uint_lt(length, 200);
            expect_error(profile, length == 0 ? "empty" : "truncated");
            continue;
        }
        ck_assert(!profile->is_complete);
        ck_assert_ptr_nonnull(strstr(profile->warnings->pdata[0], "incomplete"));
        ck_assert_uint_ge(profile->sample_count, samples);
        steps += profile->sample_count > samples;
        samples = profile->sample_count;
    }
    ck_assert_uint_eq(samples, 20);
    ck_assert_uint_ge(steps, 2);
}

START_TEST(no_flipped_bit_changes_the_result_silently)
{
    size_t size;
    g_autofree char *data = random_bytes(4, 10, &size);
    g_autoptr(Profile) sound = load("random.prof");
    g_autoptr(GHashTable) expected = stack_weights_of(sound);
    for (size_t at = 0; at < size; at++) {
        data[at] = (char)(data[at] ^ 1 << at % 8);
        g_autoptr(Profile) profile = load_bytes(data, size);
        data[at] = (char)(data[at] ^ 1 << at % 8);
        if (profile != NULL) {
            g_autoptr(GHashTable) read = stack_weights_of(profile);
            ck_assert(profile->is_complete && stack_weights_equal(expected, read));
        }
    }
}

static size_t mutate(uint8_t *data, size_t size, size_t room)
{
    const size_t at = g_random_int() % (size + 1);
    if (g_random_int() % 8 == 0)
        return at;
    const size_t length = MIN(g_random_boolean() ? 1 : 9, room - at);
    memset(data + at, (int)(g_random_boolean() ? g_random_int() % 4 : g_random_int()), length);
    return MAX(size, at + length);
}

START_TEST(damage_behind_right_checksums_is_harmless)
{
    size_t size;
    g_autofree char *data = random_bytes((uint32_t)_i, 12, &size);
    g_random_set_seed((uint32_t)_i);
    int accepted = 0;
    for (uint32_t seed = 0; seed < 150; seed++) {
        g_autoptr(GBytes) damaged =
            hostile_damage((uint8_t *)data, size, seed + 1000 * (uint32_t)_i, mutate);
        accepted += hostile_exercise(g_bytes_get_data(damaged, NULL), g_bytes_get_size(damaged));
    }
    ck_assert(accepted > 15 && accepted < 135);
}

/* A megabyte of zeros, which the writer must pad to stay within the bound on expansion. */
static struct profile *load_with_chunk(const char *data, size_t size, uint32_t type)
{
    struct container_writer out = {.fd = -1};
    container_put_chunk(&out, CHUNK_END, NULL, 0);
    const size_t end_size = out.pending.size;
    out.pending.size = 0;
    buffer_put_bytes(&out.pending, data, size - end_size);
    struct buffer column = {g_malloc0(1 << 20), 1 << 20, 1 << 20, false};
    container_put_chunk(&out, type, &column, 1);
    container_put_chunk(&out, CHUNK_END, NULL, 0);
    ck_assert_uint_ge(out.pending.size, size + (1 << 20) / CHUNK_MAX_EXPANSION);
    struct profile *profile = load_bytes(out.pending.data, out.pending.size);
    buffer_free(&column);
    container_writer_free(&out);
    return profile;
}

START_TEST(later_versions_are_read_or_refused)
{
    size_t size;
    g_autofree char *data = random_bytes(5, 10, &size);
    g_autoptr(Profile) profile = load_with_chunk(data, size, CHUNK_FIRST_OPTIONAL + 5);
    ck_assert(profile->is_complete && profile->sample_count == 10);
    expect_error(load_with_chunk(data, size, CHUNK_FIRST_OPTIONAL - 1), "newer");
    data[CONTAINER_MAGIC_SIZE]++;
    expect_error(load_bytes(data, size), "newer");
    expect_error(load_bytes("\177ELF\2\1\1\0\0", 9), "neither");
}

START_TEST(a_growing_recording_reads)
{
    struct writer *writer = open_simple("a.prof", "");
    const uint32_t module =
        writer_add_module(writer, &(struct module_file){"/nonexistent/x", .fd = -1});
    const uint32_t stack = writer_intern_frame(writer, WRITER_ROOT, module, 0x10);
    writer_add_sample(writer, &(struct recording_sample){.weight = 7, .stack = stack});
    writer_rename_thread(writer, 0, "renamed");
    ck_assert(writer_flush(writer));
    g_autoptr(Profile) profile = load("a.prof");
    ck_assert(!profile->is_complete && profile->events[0].weight == 7);
    ck_assert_str_eq(profile_node_function(profile, profile->tallies[0].node)->name, "x+0x10");
    ck_assert_str_eq(profile->threads[0].name, "renamed");
    ck_assert(writer_finish(writer, NULL));
}

START_TEST(no_other_file_is_lost)
{
    ck_assert(writer_finish(open_simple("a.prof", "first"), NULL));
    writer_discard(open_simple("a.prof", "discarded"));
    expect_host("a.prof", "first");

    struct writer *second = open_simple("a.prof", "second");
    expect_error(open_simple("a.prof", "third"), "another prof-sample");
    ck_assert(writer_finish(second, NULL));
    expect_host("a.prof", "second");
    expect_host("a.prof.old", "first");

    save("notes", "mine", 4);
    expect_error(open_simple("notes", ""), "left alone");
    g_rename("notes", "a.prof.old");
    expect_error(open_simple("a.prof", ""), "left alone");
    g_autofree char *notes = NULL;
    ck_assert(g_file_get_contents("a.prof.old", &notes, NULL, NULL));
    ck_assert_str_eq(notes, "mine");
    expect_host("a.prof", "second");

    save("empty", "", 0);
    ck_assert(writer_finish(open_simple("empty", "in place"), NULL));
    expect_host("empty", "in place");
    expect_error(open_simple("missing/a.prof", ""), "cannot write");
}

START_TEST(a_discarded_recording_still_gives_a_summary)
{
    struct writer *writer = open_simple("/dev/null", "nowhere");
    g_autofree char *path = writer_readable_path(writer);
    ck_assert(writer_finish(writer, NULL));
    expect_host(path, "nowhere");
}

START_TEST(a_full_disk_keeps_what_fitted)
{
    struct writer *writer = open_simple("a.prof", "");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, limit.rlim_max});
    uint32_t stored = 0;
    for (int i = 0; i < 100; i++) {
        writer_add_sample(writer, &(struct recording_sample){.weight = 1});
        stored += writer_flush(writer);
    }
    const bool is_finished = writer_finish(writer, &error);
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert(!is_finished && stored > 0 && stored < 100);
    expect_error(NULL, "cannot write a.prof");
    g_autoptr(Profile) profile = load("a.prof");
    ck_assert(!profile->is_complete && profile->sample_count == stored);
}

static uint64_t sum_region_times(const struct profile *profile)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < profile->region_time_count; i++) {
        const struct recording_region_times *times = &profile->region_times[i];
        g_autofree char *path = profile_region_path(profile, times->region);
        sum += (times->inclusive_ns + times->visits) * g_str_hash(path) *
               (profile->runs[profile->threads[times->thread].run].rank + 1);
    }
    return sum;
}

START_TEST(any_order_or_grouping_merges_alike)
{
    enum {
        RANKS = 7
    };
    g_autoptr(GRand) random = g_rand_new_with_seed((uint32_t)_i);
    g_autoptr(GHashTable) written = stack_weights_new();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        g_ptr_array_add(files, directory_rank_path(".", rank));
        random_run_write(&(struct random_run){g_rand_int(random), 200, rank, RANKS},
                         files->pdata[rank], written);
    }
    g_autoptr(Profile) unmerged = load(".");

    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (int step = 0; files->len > 1; step++) {
        char *group[RANKS + 1] = {0};
        for (uint32_t i = 0, count = 1 + g_rand_int(random) % files->len; i < count; i++) {
            const uint32_t chosen = g_rand_int(random) % files->len;
            group[i] = g_steal_pointer(&files->pdata[chosen]);
            g_ptr_array_remove_index(files, chosen);
        }
        g_ptr_array_add(files, g_strdup_printf("merged%d.prof", step));
        ck_assert(merge_recordings(files->pdata[files->len - 1], (const char **)group,
                                   &(struct merge){name_all_modules, .warnings = warnings}, NULL));
        for (size_t i = 0; i < RANKS; i++)
            g_free(group[i]);
    }
    g_autoptr(Profile) merged = load(files->pdata[0]);
    g_autoptr(GHashTable) read = stack_weights_of(merged);
    ck_assert(stack_weights_equal(written, read));
    ck_assert(merged->is_complete && merged->run_count == RANKS &&
              merged->cpu_ns == unmerged->cpu_ns);
    ck_assert_uint_eq(sum_region_times(merged), sum_region_times(unmerged));
    uint64_t surplus = 0;
    for (uint32_t event = 0; event < merged->event_count; event++)
        surplus += merged->events[event].samples - unmerged->events[event].samples;
    ck_assert_uint_eq(surplus, 0);

    /* The directory now holds every rank several times over. */
    g_autoptr(Profile) repeated = load(".");
    g_autoptr(GHashTable) once = stack_weights_of(repeated);
    ck_assert(stack_weights_equal(written, once));
}

Suite *make_suite(void)
{
    TCase *tests = tcase_create("recording");
    tcase_add_checked_fixture(tests, enter_scratch, remove_scratch);
    tcase_add_test(tests, numbers_survive_and_overruns_fail);
    tcase_add_loop_test(tests, what_is_written_is_read, 0, 11);
    tcase_add_test(tests, every_truncation_gives_what_is_whole);
    tcase_add_test(tests, no_flipped_bit_changes_the_result_silently);
    tcase_add_loop_test(tests, damage_behind_right_checksums_is_harmless, 0, 6);
    tcase_add_test(tests, later_versions_are_read_or_refused);
    tcase_add_test(tests, a_growing_recording_reads);
    tcase_add_test(tests, no_other_file_is_lost);
    tcase_add_test(tests, a_discarded_recording_still_gives_a_summary);
    tcase_add_test(tests, a_full_disk_keeps_what_fitted);
    tcase_add_loop_test(tests, any_order_or_grouping_merges_alike, 0, 12);
    Suite *suite = suite_create("recording");
    suite_add_tcase(suite, tests);
    return suite;
}
