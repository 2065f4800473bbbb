#include "src/commands/common/flame_file.h"

#include <string.h>

#include "base/error.h"
#include "report/tables/overview.h"
#include "src/commands/common/destination.h"

enum {
    /* Beyond this, a timeline would take over a gigabyte to make. */
    MOST_TIMED_SAMPLES = 16000000
};

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && g_ascii_strcasecmp(dot, ending) == 0;
}

bool flame_is_picture(const char *output)
{
    return has_ending(output, ".svg");
}

bool flame_check_output(const char *output, GError **error)
{
    if (!flame_is_picture(output) && !has_ending(output, ".html") && !has_ending(output, ".htm") &&
        strcmp(output, "-") != 0 && !g_str_has_prefix(output, "/dev/"))
        return fail(error,
                    "cannot tell what kind of flame graph '%s' is to be\n"
                    "End the name in .html for a page to explore, or in .svg for a picture.",
                    output);
    return destination_check(output, error);
}

void flame_prepare(const char *output, struct profile_request *request)
{
    request->merge_threads = flame_is_picture(output);
    request->with_samples = !flame_is_picture(output);
    request->max_samples = MOST_TIMED_SAMPLES;
}

static char *describe_run(const struct profile *profile)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    json_auto_t *overview = overview_build(profile);
    overview_print(profile, overview, out);
    for (uint32_t i = 0; i < profile->warnings->len; i++)
        overview_print_line(out, "warning", profile->warnings->pdata[i]);
    fclose(out);
    return text;
}

bool flame_write(const struct flame *flame, const char *output, GError **error)
{
    const struct profile *profile = flame->profile;
    const struct profile_run *run = &profile->runs[0];
    if (profile->tally_count == 0 || (flame_is_picture(output) && profile->events[0].weight == 0))
        return fail(error, "there are no samples to draw\n"
                           "`prof-sample report` shows what was recorded.");
    g_autofree char *details = flame->details == NULL ? describe_run(profile) : NULL;
    struct flame filled = *flame;
    if (filled.details == NULL)
        filled.details = details;
    if (filled.title == NULL)
        filled.title = run->is_folded ? run->path : run->command;

    struct destination destination;
    if (!destination_open(&destination, output, profile, error))
        return false;
    (flame_is_picture(output) ? flame_write_svg : flame_write_page)(&filled, destination.file);
    return destination_close(&destination, error);
}

bool flame_write_file(const char *recording, const char *output, GError **error)
{
    struct profile_request request = {0};
    flame_prepare(output, &request);
    g_autoptr(Profile) profile = profile_load((const char *[]){recording, NULL}, &request, error);
    const struct flame flame = {.profile = profile, .min_percent = FLAME_DEFAULT_MIN_PERCENT};
    return profile != NULL && flame_write(&flame, output, error);
}
