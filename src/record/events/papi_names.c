#include "src/record/events/papi_names.h"

#include <papi.h>
/* Keeps out libpfm4's own copy of <linux/perf_event.h>. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "base/error.h"
#include "src/record/events/machine.h"

int papi_cpu_component(void)
{
    return PAPI_get_component_index("perf_event");
}

bool papi_open(GError **error)
{
    /* PAPI calls perf_event_open() as it starts, and a seccomp filter may kill for that. */
    if (!machine_allows_perf(error))
        return false;
    const int status = PAPI_library_init(PAPI_VER_CURRENT);
    if (status != PAPI_VER_CURRENT)
        return fail(error, "PAPI did not start (%s).\nRebuild prof-sample against this PAPI.",
                    status > 0 ? "it is another version" : PAPI_strerror(status));
    const PAPI_component_info_t *component = PAPI_get_component_info(papi_cpu_component());
    if (component == NULL || component->disabled)
        return fail(error, "PAPI has no CPU counters here (%s).\nUse -e cpu-time or -e cycles.",
                    component != NULL ? component->disabled_reason : "it was built without them");
    return true;
}

static bool encode_for_perf(const char *native_name, struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){.size = sizeof *attr};
    pfm_perf_encode_arg_t encoding = {.attr = attr, .size = sizeof encoding};
    return pfm_get_os_event_encoding(native_name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &encoding) ==
           PFM_SUCCESS;
}

static bool check_defined(const PAPI_event_info_t *info, GError **error)
{
    if (info->count == 0 && !machine_has_counters())
        return fail(error, "%s is not available: %s.\nUse -e cpu-time, which needs none.",
                    info->symbol, MACHINE_HAS_NO_COUNTERS);
    return info->count != 0 ||
           fail(error,
                "%s is not available: PAPI does not define it for this processor.\n"
                "`prof-sample events` lists those that are; perf's names (cycles) may work.",
                info->symbol);
}

/* PAPI gives a formula only for its POSTFIX kinds. "#" is the processor's rate in hertz. */
static void write_formula(const PAPI_event_info_t *info, struct papi_definition *definition)
{
    g_autoptr(GString) formula = g_string_new("N0|");
    const char *operation = strcmp(info->derived, "DERIVED_ADD") == 0   ? "+"
                            : strcmp(info->derived, "DERIVED_SUB") == 0 ? "-"
                                                                        : NULL;
    for (unsigned i = 1; i < info->count && operation != NULL; i++)
        g_string_append_printf(formula, "N%u|%s|", i, operation);
    if (strcmp(info->derived, "DERIVED_PS") == 0)
        g_string_assign(formula, "N1|#|*|N0|/|");
    if (strcmp(info->derived, "DERIVED_ADD_PS") == 0)
        g_string_assign(formula, "N1|N2|+|#|*|N0|/|");
    g_strlcpy(definition->formula, info->postfix[0] != '\0' ? info->postfix : formula->str,
              sizeof definition->formula);
}

enum papi_name papi_define(const char *name, struct papi_definition *definition, GError **error)
{
    const bool is_preset = g_ascii_strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;
    const bool is_surely_papi = is_preset || strstr(name, "::") != NULL;
    if (!papi_open(is_surely_papi ? error : NULL))
        return is_surely_papi ? PAPI_NAME_UNUSABLE : PAPI_NAME_UNKNOWN;

    g_autofree char *spelling = is_preset ? g_ascii_strup(name, -1) : g_strdup(name);
    g_autofree PAPI_event_info_t *info = g_new0(PAPI_event_info_t, 1);
    int code;
    if (strlen(name) >= sizeof definition->name ||
        PAPI_event_name_to_code(spelling, &code) != PAPI_OK ||
        PAPI_get_event_info(code, info) != PAPI_OK)
        return PAPI_NAME_UNKNOWN;
    *definition =
        (struct papi_definition){.term_count = is_preset ? info->count : 1, .formula = "N0|"};
    g_strlcpy(definition->name, spelling, sizeof definition->name);
    if (is_preset && !check_defined(info, error))
        return PAPI_NAME_UNUSABLE;
    if (is_preset)
        write_formula(info, definition);

    bool is_perf = is_preset || PAPI_get_event_component(code) == papi_cpu_component();
    for (size_t i = 0; i < definition->term_count && is_perf; i++) {
        definition->term_names[i] = g_intern_string(is_preset ? info->name[i] : spelling);
        is_perf = encode_for_perf(definition->term_names[i], &definition->terms[i]);
    }
    if (is_perf)
        return PAPI_NAME_RESOLVED;
    fail(error,
         "%s is no counter of a thread's own.\n"
         "`prof-sample events` lists those that are; PAPI's own tools read the others.",
         spelling);
    return PAPI_NAME_UNUSABLE;
}

enum papi_name papi_resolve(const char *name, struct event *event, GError **error)
{
    struct papi_definition definition;
    const enum papi_name found = papi_define(name, &definition, error);
    if (found != PAPI_NAME_RESOLVED)
        return found;
    if (definition.term_count > 1) {
        g_autofree char *parts = g_strjoinv(" -e ", (char **)definition.term_names);
        fail(error,
             "%s is derived from %zu counters here, and only a single one can overflow.\n"
             "Count it with `prof-sample stat`, or sample its parts: -e %s",
             definition.name, definition.term_count, parts);
        return PAPI_NAME_UNUSABLE;
    }
    event->named_by_papi = true;
    event->encoding = encoding_of(&definition.terms[0]);
    g_strlcpy(event->name, definition.name, sizeof event->name);
    g_strlcpy(event->papi_name, definition.name, sizeof event->papi_name);
    return PAPI_NAME_RESOLVED;
}

static void visit(int code, enum papi_kind kind, papi_visitor *visitor, void *context)
{
    g_autofree PAPI_event_info_t *info = g_new0(PAPI_event_info_t, 1);
    /* Modifiers, such as :u=0, are listed among the masks. */
    if (PAPI_get_event_info(code, info) == PAPI_OK &&
        (kind != PAPI_KIND_MASK || strchr(info->symbol, '=') == NULL))
        visitor(info->symbol, info->long_descr, kind, context);
}

void papi_visit_events(enum papi_kind last, papi_visitor *visitor, void *context)
{
    if (!papi_open(NULL))
        return;
    int code = PAPI_PRESET_MASK;
    for (int how = PAPI_ENUM_FIRST; PAPI_enum_event(&code, how) == PAPI_OK; how = PAPI_ENUM_EVENTS)
        visit(code, PAPI_KIND_PRESET, visitor, context);
    code = PAPI_NATIVE_MASK;
    const int cpu = papi_cpu_component();
    for (int how = PAPI_ENUM_FIRST;
         last >= PAPI_KIND_NATIVE && PAPI_enum_cmp_event(&code, how, cpu) == PAPI_OK;
         how = PAPI_ENUM_EVENTS) {
        visit(code, PAPI_KIND_NATIVE, visitor, context);
        for (int mask = code; last >= PAPI_KIND_MASK &&
                              PAPI_enum_cmp_event(&mask, PAPI_NTV_ENUM_UMASKS, cpu) == PAPI_OK;)
            visit(mask, PAPI_KIND_MASK, visitor, context);
    }
}

static void add_name(const char *name, const char *description G_GNUC_UNUSED,
                     enum papi_kind kind G_GNUC_UNUSED, void *names)
{
    g_ptr_array_add(names, g_strdup(name));
}

void papi_list_names(GPtrArray *names)
{
    papi_visit_events(PAPI_KIND_NATIVE, add_name, names);
}
