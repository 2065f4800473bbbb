/* `prof-sample stat` counts events over whole runs of a command. */

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arguments.h"
#include "base/clock.h"
#include "base/json_table.h"
#include "base/text.h"
#include "bench/statistics.h"
#include "src/commands/common/command.h"
#include "src/commands/common/measure_options.h"
#include "src/count/ratios.h"
#include "src/count/series.h"
#include "src/record/events/machine.h"
#include "src/record/session/spawn.h"

enum {
    OPTION_USER = 0x200,
    MOST_EVENTS = 256,
    MOST_RUNS = 100000,
};

static const char SOFTWARE_EVENTS[] = "cpu-time,page-faults,context-switches,cpu-migrations";
static const char HARDWARE_EVENTS[] =
    "cycles,instructions,branches,branch-misses,cache-references,cache-misses";

struct stat_options {
    struct measure_options measure;
    GPtrArray *names;
    unsigned runs;
    bool only_user;
    const char *output;
    char **argv;
};

static const struct argp_option OPTIONS[] = {
    {"event", 'e', "EVENT,...", 0, "What to count: any names from `prof-sample events`.", 0},
    {"repeat", 'r', "N", 0, "Run the command N times, and show the mean and the spread.", 0},
    {"user", OPTION_USER, NULL, 0, "Leave the kernel out of perf's events, as PAPI's do.", 0},
    {"output", 'o', "FILE", 0, "Write there. Otherwise tables go to stderr and JSON to stdout.", 0},
    {0},
};

static void add_names(GPtrArray *names, const char *list)
{
    g_auto(GStrv) parts = event_split_list(list);
    for (char **part = parts; *part != NULL; part++)
        if (*g_strstrip(*part) != '\0')
            g_ptr_array_add(names, g_strdup(*part));
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct stat_options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->measure;
        break;
    case 'e':
        add_names(options->names, argument);
        if (options->names->len == 0 || options->names->len > MOST_EVENTS)
            argp_error(state, "-e takes 1 to %d events, such as cycles,page-faults", MOST_EVENTS);
        if (g_ptr_array_find_with_equal_func(options->names, WALL_EVENT, g_str_equal, NULL))
            argp_error(state, "stat always shows the elapsed time, so leave %s out", WALL_EVENT);
        if (strchr(argument, '@') != NULL)
            argp_error(state, "stat counts every occurrence, so leave the @THRESHOLD out");
        break;
    case 'r':
        options->runs = argument_number(state, "-r", argument, 1, MOST_RUNS);
        break;
    case OPTION_USER:
        options->only_user = true;
        break;
    case 'o':
        options->output = argument;
        break;
    case ARGP_KEY_ARG:
        options->argv = &state->argv[state->next - 1];
        state->next = state->argc;
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a command to run, as in: prof-sample stat ./app");
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static volatile sig_atomic_t child_pid, stop_signal;

static void forward_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
    stop_signal = number;
    /* The terminal has sent its own to the command too. */
    if (child_pid > 0 && info->si_code != SI_KERNEL)
        kill(child_pid, number);
}

/*
 * Forwards them to the command and stays alive, so that an interrupted run still gets its counts.
 */
static void catch_stop_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    const struct sigaction action = {.sa_sigaction = forward_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        if (signal(numbers[i], SIG_IGN) != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    signal(SIGCHLD, SIG_DFL);
}

static bool run_once(const struct spawn *spawn, GPtrArray *all, GArray *elapsed, int *wait_status,
                     GError **error)
{
    for (guint i = 0; i < all->len; i++)
        series_begin_run(all->pdata[i]);
    const uint64_t start_ns = monotonic_ns();
    child_pid = spawn_program(spawn, error);
    if (child_pid < 0)
        return false;
    if (stop_signal != 0)
        kill(child_pid, stop_signal);
    struct rusage usage;
    wait4(child_pid, wait_status, 0, &usage);
    child_pid = 0;
    const double seconds = (double)(monotonic_ns() - start_ns) / 1e9;
    g_array_append_val(elapsed, seconds);
    for (guint i = 0; i < all->len; i++)
        series_end_run(all->pdata[i], &usage);
    return true;
}

static json_t *describe(char **argv, const GPtrArray *all, const GArray *elapsed, int wait_status)
{
    const struct spread time = statistics_spread((const void *)elapsed->data, elapsed->len);
    json_t *result = json_object(), *events = json_array();
    row_take_text(result, "command", g_strjoinv(" ", argv));
    row_set_count(result, "runs", elapsed->len);
    row_set_number(result, "elapsed_seconds", time.mean);
    row_set_number(result, "elapsed_spread_percent", 100 * time.deviation / time.mean);
    row_set(result, "exit_status",
            WIFEXITED(wait_status) ? json_integer(WEXITSTATUS(wait_status)) : json_null());
    for (guint i = 0; i < all->len; i++)
        json_array_append_new(events, series_describe(all->pdata[i]));
    row_set(result, "events", events);
    row_set(result, "ratios", ratios_derive(events));
    return result;
}

static char *with_commas(json_int_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" JSON_INTEGER_FORMAT, count);
    for (gssize place = (gssize)text->len - 3; place > (count < 0); place -= 3)
        g_string_insert_c(text, place, ',');
    return g_string_free(text, FALSE);
}

static void print_text(json_t *result, FILE *out)
{
    static const struct json_column event_columns[] = {
        {"event", "name", COLUMN_TEXT},
        {"count", "value", COLUMN_DECIMAL},
        {"sdev/mean", "spread_percent", COLUMN_PERCENT},
        {"time counted", "counted_percent", COLUMN_PERCENT},
        {"with kernel", "includes_kernel", COLUMN_YES_NO},
        {0},
    };
    static const struct json_column ratio_columns[] = {
        {"", "name", COLUMN_TEXT}, {"", "value", COLUMN_DECIMAL}, {0}};
    json_t *events = json_object_get(result, "events"), *event;
    json_array_append_new(events,
                          json_pack("{ss ss sO sO}", "name", "elapsed", "unit", "seconds", "value",
                                    json_object_get(result, "elapsed_seconds"), "spread_percent",
                                    json_object_get(result, "elapsed_spread_percent")));
    g_autoptr(GString) reasons = g_string_new(NULL);
    size_t index;
    json_array_foreach(events, index, event)
    {
        const json_t *value = json_object_get(event, "value");
        if (json_is_null(value)) {
            g_string_append_printf(reasons, "%s\n", row_text(event, "reason"));
            row_set_text(event, "value", "not counted");
        } else if (strcmp(row_text(event, "unit"), "seconds") == 0) {
            row_take_text(event, "value", text_seconds(json_number_value(value)));
        } else if (json_is_integer(value)) {
            row_take_text(event, "value", with_commas(json_integer_value(value)));
        }
    }
    fprintf(out, "\n%s", row_text(result, "command"));
    if (row_count(result, "runs") > 1)
        fprintf(out, " (mean of %d runs)", (int)row_count(result, "runs"));
    fputs("\n\n", out);
    json_table_print(events, event_columns, out);
    if (json_array_size(json_object_get(result, "ratios")) != 0)
        fputc('\n', out);
    json_table_print(json_object_get(result, "ratios"), ratio_columns, out);
    fprintf(out, "%s%s", reasons->len != 0 ? "\n" : "", reasons->str);
}

static bool find_events(const struct stat_options *options, GPtrArray *all, GError **error)
{
    if (options->names->len == 0) {
        add_names(options->names, SOFTWARE_EVENTS);
        /* Without counters, one line says so for all. */
        add_names(options->names,
                  machine_allows_perf(NULL) && machine_has_counters() ? HARDWARE_EVENTS : "cycles");
    }
    for (guint i = 0; i < options->names->len; i++) {
        struct series *series = series_new(options->names->pdata[i], options->only_user, error);
        if (series == NULL)
            return false;
        g_ptr_array_add(all, series);
    }
    return true;
}

static int cannot_write(const char *path)
{
    print_message("cannot write %s: %s.\nName another file with -o.", path, g_strerror(errno));
    return EXIT_OWN_FAILURE;
}

static int count_runs(const struct stat_options *options, const char *program, GPtrArray *all,
                      FILE *out)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) elapsed = g_array_new(FALSE, FALSE, sizeof(double));
    const struct spawn spawn = {.path = program, .argv = options->argv, .environment = environ};
    int wait_status = 0;
    catch_stop_signals();
    while (elapsed->len < options->runs && wait_status == 0 && stop_signal == 0) {
        if (!run_once(&spawn, all, elapsed, &wait_status, &error)) {
            const int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
            print_failure(error);
            return status;
        }
    }
    if (elapsed->len < options->runs)
        print_message("stopped after run %u of %u, which failed or was interrupted", elapsed->len,
                      options->runs);
    g_autoptr(Json) result = describe(options->argv, all, elapsed, wait_status);
    if (options->measure.json)
        print_json(result, out);
    else
        print_text(result, out);
    if (fflush(out) != 0)
        return cannot_write(options->output != NULL ? options->output : "the counts");
    spawn_exit_like(wait_status);
}

static int count_events(int argc, char **argv)
{
    static const struct argp argp = {
        OPTIONS, parse_option, "[--] COMMAND [ARG...]",
        "Counts events over the whole run of COMMAND, in every thread and child process.",
        .children = OPTIONS_JSON};
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    struct stat_options options = {.names = names, .runs = 1};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &options);

    g_autoptr(GError) error = NULL;
    int status;
    g_autofree char *program = spawn_find_program(options.argv[0], &status, &error);
    if (program == NULL) {
        print_failure(error);
        return status;
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func((GDestroyNotify)series_free);
    if (!find_events(&options, all, &error))
        return print_failure(error);
    if (options.output == NULL)
        return count_runs(&options, program, all, options.measure.json ? stdout : stderr);
    FILE *out = fopen(options.output, "we");
    if (out == NULL)
        return cannot_write(options.output);
    status = count_runs(&options, program, all, out);
    fclose(out);
    return status;
}

COMMAND("stat", "Count events over the whole run of a command", count_events);
