#include "unwind/learn/flow_graph.h"

#include "unwind/arch/code.h"

enum {
    MOST_NODES = 1 << 16,
    SPARE_STATES = 1 << 13,
    MOST_ATTEMPTS = 16,
    LONGEST_PADDING = 64,
    LONGEST_LEAF = 256, /* In instructions. */
};

struct builder {
    struct flow_graph *graph;
    struct pair_map node_ids; /* By address, 1 + the index. */
    GArray *work;             /* Nodes whose state has changed. */
    GArray *calls;            /* Calls that have yet to be stepped over, from `next_call` on. */
    guint next_call;
    struct pair_map *never_return; /* The addresses of such calls. */
    bool must_restart;
};

static bool read_at(const struct flow_graph *graph, uint64_t address, struct instruction *out)
{
    return graph->start.image != NULL
               ? code_read(graph->reader, graph->start.image, address, out)
               : code_read_bytes(graph->reader, graph->start.bytes, address, out);
}

static uint32_t add_state(struct flow_graph *graph, const struct frame_state *state)
{
    g_array_append_vals(graph->states, state, 1);
    return graph->states->len - 1;
}

static void enqueue(struct builder *builder, uint32_t index)
{
    struct flow_node *node = flow_node(builder->graph, index);
    if (!node->is_queued)
        g_array_append_val(node->instruction.flow == FLOW_CALL ? builder->calls : builder->work,
                           index);
    node->is_queued = true;
}

/* Whether the call is of code that runs straight to a return, as an assembly helper does. */
static bool calls_leaf(const struct flow_graph *graph, const struct instruction *call)
{
    struct instruction each;
    uint64_t at = call->target;
    for (int count = 0; at != 0 && count < LONGEST_LEAF && read_at(graph, at, &each); count++) {
        if (each.flow > FLOW_JUMP)
            return each.flow == FLOW_RETURN;
        at = each.flow == FLOW_JUMP ? each.target : at + each.size;
    }
    return false;
}

bool flow_may_end_function(const struct flow_graph *graph, uint32_t index, uint32_t after)
{
    const struct flow_node *next = flow_node(graph, after);
    return (next->instruction.flow == FLOW_PADDING ||
            next->address % ARCH_FUNCTION_ALIGNMENT == 0 ||
            (graph->start.image != NULL &&
             arch_may_open_frame(image_bytes_from(graph->start.image, next->address)))) &&
           !calls_leaf(graph, &flow_node(graph, index)->instruction);
}

/* The call that `index` is, or follows with only padding between; else NO_NODE. */
static uint32_t call_just_before(const struct flow_graph *graph, uint32_t index)
{
    while (index != NO_NODE && flow_node(graph, index)->instruction.flow == FLOW_PADDING)
        index = flow_node(graph, index)->parent;
    return index != NO_NODE && flow_node(graph, index)->instruction.flow == FLOW_CALL ? index
                                                                                      : NO_NODE;
}

/* The last call on the way to `from`, if it is newer than `to` and may have ended a function. */
static uint32_t call_at_boundary(const struct flow_graph *graph, uint32_t from, uint32_t to)
{
    for (uint32_t after = from, i; (i = flow_node(graph, after)->parent) != NO_NODE && i > to;
         after = i)
        if (flow_node(graph, i)->instruction.flow == FLOW_CALL &&
            flow_may_end_function(graph, i, after))
            return i;
    return NO_NODE;
}

/* False if the edge is to be left out. Two paths can differ in depth only if one is not real. */
static bool settle_conflict(struct builder *builder, uint32_t from, uint32_t to)
{
    const struct flow_graph *graph = builder->graph;
    if (call_just_before(graph, from) != NO_NODE)
        return false;
    uint32_t call = call_just_before(graph, flow_node(graph, to)->parent);
    if (call == NO_NODE)
        call = call_at_boundary(graph, from, to);
    if (call != NO_NODE) {
        pair_map_intern(builder->never_return, flow_node(graph, call)->address, 0, 1);
        builder->must_restart = true;
    }
    return true;
}

/* Brings the state numbered `state` from the node `from` to `address`. Returns the node there. */
static uint32_t reach(struct builder *builder, uint32_t from, uint64_t address, uint32_t state)
{
    struct flow_graph *graph = builder->graph;
    uint32_t index = pair_map_find(&builder->node_ids, address, 0) - 1;
    if (index == NO_NODE) {
        struct flow_node node = {address, .state = state, .parent = from,
                                 .next = {NO_NODE, NO_NODE}};
        if (graph->nodes->len == MOST_NODES || !read_at(graph, address, &node.instruction))
            return NO_NODE;
        index = graph->nodes->len;
        g_array_append_val(graph->nodes, node);
        pair_map_intern(&builder->node_ids, address, 0, index + 1);
        enqueue(builder, index);
        return index;
    }
    const struct frame_state *arriving = &g_array_index(graph->states, struct frame_state, state);
    struct frame_state met = *flow_state(graph, index);
    const struct value sp = arriving->registers[REGISTER_SP];
    if (values_related(sp, met.registers[REGISTER_SP]) &&
        !values_equal(sp, met.registers[REGISTER_SP]) && !settle_conflict(builder, from, index))
        return NO_NODE;
    if (state_meet(&met, arriving)) {
        /* Sharing the state that arrives saves most copies as a loop is gone over again. */
        struct frame_state again = *arriving;
        flow_node(graph, index)->state = state_meet(&again, &met) ? add_state(graph, &met) : state;
        enqueue(builder, index);
    }
    return index;
}

bool flow_starts_function(const struct flow_graph *graph, uint64_t address)
{
    const struct image *image = graph->start.image;
    struct instruction each;
    for (const uint64_t limit = address + LONGEST_PADDING; image != NULL && address < limit;
         address += each.size) {
        const struct range *symbol = code_symbol_at(graph->reader, image, address);
        if (address == graph->start.function_end || (symbol != NULL && symbol->start == address) ||
            (address % ARCH_FUNCTION_ALIGNMENT == 0 &&
             arch_may_open_frame(image_bytes_from(image, address))) ||
            (image->function_count != 0 &&
             image_function_start(image, image_function_at(image, address)) == address))
            return true;
        if (!read_at(graph, address, &each) || each.flow != FLOW_PADDING)
            break;
    }
    return false;
}

static void visit(struct builder *builder, uint32_t index)
{
    struct flow_graph *graph = builder->graph;
    flow_node(graph, index)->is_queued = false;
    const struct flow_node node = *flow_node(graph, index);
    const enum flow flow = node.instruction.flow;
    const uint64_t end = node.address + node.instruction.size;
    uint32_t state = node.state;
    if (node.instruction.effect_count != 0 || node.instruction.changed != 0) {
        struct frame_state after = *flow_state(graph, index);
        if (state_step(&graph->symbols, &after, &node.instruction, node.address))
            state = add_state(graph, &after);
    }
    /* The array may move meanwhile. */
    const uint64_t target = flow == FLOW_BRANCH || flow == FLOW_JUMP ? node.instruction.target
                            : flow == FLOW_JUMP_THROUGH_POINTER      ? graph->start.switch_case
                                                                     : 0;
    const uint32_t at_target = target != 0 || flow == FLOW_BRANCH || flow == FLOW_JUMP
                                   ? reach(builder, index, target, state)
                                   : NO_NODE;
    const bool goes_on = flow == FLOW_CALL
                             ? pair_map_find(builder->never_return, node.address, 0) == 0 &&
                                   !flow_starts_function(graph, end)
                             : flow <= FLOW_BRANCH;
    const uint32_t after = goes_on ? reach(builder, index, end, state) : NO_NODE;
    flow_node(graph, index)->next[0] = after;
    flow_node(graph, index)->next[1] = at_target;
}

/* Drops the states that no node has any more. */
static void compact_states(struct flow_graph *graph)
{
    g_autoptr(GArray) old = graph->states;
    g_autofree uint32_t *moved_to = g_new0(uint32_t, old->len);
    graph->states = g_array_new(FALSE, FALSE, sizeof(struct frame_state));
    for (guint i = 0; i < graph->nodes->len; i++) {
        uint32_t *state = &flow_node(graph, i)->state;
        if (moved_to[*state] == 0)
            moved_to[*state] =
                1 + add_state(graph, &g_array_index(old, struct frame_state, *state));
        *state = moved_to[*state] - 1;
    }
}

/* False if it has to be done again, with what it has found out about calls. */
static bool attempt(struct flow_graph *graph, struct pair_map *never_return, bool is_last)
{
    g_autoptr(GArray) work = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct builder builder = {graph, .work = work, .calls = calls, .never_return = never_return};
    g_array_set_size(graph->nodes, 0);
    g_array_set_size(graph->states, 0);
    const struct frame_state first = state_at_start(graph->start.is_entry);
    reach(&builder, NO_NODE, graph->start.address, add_state(graph, &first));
    while ((work->len != 0 || builder.next_call < calls->len) &&
           (is_last || !builder.must_restart)) {
        const uint32_t index = work->len != 0 ? g_array_index(work, uint32_t, work->len - 1)
                                              : g_array_index(calls, uint32_t, builder.next_call++);
        g_array_set_size(work, MAX(work->len, 1) - 1);
        if (graph->states->len > SPARE_STATES + 2 * graph->nodes->len)
            compact_states(graph);
        visit(&builder, index);
    }
    pair_map_clear(&builder.node_ids);
    return is_last || !builder.must_restart;
}

void flow_graph_build(struct flow_graph *graph, struct code_reader *reader, struct flow_start start)
{
    *graph = (struct flow_graph){reader, start, g_array_new(FALSE, FALSE, sizeof(struct flow_node)),
                                 .states = g_array_new(FALSE, FALSE, sizeof(struct frame_state))};
    struct pair_map never_return = {0};
    for (int count = 1; !attempt(graph, &never_return, count == MOST_ATTEMPTS); count++)
        continue;
    pair_map_clear(&never_return);
}

void flow_graph_clear(struct flow_graph *graph)
{
    g_clear_pointer(&graph->nodes, g_array_unref);
    g_clear_pointer(&graph->states, g_array_unref);
    symbols_made_clear(&graph->symbols);
}

uint32_t flow_node_over(const struct flow_graph *graph, uint64_t address)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        if (address - flow_node(graph, i)->address < flow_node(graph, i)->instruction.size)
            return i;
    return NO_NODE;
}
