/*
 * On a CPU that libpfm4 does not know, PAPI finds no core PMU and disables its whole perf_event
 * component. Presenting the kernel's generic PMU as the core one keeps the perf:: events working.
 * Linking this file ahead of libpfm4 is all that it takes.
 */

#include <dlfcn.h>
#include <perfmon/pfmlib.h>
#include <stdbool.h>

/* Only an upper bound for PAPI: the kernel refuses what does not fit. */
enum {
    GENERIC_COUNTERS = 8
};

typedef pfm_err_t pmu_info_function(pfm_pmu_t pmu, pfm_pmu_info_t *info);

static bool knows_this_cpu(pmu_info_function *get_info)
{
    for (int pmu = 0;; pmu++) {
        pfm_pmu_info_t info = {.size = sizeof info};
        const pfm_err_t status = get_info((pfm_pmu_t)pmu, &info);
        if (status == PFM_ERR_INVAL || status == PFM_ERR_NOINIT)
            return false;
        if (status == PFM_SUCCESS && info.is_present && info.type == PFM_PMU_TYPE_CORE)
            return true;
    }
}

__attribute__((visibility("default"))) pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu,
                                                                  pfm_pmu_info_t *output)
{
    static pmu_info_function *get_info;
    if (get_info == NULL)
        get_info = dlsym(RTLD_NEXT, "pfm_get_pmu_info");
    const pfm_err_t status = get_info(pmu, output);
    if (status == PFM_SUCCESS && pmu == PFM_PMU_PERF_EVENT && !knows_this_cpu(get_info)) {
        output->type = PFM_PMU_TYPE_CORE;
        output->num_cntrs = GENERIC_COUNTERS;
    }
    return status;
}
