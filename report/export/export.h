/* Writes a profile in the formats of other tools. Failed writes show in ferror(out). */
#pragma once

#include <stdio.h>

#include "report/profile/profile.h"

/* For a profile loaded `with_lines`. */
void export_pprof(const struct profile *profile, FILE *out);

/* For one loaded `with_samples`. */
void export_speedscope(const struct profile *profile, FILE *out);

/* For one loaded `with_lines`. */
void export_callgrind(const struct profile *profile, FILE *out);

/* What an event's whole-numbered weights count. Fractions come from other tools' folded files. */
static inline const char *export_unit(const struct profile_event *event)
{
    return event->info.is_time ? "nanoseconds" : event->scale == 1 ? "count" : "millionths";
}
