#include "src/count/counted_event.h"

#include <math.h>
#include <papi.h>

#include "src/count/formula.h"
#include "src/record/events/machine.h"

enum papi_name recipe_find(const char *name, bool only_user, struct recipe *recipe, GError **error)
{
    *recipe = (struct recipe){0};
    struct papi_definition *parts = &recipe->parts;
    struct event event;
    g_autoptr(GError) unresolved = NULL;
    if (event_resolve(name, &event, &unresolved) && !event.named_by_papi) {
        *parts = (struct papi_definition){.term_count = 1, .formula = "N0|"};
        g_strlcpy(parts->name, event.name, sizeof parts->name);
        parts->terms[0] = encoding_attr(&event.encoding, !only_user && machine_allows_kernel());
    } else {
        const enum papi_name found = papi_define(name, parts, error);
        if (found == PAPI_NAME_UNKNOWN)
            g_propagate_error(error, g_steal_pointer(&unresolved));
        if (found != PAPI_NAME_RESOLVED)
            return found;
    }
    event.encoding = encoding_of(&parts->terms[0]);
    recipe->is_time = event_is_time(&event);
    recipe->is_hardware = event_is_hardware(&event);
    /* Without the kernel these would open, and count nothing. */
    if (event_is_only_in_kernel(&event))
        parts->terms[0].exclude_kernel = 0;
    return PAPI_NAME_RESOLVED;
}

bool recipe_includes_kernel(const struct recipe *recipe)
{
    /* A clock runs on in the kernel, whatever it is told. */
    return recipe->is_time || !recipe->parts.terms[0].exclude_kernel;
}

double recipe_evaluate(const struct recipe *recipe, const double *terms)
{
    const PAPI_hw_info_t *hardware = PAPI_get_hardware_info();
    return formula_evaluate(recipe->parts.formula, terms, recipe->parts.term_count,
                            hardware != NULL ? 1e6 * hardware->cpu_max_mhz : NAN);
}
