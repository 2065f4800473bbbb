#include "report/fold/fold.h"

#include <string.h>

#include "base/bytes.h"

struct label {
    char *text;
    size_t length;
};

/*
 * The format has no escapes. A semicolon would split the frame, and flamegraph.pl takes a leaf's
 * trailing space and number for the first count of a differential line.
 */
static struct label make_label(const char *name)
{
    struct label label = {g_strdelimit(g_strdup(name), ";", ':'), strlen(name)};
    char *space = strrchr(label.text, ' ');
    if (space != NULL && space[1 + strspn(space + 1, "0123456789.")] == '\0')
        *space = '_';
    return label;
}

static void put_count(struct buffer *text, uint64_t count)
{
    char digits[24], *end = digits + sizeof digits, *start = end;
    *--start = '\n';
    do
        *--start = (char)('0' + count % 10);
    while ((count /= 10) > 0);
    *--start = ' ';
    buffer_put_bytes(text, start, (size_t)(end - start));
}

/* Fractions that came from another tool's folded file go out as they came. */
static void put_fraction(struct buffer *text, double count)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(digits, sizeof digits, "%.6f", count);
    size_t length = strlen(digits);
    while (digits[length - 1] == '0')
        length--;
    buffer_put_bytes(text, " ", 1);
    buffer_put_bytes(text, digits, length - (digits[length - 1] == '.'));
    buffer_put_bytes(text, "\n", 1);
}

void fold_write(const struct profile *profile, uint32_t event, FILE *out)
{
    enum {
        BLOCK_SIZE = 128 << 10
    };
    g_autofree uint64_t *weights = g_new0(uint64_t, profile->node_count);
    for (uint32_t i = 0; i < profile->tally_count; i++)
        if (profile->tallies[i].event == event)
            weights[profile->tallies[i].node] += profile->tallies[i].weight;

    const struct profile_event *counted = &profile->events[event];
    const uint64_t threshold = counted->info.threshold;
    const bool has_fractions = !counted->info.is_time && counted->scale != 1;
    g_autofree struct label *labels = g_new0(struct label, profile->function_count);
    g_autofree size_t *lengths = g_new0(size_t, PROFILE_MAX_DEPTH + 1);
    struct buffer stack = {0}, block = {0};
    uint64_t carried = threshold / 2;
    for (uint32_t id = 1; id < profile->node_count && !stack.failed && !block.failed; id++) {
        const struct profile_node *node = &profile->nodes[id];
        const uint32_t function = profile->frames[node->frame].function;
        if (labels[function].text == NULL)
            labels[function] = make_label(profile->functions[function].name);
        stack.size = lengths[node->depth - 1];
        buffer_put_bytes(&stack, ";", node->depth > 1);
        buffer_put_bytes(&stack, labels[function].text, labels[function].length);
        lengths[node->depth] = stack.size;

        carried += weights[id];
        if (has_fractions ? weights[id] == 0 : carried < threshold)
            continue;
        buffer_put_bytes(&block, stack.data, stack.size);
        if (has_fractions)
            put_fraction(&block, (double)weights[id] * counted->scale);
        else
            put_count(&block, carried / threshold);
        carried %= threshold;
        if (block.size >= BLOCK_SIZE) {
            fwrite(block.data, 1, block.size, out);
            block.size = 0;
        }
    }
    if (stack.failed || block.failed)
        g_error("out of memory");
    if (block.size > 0)
        fwrite(block.data, 1, block.size, out);
    for (uint32_t i = 0; i < profile->function_count; i++)
        g_free(labels[i].text);
    buffer_free(&stack);
    buffer_free(&block);
}
