#include "src/count/counted_event.h"

#include <math.h>
#include <papi.h>

#include "src/count/formula.h"
#include "src/record/events/machine.h"

enum papi_name counted_event_find(const char *name, bool only_user, struct counted_event *counted,
                                  GError **error)
{
    *counted = (struct counted_event){0};
    struct papi_definition *parts = &counted->parts;
    struct event event;
    g_autoptr(GError) unresolved = NULL;
    if (event_resolve(name, &event, &unresolved) && !event.named_by_papi) {
        *parts = (struct papi_definition){.term_count = 1, .formula = "N0|"};
        g_strlcpy(parts->name, event.name, sizeof parts->name);
        parts->terms[0] = encoding_attr(&event.encoding, 0, !only_user && machine_allows_kernel());
    } else {
        const enum papi_name found = papi_define(name, parts, error);
        if (found == PAPI_NAME_UNKNOWN)
            g_propagate_error(error, g_steal_pointer(&unresolved));
        if (found != PAPI_NAME_RESOLVED)
            return found;
    }
    event.encoding = encoding_of(&parts->terms[0]);
    counted->is_time = event_is_time(&event);
    counted->is_hardware = event_is_hardware(&event);
    /* Without the kernel these would open, and count nothing. */
    if (event_is_only_in_kernel(&event))
        parts->terms[0].exclude_kernel = 0;
    return PAPI_NAME_RESOLVED;
}

bool counted_event_includes_kernel(const struct counted_event *counted)
{
    /* A clock runs on in the kernel, whatever it is told. */
    return counted->is_time || !counted->parts.terms[0].exclude_kernel;
}

double counted_event_evaluate(const struct counted_event *counted, const double *terms)
{
    const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();
    return formula_evaluate(counted->parts.formula, terms, counted->parts.term_count,
                            hardware != NULL ? 1e6 * hardware->cpu_max_mhz : NAN);
}
