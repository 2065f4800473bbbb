/* The events that perf knows by the same name on every processor. */
#pragma once

#include <stdint.h>

#include "sampler/handler/encoding.h"

/* A perf type and config. */
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

struct generic_event {
    const char *name;
    const char *alias; /* Or NULL. */
    const char *papi_name;
    uint32_t perf_type;
    uint64_t perf_config;
    const char *description;
};

/* Ends with an entry whose name is NULL. */
extern const struct generic_event GENERIC_EVENTS[];

/* The one with that name or alias, as spelling_distance() compares them; or NULL. */
const struct generic_event *generic_find(const char *name);

/* The one that counts what a PAPI preset does, on any processor; or NULL. */
const struct generic_event *generic_for_preset(const char *preset);
