#include "src/count/counted_event.h"

#include <math.h>
#include <papi.h>

#include "src/count/formula.h"
#include "src/record/events/machine.h"

enum event_lookup counted_event_find(const char *name, bool only_user,
                                     struct counted_event *counted, GError **error)
{
    *counted = (struct counted_event){0};
    struct event_definition *definition = &counted->definition;
    const enum event_lookup found = event_define(name, definition, error);
    if (found != EVENT_FOUND)
        return found;
    const struct event_encoding *first = &definition->terms[0];
    counted->is_time = encoding_is_time(first);
    counted->is_hardware = encoding_is_hardware(first);
    counted->has_one_mode_by_name = first->modes == MODE_USER || first->modes == MODE_KERNEL;

    const bool adds_kernel =
        encoding_is_only_in_kernel(first) ||
        (!only_user && !definition->is_papi_spelling && machine_allows_kernel());
    for (size_t i = 0; i < definition->term_count; i++) {
        struct event_encoding *term = &definition->terms[i];
        if (term->modes == 0)
            term->modes = adds_kernel ? MODE_USER | MODE_KERNEL : MODE_USER;
        /* A count has no skid, and x86 refuses to be precise without a period. */
        term->precise = 0;
    }
    return EVENT_FOUND;
}

bool counted_event_includes_kernel(const struct counted_event *counted)
{
    /* A clock runs on in the kernel, whatever it is told. */
    return counted->is_time || counted->definition.terms[0].modes & MODE_KERNEL;
}

bool counted_event_has_one_core_type(const struct counted_event *counted)
{
    return counted->definition.terms[0].core_type_count == 1;
}

double counted_event_evaluate(const struct counted_event *counted, const double *terms)
{
    const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();
    return formula_evaluate(counted->definition.formula, terms, counted->definition.term_count,
                            hardware != NULL ? 1e6 * hardware->cpu_max_mhz : NAN);
}
