#include "src/record/events/event.h"

#include <string.h>

#include "base/error.h"
#include "src/record/events/generic.h"

char **event_split_list(const char *list)
{
    g_autofree char *lines = g_strdup(list);
    bool is_between_slashes = false;
    for (char *letter = lines; *letter != '\0'; letter++) {
        is_between_slashes ^= *letter == '/';
        if (*letter == ',' && !is_between_slashes)
            *letter = '\n';
    }
    return g_strsplit(lines, "\n", -1);
}

bool event_resolve(const char *name, struct event *event, GError **error)
{
    *event = (struct event){0};
    struct event_definition definition;
    if (event_define(name, &definition, error) != EVENT_FOUND)
        return false;
    if (definition.term_count > 1) {
        /* A preset has no colon of its own. */
        const char *modifiers = strchrnul(definition.name, ':');
        g_autoptr(GString) parts = g_string_new(NULL);
        for (size_t i = 0; i < definition.term_count; i++)
            g_string_append_printf(parts, " -e %s%s", definition.term_names[i], modifiers);
        return fail(error,
                    "%s is derived from %zu counters here, and only a single one can overflow.\n"
                    "Count it with `prof-sample stat`, or sample its parts:%s",
                    definition.name, definition.term_count, parts->str);
    }
    g_strlcpy(event->name, definition.name, sizeof event->name);
    g_strlcpy(event->papi_name, definition.papi_name, sizeof event->papi_name);
    event->named_by_papi = definition.is_papi_spelling && definition.papi_name[0] != '\0';
    event->encoding = definition.terms[0];
    return true;
}

bool event_check_papi_can_sample(const struct event *event, GError **error)
{
    const struct event_encoding *encoding = &event->encoding;
    return event->papi_name[0] != '\0' ||
           fail(error, "%s cannot be sampled through PAPI, %s.\nLeave --source out.", event->name,
                encoding->modes & MODE_KERNEL    ? "whose signal would cut system calls short"
                : encoding->precise != 0         ? "whose overflows are not precise"
                : encoding->core_type_count != 0 ? "which knows one type of core only"
                                                 : "which has no such name");
}

bool event_is_same(const struct event *left, const struct event *right)
{
    const struct event_encoding *a = &left->encoding, *b = &right->encoding;
    return a->type == b->type && memcmp(a->config, b->config, sizeof a->config) == 0 &&
           a->modes == b->modes && a->precise == b->precise &&
           a->core_type_count == b->core_type_count &&
           memcmp(a->core_types, b->core_types, sizeof a->core_types) == 0;
}

bool event_is_cycles(const struct event *event)
{
    /* On one type of core alone, it stands still while the thread is on another. */
    if (event->encoding.modes == MODE_KERNEL || event->encoding.core_type_count == 1)
        return false;
    return encoding_is(&event->encoding, HARDWARE(CPU_CYCLES)) ||
           encoding_is(&event->encoding, HARDWARE(REF_CPU_CYCLES)) ||
           g_str_has_prefix(event->name, "PAPI_TOT_CYC") ||
           g_str_has_prefix(event->name, "PAPI_REF_CYC");
}

bool event_is_time(const struct event *event)
{
    return encoding_is_time(&event->encoding);
}

bool event_is_hardware(const struct event *event)
{
    return encoding_is_hardware(&event->encoding);
}

bool event_is_only_in_kernel(const struct event *event)
{
    return encoding_is_only_in_kernel(&event->encoding);
}
