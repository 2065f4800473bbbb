#include "src/record/launch/sampling_mode.h"

#include <fcntl.h>

#include "base/error.h"
#include "sampler/setup/executable.h"
#include "src/record/collectors/wall/wall.h"
#include "src/record/events/machine.h"
#include "src/record/session/helper_path.h"
#include "src/record/session/spawn.h"

/* Why the sampler cannot be in the target, as a phrase for the summary; NULL if it can. */
static const char *obstacle(const struct request *request, uint32_t pid, enum executable_kind kind)
{
    if (pid != 0)
        return "the process is already running";
    if (kind == EXECUTABLE_STATIC)
        return "the program is linked statically";
    if (kind == EXECUTABLE_GO)
        return "the program has Go's runtime";
    if (kind == EXECUTABLE_FOREIGN)
        return "the program is for another C library or architecture";
    g_autofree char *library = helper_path(SAMPLER_LIBRARY);
    if (!executable_can_preload(kind, library))
        return "the loader could not find the sampler in a path with a space";
    if (request->kernel_frames)
        return "kernel frames were asked for";
    if (request->source != SOURCE_PAPI && plan_needs_outside(request))
        return "before Linux 6.11, a signal for an event in the kernel would cut system calls "
               "short";
    return request->from_outside ? "as asked" : NULL;
}

static bool check_outside(const struct request *request, const struct run_options *run,
                          const char *reason, GError **error)
{
    if (request->source != SOURCE_NONE && request->source != SOURCE_PERF)
        return fail(error, "%s works inside the target, and %s.\nLeave --source out.",
                    source_name(request->source), reason);
    if (run->only_region != NULL)
        return fail(error,
                    "regions cannot be seen from outside the target (%s).\nLeave --region out.",
                    reason);
    if (machine_allows_perf(error))
        return true;
    g_prefix_error(error, "only perf events can sample from outside (%s), and ", reason);
    return false;
}

static bool check_plan(const struct plan *plan, uint32_t pid, GError **error)
{
    for (uint32_t i = 0; i < plan->config.event_count; i++) {
        if (plan->has_kernel_frames && !plan->config.events[i].includes_kernel)
            return fail(
                error, "this user may not sample the kernel.\n"
                       "Leave --kernel out, or have root run: sysctl kernel.perf_event_paranoid=1");
        if (plan->events[i].event.is_wall && !wall_check_access(pid, error))
            return false;
    }
    return true;
}

bool plan_for_target(struct request request, const struct run_options *run, struct plan *plan,
                     GError **error)
{
    const enum executable_kind kind =
        run->program != NULL ? executable_inspect(AT_FDCWD, run->program, executable_own_loader())
                             : EXECUTABLE_PRELOADABLE;
    if (kind == EXECUTABLE_PRIVILEGED)
        return fail(
            error,
            "%s is setuid, setgid or has capabilities, so the system lets no profiler at it.\n"
            "Profile a plain copy of it, or run as its owner.",
            run->program);
    const char *reason = obstacle(&request, run->pid, kind);
    if (reason != NULL) {
        if (!check_outside(&request, run, reason, error))
            return false;
        request.source = SOURCE_PERF;
        request.from_outside = true;
    }
    if (!plan_make(&request, run->program, plan, error))
        return false;
    for (uint32_t i = 0; reason != NULL && i < plan->config.event_count; i++)
        plan->events[i].reason = reason;
    return check_plan(plan, run->pid, error);
}
