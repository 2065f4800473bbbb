/* Optional columns, frames that are no addresses, and names that hold for a span of time. */

#include <glib/gstdio.h>

#include "format/merge.h"
#include "format/reader.h"
#include "format/writer.h"
#include "report/fold/fold.h"
#include "symbols/renaming.h"
#include "tests/support/suite.h"

static char *scratch;

static void enter_scratch(void)
{
    scratch = g_dir_make_tmp("extensions-XXXXXX", NULL);
    ck_assert_int_eq(g_chdir(scratch), 0);
}

static void remove_scratch(void)
{
    g_autoptr(GDir) listing = g_dir_open(scratch, 0, NULL);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;)
        g_unlink(name);
    g_rmdir(scratch);
    g_free(scratch);
}

static struct writer *open_writer(const char *path, size_t field_count)
{
    static const struct recording_event event = {"faults", "perf", "", .threshold = 1};
    static const char *const fields[] = {"cpu", "address"};
    const struct recording_run run = {
        .events = &event, .event_count = 1, .fields = fields, .field_count = field_count};
    struct writer *writer = writer_open(path, &run, NULL);
    writer_add_thread(writer, &(struct recording_thread){7, 7, "app", "first"});
    return writer;
}

static void add(struct writer *writer, uint32_t thread, uint32_t stack, uint64_t weight)
{
    writer_add_sample(
        writer, &(struct recording_sample){.weight = weight, .thread = thread, .stack = stack});
}

static void merge(const char *output, const char *first, const char *second)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    ck_assert(merge_recordings(output, (const char *[]){first, second, NULL},
                               &(struct merge){name_all_modules, .warnings = warnings}, NULL));
}

static void expect_folded(const char *path, bool under_threads, const char *expected)
{
    g_autoptr(Profile) profile =
        profile_load((const char *[]){path, NULL},
                     &(struct profile_request){.under_threads = under_threads}, NULL);
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fold_write(profile, 0, out);
    fclose(out);
    ck_assert_str_eq(text, expected);
}

enum {
    CPUS = 5,
    ADDRESSES = 3,
};

static uint64_t address_of(uint32_t index)
{
    return UINT64_MAX / ADDRESSES * index;
}

static void sum_by_fields(const struct recorded_sample *samples, size_t count, void *context)
{
    uint64_t(*sums)[ADDRESSES] = context;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *fields = samples[i].sample.fields, index = fields[1] / address_of(1);
        ck_assert(fields[0] < CPUS && fields[1] == address_of((uint32_t)index));
        sums[fields[0]][index] += samples[i].sample.weight;
    }
}

START_TEST(fields_survive_writing_and_merging)
{
    uint64_t written[CPUS][ADDRESSES] = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    struct writer *writer = open_writer("a.prof", 2);
    const struct frame_name name = {"f"};
    const uint32_t stack = writer_intern_named_frame(
        writer, WRITER_ROOT, writer_add_runtime_module(writer, "lua"), &name);
    add(writer, 0, stack, 1);
    uint64_t total = written[0][0] = 1;
    /* The last needs several chunks. */
    for (int i = 0; i < (_i < 3 ? 500 * _i : 300000); i++) {
        const uint32_t cpu = g_rand_int(random) % CPUS, address = g_rand_int(random) % ADDRESSES;
        const struct recording_sample sample = {.weight = 1 + g_rand_int(random) % 9,
                                                .stack = stack,
                                                .fields = (uint64_t[]){cpu, address_of(address)}};
        writer_add_sample(writer, &sample);
        written[cpu][address] += sample.weight;
        total += sample.weight;
    }
    ck_assert(writer_finish(writer, NULL));
    merge("merged.prof", "a.prof", NULL);

    for (const char **path = (const char *[]){"a.prof", "merged.prof", NULL}; *path != NULL;
         path++) {
        g_autoptr(Catalog) catalog = catalog_new();
        g_autoptr(Recording) recording = recording_open(*path, catalog, NULL);
        const struct recorded_run *run = recording->runs->pdata[0];
        ck_assert_uint_eq(run->run.field_count, 2);
        ck_assert_str_eq(run->run.fields[1], "address");
        uint64_t read[CPUS][ADDRESSES] = {0};
        const struct recording_visitor visitor = {.samples = sum_by_fields, .context = read};
        ck_assert(recording_visit(recording, run, &visitor, NULL));
        ck_assert_mem_eq(read, written, sizeof read);
        g_autofree char *folded = g_strdup_printf("app;f %" G_GUINT64_FORMAT "\n", total);
        expect_folded(*path, false, folded);
    }
}
END_TEST

static uint32_t add_python(struct writer *writer, uint32_t parent, const char *function,
                           uint32_t line)
{
    return writer_intern_named_frame(writer, parent,
                                     writer_add_runtime_module(writer, "python3.12"),
                                     &(struct frame_name){function, "/src/app.py", line, 10});
}

START_TEST(named_frames_need_no_end_and_merge_by_name)
{
    struct writer *killed = open_writer("killed.prof", 0);
    const uint32_t outer = add_python(killed, WRITER_ROOT, "main", 11);
    add(killed, 0, add_python(killed, outer, "Grid.step", 12), 3);
    writer_flush(killed);
    add(killed, 0, add_python(killed, outer, "load", 14), 4);
    writer_flush(killed);
    expect_folded("killed.prof", false, "app;main;Grid.step 3\napp;main;load 4\n");

    /* It meets the same frames in another order. */
    struct writer *other = open_writer("other.prof", 0);
    add(other, 0, add_python(other, WRITER_ROOT, "load", 14), 1);
    add(other, 0, add_python(other, add_python(other, WRITER_ROOT, "main", 11), "Grid.step", 13),
        2);
    writer_name_locations(other, name_all_modules);
    ck_assert(writer_finish(other, NULL));
    merge("merged.prof", "killed.prof", "other.prof");
    ck_assert(writer_finish(killed, NULL));

    struct rename_result result;
    ck_assert(recording_name_again("merged.prof", NULL, &result, NULL));
    ck_assert_uint_eq(result.problems->len, 0);
    g_ptr_array_unref(result.problems);
    expect_folded("merged.prof", false, "app;load 1\napp;main;Grid.step 5\napp;main;load 4\n");

    g_autoptr(Profile) profile = profile_load((const char *[]){"merged.prof", NULL},
                                              &(struct profile_request){.with_lines = true}, NULL);
    uint64_t by_line[15] = {0};
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_frame *frame =
            &profile->frames[profile->nodes[profile->tallies[i].node].frame];
        ck_assert_str_eq(frame->file, "/src/app.py");
        by_line[frame->line] += profile->tallies[i].weight;
    }
    ck_assert(by_line[12] == 3 && by_line[13] == 2 && by_line[14] == 5);
}
END_TEST

START_TEST(names_hold_for_their_span)
{
    struct writer *writer = open_writer("a.prof", 0);
    uint32_t thread = 0;
    for (uint64_t span = 0; span < 2; span++) {
        const uint32_t module = writer_add_anonymous_module(writer, 7, span * 1000);
        writer_name_address(writer, module, 0x1000,
                            &(struct frame_name){span == 0 ? "old" : "new"});
        add(writer, thread, writer_intern_frame(writer, WRITER_ROOT, module, 0x1000), 1 + span);
        if (span == 0)
            thread = writer_continue_thread(writer, thread, "second");
    }
    writer_name_locations(writer, name_all_modules);
    ck_assert(writer_finish(writer, NULL));
    merge("merged.prof", "a.prof", NULL);
    expect_folded("a.prof", true, "app;first (7);old 1\napp;second (7);new 2\n");
    expect_folded("merged.prof", true, "app;first (7);old 1\napp;second (7);new 2\n");
}
END_TEST

Suite *make_suite(void)
{
    Suite *suite = suite_create("extensions");
    TCase *cases = tcase_create("format");
    tcase_add_checked_fixture(cases, enter_scratch, remove_scratch);
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, fields_survive_writing_and_merging, 0, 4);
    tcase_add_test(cases, named_frames_need_no_end_and_merge_by_name);
    tcase_add_test(cases, names_hold_for_their_span);
    suite_add_tcase(suite, cases);
    return suite;
}
