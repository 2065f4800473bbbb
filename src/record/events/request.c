#include "src/record/events/request.h"

#include "base/arguments.h"
#include "base/quantity.h"
#include "src/record/events/event.h"

enum {
    OPTION_SOURCE = 0x100,
    OPTION_MAX_OVERHEAD,
};

static const double LOWEST_RATE_HZ = 0.001, HIGHEST_RATE_HZ = 1e9;

const char *source_name(enum source_id source)
{
    static const char *const names[SOURCE_COUNT] = {"auto", "papi", "perf", "timer"};
    return names[source];
}

static void add_events(struct argp_state *state, char *list)
{
    struct request *request = state->input;
    /* A copy, so that `ps` and the recording show the command line as it was typed. */
    g_auto(GStrv) events = event_split_list(list);
    if (events[0] == NULL)
        argp_error(state, "-e needs an event, such as cpu-time");
    for (char **event = events; *event != NULL; event++) {
        if (request->event_count == MAX_EVENTS)
            argp_error(state, "a run can sample %d events at most", MAX_EVENTS);
        else
            request->events[request->event_count++] = g_intern_string(g_strstrip(*event));
    }
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case 'e':
        add_events(state, argument);
        return 0;
    case 'F':
        if (!quantity_parse_rate(argument, &request->rate_hz) ||
            request->rate_hz < LOWEST_RATE_HZ || request->rate_hz > HIGHEST_RATE_HZ)
            argp_error(state,
                       "-F takes samples a second from 0.001 to 1e9, such as 100 or 4k, "
                       "not '%s'",
                       argument);
        return 0;
    case OPTION_MAX_OVERHEAD:
        request->max_overhead_percent =
            argument_percent(state, "--max-overhead", argument, 0.01, 50);
        return 0;
    case OPTION_SOURCE:
        request->from_outside = g_ascii_strcasecmp(argument, OUTSIDE_NAME) == 0;
        if (request->from_outside)
            argument = "perf";
        for (request->source = 0; request->source < SOURCE_COUNT; request->source++)
            if (g_ascii_strcasecmp(argument, source_name(request->source)) == 0)
                return 0;
        argp_error(state, "--source takes auto, papi, perf, timer or outside, not '%s'", argument);
        return EINVAL;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option OPTIONS[] = {
    {"event", 'e', "EVENT[@THRESHOLD]", 0,
     "Sample each time EVENT has occurred THRESHOLD times (k, M, G; us or ms for time). "
     "Repeatable.",
     0},
    {"frequency", 'F', "HZ", 0, "Samples per CPU second, for events without a threshold (1000).",
     0},
    {"max-overhead", OPTION_MAX_OVERHEAD, "PERCENT", 0,
     "Choose and adapt the rate so that the whole overhead stays within this.", 0},
    {"source", OPTION_SOURCE, "SOURCE", 0, "What interrupts: auto, papi, perf, timer or outside.",
     0},
    {0},
};

const struct argp request_argp = {.options = OPTIONS, .parser = parse_option};
