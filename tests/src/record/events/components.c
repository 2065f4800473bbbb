/* Preloaded, with libpapi's soname in PAPI_SONAME. At exit, logs each component of any PAPI in the
 * process, and whether it was started.
 */

#include <dlfcn.h>
#include <errno.h>
#include <papi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void log_components(void *papi)
{
    int (*is_initialised)(void) = dlsym(papi, "PAPI_is_initialized");
    const PAPI_component_info_t *(*get_info)(int) = dlsym(papi, "PAPI_get_component_info");
    FILE *log = fopen("components", "a");
    for (int i = 0; is_initialised() && get_info(i) != NULL; i++) {
        const bool was_skipped =
            strstr(get_info(i)->disabled_reason, "PAPI_disable_component") != NULL;
        fprintf(log, "%s %s %s\n", program_invocation_short_name,
                was_skipped ? "skipped" : "started", get_info(i)->name);
    }
    fclose(log);
}

__attribute__((destructor)) static void log_all(void)
{
    /* The plugin's namespace is the first after the program's own. */
    for (Lmid_t namespace = LM_ID_BASE; namespace <= LM_ID_BASE + 1; namespace ++) {
        void *papi = dlmopen(namespace, getenv("PAPI_SONAME"), RTLD_LAZY | RTLD_NOLOAD);
        if (papi != NULL) {
            log_components(papi);
            return;
        }
    }
}
