#include "src/count/ratios.h"

#include <math.h>

/* Each side may be any of its names; the first that was counted is taken. */
static const struct ratio {
    const char *name;
    const char *numerators[2], *denominators[3];
} RATIOS[] = {
    {"instructions per cycle", {"instructions", "PAPI_TOT_INS"}, {"cycles", "PAPI_TOT_CYC"}},
    {"branch miss ratio",
     {"branch-misses", "PAPI_BR_MSP"},
     {"branches", "PAPI_BR_INS", "PAPI_BR_CN"}},
    {"cache miss ratio", {"cache-misses"}, {"cache-references"}},
    {"L1 data read miss ratio",
     {"L1-dcache-load-misses", "PAPI_L1_LDM"},
     {"L1-dcache-loads", "PAPI_L1_DCR", "PAPI_LD_INS"}},
    {"L1 data miss ratio", {"PAPI_L1_DCM"}, {"PAPI_L1_DCA", "PAPI_LST_INS"}},
    {"L1 instruction miss ratio", {"PAPI_L1_ICM"}, {"PAPI_L1_ICA"}},
    {"L1 miss ratio", {"PAPI_L1_TCM"}, {"PAPI_L1_TCA"}},
    {"L2 data miss ratio", {"PAPI_L2_DCM"}, {"PAPI_L2_DCA"}},
    {"L2 instruction miss ratio", {"PAPI_L2_ICM"}, {"PAPI_L2_ICA"}},
    {"L2 miss ratio", {"PAPI_L2_TCM"}, {"PAPI_L2_TCA"}},
    {"L3 miss ratio", {"PAPI_L3_TCM"}, {"PAPI_L3_TCA"}},
    {"last-level read miss ratio", {"LLC-load-misses"}, {"LLC-loads"}},
    {"front-end stall ratio", {"stalled-cycles-frontend"}, {"cycles"}},
    {"back-end stall ratio", {"stalled-cycles-backend"}, {"cycles"}},
};

/* A ratio is of two events with the same one of these. */
static const char *const MODIFIERS[] = {"", ":u", ":k", ":uk"};

static const json_t *find_counted(const json_t *events, const char *bare_name, const char *modifier)
{
    g_autofree char *name = g_strconcat(bare_name, modifier, NULL);
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (g_strcmp0(row_text(event, "name"), name) == 0 && !isnan(row_get(event, "value")))
            return event;
    }
    return NULL;
}

static json_t *derive(const json_t *events, const struct ratio *ratio, const char *modifier)
{
    g_autofree char *name = g_strconcat(ratio->name, modifier, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ratio->numerators); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(ratio->denominators); j++) {
            const json_t *above = find_counted(events, ratio->numerators[i], modifier);
            const json_t *below = find_counted(events, ratio->denominators[j], modifier);
            if (above != NULL && row_get(below, "value") > 0 &&
                json_equal(json_object_get(above, "includes_kernel"),
                           json_object_get(below, "includes_kernel")))
                return json_pack("{ss sf ss ss}", "name", name, "value",
                                 row_get(above, "value") / row_get(below, "value"), "numerator",
                                 row_text(above, "name"), "denominator", row_text(below, "name"));
        }
    }
    return NULL;
}

json_t *ratios_derive(const json_t *events)
{
    json_t *ratios = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(RATIOS); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(MODIFIERS); j++) {
            json_t *ratio = derive(events, &RATIOS[i], MODIFIERS[j]);
            if (ratio != NULL)
                json_array_append_new(ratios, ratio);
        }
    }
    return ratios;
}
