#include "src/count/event_set.h"

#include <papi.h>

#include "src/record/events/papi_names.h"

int event_set_new(bool multiplexed)
{
    int set = PAPI_NULL;
    if (PAPI_create_eventset(&set) == PAPI_OK &&
        PAPI_assign_eventset_component(set, papi_cpu_component()) == PAPI_OK &&
        (!multiplexed || (PAPI_multiplex_init() == PAPI_OK && PAPI_set_multiplex(set) == PAPI_OK)))
        return set;
    event_set_free(set);
    return PAPI_NULL;
}

void event_set_free(int set)
{
    PAPI_stop(set, NULL);
    PAPI_cleanup_eventset(set);
    PAPI_destroy_eventset(&set);
}
