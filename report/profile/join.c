#include "report/profile/join.h"

#include "report/profile/builder.h"

/* The name of the only program of `profile` that `other` lacks, or NULL. */
static const char *lone_program(const struct profile *profile, const struct profile *other)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t node = 1; node < other->node_count; node = other->nodes[node].end)
        g_hash_table_add(names, (char *)profile_node_function(other, node)->name);
    const char *lone = NULL;
    for (uint32_t node = 1; node < profile->node_count; node = profile->nodes[node].end) {
        const struct profile_function *function = profile_node_function(profile, node);
        if (function->kind != FUNCTION_LABEL || g_hash_table_contains(names, function->name))
            continue;
        if (lone != NULL)
            return NULL;
        lone = function->name;
    }
    return lone;
}

static uint32_t add_function(struct builder *builder, const struct profile_function *function)
{
    const uint32_t id = function->kind == FUNCTION_LABEL || function->kind == FUNCTION_REGION
                            ? builder_plain_frame(builder, function->name, function->kind)
                            : builder_folded_frame(builder, function->name);
    struct profile_function *added =
        &g_array_index(builder->functions, struct profile_function, id);
    if (*function->module != '\0') {
        added->full_name = builder_text(builder, function->full_name);
        added->module = builder_text(builder, function->module);
        added->file = builder_text(builder, function->file);
        added->first_line = function->first_line;
    }
    return id;
}

/* Returns the joined node for each of the side's. `renamed` is a program's name in each side. */
static uint32_t *add_nodes(struct builder *builder, const struct profile *side,
                           const char *const renamed[SIDE_COUNT], bool has_programs)
{
    g_autofree uint32_t *frames = g_new0(uint32_t, side->function_count);
    uint32_t *nodes = g_new0(uint32_t, side->node_count);
    for (uint32_t node = 1; node < side->node_count; node++) {
        const uint32_t id = side->frames[side->nodes[node].frame].function;
        struct profile_function function = side->functions[id];
        if (renamed[AFTER] != NULL && function.name == renamed[BEFORE])
            function.name = renamed[AFTER];
        /* A folded file cannot say that its outermost frames are programs. */
        if (has_programs && side->nodes[node].depth == 1 && function.kind == FUNCTION_CODE) {
            nodes[node] = builder_child(
                builder, 0, builder_plain_frame(builder, function.name, FUNCTION_LABEL));
            continue;
        }
        if (frames[id] == 0)
            frames[id] = add_function(builder, &function);
        nodes[node] = builder_child(builder, nodes[side->nodes[node].parent], frames[id]);
    }
    return nodes;
}

static void add_run(struct builder *builder, const struct profile_run *from, enum side which)
{
    const struct profile_run run = {
        .path = builder_text(builder, from->path),
        .command = builder_text(builder, from->command),
        .host = builder_text(builder, from->host),
        .is_complete = from->is_complete,
        .is_folded = from->is_folded,
        .events = 1U << which,
        .metadata = g_new0(const char *, 1),
    };
    const struct profile_thread thread = {
        .run = builder->runs->len, .program = run.path, .name = run.path, .rank = NO_RANK};
    g_array_append_val(builder->runs, run);
    g_array_append_val(builder->threads, thread);
}

/* Returns the joined run for each of the side's that has the event. */
static uint32_t *add_runs(struct builder *builder, const struct profile *side, uint32_t event,
                          enum side which)
{
    uint32_t *runs = g_new0(uint32_t, side->run_count);
    struct pair_map jobs = {0};
    for (uint32_t i = 0; i < side->run_count; i++) {
        const struct profile_run *from = &side->runs[i];
        if (!(from->events >> event & 1))
            continue;
        const uint32_t next = builder->runs->len;
        runs[i] =
            pair_map_intern(&jobs, (uintptr_t)from->job, from->job != NULL ? 0 : i + 1, next + 1) -
            1;
        if (runs[i] == next)
            add_run(builder, from, which);
        struct recording_totals *totals =
            &g_array_index(builder->runs, struct profile_run, runs[i]).totals;
        totals->system_ns += from->totals.system_ns;
        totals->page_faults += from->totals.page_faults;
    }
    pair_map_clear(&jobs);
    return runs;
}

static void add_event(struct builder *builder, const struct profile_event *from, uint32_t run_count)
{
    struct profile_event event = {.info = from->info, .scale = from->scale / run_count};
    event.info.name = builder_text(builder, from->info.name);
    event.info.source = builder_text(builder, from->info.source);
    event.info.reason = "";
    g_array_append_val(builder->events, event);
}

struct profile *profile_join(const struct profile *const sides[SIDE_COUNT],
                             const uint32_t events[SIDE_COUNT], GError **error)
{
    const struct profile_request request = {.runtime_frames =
                                                true}; /* Or they are folded already. */
    struct builder builder;
    builder_init(&builder, &request);
    const char *const renamed[SIDE_COUNT] = {lone_program(sides[BEFORE], sides[AFTER]),
                                             lone_program(sides[AFTER], sides[BEFORE])};
    const bool has_programs = !sides[BEFORE]->runs[0].is_folded || !sides[AFTER]->runs[0].is_folded;
    for (enum side which = BEFORE; which < SIDE_COUNT; which++) {
        const struct profile *side = sides[which];
        const uint32_t first_run = builder.runs->len;
        g_autofree uint32_t *nodes = add_nodes(&builder, side, renamed, has_programs);
        g_autofree uint32_t *runs = add_runs(&builder, side, events[which], which);
        add_event(&builder, &side->events[events[which]], builder.runs->len - first_run);
        for (const struct profile_tally *from = side->tallies;
             from < side->tallies + side->tally_count; from++) {
            const struct profile_tally tally = {
                .weight = from->weight,
                .samples = from->samples,
                .node = nodes[from->node],
                .thread = runs[side->threads[from->thread].run],
                .event = which,
            };
            if (from->event == events[which])
                g_array_append_val(builder.tallies, tally);
        }
    }
    struct profile *joined = builder_finish(&builder, error);
    builder_clear(&builder);
    return joined;
}
