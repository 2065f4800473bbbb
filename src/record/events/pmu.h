/* The kernel's PMUs, as sysfs describes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "sampler/handler/encoding.h"

/* The PMU of one type of core in a hybrid CPU. */
struct core_pmu {
    const char *name; /* Such as cpu_atom. */
    const char *cpus; /* Such as "0-7,16". */
    uint32_t type;
};

/* Points *pmus to those of this CPU, for good, and returns how many: 0 if its cores are alike. */
size_t pmu_core_types(const struct core_pmu **pmus);

/* The one with that perf type, or NULL. */
const struct core_pmu *pmu_find_core_type(uint32_t type);

/* Whether the PMU named `pmu` is that of all cores, or of one type. */
bool pmu_is_core(const char *pmu);

/* Gives the perf type of the PMU named `pmu`. Fails unless there is one, and it can follow a
 * thread. */
bool pmu_find(const char *pmu, uint32_t *type, GError **error);

/*
 * Sets the bits of encoding->config that `terms` describe, as in "event=0x3c,umask=0,inv". A term
 * may also be an event that the PMU names, or a raw code. A later term overrides an earlier one.
 */
bool pmu_encode_terms(const char *pmu, const char *terms, struct event_encoding *encoding,
                      GError **error);

/* Whether `text` is a raw code, such as r01c2, which then goes in *config. */
bool pmu_parse_raw(const char *text, uint64_t *config);

/* Parses a list such as "0-7,16" into a new array of unsigned. It is empty if that is malformed. */
GArray *pmu_parse_ranges(const char *text);
