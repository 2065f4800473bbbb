#include "report/profile/profile.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"

void profile_free(struct profile *profile)
{
    for (uint32_t i = 0; i < profile->run_count; i++)
        g_free((void *)profile->runs[i].metadata);
    g_free(profile->functions);
    g_free(profile->frames);
    g_free(profile->nodes);
    g_free(profile->tallies);
    g_free(profile->events);
    g_free(profile->runs);
    g_free(profile->threads);
    g_free(profile->regions);
    g_free(profile->region_times);
    g_free(profile->samples);
    g_ptr_array_unref(profile->warnings);
    g_string_chunk_free(profile->strings);
    g_free(profile);
}

char *profile_thread_label(const struct profile_thread *thread, const struct profile_run *run)
{
    const char *name = *thread->name != '\0' ? thread->name : thread->program;
    if (run->is_folded)
        return g_strdup(name);
    if (thread->rank != NO_RANK)
        return g_strdup_printf("rank %u: %s (%u)", thread->rank, name, thread->tid);
    return g_strdup_printf("%s (%u)", name, thread->tid);
}

char *profile_region_path(const struct profile *profile, uint32_t region)
{
    enum {
        MAX_LENGTH = 4096
    };
    GString *path = g_string_new(profile->regions[region].name);
    while ((region = profile->regions[region].parent) != 0) {
        g_string_prepend_c(path, '/');
        if (path->len > MAX_LENGTH)
            return g_string_free(g_string_prepend(path, "..."), FALSE);
        g_string_prepend(path, profile->regions[region].name);
    }
    return g_string_free(path, FALSE);
}

char *profile_format_weight(const struct profile_event *event, double weight)
{
    return (event->info.is_time ? text_seconds : text_count)(weight * event->scale);
}

uint32_t profile_match_functions(const struct profile *profile, const char *pattern, bool *matches)
{
    /* Function 0 is the root, which is in every stack. */
    matches[0] = false;
    g_autofree char *text = text_printable(pattern);
    uint32_t count = 0;
    for (uint32_t i = 1; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        matches[i] = strcmp(function->name, text) == 0 || strcmp(function->full_name, text) == 0;
        count += matches[i];
    }
    /* As a regular expression, the name of a marker that is absent would match nearly all. */
    for (enum marker marker = 0; marker < MARKER_COUNT; marker++)
        if (strcmp(text, profile_marker_name(marker)) == 0)
            return count;
    if (count > 0)
        return count;

    g_autoptr(GRegex) regex = g_regex_new(text, G_REGEX_CASELESS, 0, NULL);
    for (uint32_t i = 1; i < profile->function_count; i++) {
        const char *name = profile->functions[i].name;
        matches[i] = strcasestr(name, text) != NULL ||
                     (regex != NULL && g_regex_match(regex, name, 0, NULL));
        count += matches[i];
    }
    return count;
}

bool profile_no_match(const char *patterns, GError **error)
{
    g_autofree char *list = text_replace(patterns, "\n", "' or '");
    return fail(error,
                "no sampled function matches '%s'\n`prof-sample report --limit 0` lists them.",
                list);
}
