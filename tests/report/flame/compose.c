/*
 * compose RECORDING LIBRARY LABEL [RANK] writes a recording from lines on stdin:
 *
 *     EVENT THREAD MILLISECOND WEIGHT REGION outer;inner
 *
 * The frames are functions of LIBRARY, or "[waiting]". REGION is outer/inner, or "-". LABEL is in
 * the command and names the last thread; it also stands in for a region called "LABEL".
 * SYSTEM_MS and PAGE_FAULTS in the environment give the run's totals, and HOSTILE the name
 * of a function that stands in for any that LIBRARY lacks.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "format/writer.h"
#include "symbols/naming.h"

enum {
    MILLISECOND = 1000000,
    RANKS = 4,
};

static const struct recording_event events[] = {
    {"cpu-time", "perf", "", .is_time = true, .threshold = MILLISECOND},
    {"page-faults", "perf", "", .threshold = 1},
    {"wall", "perf", "", .is_time = true, .is_wall = true, .threshold = MILLISECOND},
};

static uint32_t add_stack(struct writer *writer, void *library, uint32_t module, char *names)
{
    uint32_t stack = WRITER_ROOT;
    for (const char *name; (name = strsep(&names, ";\n")) != NULL && *name != '\0';) {
        Dl_info found;
        if (strcmp(name, "[waiting]") == 0)
            stack = writer_intern_frame(writer, stack, MODULE_MARKER, MARKER_WAITING);
        else if (dladdr(dlsym(library, name) ?: dlsym(library, g_getenv("HOSTILE")), &found) != 0)
            stack = writer_intern_frame(writer, stack, module,
                                        (uintptr_t)found.dli_saddr - (uintptr_t)found.dli_fbase);
        else
            g_error("no function is called %s", name);
    }
    return stack;
}

static uint32_t add_region(struct writer *writer, char *path, const char *label)
{
    uint32_t region = WRITER_ROOT;
    for (const char *name; (name = strsep(&path, "/")) != NULL && *name != '-';)
        region = writer_intern_region(writer, region, "region",
                                      strcmp(name, "LABEL") == 0 ? label : name);
    return region;
}

static uint64_t setting(const char *name)
{
    const char *text = getenv(name);
    return text != NULL ? strtoull(text, NULL, 10) : 0;
}

int main(int argc, char **argv)
{
    void *library = argc >= 4 ? dlopen(argv[2], RTLD_NOW) : NULL;
    if (library == NULL)
        return EXIT_FAILURE;
    const bool is_rank = argc > 4;
    const struct recording_run run = {
        .argv = (char *[]){"app", argv[3], NULL},
        .host = "host",
        .start_unix_ns = g_get_real_time() * 1000,
        .job = is_rank ? "job" : NULL,
        .rank = is_rank ? (uint32_t)strtoul(argv[4], NULL, 10) : 0,
        .rank_count = is_rank ? RANKS : 0,
        .events = events,
        .event_count = G_N_ELEMENTS(events),
    };
    struct writer *writer = writer_open(argv[1], &run, NULL);
    g_assert_nonnull(writer);
    const uint32_t module = writer_add_module(writer, &(struct module_file){argv[2], NULL, 0, -1});
    writer_add_thread(writer, &(struct recording_thread){100, 100, "app", "first"});
    writer_add_thread(writer, &(struct recording_thread){100, 101, "app", argv[3]});

    struct recording_totals totals = {.system_ns = setting("SYSTEM_MS") * MILLISECOND,
                                      .page_faults = setting("PAGE_FAULTS")};
    for (char line[1024]; fgets(line, sizeof line, stdin) != NULL;) {
        char *rest = line;
        struct recording_sample sample = {0};
        sample.event = (uint32_t)strtoul(rest, &rest, 10);
        sample.thread = (uint32_t)strtoul(rest, &rest, 10);
        sample.time_ns = strtoull(rest, &rest, 10) * MILLISECOND;
        sample.weight = strtoull(rest, &rest, 10) * events[sample.event].threshold;
        rest++;
        sample.region = add_region(writer, strsep(&rest, " "), argv[3]);
        sample.stack = add_stack(writer, library, module, rest);
        writer_add_sample(writer, &sample);
        totals.elapsed_ns = MAX(totals.elapsed_ns, sample.time_ns);
        totals.user_ns += sample.event == 0 ? sample.weight : 0;
    }
    writer_set_totals(writer, &totals);
    writer_name_locations(writer, name_all_modules);
    return writer_finish(writer, NULL) ? EXIT_SUCCESS : EXIT_FAILURE;
}
