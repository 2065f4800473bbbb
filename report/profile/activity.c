/* Gives each node of a builder its activity, and folds the frames of runtimes. */

#include <string.h>

#include "report/profile/builder.h"
#include "report/profile/roles.h"

const char *activity_name(enum activity activity)
{
    static const char *const names[ACTIVITY_COUNT] = {
        [ACTIVITY_COMPUTE] = "compute",
        [ACTIVITY_MPI] = "MPI",
        [ACTIVITY_OPENMP_WAITING] = "OpenMP waiting",
        [ACTIVITY_OPENMP_OVERHEAD] = "OpenMP overhead",
        [ACTIVITY_LOCK] = "lock",
        [ACTIVITY_IO] = "I/O",
        [ACTIVITY_ALLOCATION] = "allocation",
        [ACTIVITY_GPU] = "GPU runtime",
        [ACTIVITY_KERNEL] = "kernel",
        [ACTIVITY_SLEEP] = "sleep",
        [ACTIVITY_UNKNOWN] = "not sampled",
    };
    return names[activity];
}

char *activity_mpi_call(const char *function)
{
    static const char *const prefixes[] = {"mpi_", "pmpi_", "tmpi_", "ompi_"};
    static const char *const endings[] = {"_f08ts", "_f08", "_f"};
    /* Open MPI's leaves by a jump. */
    if (strcmp(function, "ompi_mpi_finalize") == 0)
        return g_strdup("MPI_Finalize");
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        /* Open MPI's Fortran bindings stand out from its other functions by their ending. */
        if (g_ascii_strncasecmp(function, prefixes[i], strlen(prefixes[i])) != 0 ||
            (function[0] == 'o' && !g_str_has_suffix(function, "_f")))
            continue;
        g_autofree char *call = g_ascii_strdown(function + strlen(prefixes[i]), -1);
        for (size_t end = strlen(call); end > 0 && call[end - 1] == '_';)
            call[--end] = '\0';
        for (size_t j = 0; j < G_N_ELEMENTS(endings); j++)
            if (g_str_has_suffix(call, endings[j]))
                call[strlen(call) - strlen(endings[j])] = '\0';
        call[0] = g_ascii_toupper(call[0]);
        return g_strconcat("MPI_", call, NULL);
    }
    return NULL;
}

/* What holds for the stack that ends at a node. */
struct stack_role {
    uint8_t kind; /* That of the function whose activity it has. */
    uint8_t activity;
    bool
        is_settled; /* ROLE_OPENMP: a function has told which. ROLE_LIBRARY: the call has a name. */
    bool has_openmp; /* Anywhere. */
};

/*
 * A stripped runtime has names only for its entry points, and leaves most of those by a jump. Code
 * that none of them accounts for is nearly always a spin loop.
 */
static struct stack_role enter_openmp(struct stack_role caller, struct role role)
{
    const bool is_within = caller.kind == ROLE_OPENMP && caller.is_settled;
    if (is_within && (role.activity == ACTIVITY_UNKNOWN || caller.activity == ACTIVITY_LOCK))
        return caller;
    if (role.activity != ACTIVITY_UNKNOWN)
        return (struct stack_role){ROLE_OPENMP, role.activity, .is_settled = true};
    return (struct stack_role){
        ROLE_OPENMP, role.is_anonymous ? ACTIVITY_OPENMP_WAITING : ACTIVITY_OPENMP_OVERHEAD,
        .is_settled = false};
}

static struct stack_role enter(struct stack_role caller, struct role role)
{
    const struct stack_role own = {role.kind, role.activity, .is_settled = !role.is_anonymous};
    if (role.kind == ROLE_PROGRAM && role.activity != ACTIVITY_COMPUTE)
        return own;
    if (caller.kind == ROLE_LIBRARY)
        return caller;
    if (role.kind == ROLE_LIBRARY)
        return own;
    if (role.kind == ROLE_OPENMP)
        return enter_openmp(caller, role);
    if (caller.kind == ROLE_SYSTEM)
        return caller;
    /* A region's body may have jumped to the C library, as to memset() or write(). */
    const bool serves_runtime = role.kind != ROLE_PROGRAM && role.activity != ACTIVITY_IO;
    if (caller.kind == ROLE_OPENMP && serves_runtime)
        return caller;
    return own;
}

struct folding {
    struct builder *builder;
    const struct role *roles;
    const struct stack_role *stacks;
    uint32_t *callers; /* For each node, the folded one that the program's next frame goes under. */
    uint32_t *folded;
};

static const struct profile_function *function_at(const struct builder *builder, uint32_t node,
                                                  uint32_t *id)
{
    *id = g_array_index(builder->frames, struct profile_frame, builder->tree.nodes[node].key)
              .function;
    return &g_array_index(builder->functions, struct profile_function, *id);
}

/* A library's frames fold into the call that the program made, or the first that has a name. */
static void fold_library(struct folding *folding, uint32_t node, struct stack_role *stack)
{
    struct builder *builder = folding->builder;
    const struct tree_node at = builder->tree.nodes[node];
    const struct stack_role caller = folding->stacks[at.parent];
    const bool is_within = caller.kind == ROLE_LIBRARY;
    uint32_t id;
    const struct profile_function *function = function_at(builder, node, &id);
    g_autofree char *call = stack->activity == ACTIVITY_MPI && !(is_within && caller.is_settled)
                                ? activity_mpi_call(function->name)
                                : NULL;
    const bool names_call = call != NULL || (!is_within && stack->activity != ACTIVITY_MPI &&
                                             !folding->roles[id].is_anonymous);
    stack->is_settled = names_call || (is_within && caller.is_settled);
    folding->callers[node] = folding->callers[at.parent];
    folding->folded[node] =
        is_within && !names_call
            ? folding->folded[at.parent]
            : builder_child(builder, folding->callers[node],
                            names_call ? at.key
                                       : builder_stand_in_frame(
                                             builder, roles_stand_in(stack->activity), id));
}

static void fold_node(struct folding *folding, uint32_t node, struct stack_role *stack)
{
    struct builder *builder = folding->builder;
    const struct tree_node at = builder->tree.nodes[node];
    uint32_t id;
    const bool is_code = function_at(builder, node, &id)->kind == FUNCTION_CODE;
    if (is_code && stack->kind == ROLE_LIBRARY) {
        fold_library(folding, node, stack);
    } else if (is_code && stack->kind == ROLE_OPENMP) {
        const struct stack_role caller = folding->stacks[at.parent];
        folding->callers[node] = folding->callers[at.parent];
        folding->folded[node] =
            caller.kind == ROLE_OPENMP && caller.activity == stack->activity
                ? folding->folded[at.parent]
                : builder_child(
                      builder, folding->callers[node],
                      builder_stand_in_frame(builder, roles_stand_in(stack->activity), id));
    } else {
        /* A remainder below a start routine says nothing of what the runtime did. */
        const uint32_t parent = stack->kind == ROLE_PROGRAM || is_code ? folding->callers[at.parent]
                                                                       : folding->folded[at.parent];
        folding->callers[node] = folding->folded[node] =
            parent == at.parent ? node : builder_child(builder, parent, at.key);
    }
}

uint32_t *builder_find_activities(struct builder *builder)
{
    const uint32_t count = builder->tree.count;
    g_autofree struct role *roles =
        roles_find((const void *)builder->functions->data, builder->functions->len);
    bool folds = false;
    for (uint32_t i = 0; i < builder->functions->len && !builder->request->runtime_frames; i++)
        folds |= roles[i].kind >= ROLE_LIBRARY;

    g_autofree struct stack_role *stacks = g_new0(struct stack_role, count);
    g_autofree uint32_t *callers = folds ? g_new0(uint32_t, count) : NULL;
    struct folding folding = {builder, roles, stacks, callers,
                              folds ? g_new0(uint32_t, count) : NULL};
    for (uint32_t node = 1; node < count; node++) {
        uint32_t id;
        function_at(builder, node, &id);
        const struct stack_role caller = stacks[builder->tree.nodes[node].parent];
        stacks[node] = enter(caller, roles[id]);
        stacks[node].has_openmp = caller.has_openmp || roles[id].kind == ROLE_OPENMP;
        if (folds)
            fold_node(&folding, node, &stacks[node]);
    }
    for (uint32_t i = 0; i < builder->tallies->len; i++) {
        const struct profile_tally *tally =
            &g_array_index(builder->tallies, struct profile_tally, i);
        g_array_index(builder->threads, struct profile_thread, tally->thread).runs_openmp |=
            stacks[tally->node].has_openmp;
    }
    builder->activities = g_malloc0(builder->tree.count);
    for (uint32_t node = 1; node < count; node++)
        builder->activities[folds ? folding.folded[node] : node] = stacks[node].activity;
    return folding.folded;
}
