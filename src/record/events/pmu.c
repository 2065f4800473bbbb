#include "src/record/events/pmu.h"

#include <glob.h>
#include <string.h>

#include "base/error.h"

#define DEVICES "/sys/bus/event_source/devices"

enum {
    CONFIG_BITS = 64,
    HIGHEST_IN_RANGE = 0xffff,
};

static const char *const CONFIG_NAMES[] = {"config", "config1", "config2"};

/* One of the PMU's files, stripped, to g_free(); or NULL. `folder` may be "". */
static char *read_file(const char *pmu, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(DEVICES, pmu, folder, name, NULL);
    char *text;
    return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) : NULL;
}

static bool read_type(const char *pmu, uint32_t *type)
{
    g_autofree char *text = read_file(pmu, "", "type");
    guint64 number;
    if (text == NULL || !g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &number, NULL))
        return false;
    *type = (uint32_t)number;
    return true;
}

/* The sorted names in a folder below DEVICES, to g_strfreev(). */
static char **list_folder(const char *folder)
{
    g_autofree char *pattern = g_build_filename(DEVICES, folder, "*", NULL);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    char **names = g_new0(char *, found.gl_pathc + 1);
    for (size_t i = 0; i < found.gl_pathc; i++)
        names[i] = g_path_get_basename(found.gl_pathv[i]);
    globfree(&found);
    return names;
}

static GArray *find_core_pmus(void)
{
    GArray *found = g_array_new(FALSE, FALSE, sizeof(struct core_pmu));
    g_auto(GStrv) names = list_folder("");
    for (char **name = names; *name != NULL; name++) {
        /* Only a core's PMU has this file. It is empty while all those cores are offline. */
        g_autofree char *cpus = read_file(*name, "", "cpus");
        struct core_pmu pmu = {.name = g_intern_string(*name), .cpus = g_intern_string(cpus)};
        if (cpus != NULL && *cpus != '\0' && read_type(*name, &pmu.type))
            g_array_append_val(found, pmu);
    }
    return found;
}

size_t pmu_core_types(const struct core_pmu **pmus)
{
    static GArray *found;
    if (found == NULL)
        found = find_core_pmus();
    *pmus = (const void *)found->data;
    return found->len > 1 ? found->len : 0;
}

const struct core_pmu *pmu_find_core_type(uint32_t type)
{
    const struct core_pmu *pmus;
    for (size_t i = pmu_core_types(&pmus); i > 0; i--)
        if (pmus[i - 1].type == type)
            return &pmus[i - 1];
    return NULL;
}

bool pmu_is_core(const char *pmu)
{
    g_autofree char *cpus = read_file(pmu, "", "cpus");
    return cpus != NULL || strcmp(pmu, "cpu") == 0;
}

bool pmu_find(const char *pmu, uint32_t *type, GError **error)
{
    if (!read_type(pmu, type)) {
        g_auto(GStrv) names = list_folder("");
        g_autofree char *list = g_strjoinv(", ", names);
        return fail(error, "this machine has no PMU named '%s'.\nIt has: %s.", pmu,
                    *list != '\0' ? list : "none that " DEVICES " shows");
    }
    g_autofree char *shared_by = read_file(pmu, "", "cpumask");
    return shared_by == NULL || fail(error,
                                     "%s counts for whole processors, not for a thread.\n"
                                     "`prof-sample events` lists the events that do.",
                                     pmu);
}

GArray *pmu_parse_ranges(const char *text)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(unsigned));
    g_auto(GStrv) ranges = g_strsplit(text, ",", -1);
    for (char **range = ranges; *range != NULL; range++) {
        g_auto(GStrv) ends = g_strsplit(*range, "-", 2);
        guint64 first, last;
        if (ends[0] == NULL ||
            !g_ascii_string_to_unsigned(ends[0], 10, 0, HIGHEST_IN_RANGE, &first, NULL) ||
            !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, HIGHEST_IN_RANGE, &last,
                                        NULL))
            return g_array_set_size(numbers, 0);
        for (unsigned number = (unsigned)first; number <= last; number++)
            g_array_append_val(numbers, number);
    }
    return numbers;
}

/* Hexadecimal after "0x", and otherwise in `base`. */
static bool parse_number(const char *text, unsigned base, uint64_t *number)
{
    const bool is_marked = g_ascii_strncasecmp(text, "0x", 2) == 0;
    return g_ascii_string_to_unsigned(is_marked ? text + 2 : text, is_marked ? 16 : base, 0,
                                      UINT64_MAX, number, NULL);
}

bool pmu_parse_raw(const char *text, uint64_t *config)
{
    return text[0] == 'r' && parse_number(text + 1, 16, config);
}

/* Where a term's value goes, as in "config:0-7,32-35", to g_free(); NULL if there is no such term.
 */
static char *read_format(const char *pmu, const char *term)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CONFIG_NAMES); i++)
        if (strcmp(term, CONFIG_NAMES[i]) == 0)
            return g_strconcat(term, ":0-63", NULL);
    return read_file(pmu, "format", term);
}

/* Deals the value's bits out to those of the format, lowest first. */
static bool set_field(const char *term, const char *format, const char *text,
                      struct event_encoding *encoding, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(format, ":", 2);
    uint64_t *config = NULL, value;
    for (size_t i = 0; i < G_N_ELEMENTS(CONFIG_NAMES); i++)
        if (g_strv_length(parts) == 2 && strcmp(parts[0], CONFIG_NAMES[i]) == 0)
            config = &encoding->config[i];
    if (config == NULL)
        return fail(error,
                    "the term '%s' sets %s, which prof-sample cannot pass on.\nLeave it out.", term,
                    format);
    g_autoptr(GArray) bits = pmu_parse_ranges(parts[1]);
    if (!parse_number(text, 10, &value) || (bits->len < CONFIG_BITS && value >> bits->len != 0))
        return fail(error, "'%s' is no value for the term '%s'.\nGive a number of %u bits at most.",
                    text, term, bits->len);
    for (guint i = 0; i < bits->len; i++, value >>= 1) {
        const uint64_t bit = UINT64_C(1) << g_array_index(bits, unsigned, i) % CONFIG_BITS;
        *config = value & 1 ? *config | bit : *config & ~bit;
    }
    return true;
}

static bool fail_unknown_term(const char *pmu, const char *term, GError **error)
{
    g_autofree char *folder = g_build_filename(pmu, "format", NULL);
    g_auto(GStrv) names = list_folder(folder);
    g_autofree char *list = g_strjoinv(", ", names);
    return fail(error,
                "the PMU %s has no term or event named '%s'.\n"
                "Its terms are: config%s%s. Any events are in " DEVICES "/%s/events.",
                pmu, term, *list != '\0' ? ", " : "", list, pmu);
}

static bool encode_terms(const char *pmu, const char *terms, bool may_name_events,
                         struct event_encoding *encoding, GError **error);

static bool encode_named_event(const char *pmu, const char *name, struct event_encoding *encoding,
                               GError **error)
{
    g_autofree char *terms = read_file(pmu, "events", name);
    if (terms == NULL)
        return pmu_parse_raw(name, &encoding->config[0]) || fail_unknown_term(pmu, name, error);
    g_autofree char *scale_file = g_strconcat(name, ".scale", NULL);
    g_autofree char *scale = read_file(pmu, "events", scale_file);
    if (scale != NULL && g_ascii_strtod(scale, NULL) != 1)
        return fail(error,
                    "%s/%s/ is a count multiplied by %s, and prof-sample shows plain counts.\n"
                    "For the plain count, use %s/%s/.",
                    pmu, name, scale, pmu, terms);
    return encode_terms(pmu, terms, false, encoding, error);
}

static bool encode_term(const char *pmu, const char *term, bool may_name_event,
                        struct event_encoding *encoding, GError **error)
{
    const char *equals = strchrnul(term, '=');
    g_autofree char *name = g_strstrip(g_strndup(term, (size_t)(equals - term)));
    g_autofree char *value = g_strstrip(g_strdup(*equals != '\0' ? equals + 1 : "1"));
    g_autofree char *format = read_format(pmu, name);
    if (format != NULL)
        return set_field(name, format, value, encoding, error);
    if (*equals == '\0' && may_name_event)
        return encode_named_event(pmu, name, encoding, error);
    return fail_unknown_term(pmu, name, error);
}

static bool encode_terms(const char *pmu, const char *terms, bool may_name_events,
                         struct event_encoding *encoding, GError **error)
{
    g_auto(GStrv) each = g_strsplit(terms, ",", -1);
    for (char **term = each; *term != NULL; term++)
        if (!encode_term(pmu, *term, may_name_events, encoding, error))
            return false;
    return true;
}

bool pmu_encode_terms(const char *pmu, const char *terms, struct event_encoding *encoding,
                      GError **error)
{
    return encode_terms(pmu, terms, true, encoding, error);
}
