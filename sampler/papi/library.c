#include "sampler/papi/library.h"

#include <papi.h>
#include <string.h>

/*
 * Distributions compile in many components. As they start, they load libraries, run programs and
 * read devices, and some crash in a link namespace or without PATH.
 */
int papi_start_library(void)
{
    for (int i = 0; !PAPI_is_initialized() && i < PAPI_num_components(); i++)
        if (strcmp(PAPI_get_component_info(i)->name, PAPI_CPU_COMPONENT) != 0)
            PAPI_disable_component(i);
    return PAPI_library_init(PAPI_VER_CURRENT);
}
