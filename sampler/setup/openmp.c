#include "sampler/setup/openmp.h"

#include <alloca.h>
#include <string.h>

#include "sampler/handler/sample/openmp.h"
#include "sampler/setup/imports.h"
#include "unwind/arch/stubs.h"

enum convention {
    GOMP,            /* entry(body, data, ...) calls body(data). */
    GOMP_REDUCTIONS, /* Likewise, and the runtime itself reads the first word of `data`. */
    KMPC,            /* entry(place, count, body, ...) calls body(two ids, the `count` others). */
};

enum {
    KMPC_FIXED_ARGUMENTS = 3,
    KMPC_IDS = 2,
};

static const struct entry_point {
    const char *name;
    enum convention convention;
    uint8_t argument_count;
} entry_points[] = {
    {"GOMP_parallel", GOMP, 4},
    {"GOMP_parallel_loop_dynamic", GOMP, 8},
    {"GOMP_parallel_loop_guided", GOMP, 8},
    {"GOMP_parallel_loop_maybe_nonmonotonic_runtime", GOMP, 7},
    {"GOMP_parallel_loop_nonmonotonic_dynamic", GOMP, 8},
    {"GOMP_parallel_loop_nonmonotonic_guided", GOMP, 8},
    {"GOMP_parallel_loop_nonmonotonic_runtime", GOMP, 7},
    {"GOMP_parallel_loop_runtime", GOMP, 7},
    {"GOMP_parallel_loop_static", GOMP, 8},
    {"GOMP_parallel_reductions", GOMP_REDUCTIONS, 4},
    {"GOMP_parallel_sections", GOMP, 5},
    {"__kmpc_fork_call", KMPC, 0},
};

/* What one stub stands in for. Slots that the loader has bound to the same function share one. */
static struct binding {
    const struct entry_point *entry;
    _Atomic uint64_t target;
    uint64_t *lazy_slot; /* Unless NULL, `target` was at first `binder`, which fills this in. */
    uint64_t binder;
} bindings[STUB_COUNT];

/* The loader has written the runtime's function over our stub. */
static void take_slot_back(struct binding *binding)
{
    const uint64_t stub = (uint64_t)arch_stubs[binding - bindings],
                   bound = __atomic_load_n(binding->lazy_slot, __ATOMIC_RELAXED);
    if (bound == stub)
        return;
    binding->target = bound;
    /* Release: whoever finds the stub finds the target. */
    __atomic_store_n(binding->lazy_slot, stub, __ATOMIC_RELEASE);
}

/* Every member of the team does this first. */
static inline void join_team(const struct parallel_region *region)
{
    struct sampled_thread *thread = this_thread;
    if (thread != NULL && thread != region->opener)
        thread->team = (struct openmp_team){region, region->opener, region->body};
    /* Not only after the region, since those nested in it come through the same slot. */
    if (region->lazy_binding != NULL)
        take_slot_back(region->lazy_binding);
}

static uint64_t body_argument(const struct parallel_region *region, size_t index)
{
    return index < SHARED_ARGUMENTS
               ? region->arguments[index]
               : stub_argument(region->registers, KMPC_FIXED_ARGUMENTS + index);
}

static void run_gomp_body(const struct parallel_region *region)
{
    join_team(region);
    ((void (*)(uint64_t))region->body)(region->arguments[0]);
}

static __attribute__((noinline)) void run_with_many_arguments(uint64_t global_id, uint64_t team_id,
                                                              const struct parallel_region *region)
{
    const size_t count = region->argument_count;
    uint64_t *arguments = alloca((FEWEST_ARGUMENTS + count) * sizeof *arguments);
    arguments[0] = global_id;
    arguments[1] = team_id;
    for (size_t i = 0; i < count; i++)
        arguments[KMPC_IDS + i] = body_argument(region, i);
    arch_call(region->body, arguments, KMPC_IDS + count, NULL);
}

static void run_kmpc_body(uint64_t global_id, uint64_t team_id,
                          const struct parallel_region *region)
{
    join_team(region);
    const uint64_t *shared = region->arguments;
    /* A function ignores the registers that it has no use for. */
    if (region->argument_count <= 4)
        ((void (*)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t))region->body)(
            global_id, team_id, shared[0], shared[1], shared[2], shared[3]);
    else
        run_with_many_arguments(global_id, team_id, region);
}

/* A store would take the cache line from every worker, even if it changed nothing. */
static void share(uint64_t *word, uint64_t value)
{
    if (*word != value)
        *word = value;
}

/* These two move the body and its arguments into the region, and run ours in their place. */

static uint64_t run_gomp_region(const struct binding *binding, uint64_t target,
                                struct parallel_region *region)
{
    uint64_t arguments[FEWEST_ARGUMENTS] = {(uint64_t)run_gomp_body, (uint64_t)region};
    for (size_t i = 2; i < binding->entry->argument_count; i++)
        arguments[i] = stub_argument(region->registers, i);
    share(&region->body, stub_argument(region->registers, 0));
    share(&region->arguments[0], stub_argument(region->registers, 1));
    if (binding->entry->convention == GOMP_REDUCTIONS)
        share(&region->first_word, *(const uint64_t *)region->arguments[0]);
    return arch_call(target, arguments, binding->entry->argument_count, binding->lazy_slot);
}

static uint64_t run_kmpc_region(const struct binding *binding, uint64_t target,
                                struct parallel_region *region)
{
    const uint64_t *registers = region->registers, place = stub_argument(registers, 0),
                   count = (uint32_t)stub_argument(registers, 1);
    share(&region->body, stub_argument(registers, 2));
    share(&region->argument_count, count);
    for (size_t i = 0; i < count && i < SHARED_ARGUMENTS; i++)
        share(&region->arguments[i], stub_argument(registers, KMPC_FIXED_ARGUMENTS + i));
    if (region->lazy_binding == NULL)
        return ((uint64_t(*)(uint64_t, int, void *, ...))target)(place, 1, run_kmpc_body, region);
    const uint64_t arguments[FEWEST_ARGUMENTS] = {place, 1, (uint64_t)run_kmpc_body,
                                                  (uint64_t)region};
    return arch_call(target, arguments, KMPC_FIXED_ARGUMENTS + 1, binding->lazy_slot);
}

static __attribute__((cold, noinline)) uint64_t
run_unchanged(struct binding *binding, uint64_t target, const uint64_t *registers)
{
    const size_t count = binding->entry->convention == KMPC
                             ? KMPC_FIXED_ARGUMENTS + (uint32_t)stub_argument(registers, 1)
                             : binding->entry->argument_count;
    uint64_t *arguments = alloca((FEWEST_ARGUMENTS + count) * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = stub_argument(registers, i);
    const uint64_t result = arch_call(target, arguments, count, binding->lazy_slot);
    if (target == binding->binder)
        take_slot_back(binding);
    return result;
}

uint64_t on_stub_call(uint32_t stub, const uint64_t registers[REGISTER_COUNT])
{
    struct binding *binding = &bindings[stub];
    const uint64_t target = binding->target;
    struct parallel_region *region = parallel_region_open(this_thread, registers);
    if (region == NULL)
        return run_unchanged(binding, target, registers);
    struct binding *lazy_binding = target == binding->binder ? binding : NULL;
    if (region->lazy_binding != lazy_binding)
        region->lazy_binding = lazy_binding;
    const uint64_t result = binding->entry->convention == KMPC
                                ? run_kmpc_region(binding, target, region)
                                : run_gomp_region(binding, target, region);
    parallel_region_close(region);
    return result;
}

static void redirect(const struct import *import, const struct entry_point *entry)
{
    const uint64_t target = *import->slot;
    if (target == 0 || target - (uint64_t)arch_stubs < sizeof arch_stubs)
        return;
    uint64_t *lazy_slot = import_is_lazy(import) ? import->slot : NULL;
    for (struct binding *each = bindings; each < bindings + STUB_COUNT; each++) {
        /* With the same lazy slot, it was made for a module that has been unloaded. */
        if (each->entry != NULL && (each->entry != entry || each->lazy_slot != lazy_slot ||
                                    (lazy_slot == NULL && each->target != target)))
            continue;
        each->entry = entry;
        each->target = target;
        each->lazy_slot = lazy_slot;
        each->binder = lazy_slot != NULL ? target : 0;
        import_redirect(import, (uint64_t)arch_stubs[each - bindings]);
        return;
    }
}

static void redirect_if_entry_point(const struct import *import)
{
    if (import->name[0] != 'G' && import->name[0] != '_')
        return;
    for (size_t i = 0; i < sizeof entry_points / sizeof *entry_points; i++)
        if (strcmp(import->name, entry_points[i].name) == 0)
            redirect(import, &entry_points[i]);
}

/* A runtime keeps its symbol versions under any file name. The second is LLVM's and Intel's. */
static bool is_of_runtime(const char *version)
{
    return strncmp(version, "GOMP_", strlen("GOMP_")) == 0 || strcmp(version, "VERSION") == 0;
}

void openmp_intercept(uint64_t address)
{
    imports_visit(address, is_of_runtime, redirect_if_entry_point);
}
