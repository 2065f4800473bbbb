/* For the region suites. Each test has a process of its own, so the library starts afresh. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "region/prof-sample.h"
#include "region/shared/clock.h"
#include "tests/support/suite.h"

static inline double seconds_now(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}

/* Returns how long it really took, which on a busy machine may be much longer. */
static inline double spin(double seconds)
{
    const double start = seconds_now();
    while (seconds_now() - start < seconds)
        continue;
    return seconds_now() - start;
}

/* The counter's rate is known to a few parts in a million. */
#define assert_between(value, low, high)                                                           \
    do {                                                                                           \
        ck_assert_double_ge(value, (low)*0.9999 - 1e-6);                                           \
        ck_assert_double_le(value, (high)*1.0001 + 1e-6);                                          \
    } while (0)

#define assert_same_time(left, right) ck_assert_double_eq_tol(left, right, 1e-9)

static inline prof_profile *started_profile(void)
{
    prof_profile *profile = prof_profile_create();
    ck_assert_int_eq(prof_profile_start(profile), 0);
    return profile;
}

static inline prof_channel *started_channel(enum prof_channel_mode mode)
{
    prof_channel *channel = prof_channel_create(mode);
    ck_assert_int_eq(prof_channel_start(channel), 0);
    return channel;
}

static inline uint64_t visits_so_far(prof_profile *profile, const char *name)
{
    prof_times *times = prof_profile_query(profile, NULL);
    const uint64_t visits = prof_times_visits(times, name);
    prof_times_free(times);
    return visits;
}

static inline void visit(const char *name)
{
    PROF_SCOPE(name);
}

static inline void capture_stderr(void)
{
    ck_assert_int_eq(dup2(memfd_create("stderr", 0), STDERR_FILENO), STDERR_FILENO);
}

static inline const char *captured_stderr(void)
{
    static char text[4096];
    const ssize_t size = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    text[MAX(size, 0)] = '\0';
    return text;
}

static inline void expect_clean_exit(pid_t child)
{
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
}

/* Appends a line such as "B inner outer/inner step=3" to a GString. */
static inline void describe_snapshot(const prof_snapshot *snapshot, void *lines)
{
    g_string_append_printf(lines, "%c %s ", " BEbeT"[prof_snapshot_get_type(snapshot)],
                           prof_snapshot_name(snapshot));
    for (size_t level = prof_snapshot_depth(snapshot); level-- > 0;)
        g_string_append_printf(lines, "/%s", prof_snapshot_region(snapshot, level));
    const char *const *keys;
    const char *const *strings;
    const int64_t *integers;
    const size_t count = prof_snapshot_attributes(snapshot, &keys, &strings, &integers);
    for (size_t i = 0; i < count; i++)
        if (strings[i] != NULL)
            g_string_append_printf(lines, " %s=%s", keys[i], strings[i]);
        else
            g_string_append_printf(lines, " %s=%" G_GINT64_FORMAT, keys[i], integers[i]);
    if (prof_snapshot_get_type(snapshot) == PROF_SNAPSHOT_TOTAL)
        g_string_append_printf(lines, " x%d", (int)prof_snapshot_visits(snapshot));
    g_string_append_c(lines, '\n');
}

static inline void expect_flush(prof_channel *channel, const char *expected)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    ck_assert_int_ge(prof_channel_flush(channel, describe_snapshot, lines), 0);
    ck_assert_msg(strcmp(lines->str, expected) == 0, "the flush gave %.1000s", lines->str);
}

static char *scratch_folder;

static inline void enter_scratch_folder(void)
{
    scratch_folder = g_dir_make_tmp("prof-sample-XXXXXX", NULL);
    ck_assert_int_eq(chdir(scratch_folder), 0);
}

static inline void remove_scratch_folder(void)
{
    g_autoptr(GDir) folder = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder)) != NULL;)
        remove(name);
    rmdir(scratch_folder);
    g_free(scratch_folder);
}

#define SUITE_OF(name, ...)                                                                        \
    Suite *make_suite(void)                                                                        \
    {                                                                                              \
        const TTest *const tests[] = {__VA_ARGS__};                                                \
        TCase *group = tcase_create(name);                                                         \
        tcase_add_checked_fixture(group, enter_scratch_folder, remove_scratch_folder);             \
        for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)                                           \
            tcase_add_test(group, tests[i]);                                                       \
        Suite *suite = suite_create(name);                                                         \
        suite_add_tcase(suite, group);                                                             \
        return suite;                                                                              \
    }
