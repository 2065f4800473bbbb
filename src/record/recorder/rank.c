#include "src/record/recorder/rank.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/proc.h"

/* A program that starts ranks, and the names of the environment variables that it sets. */
struct job_launcher {
    const char *name;
    const char *rank;
    const char *count;
    const char *job[2];
    /* Its variables are also set for a batch script or an interactive shell, which is no rank. */
    bool is_scheduler;
};

/* An MPI launcher inherits the variables of the scheduler that it runs under, so it comes first. */
static const struct job_launcher launchers[] = {
    {"openmpi",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
     false},
    {"pmix", "PMIX_RANK", NULL, {"PMIX_NAMESPACE"}, false},
    {"pmi", "PMI_RANK", "PMI_SIZE", {"PMI_JOBID"}, false},
    {"pals", "PALS_RANKID", NULL, {"PALS_APID"}, false},
    {"flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}, true},
    {"slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, true},
};

static bool get_number(char **environment, const char *variable, uint32_t *number)
{
    const char *text = variable != NULL ? g_environ_getenv(environment, variable) : NULL;
    guint64 value;
    if (text == NULL || !g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &value, NULL))
        return false;
    *number = (uint32_t)value;
    return true;
}

/*
 * MPICH's launcher puts no job id in the environment. But its proxy on each node, our ancestor,
 * was told the one address at which this job's mpiexec listens. Intel's is not, and may run in a
 * step of Slurm's on some nodes and outside any on others.
 */
static char *hydra_job(uint32_t count)
{
    struct proc_stat stat;
    for (uint32_t pid = (uint32_t)getppid(); pid > 1 && proc_stat(pid, &stat); pid = stat.parent) {
        g_auto(GStrv) words = proc_arguments(pid);
        if (words == NULL || !g_str_has_suffix(words[0], "hydra_pmi_proxy"))
            continue;
        for (char **word = words + 1; *word != NULL; word++)
            if (strcmp(word[-1], "--control-port") == 0)
                return g_strconcat("hydra:", *word, NULL);
        return g_strdup_printf("hydra:%s.%u", g_getenv("SLURM_JOB_ID") ?: "", count);
    }
    return NULL;
}

/* Proxies may each be in a step of their own, so that is then left out. */
static char *job_of(const struct job_launcher *launcher, bool counts_proxies)
{
    const char *first = getenv(launcher->job[0]);
    const char *second =
        launcher->job[1] != NULL && !counts_proxies ? getenv(launcher->job[1]) : NULL;
    if (first == NULL && second == NULL)
        return NULL;
    /* Open MPI's namespace can recur. Its random key does not, but that is not ours to publish. */
    g_autofree char *digest = second != NULL && !launcher->is_scheduler
                                  ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, second, -1)
                                  : NULL;
    return g_strdup_printf("%s:%s%s%.12s", launcher->name, first != NULL ? first : "",
                           second != NULL ? "." : "",
                           digest != NULL   ? digest
                           : second != NULL ? second
                                            : "");
}

static bool has_started(const struct job_launcher *launcher, char **environment, uint32_t *number,
                        uint32_t *count)
{
    *count = 0;
    get_number(environment, launcher->count, count);
    return get_number(environment, launcher->rank, number) &&
           (!launcher->is_scheduler ||
            (*count > 1 && g_environ_getenv(environment, "SLURM_PTY_PORT") == NULL));
}

bool rank_number_in(char **environment, uint32_t *number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++)
        if (has_started(&launchers[i], environment, number, &(uint32_t){0}))
            return true;
    return false;
}

bool rank_detect(struct rank *rank)
{
    *rank = (struct rank){0};
    const struct job_launcher *first = NULL;
    for (const struct job_launcher *launcher = launchers;
         launcher < launchers + G_N_ELEMENTS(launchers); launcher++) {
        uint32_t number, count;
        if (!has_started(launcher, environ, &number, &count))
            continue;
        if (first == NULL) {
            first = launcher;
            rank->number = number;
            rank->job = strcmp(launcher->name, "pmi") == 0 ? hydra_job(count) : NULL;
        }
        /*
         * What a bare PMI or PMIx leaves out, the launcher that provides it may say. Its numbers
         * may be those of one proxy on each node.
         */
        if (rank->count == 0 && number == rank->number && count > number)
            rank->count = count;
        const bool counts_proxies = launcher->is_scheduler && rank->count != 0 &&
                                    count != rank->count && getenv("PMI_SIZE") != NULL;
        if (rank->job == NULL)
            rank->job = job_of(launcher, counts_proxies);
    }
    if (first != NULL && rank->job == NULL)
        rank->job = g_strdup_printf("%s:%u", first->name, rank->count);
    return first != NULL;
}
