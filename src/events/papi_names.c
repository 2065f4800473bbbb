#include "src/events/papi_names.h"

#include <papi.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "report/error.h"
#include "src/events/machine.h"

static int cpu_component(void)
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
    const PAPI_component_info_t *component = PAPI_get_component_info(cpu_component());
    if (component == NULL || component->disabled)
        return fail(error, "PAPI has no CPU counters here (%s).\nUse -e cpu-time or -e cycles.",
                    component != NULL ? component->disabled_reason : "it was built without them");
    return true;
}

static bool encode_for_perf(const char *native_name, struct event *event)
{
    struct perf_event_attr attr = {.size = sizeof attr};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof encoding};
    if (pfm_get_os_event_encoding(native_name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &encoding) !=
        PFM_SUCCESS)
        return false;
    event->perf_type = attr.type;
    event->perf_config[0] = attr.config;
    event->perf_config[1] = attr.config1;
    event->perf_config[2] = attr.config2;
    return true;
}

static bool check_preset(const PAPI_event_info_t *info, GError **error)
{
    if (info->count == 0 && !machine_has_counters())
        return fail(error, "%s is not available: %s.\nUse -e cpu-time, which needs none.",
                    info->symbol, MACHINE_HAS_NO_COUNTERS);
    if (info->count == 0)
        return fail(error,
                    "%s is not available: PAPI does not define it for this processor.\n"
                    "`prof-sample events` lists those that are; perf's names (cycles) may work.",
                    info->symbol);
    if (info->count == 1)
        return true;
    g_autoptr(GString) parts = g_string_new(NULL);
    for (unsigned i = 0; i < info->count; i++)
        g_string_append_printf(parts, " -e %s", info->name[i]);
    return fail(error,
                "%s is derived from %u counters here, and only a single one can overflow.\n"
                "Sample its parts:%s",
                info->symbol, info->count, parts->str);
}

enum papi_name papi_resolve(const char *name, struct event *event, GError **error)
{
    const bool is_preset = g_ascii_strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;
    const bool is_surely_papi = is_preset || strstr(name, "::") != NULL;
    if (!papi_open(is_surely_papi ? error : NULL))
        return is_surely_papi ? PAPI_NAME_UNUSABLE : PAPI_NAME_UNKNOWN;

    g_autofree char *spelling = is_preset ? g_ascii_strup(name, -1) : g_strdup(name);
    g_autofree PAPI_event_info_t *info = g_new0(PAPI_event_info_t, 1);
    int code;
    if (PAPI_event_name_to_code(spelling, &code) != PAPI_OK ||
        PAPI_get_event_info(code, info) != PAPI_OK)
        return PAPI_NAME_UNKNOWN;
    if (is_preset && !check_preset(info, error))
        return PAPI_NAME_UNUSABLE;
    if ((!is_preset && PAPI_get_event_component(code) != cpu_component()) ||
        !encode_for_perf(is_preset ? info->name[0] : spelling, event)) {
        fail(error,
             "%s is no counter of a thread's own, so it cannot interrupt one.\n"
             "Count it with `prof-sample stat`, or sample another event.",
             spelling);
        return PAPI_NAME_UNUSABLE;
    }
    event->named_by_papi = true;
    g_strlcpy(event->name, spelling, sizeof event->name);
    g_strlcpy(event->papi_name, spelling, sizeof event->papi_name);
    return PAPI_NAME_RESOLVED;
}

static void add_name(GPtrArray *names, int code)
{
    char name[PAPI_MAX_STR_LEN];
    if (PAPI_event_code_to_name(code, name) == PAPI_OK)
        g_ptr_array_add(names, g_strdup(name));
}

void papi_list_names(GPtrArray *names)
{
    if (!papi_open(NULL))
        return;
    int code = PAPI_PRESET_MASK;
    for (int how = PAPI_ENUM_FIRST; PAPI_enum_event(&code, how) == PAPI_OK; how = PAPI_ENUM_EVENTS)
        add_name(names, code);
    code = PAPI_NATIVE_MASK;
    for (int how = PAPI_ENUM_FIRST; PAPI_enum_cmp_event(&code, how, cpu_component()) == PAPI_OK;
         how = PAPI_ENUM_EVENTS)
        add_name(names, code);
}
