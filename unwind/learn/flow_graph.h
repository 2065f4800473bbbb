/*
 * The instructions that can follow one, up to the returns of its function, each with its frame
 * state. Calls are stepped over. Whether a call returns at all cannot be seen from the call, so
 * what lies behind one is visited last, and given up if it contradicts the rest.
 */
#pragma once

#include "unwind/arch/code.h"
#include "unwind/learn/code_reader.h"
#include "unwind/learn/frame_state.h"

static const uint32_t NO_NODE = UINT32_MAX;

struct flow_node {
    uint64_t address;
    struct instruction instruction;
    uint32_t state;   /* Before it. */
    uint32_t parent;  /* The node from which it was first reached. */
    uint32_t next[2]; /* The nodes after it and at its target. */
    bool is_queued;
};

struct flow_start {
    const struct image *image; /* NULL for `bytes`, whose addresses count from 0. */
    struct cursor bytes;
    uint64_t address;
    bool is_entry;
    uint64_t function_end; /* No call returns to there. 0 if it is unknown. */
    uint64_t switch_case;  /* Where a jump through a pointer is taken to lead; or 0. */
};

struct flow_graph {
    struct code_reader *reader;
    struct flow_start start;
    GArray *nodes; /* The start first, and those behind fewer calls earlier. */
    GArray *states;
    struct symbols_made symbols;
};

/* Fills in *graph, which has no nodes if there is no instruction at the start. */
void flow_graph_build(struct flow_graph *graph, struct code_reader *reader,
                      struct flow_start start);
void flow_graph_clear(struct flow_graph *graph);
typedef struct flow_graph flow_graph;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(flow_graph, flow_graph_clear)

static inline struct flow_node *flow_node(const struct flow_graph *graph, uint32_t index)
{
    return &g_array_index(graph->nodes, struct flow_node, index);
}

static inline const struct frame_state *flow_state(const struct flow_graph *graph, uint32_t index)
{
    return &g_array_index(graph->states, struct frame_state, flow_node(graph, index)->state);
}

/* Whether the call `index` may never return, so that the node after it starts another function. */
bool flow_may_end_function(const struct flow_graph *graph, uint32_t index, uint32_t after);

/* Whether another function seems to begin at `address`, perhaps after padding. */
bool flow_starts_function(const struct flow_graph *graph, uint64_t address);

/* The node whose instruction holds the byte at `address`, or NO_NODE. */
uint32_t flow_node_over(const struct flow_graph *graph, uint64_t address);
