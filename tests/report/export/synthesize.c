/*
 * synthesize RECORDING MODULE LABEL writes a recording with known contents. Each line of stdin is a
 * sample: THREAD (0 or 1), EVENT (0 or 1), WEIGHT, then hexadecimal addresses from the outermost.
 * LABEL names thread 1 and the region around its samples, and is in the command.
 */
#include <stdio.h>
#include <stdlib.h>

#include "elf/file.h"
#include "format/writer.h"
#include "symbols/naming.h"

int main(int argc, char **argv)
{
    struct elf_file *file = argc == 4 ? elf_file_open(argv[2], -1) : NULL;
    if (!file)
        return 2;
    const struct recording_event events[] = {
        {"cpu-time", "perf", "", .is_time = true, .threshold = 1000000},
        {"page-faults", "perf", "", .threshold = 1},
    };
    const struct recording_run run = {.argv = argv + 2,
                                      .host = "host",
                                      .start_unix_ns = g_get_real_time() * 1000,
                                      .events = events,
                                      .event_count = G_N_ELEMENTS(events)};
    struct writer *writer = writer_open(argv[1], &run, NULL);
    g_assert_nonnull(writer);
    const struct build_id id = elf_file_build_id(file);
    const uint32_t module =
        writer_add_module(writer, &(struct module_file){argv[2], id.bytes, id.size, -1});
    writer_add_thread(writer, &(struct recording_thread){100, 100, "app", "first"});
    writer_add_thread(writer, &(struct recording_thread){100, 101, "app", argv[3]});
    const uint32_t region = writer_intern_region(writer, WRITER_ROOT, "region", argv[3]);

    uint64_t now_ns = 0;
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        char *at = line;
        struct recording_sample sample = {.time_ns = now_ns += 1000000};
        sample.thread = (uint32_t)strtoul(at, &at, 10);
        sample.event = (uint32_t)strtoul(at, &at, 10);
        sample.weight = strtoull(at, &at, 10);
        sample.region = sample.thread ? region : 0;
        for (uint64_t address; (address = strtoull(at, &at, 16));)
            sample.stack = writer_intern_frame(writer, sample.stack, module, address);
        writer_add_sample(writer, &sample);
    }
    writer_set_totals(writer, &(struct recording_totals){.elapsed_ns = now_ns});
    writer_name_locations(writer, name_all_modules);
    const bool is_written = writer_finish(writer, NULL);
    elf_file_close(file);
    return !is_written;
}
