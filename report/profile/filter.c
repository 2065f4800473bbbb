#include "report/profile/filter.h"

#include <fnmatch.h>
#include <string.h>

#include "base/error.h"

static bool matches(const char *item, const char *name, const uint32_t *id)
{
    guint64 number;
    return g_ascii_strcasecmp(item, name) == 0 || fnmatch(item, name, FNM_CASEFOLD) == 0 ||
           (id != NULL && g_ascii_string_to_unsigned(item, 10, *id, *id, &number, NULL));
}

int filter_find(const char *list, const char *name, const uint32_t *id)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    const size_t length = strlen(name);
    for (int i = 0; items[i] != NULL; i++) {
        /* The name may hold commas itself. */
        const bool starts_here =
            strncmp(list, name, length) == 0 && (list[length] == ',' || list[length] == '\0');
        list += strlen(items[i]) + 1;
        if (starts_here || matches(g_strstrip(items[i]), name, id))
            return i;
    }
    return -1;
}

static bool take(const char **text, char wanted)
{
    *text += strspn(*text, " ");
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static bool take_number(const char **text, uint64_t *number)
{
    *text += strspn(*text, " ");
    if (!g_ascii_isdigit(**text))
        return false;
    *number = g_ascii_strtoull(*text, (char **)text, 10);
    return true;
}

/* Returns whether the list is well formed, and sets *found to whether it holds `rank`. */
static bool scan_ranks(const char *list, uint32_t rank, bool *found)
{
    *found = false;
    do {
        uint64_t first, step = 1;
        if (!take_number(&list, &first))
            return false;
        uint64_t last = first;
        if (take(&list, '-') && !take_number(&list, &last))
            last = UINT32_MAX;
        if ((take(&list, ':') && !take_number(&list, &step)) || last < first || step == 0)
            return false;
        *found |= rank >= first && rank <= last && (rank - first) % step == 0;
    } while (take(&list, ','));
    return *list == '\0';
}

bool filter_check_ranks(const char *list, GError **error)
{
    bool found;
    return scan_ranks(list, 0, &found) ||
           fail(error,
                "'%s' is not a list of ranks\nWrite numbers and ranges, such as 0,4-7, or 0-:16 "
                "for every 16th.",
                list);
}

bool filter_has_rank(const char *list, uint32_t rank)
{
    bool found;
    return scan_ranks(list, rank, &found) && found;
}

void filter_format_ranks(GString *text, const GArray *ranks)
{
    enum {
        MAX_RANGES = 20
    };
    const uint32_t *rank = (const uint32_t *)(void *)ranks->data;
    for (uint32_t i = 0, ranges = 0; i < ranks->len; i++) {
        if (ranges++ == MAX_RANGES) {
            g_string_append(text, ",...");
            return;
        }
        const uint32_t first = rank[i];
        g_string_append_printf(text, "%s%u", i > 0 ? "," : "", first);
        while (i + 1 < ranks->len && rank[i + 1] == rank[i] + 1)
            i++;
        if (rank[i] != first)
            g_string_append_printf(text, "-%u", rank[i]);
    }
}

/* An end of a range. */
struct time_bound {
    double value;   /* Negative if left out. */
    double unit_ns; /* 0 if left out. */
};

static struct time_bound take_time_bound(const char **text)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"ns", 1},     {"us", 1e3}, {"ms", 1e6},  {"s", 1e9},
                 {"min", 60e9}, {"m", 60e9}, {"h", 3600e9}};
    struct time_bound bound = {.value = -1};
    *text += strspn(*text, " ");
    if (!g_ascii_isdigit(**text) && **text != '.')
        return bound;
    bound.value = g_ascii_strtod(*text, (char **)text);
    *text += strspn(*text, " ");
    for (size_t i = 0; i < G_N_ELEMENTS(units) && bound.unit_ns == 0; i++) {
        if (g_ascii_strncasecmp(*text, units[i].name, strlen(units[i].name)) == 0) {
            bound.unit_ns = units[i].ns;
            *text += strlen(units[i].name);
        }
    }
    *text += strspn(*text, " ");
    return bound;
}

static uint64_t to_ns(double value, double unit_ns)
{
    return (uint64_t)MIN(value * (unit_ns != 0 ? unit_ns : 1e9) + 0.5, 0x1p63);
}

bool filter_parse_time(const char *range, uint64_t *from_ns, uint64_t *until_ns, GError **error)
{
    *from_ns = 0;
    *until_ns = UINT64_MAX;
    if (range == NULL)
        return true;
    const char *text = range;
    const struct time_bound from = take_time_bound(&text);
    const bool has_dash = take(&text, '-') || take(&text, ':') || take(&text, ',');
    const struct time_bound until = take_time_bound(&text);
    if (from.value >= 0) /* In 100-200ms, both are milliseconds. */
        *from_ns = to_ns(from.value, from.unit_ns != 0 ? from.unit_ns : until.unit_ns);
    if (until.value >= 0)
        *until_ns = to_ns(until.value, until.unit_ns);
    return (has_dash && *text == '\0' && *from_ns < *until_ns) ||
           fail(error,
                "'%s' is not a range of time\nWrite FROM-TO, counted from the start of the run, "
                "such as 1.5-3, 200ms-1s or 10-.",
                range);
}
