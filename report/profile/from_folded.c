/* Adds another tool's folded stacks to a profile: lines of "root;...;leaf COUNT". */

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "report/profile/builder.h"

/* Counts are kept in millionths while a file with fractions is among the inputs. */
static const double fraction_scale = 1e6;

struct folded_line {
    uint32_t node;
    double count;
};

struct folded_parser {
    struct builder *builder;
    const char *path;
    size_t line_number;
    GArray *lines;
    size_t stack_lines;
    size_t lines_with_two_counts;
    /*
     * Folded files are sorted, so most of a line is the same as the last. `prefixes` holds the node
     * that each frame of the previous line led to, and parsing resumes where the lines differ.
     */
    const char *previous;
    struct stack_prefix {
        size_t length; /* Up to and with this frame's semicolon. */
        uint32_t node;
    } prefixes[PROFILE_MAX_DEPTH];
    size_t prefix_count;
};

/*
 * Takes over `bytes`, and returns them as UTF-8 with a NUL after it, or NULL. Windows PowerShell
 * redirects output as UTF-16.
 */
static char *decode(GBytes *bytes, size_t *size)
{
    g_autofree char *data = g_bytes_unref_to_data(bytes, size);
    if (*size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0))
        return g_convert(data, (gssize)*size, "UTF-8", "UTF-16", NULL, size, NULL);
    char *text = g_realloc(g_steal_pointer(&data), *size + 1);
    text[*size] = '\0';
    return text;
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool bad_line(const struct folded_parser *parser, const char *line, const char *why,
                     GError **error)
{
    enum {
        SHOWN = 60
    };
    const size_t length = strlen(line);
    return fail(error,
                "%s, line %zu: %s: '%s%s'\nA file is either a recording or folded stacks, with "
                "lines such as 'main;parse 42'.",
                parser->path, parser->line_number, why, length > SHOWN ? "..." : "",
                line + (length > SHOWN ? length - SHOWN : 0));
}

static uint32_t add_stack(struct folded_parser *parser, char *stack)
{
    size_t common = 0;
    while (stack[common] != '\0' && stack[common] == parser->previous[common])
        common++;
    while (parser->prefix_count > 0 && parser->prefixes[parser->prefix_count - 1].length > common)
        parser->prefix_count--;
    struct stack_prefix prefix = {0};
    if (parser->prefix_count > 0)
        prefix = parser->prefixes[parser->prefix_count - 1];
    parser->previous = stack;

    for (char *name = stack + prefix.length;;) {
        char *const separator = strchrnul(name, ';'), *end = separator;
        for (name += strspn(name, " \t"); end > name && is_blank(end[-1]);)
            end--;
        if (end > name) {
            const char saved = *end;
            *end = '\0';
            prefix.node = builder_child(parser->builder, prefix.node,
                                        builder_folded_frame(parser->builder, name));
            *end = saved;
        }
        if (*separator == '\0')
            break;
        name = separator + 1;
        prefix.length = (size_t)(name - stack);
        if (parser->prefix_count < PROFILE_MAX_DEPTH)
            parser->prefixes[parser->prefix_count++] = prefix;
    }
    if (prefix.node != 0)
        return prefix.node;
    return builder_child(parser->builder, 0, builder_folded_frame(parser->builder, "[no stack]"));
}

static bool parse_line(struct folded_parser *parser, char *text, char *end, GError **error)
{
    while (end > text && is_blank(end[-1]))
        end--;
    *end = '\0';
    if (text == end)
        return true;
    char *count = end;
    while (count > text && !is_blank(count[-1]))
        count--;

    char *count_end;
    struct folded_line line = {.count = g_ascii_strtod(count, &count_end)};
    const bool is_number =
        count_end == end && strspn(count, "0123456789.eE+-") == (size_t)(end - count);
    /* Some tools write a header, or comments. No function's name starts so. */
    if (text[0] == '#' && (!is_number || is_blank(text[1])))
        return true;
    if (!is_number || count == text)
        return bad_line(parser, text, "it does not end in a space and a count", error);
    if (line.count < 0 || !isfinite(line.count))
        return bad_line(parser, text, "its count is out of range", error);
    count[-1] = '\0';
    const char *last_word = strrchr(text, ' ');
    parser->lines_with_two_counts += last_word != NULL && g_ascii_isdigit(last_word[1]) &&
                                     last_word[1 + strspn(last_word + 1, "0123456789.")] == '\0';
    parser->stack_lines++;
    line.node = add_stack(parser, text);
    if (line.count > 0)
        g_array_append_val(parser->lines, line);
    return true;
}

static bool parse(struct folded_parser *parser, char *text, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    for (parser->line_number = 1; *text != '\0' && *text != '\x1a'; parser->line_number++) {
        if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
            text += strlen(byte_order_mark);
        char *end = text + strcspn(text, "\r\n");
        char *next = end + strspn(end, "\r");
        next += *next == '\n';
        if (!parse_line(parser, text, end, error))
            return false;
        text = next;
    }
    return true;
}

/* Changes the unit of the tallies that earlier files gave. */
static void use_fractions(struct builder *builder, uint32_t event_id)
{
    struct profile_event *event = &g_array_index(builder->events, struct profile_event, event_id);
    event->scale = 1 / fraction_scale;
    event->unfiltered_weight *= (uint64_t)fraction_scale;
    for (uint32_t i = 0; i < builder->tallies->len; i++) {
        struct profile_tally *tally = &g_array_index(builder->tallies, struct profile_tally, i);
        if (tally->event == event_id)
            tally->weight *= (uint64_t)fraction_scale;
    }
}

static bool add_tallies(const struct folded_parser *parser, uint32_t event_id, GError **error)
{
    struct builder *builder = parser->builder;
    struct profile_event *event = &g_array_index(builder->events, struct profile_event, event_id);
    const struct folded_line *lines = (void *)parser->lines->data;
    double total = (double)event->unfiltered_weight * event->scale;
    bool has_fractions = event->scale != 1;
    for (uint32_t i = 0; i < parser->lines->len; i++) {
        total += lines[i].count;
        has_fractions |= lines[i].count != floor(lines[i].count);
    }
    const double scale = has_fractions ? fraction_scale : 1;
    if (total * scale >= 0x1p62)
        return fail(error, "%s: the counts add up to more than %.1e\nScale them down.",
                    parser->path, 0x1p62 / scale);
    if (has_fractions && event->scale == 1)
        use_fractions(builder, event_id);
    event->info.threshold = (uint64_t)scale;

    for (uint32_t i = 0; i < parser->lines->len; i++) {
        const struct profile_tally tally = {
            .weight = (uint64_t)llround(lines[i].count * scale),
            .samples = (uint64_t)ceil(lines[i].count),
            .node = lines[i].node,
            .thread = builder->threads->len - 1,
            .event = event_id,
        };
        event->unfiltered_weight += tally.weight;
        g_array_append_val(builder->tallies, tally);
    }
    return true;
}

static const char *remedy_for_binary(GBytes *bytes)
{
    static const struct {
        const char *magic, *remedy;
    } kinds[] = {
        {"PERFILE2", "Fold it first: perf script | stackcollapse-perf.pl | prof-sample report -"},
        {"\x1f\x8b", "It is compressed. If it holds either, try: zcat FILE | prof-sample report -"},
    };
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (size >= strlen(kinds[i].magic) &&
            memcmp(data, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return kinds[i].remedy;
    return "Make a recording with `prof-sample COMMAND`, or fold another tool's profile with its "
           "own script.";
}

bool builder_add_folded(struct builder *builder, const char *path, GBytes *bytes, GError **error)
{
    const char *remedy = remedy_for_binary(bytes);
    size_t size;
    g_autofree char *text = decode(bytes, &size);
    if (text == NULL || memchr(text, '\0', size) != NULL)
        return fail(error, "%s is neither a prof-sample recording nor folded stacks\n%s", path,
                    remedy);
    const struct profile_filter *filter = &builder->request->filter;
    if (filter->threads || filter->processes || filter->ranks || filter->regions || filter->time)
        return fail(error,
                    "%s holds folded stacks, which have no threads, ranks, regions or times\n"
                    "Select from it with --focus and --ignore.",
                    path);

    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct folded_line));
    g_autofree struct folded_parser *parser = g_new0(struct folded_parser, 1);
    parser->builder = builder;
    parser->path = path;
    parser->lines = lines;
    parser->previous = "";
    if (!parse(parser, text, error))
        return false;
    if (parser->stack_lines > 1 && parser->lines_with_two_counts == parser->stack_lines)
        return fail(error,
                    "%s has two counts on every line, as a differential file does\n"
                    "Give the two profiles to `prof-sample diff` instead.",
                    path);
    if (lines->len == 0)
        return fail(error, "%s holds no stacks", path);

    const struct recording_event counts = {.name = "samples", .source = "folded", .threshold = 1};
    const int event = builder_add_event(builder, &counts);
    const struct profile_run run = {
        .path = builder_text(builder, path),
        .command = "",
        .host = "",
        .is_complete = true,
        .is_folded = true,
        .events = event != NOT_SELECTED ? (uint64_t)1 << event : 0,
        .metadata = g_new0(const char *, 1),
    };
    const struct profile_thread thread = {
        .rank = NO_RANK, .run = builder->runs->len, .program = run.path, .name = run.path};
    g_array_append_val(builder->runs, run);
    g_array_append_val(builder->threads, thread);
    return event == NOT_SELECTED || add_tallies(parser, (uint32_t)event, error);
}
