#include "src/record/events/papi_names.h"

#include <dlfcn.h>
#include <papi.h>
/* Keeps out libpfm4's own copy of <linux/perf_event.h>. */
#define __PERFMON_PERF_EVENT_H__
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "base/error.h"
#include "sampler/papi/library.h"
#include "src/record/events/machine.h"

int papi_cpu_component(void)
{
    return PAPI_get_component_index(PAPI_CPU_COMPONENT);
}

bool papi_open(GError **error)
{
    /* PAPI calls perf_event_open() as it starts, and a seccomp filter may kill for that. */
    if (!machine_allows_perf(error))
        return false;
    const int status = papi_start_library();
    if (status != PAPI_VER_CURRENT)
        return fail(error, "PAPI did not start (%s).\nRebuild prof-sample against this PAPI.",
                    status > 0 ? "it is another version" : PAPI_strerror(status));
    const PAPI_component_info_t *component = PAPI_get_component_info(papi_cpu_component());
    if (component == NULL || component->disabled)
        return fail(error, "PAPI has no CPU counters here (%s).\nUse -e cpu-time or -e cycles.",
                    component != NULL ? component->disabled_reason : "it was built without them");
    return true;
}

bool papi_can_enter_target(void)
{
    /* Among libpapi's own needs, since that is what its handle searches. */
    Dl_info papi, owner;
    void *library = dladdr(dlsym(RTLD_NEXT, "PAPI_library_init"), &papi) != 0
                        ? dlopen(papi.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    return library == NULL || dladdr(dlsym(library, "pthread_create"), &owner) == 0 ||
           strstr(owner.dli_fname, "/libpthread") == NULL;
}

static bool ask_libpfm(const char *native_name, int default_modes, struct perf_event_attr *attr)
{
    *attr = (struct perf_event_attr){.size = sizeof *attr};
    pfm_perf_encode_arg_t encoding = {.attr = attr, .size = sizeof encoding};
    return pfm_get_os_event_encoding(native_name, default_modes, PFM_OS_PERF_EVENT_EXT,
                                     &encoding) == PFM_SUCCESS;
}

/* Refuses those of libpfm4's modifiers that say when or where to count, rather than what. */
static bool check_modifiers(const char *native_name, GError **error)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("[:.]((h|mg|excl|pinned)(=[1yt])?|mh=[0nf]|(cpu|period|freq)=\\w+)(?=[:.]|$)",
                    G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, native_name, 0, &match))
        return true;
    g_autofree char *modifier = g_match_info_fetch(match, 1);
    return fail(error,
                "%s has the modifier '%s', which prof-sample cannot honour.\n"
                "Leave it out. A period goes after an @, and a rate after -F.",
                native_name, modifier);
}

static bool fail_not_perf(const char *name, GError **error)
{
    return fail(error,
                "%s is no counter of a thread's own.\n"
                "`prof-sample events` lists those that are; PAPI's own tools read the others.",
                name);
}

static bool encode_native(const char *name, struct event_encoding *encoding, GError **error)
{
    struct perf_event_attr attr, other;
    if (!ask_libpfm(name, PFM_PLM3, &attr) || !ask_libpfm(name, PFM_PLM0, &other))
        return fail_not_perf(name, error);
    if (!check_modifiers(name, error))
        return false;
    if (attr.exclude_user && attr.exclude_kernel)
        return fail(error, "%s counts in neither user nor kernel mode.\nAdd :u=1 or :k=1.", name);
    *encoding = encoding_of(&attr);
    /* The default has no effect if the name gives the modes. */
    if (attr.exclude_kernel && other.exclude_kernel)
        encoding->modes = MODE_USER;
    return true;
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
static void write_formula(const PAPI_event_info_t *info, struct event_definition *definition)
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

bool papi_is_preset(const char *name)
{
    return g_ascii_strncasecmp(name, "PAPI_", strlen("PAPI_")) == 0;
}

enum event_lookup papi_define(const char *name, struct event_definition *definition, GError **error)
{
    /* Such a name starts with that of a component, and no other than the CPU's is started. */
    if (strstr(name, ":::") != NULL) {
        fail_not_perf(name, error);
        return EVENT_UNUSABLE;
    }
    const bool is_preset = papi_is_preset(name);
    const bool is_surely_papi = is_preset || strstr(name, "::") != NULL;
    if (!papi_open(is_surely_papi ? error : NULL))
        return is_surely_papi ? EVENT_UNUSABLE : EVENT_UNKNOWN;

    g_autofree char *spelling = is_preset ? g_ascii_strup(name, -1) : g_strdup(name);
    g_autofree PAPI_event_info_t *info = g_new0(PAPI_event_info_t, 1);
    int code;
    if (PAPI_event_name_to_code(spelling, &code) != PAPI_OK ||
        PAPI_get_event_info(code, info) != PAPI_OK)
        return EVENT_UNKNOWN;
    *definition = (struct event_definition){
        .is_papi_spelling = true, .term_count = is_preset ? info->count : 1, .formula = "N0|"};
    g_strlcpy(definition->name, spelling, sizeof definition->name);
    g_strlcpy(definition->papi_name, spelling, sizeof definition->papi_name);
    if (is_preset && !check_defined(info, error))
        return EVENT_UNUSABLE;
    if (is_preset)
        write_formula(info, definition);

    for (size_t i = 0; i < definition->term_count; i++) {
        definition->term_names[i] = g_intern_string(is_preset ? info->name[i] : spelling);
        if (!encode_native(definition->term_names[i], &definition->terms[i], error))
            return is_preset ? EVENT_UNUSABLE : EVENT_INVALID;
    }
    return EVENT_FOUND;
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
