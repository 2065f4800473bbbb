#include <errno.h>

#include "tests/region/support.h"

static prof_channel *begin_test(void)
{
    capture_stderr();
    return started_channel(PROF_AGGREGATE);
}

static void expect_one_report(const char *part)
{
    const char *text = captured_stderr();
    ck_assert_msg(strstr(text, part) != NULL, "no '%s' in '%s'", part, text);
    ck_assert_msg(strchr(text, '\n')[1] == '\0', "more than one line in '%s'", text);
}

START_TEST(missing_end)
{
    prof_channel *channel = begin_test();
    for (int i = 0; i < 3; i++) {
        PROF_BEGIN("outer");
        PROF_BEGIN("inner");
        PROF_END("outer");
        visit("next");
    }
    expect_one_report("\"outer\" ends while still in \"outer/inner\"; \"inner\" lacks its end");
    expect_flush(channel, "T outer /outer x3\nT inner /outer/inner x3\nT next /next x3\n");
    ck_assert_int_eq(prof_mistake_count(), 3);
}

START_TEST(crossed_ends)
{
    prof_channel *channel = begin_test();
    PROF_BEGIN("main");
    PROF_BEGIN("a");
    PROF_BEGIN("b");
    PROF_END("a");
    PROF_END("b");
    visit("c");
    PROF_END("main");
    expect_one_report("main/a/b");
    expect_flush(channel, "T main /main x1\nT a /main/a x1\nT b /main/a/b x1\nT c /main/c x1\n");
}

START_TEST(end_too_many)
{
    prof_channel *channel = begin_test();
    PROF_END("never");
    PROF_BEGIN("main");
    visit("a");
    PROF_END("a");
    visit("main");
    PROF_END("main");
    expect_one_report("the end of \"never\", outside any region, matches no begin");
    expect_flush(channel, "T main /main x1\nT a /main/a x1\nT main /main/main x1\n");
}

START_TEST(misspelt_end_in_a_loop)
{
    prof_channel *channel = begin_test();
    PROF_BEGIN("main");
    for (int i = 0; i < 5000; i++) {
        PROF_BEGIN("solve");
        PROF_END("slove");
    }
    PROF_END("main");
    expect_one_report("\"slove\", in \"main/solve\"");
    expect_flush(channel, "T main /main x1\nT solve /main/solve x5000\n");
}

START_TEST(null_names)
{
    prof_channel *channel = begin_test();
    errno = EDOM;
    PROF_BEGIN("main");
    for (int i = 0; i < 2; i++) {
        visit("a");
        PROF_BEGIN(NULL);
        PROF_ATTRIBUTE_BEGIN_INT(NULL, 1);
        PROF_SCOPE_STRING("key", NULL);
        visit(NULL);
        PROF_ATTRIBUTE_END(NULL);
        PROF_END(NULL);
    }
    prof_metadata_set_string(NULL, NULL);
    PROF_END("main");
    ck_assert_int_eq(errno, EDOM);
    expect_one_report("NULL name, begun in \"main\"");
    expect_flush(channel, "T main /main x1\nT a /main/a x2\n");
}

/* When the heap cannot grow in place, malloc() succeeds elsewhere but sets errno. */
START_TEST(attributes_keep_errno)
{
    begin_test();
    g_autofree char *value = g_strnfill(4000, 'x');
    const size_t page = (size_t)getpagesize();
    char *heap_end = sbrk(0);
    ck_assert_ptr_ne(mmap(heap_end + -(uintptr_t)heap_end % page, page, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                     MAP_FAILED);
    errno = EDOM;
    for (int i = 0; i < 1000; i++)
        PROF_ATTRIBUTE_BEGIN_STRING("key", value);
    const int after = errno;
    ck_assert_int_eq(after, EDOM);
}

START_TEST(null_handles)
{
    ck_assert_int_eq(prof_profile_start(NULL), -1);
    ck_assert_str_eq(prof_error(), "prof_profile_start() was given NULL");
    ck_assert_ptr_null(prof_profile_query(NULL, NULL));
    ck_assert_ptr_null(prof_channel_create(0));
    ck_assert_int_eq(prof_channel_write(NULL, "x"), -1);
    ck_assert_int_eq(prof_recording_read(NULL, NULL, NULL), -1);
    ck_assert_int_eq(prof_times_count(NULL), 0);
    prof_profile_destroy(NULL);
    prof_channel_destroy(NULL);
}

static void recurse(int depth)
{
    PROF_BEGIN("deep");
    {
        PROF_SCOPE("scoped");
        if (depth > 1)
            recurse(depth - 1);
    }
    PROF_END("deep");
}

static void expect_outermost(const char *name)
{
    prof_channel *trace = started_channel(PROF_TRACE);
    visit(name);
    g_autofree char *lines = g_strdup_printf("B %s /%s\nE %s /%s\n", name, name, name, name);
    expect_flush(trace, lines);
    prof_channel_destroy(trace);
}

START_TEST(nesting_past_the_limit)
{
    capture_stderr();
    prof_profile *profile = started_profile();
    recurse(3000);
    recurse(3000);
    expect_one_report(
        "\"deep\", in \".../deep/scoped/deep/scoped\", is nested past the limit of 1024");
    ck_assert_int_eq(visits_so_far(profile, "deep"), 1024);
    expect_outermost("after");
}

START_TEST(missing_ends_past_the_limit)
{
    capture_stderr();
    prof_profile *profile = started_profile();
    PROF_BEGIN("main");
    for (int i = 0; i < 5000; i++)
        PROF_BEGIN("leaks");
    PROF_END("main");
    ck_assert_int_eq(visits_so_far(profile, "leaks"), 1023);
    expect_outermost("after");
}

START_TEST(attributes_past_the_limit)
{
    begin_test();
    for (int i = 0; i < 2000; i++)
        PROF_ATTRIBUTE_BEGIN_INT("key", i);
    for (int i = 0; i < 2000; i++)
        PROF_ATTRIBUTE_END("key");
    expect_one_report("attribute \"key\" is past the limit of 1024");
    expect_outermost("after");
}

static void note_stage(const prof_snapshot *snapshot, void *stages)
{
    if (prof_snapshot_get_type(snapshot) == PROF_SNAPSHOT_BEGIN)
        g_string_append(stages, prof_snapshot_string(snapshot, "stage", "none "));
}

START_TEST(a_leaking_attribute_spares_the_others)
{
    capture_stderr();
    prof_channel *trace = started_channel(PROF_TRACE);
    PROF_ATTRIBUTE_BEGIN_STRING("stage", "first ");
    for (int i = 0; i < 2000; i++)
        PROF_ITERATION_BEGIN("loop", i);
    visit("a");
    PROF_ATTRIBUTE_END("stage");
    visit("a");
    PROF_SCOPE_STRING("stage", "second");
    visit("a");
    g_autoptr(GString) stages = g_string_new(NULL);
    prof_channel_flush(trace, note_stage, stages);
    ck_assert_str_eq(stages->str, "first none second");
}

START_TEST(long_names_are_cut)
{
    capture_stderr();
    prof_profile *profile = started_profile();
    g_autofree char *name = g_strnfill(100000, 'x');
    for (int i = 0; i < 2; i++) {
        PROF_BEGIN(name);
        PROF_END(name);
    }
    expect_one_report("is cut to the limit of 4095 bytes");
    ck_assert_int_eq(visits_so_far(profile, name), 2);
}

static void *leave_open(void *unused)
{
    PROF_BEGIN("left \033open");
    return unused;
}

START_TEST(a_thread_that_ends_inside_a_region)
{
    capture_stderr();
    prof_profile *profile = started_profile();
    const double start = seconds_now();
    g_thread_join(g_thread_new(NULL, leave_open, NULL));
    const double most = seconds_now() - start;
    spin(0.01);
    expect_one_report("a thread ends while still in \"left \\x1bopen\"");
    prof_times *times = prof_profile_query(profile, NULL);
    assert_between(prof_times_selected(times), 0, most);
    prof_times_free(times);
}

static void exit_inside_guards(const char *unended)
{
    const pid_t child = fork();
    if (child == 0) {
        if (unended != NULL)
            PROF_BEGIN(unended);
        /* It counts as guarded even though its first visit was not. */
        visit("guarded");
        PROF_SCOPE("guarded");
        PROF_SCOPE_INT("key", 1);
        exit(EXIT_SUCCESS);
    }
    expect_clean_exit(child);
}

START_TEST(an_exit_inside_guards_is_no_mistake)
{
    begin_test();
    exit_inside_guards(NULL);
    ck_assert_str_eq(captured_stderr(), "");
    exit_inside_guards("bare");
    expect_one_report("in \"bare/guarded\"; \"bare\" lacks its end");
}

/* Under the leak checker, a leak would also change the child's exit status. */
START_TEST(a_forked_child_reports_no_mistake)
{
    prof_channel *channels[] = {begin_test(), started_channel(PROF_TRACE)};
    visit("parent");
    ck_assert_int_eq(prof_channel_write(channels[0], "totals.prof"), 1);
    ck_assert_int_eq(prof_channel_write(channels[1], "trace.prof"), 2);
    const pid_t child = fork();
    if (child == 0) {
        visit("child");
        prof_channel_destroy(channels[0]);
        prof_channel_destroy(channels[1]);
        exit(EXIT_SUCCESS);
    }
    expect_clean_exit(child);
    ck_assert_str_eq(captured_stderr(), "");
}

START_TEST(a_closed_stderr_does_not_kill)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    started_profile();
    PROF_END("never");
    ck_assert_int_eq(prof_mistake_count(), 1);
}

SUITE_OF("mistakes", missing_end, crossed_ends, end_too_many, misspelt_end_in_a_loop, null_names,
         attributes_keep_errno, null_handles, nesting_past_the_limit, missing_ends_past_the_limit,
         attributes_past_the_limit, a_leaking_attribute_spares_the_others, long_names_are_cut,
         a_thread_that_ends_inside_a_region, an_exit_inside_guards_is_no_mistake,
         a_forked_child_reports_no_mistake, a_closed_stderr_does_not_kill)
