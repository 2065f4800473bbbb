/* Chooses each function's colour: a hue for its module, varied by its name. */
#include <string.h>

#include "report/flame/flame.h"

/* The busiest module is orange; blue is kept for waiting. */
static const uint16_t module_hues[] = {26, 95, 168, 255, 335, 62, 130};

struct module_weight {
    const char *path;
    double weight;
};

static int by_weight(const void *left, const void *right)
{
    const struct module_weight *a = left, *b = right;
    return a->weight != b->weight ? (a->weight < b->weight ? 1 : -1) : strcmp(a->path, b->path);
}

/* Maps each module's path to its place among the busiest. */
static GHashTable *rank_modules(const struct profile *profile)
{
    g_autofree uint64_t *weights = g_new0(uint64_t, profile->function_count);
    for (uint32_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        if (tally->event == 0)
            weights[profile_node_function(profile, sums_owner(profile, tally->node)) -
                    profile->functions] += tally->weight;
    }
    GHashTable *places = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree struct module_weight *modules =
        g_new0(struct module_weight, profile->function_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < profile->function_count; i++) {
        const struct profile_function *function = &profile->functions[i];
        if (function->kind != FUNCTION_CODE)
            continue;
        struct module_weight *module = g_hash_table_lookup(places, function->module);
        if (module == NULL) {
            module = &modules[count++];
            module->path = function->module;
            g_hash_table_insert(places, (char *)module->path, module);
        }
        module->weight += (double)weights[i];
    }
    qsort(modules, count, sizeof *modules, by_weight);
    for (uint32_t i = 0; i < count; i++)
        g_hash_table_insert(places, (char *)modules[i].path, GUINT_TO_POINTER(i));
    return places;
}

static struct hsl_colour colour_of(const struct profile_function *function, GHashTable *places)
{
    if (marker_is_waiting(function->marker))
        return (struct hsl_colour){212, 75, 76};
    if (function->kind == FUNCTION_REGION)
        return (struct hsl_colour){190, 45, 72};
    if (function->kind != FUNCTION_CODE)
        return (struct hsl_colour){220, 8, function->kind == FUNCTION_LABEL ? 84 : 76};

    /* A function keeps its shade from one graph to the next. */
    const uint32_t hash = g_str_hash(function->name) * 0x9e3779b1U;
    const uint32_t place = GPOINTER_TO_UINT(g_hash_table_lookup(places, function->module));
    const uint32_t others = G_N_ELEMENTS(module_hues) - 1;
    const uint32_t hue = module_hues[place == 0 ? 0 : 1 + (place - 1) % others];
    const uint32_t hue_range = place == 0 ? 16 : 8;
    return (struct hsl_colour){
        .hue = (uint16_t)(hue - hue_range + (hash >> 16) % (2 * hue_range + 1)),
        .saturation = place == 0 ? 90 : 52,
        .lightness = (uint8_t)(66 + (hash >> 8 & 0xff) % 10),
    };
}

struct hsl_colour *flame_colours(const struct profile *profile)
{
    g_autoptr(GHashTable) places = rank_modules(profile);
    struct hsl_colour *colours = g_new(struct hsl_colour, profile->function_count);
    for (uint32_t i = 0; i < profile->function_count; i++)
        colours[i] = colour_of(&profile->functions[i], places);
    return colours;
}
