#include "src/record/events/definition.h"

#include <string.h>

#include "base/error.h"
#include "src/record/events/generic.h"
#include "src/record/events/hybrid.h"
#include "src/record/events/machine.h"
#include "src/record/events/modifiers.h"
#include "src/record/events/papi_names.h"
#include "src/record/events/pmu.h"
#include "src/record/events/spelling.h"

bool encoding_is(const struct event_encoding *encoding, uint32_t type, uint64_t config)
{
    return encoding->type == type && encoding->config[0] == config;
}

bool encoding_is_time(const struct event_encoding *encoding)
{
    return encoding_is(encoding, SOFTWARE(TASK_CLOCK)) ||
           encoding_is(encoding, SOFTWARE(CPU_CLOCK));
}

bool encoding_is_hardware(const struct event_encoding *encoding)
{
    return encoding->type != PERF_TYPE_SOFTWARE && encoding->type != PERF_TYPE_TRACEPOINT;
}

bool encoding_is_only_in_kernel(const struct event_encoding *encoding)
{
    return encoding_is(encoding, SOFTWARE(CONTEXT_SWITCHES)) ||
           encoding_is(encoding, SOFTWARE(CPU_MIGRATIONS)) ||
           encoding->type == PERF_TYPE_TRACEPOINT || encoding->modes == MODE_KERNEL;
}

static void define_single(struct event_definition *definition, const char *name, uint32_t type,
                          uint64_t config)
{
    *definition = (struct event_definition){
        .term_count = 1, .terms = {{type, .config = {config}}}, .formula = "N0|"};
    g_strlcpy(definition->name, name, sizeof definition->name);
}

static enum event_lookup define_by_pmu(const char *name, struct event_definition *definition,
                                       GError **error)
{
    g_auto(GStrv) parts = g_strsplit(name, "/", 3);
    const char *pmu = parts[0], *terms = parts[1], *rest = parts[2];
    if (rest == NULL || *pmu == '\0' || *terms == '\0') {
        fail(error, "'%s' is not of the form PMU/TERMS/.\nWrite it as in cpu/event=0x3c,umask=0/.",
             name);
        return EVENT_INVALID;
    }
    if (*rest != '\0') {
        fail(error, "'%s' is no modifier, in %s.\n" MODIFIERS_REMEDY, rest, name);
        return EVENT_INVALID;
    }
    uint32_t type;
    if (!pmu_find(pmu, &type, error))
        return EVENT_UNUSABLE;
    define_single(definition, name, type, 0);
    g_autoptr(GError) unknown = NULL;
    if (!pmu_encode_terms(pmu, terms, &definition->terms[0], &unknown)) {
        /* A core's PMU takes the generic events too, though sysfs lists only some. */
        const struct generic_event *generic = generic_find(terms);
        if (generic == NULL || generic->perf_type == PERF_TYPE_SOFTWARE || !pmu_is_core(pmu)) {
            g_propagate_error(error, g_steal_pointer(&unknown));
            return EVENT_INVALID;
        }
        define_single(definition, name, generic->perf_type, generic->perf_config);
    }
    hybrid_keep_on(type, &definition->terms[0]);
    return EVENT_FOUND;
}

/* PAPI's definitions of its presets are each for one type of core. */
static enum event_lookup define_hybrid_preset(const char *name, struct event_definition *definition,
                                              GError **error)
{
    g_autofree char *preset = g_ascii_strup(name, -1);
    const struct generic_event *generic = generic_for_preset(preset);
    if (generic == NULL) {
        hybrid_refuse(preset, error);
        return EVENT_UNUSABLE;
    }
    define_single(definition, preset, generic->perf_type, generic->perf_config);
    definition->is_papi_spelling = true;
    return EVENT_FOUND;
}

static enum event_lookup define_by_papi(const char *name, struct event_definition *definition,
                                        GError **error)
{
    /* A preset takes none of libpfm4's modifiers. */
    if (papi_is_preset(name) && strchr(name, ':') != NULL)
        return EVENT_UNKNOWN;
    if (papi_is_preset(name) && machine_has_unlike_cores())
        return define_hybrid_preset(name, definition, error);
    const enum event_lookup found = papi_define(name, definition, error);
    return found != EVENT_FOUND || hybrid_place_native(name, &definition->terms[0], error)
               ? found
               : EVENT_UNUSABLE;
}

/* For a name without perf's modifiers or a PMU. *error is not set for EVENT_UNKNOWN. */
static enum event_lookup define_by_name(const char *name, struct event_definition *definition,
                                        GError **error)
{
    const struct generic_event *generic = generic_find(name);
    uint64_t code;
    if (generic != NULL) {
        define_single(definition, generic->name, generic->perf_type, generic->perf_config);
        g_strlcpy(definition->papi_name, generic->papi_name, sizeof definition->papi_name);
    } else if (pmu_parse_raw(name, &code)) {
        define_single(definition, name, PERF_TYPE_RAW, code);
    } else {
        return define_by_papi(name, definition, error);
    }
    return EVENT_FOUND;
}

static void fail_unknown(const char *typed, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(typed, ":", 2);
    uint64_t code;
    if (g_strv_length(parts) == 2 && (generic_find(parts[0]) != NULL ||
                                      pmu_parse_raw(parts[0], &code) || papi_is_preset(typed))) {
        fail(error, "'%s' is no modifier, in %s.\n" MODIFIERS_REMEDY, parts[1], typed);
        return;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct generic_event *generic = GENERIC_EVENTS; generic->name != NULL; generic++)
        g_ptr_array_add(names, g_strdup(generic->name));
    g_ptr_array_add(names, g_strdup(WALL_EVENT));
    papi_list_names(names);
    g_autofree char *suggestion = spelling_suggest(typed, names);
    fail(error, "there is no event named '%s'.\n%s`prof-sample events` lists them all.", typed,
         suggestion);
}

static enum event_lookup define_unmodified(const char *name, struct event_definition *definition,
                                           GError **error)
{
    if (strchr(name, '/') != NULL)
        return define_by_pmu(name, definition, error);
    const enum event_lookup found = define_by_name(name, definition, error);
    if (found == EVENT_UNKNOWN)
        fail_unknown(name, error);
    return found;
}

static bool fail_modified_clock(const char *name, GError **error)
{
    return fail(error,
                "%s cannot be measured: a clock runs on in both modes, and takes no modifier.\n"
                "Leave the modifier out, or use cycles with it.",
                name);
}

static bool modify_term(const char *name, const struct modifiers *modifiers,
                        struct event_encoding *term, GError **error)
{
    term->modes |= modifiers->modes;
    term->precise = MAX(term->precise, modifiers->precise);
    if (encoding_is_time(term) && (term->modes != 0 || term->precise != 0))
        return fail_modified_clock(name, error);
    if (encoding_is_only_in_kernel(term) && term->modes == MODE_USER)
        return fail(error,
                    "%s would count nothing: it occurs only in the kernel.\n"
                    "Leave the modifier out.",
                    name);
    return true;
}

/*
 * PAPI counts on one type of core, and takes no modifier on a preset. A native name can ask it for
 * the kernel, but its signal would then cut system calls short.
 */
static bool suits_papi(const struct event_encoding *term)
{
    return !(term->modes & MODE_KERNEL) && term->precise == 0 && term->core_type_count == 0;
}

enum event_lookup event_define(const char *name, struct event_definition *definition,
                               GError **error)
{
    *definition = (struct event_definition){0};
    if (strlen(name) >= sizeof definition->name) {
        fail(error, "an event's name can be %zu bytes long at most", sizeof definition->name - 1);
        return EVENT_INVALID;
    }
    struct modifiers modifiers;
    g_autofree char *bare = modifiers_split(name, &modifiers, error);
    if (bare == NULL)
        return EVENT_INVALID;
    if (*modifiers.text != '\0' && g_ascii_strcasecmp(bare, WALL_EVENT) == 0) {
        fail_modified_clock(name, error);
        return EVENT_INVALID;
    }
    const enum event_lookup found = define_unmodified(bare, definition, error);
    if (definition->name[0] != '\0')
        g_strlcat(definition->name, modifiers.text, sizeof definition->name);
    for (size_t i = 0; i < definition->term_count && found == EVENT_FOUND; i++) {
        struct event_encoding *term = &definition->terms[i];
        if (!modify_term(definition->name, &modifiers, term, error))
            return EVENT_INVALID;
        if (!hybrid_spread(definition->name, term, error))
            return EVENT_UNUSABLE;
        if (!suits_papi(term))
            definition->papi_name[0] = '\0';
    }
    return found;
}
