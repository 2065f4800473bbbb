/* Writes a profile in the formats of other tools. Failed writes show in ferror(out). */
#pragma once

#include <stdio.h>

#include "report/profile/profile.h"

/* Writes gzipped pprof. The profile must have an event, and be loaded `with_lines`. */
void export_pprof(const struct profile *profile, FILE *out);

/* The format repeats the whole stack for each sample, and a browser has to hold it all. */
enum {
    SPEEDSCOPE_MAX_SAMPLES = 500000
};

/* Writes speedscope's JSON, of a profile loaded `with_samples`. */
void export_speedscope(const struct profile *profile, FILE *out);

/*
 * Whether the profile has over SPEEDSCOPE_MAX_SAMPLES, so that fewer and heavier ones are written.
 * Threads keep their totals.
 */
bool export_speedscope_thins(const struct profile *profile);

/* Writes the callgrind format, of a profile loaded `with_lines`. */
void export_callgrind(const struct profile *profile, FILE *out);

/* What an event's whole-numbered weights count. Fractions come from other tools' folded files. */
static inline const char *export_unit(const struct profile_event *event)
{
    return event->info.is_time ? "nanoseconds" : event->scale == 1 ? "count" : "millionths";
}
