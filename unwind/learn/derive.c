#include "unwind/learn/derive.h"

#include "unwind/arch/code.h"
#include "unwind/learn/flow_graph.h"

enum {
    SEARCHED_FOR_ENTRY = 32 << 10,
    MOST_ENTRIES_TRIED = 12,
    LONGEST_PROLOGUE = 64,
    MOST_CASES_TRIED = 24,
    LONGEST_FIBRE_EXIT = 8, /* In instructions. */
};

/* What is known of a node. */
enum {
    REACHES_FITTING_EXIT = 1,
    REACHES_OTHER_EXIT = 2, /* With no call between. */
    IS_TRUSTED = 4,
};

struct derivation {
    struct flow_graph graph;
    struct caller_values caller;
    uint64_t start, end; /* Of the function, where that is known. */
    uint8_t *marks;
};

static void derivation_clear(struct derivation *derivation)
{
    flow_graph_clear(&derivation->graph);
    g_free(derivation->marks);
}
typedef struct derivation derivation;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(derivation, derivation_clear)

static bool is_exit(const struct flow_graph *graph, uint32_t index)
{
    const enum flow flow = flow_node(graph, index)->instruction.flow;
    return flow == FLOW_RETURN || flow == FLOW_LEAVE;
}

/*
 * Whether the way to an exit passes a call that does not return, and so runs on into the next
 * function. The stack is then no deeper at the call than at the exit. A compiler does make such
 * calls of its own leaf functions, so what follows must also look like a start.
 */
static bool passes_end_of_function(const struct flow_graph *graph, uint32_t exit)
{
    const struct value sp = flow_state(graph, exit)->registers[REGISTER_SP];
    for (uint32_t i = exit; i != NO_NODE; i = flow_node(graph, i)->parent) {
        const struct value at_call = flow_state(graph, i)->registers[REGISTER_SP];
        const struct flow_node *node = flow_node(graph, i);
        if (node->instruction.flow != FLOW_CALL || !values_related(at_call, sp) ||
            at_call.offset < sp.offset)
            continue;
        if (at_call.offset > sp.offset ||
            flow_may_end_function(graph, i, node->next[0] != NO_NODE ? node->next[0] : i))
            return true;
    }
    return false;
}

/* An exit whose stack pointer cannot be compared with the caller's gets no mark. */
static uint8_t mark_of_exit(struct derivation *derivation, uint32_t index)
{
    struct flow_graph *graph = &derivation->graph;
    const struct caller_values here = state_caller(&graph->symbols, flow_state(graph, index));
    if (!values_related(here.sp, derivation->caller.sp))
        return 0;
    return values_equal(here.sp, derivation->caller.sp) &&
                   values_equal(here.pc, derivation->caller.pc)
               ? REACHES_FITTING_EXIT
               : REACHES_OTHER_EXIT;
}

/* Returns the mark of the function's first exit that has one, or 0. Sets *all to those of all. */
static uint8_t mark_nodes(struct derivation *derivation, uint8_t *all)
{
    const struct flow_graph *graph = &derivation->graph;
    const uint32_t count = graph->nodes->len;
    uint8_t *marks = derivation->marks = g_malloc0(count), first = *all = 0;
    for (uint32_t i = 0; i < count; i++) {
        *all |= marks[i] = is_exit(graph, i) ? mark_of_exit(derivation, i) : 0;
        if (first == 0 && (marks[i] != REACHES_OTHER_EXIT || !passes_end_of_function(graph, i)))
            first = marks[i];
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t i = count; i-- > 0;) {
            const struct flow_node *node = flow_node(graph, i);
            unsigned later = 0;
            for (size_t edge = 0; edge < 2; edge++)
                later |= node->next[edge] != NO_NODE ? marks[node->next[edge]] : 0;
            later &= node->instruction.flow == FLOW_CALL ? REACHES_FITTING_EXIT : UINT8_MAX;
            has_changed |= (later | marks[i]) != marks[i];
            marks[i] = (uint8_t)(marks[i] | later);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct flow_node *node = flow_node(graph, i);
        const bool follows_trusted =
            i == 0 || (marks[node->parent] & IS_TRUSTED &&
                       flow_node(graph, node->parent)->instruction.flow != FLOW_CALL);
        if (marks[i] & REACHES_FITTING_EXIT ||
            (marks[i] == 0 && (follows_trusted || (node->address >= derivation->start &&
                                                   node->address < derivation->end))))
            marks[i] |= IS_TRUSTED;
    }
    return first;
}

/* False if the first return shows that no function begins there. *exits is as for mark_nodes(). */
static bool derive_from_entry(struct derivation *derivation, struct code_reader *reader,
                              const struct image *image, uint64_t start, uint64_t end,
                              uint8_t *exits)
{
    *derivation = (struct derivation){.start = start, .end = end};
    struct flow_graph *graph = &derivation->graph;
    flow_graph_build(
        graph, reader,
        (struct flow_start){image, .address = start, .is_entry = true, .function_end = end});
    const struct frame_state first = state_at_start(true);
    derivation->caller = state_caller(&graph->symbols, &first);
    return mark_nodes(derivation, exits) != REACHES_OTHER_EXIT && graph->nodes->len != 0;
}

static bool find_caller_at_exit(struct derivation *derivation, bool takes_tail_calls)
{
    struct flow_graph *graph = &derivation->graph;
    for (uint32_t i = 0; i < graph->nodes->len; i++) {
        if (!(takes_tail_calls
                  ? flow_node(graph, i)->instruction.flow == FLOW_JUMP_THROUGH_POINTER &&
                        state_has_popped(&graph->symbols, flow_state(graph, i))
                  : is_exit(graph, i)))
            continue;
        struct unwind_rule rule;
        derivation->caller = state_caller(&graph->symbols, flow_state(graph, i));
        if (!passes_end_of_function(graph, i) &&
            state_rule(&graph->symbols, flow_state(graph, 0), &derivation->caller, &rule))
            return true;
    }
    return false;
}

static bool derive_from_middle(struct derivation *derivation, struct code_reader *reader,
                               struct flow_start start)
{
    *derivation = (struct derivation){.marks = NULL};
    flow_graph_build(&derivation->graph, reader, start);
    if (!find_caller_at_exit(derivation, false) && !find_caller_at_exit(derivation, true))
        return false;
    mark_nodes(derivation, &(uint8_t){0});
    return true;
}

static void give_row(const struct derivation *derivation, const struct frame_state *state,
                     uint64_t start, uint64_t end, decoded_row_callback *callback, void *context)
{
    struct decoded_row row = {.start = start, .end = end};
    if (state_rule(&derivation->graph.symbols, state, &derivation->caller, &row.rule))
        callback(&row, context);
}

static void give_node(struct derivation *derivation, uint32_t index, decoded_row_callback *callback,
                      void *context)
{
    const struct flow_node *node = flow_node(&derivation->graph, index);
    const struct frame_state *state = flow_state(&derivation->graph, index);
    const uint64_t end = node->address + node->instruction.size;
    const bool is_call = node->instruction.flow == FLOW_CALL;
    give_row(derivation, state, node->address, is_call ? node->address + 1 : end, callback,
             context);
    if (!is_call)
        return;
    /* A caller's frame is looked up by the call's last byte. */
    struct frame_state after = *state;
    state_step(&derivation->graph.symbols, &after, &node->instruction, node->address);
    give_row(derivation, &after, node->address + 1, end, callback, context);
}

/* Gives the trusted nodes in [start, end). */
static void give_rows(struct derivation *derivation, uint64_t start, uint64_t end,
                      decoded_row_callback *callback, void *context)
{
    for (uint32_t i = 0; i < derivation->graph.nodes->len; i++)
        if (derivation->marks[i] & IS_TRUSTED &&
            flow_node(&derivation->graph, i)->address - start < end - start)
            give_node(derivation, i, callback, context);
}

/* What derive_around() is asked, and whether it has an answer yet. */
struct question {
    struct code_reader *reader;
    const struct image *image;
    uint64_t address;
    decoded_row_callback *callback;
    void *context;
    bool is_answered;
};

static uint16_t pass_on(const struct decoded_row *row, void *context)
{
    struct question *question = context;
    question->is_answered |= question->address >= row->start && question->address < row->end;
    return question->callback(row, question->context);
}

/* The cases of a switch have the frame that it has. A jump with none may be a tail call. */
static void answer_from_switch(struct question *question, const struct derivation *derivation)
{
    const struct flow_graph *graph = &derivation->graph;
    for (uint32_t i = 0; i < graph->nodes->len && !question->is_answered; i++) {
        const struct value sp = flow_state(graph, i)->registers[REGISTER_SP];
        if (flow_node(graph, i)->instruction.flow == FLOW_JUMP_THROUGH_POINTER &&
            derivation->marks[i] & IS_TRUSTED &&
            !values_equal(sp, flow_state(graph, 0)->registers[REGISTER_SP]))
            give_row(derivation, flow_state(graph, i), question->address, question->address + 1,
                     pass_on, question);
    }
}

/* Whether it leads to a jump through a pointer, with the frame still as it was at the start. */
static bool has_switch(const struct flow_graph *graph)
{
    for (uint32_t i = 0; i < graph->nodes->len; i++)
        if (flow_node(graph, i)->instruction.flow == FLOW_JUMP_THROUGH_POINTER &&
            values_equal(flow_state(graph, i)->registers[REGISTER_SP],
                         flow_state(graph, 0)->registers[REGISTER_SP]))
            return true;
    return false;
}

/* Where the next instruction that none falls through to begins; 0 if the function ends first. */
static uint64_t next_block(const struct flow_graph *graph, uint64_t address)
{
    struct instruction each;
    do {
        if (!code_read(graph->reader, graph->start.image, address, &each))
            return 0;
        address += each.size;
    } while (each.flow <= FLOW_BRANCH ||
             (each.flow == FLOW_CALL && !flow_starts_function(graph, address)));
    return flow_starts_function(graph, address) ? 0 : address;
}

/*
 * For an interpreter without a symbol, whose cases lead only to the next switch. The blocks that
 * follow are tried as its other cases. The first with a way to a return counts if that closes a
 * frame. If not, it may start the next function, where the search has to end.
 */
static void answer_from_other_cases(struct question *question, const struct flow_graph *graph)
{
    struct flow_start start = graph->start;
    start.switch_case = has_switch(graph) ? start.address : 0;
    for (unsigned tried = 0;
         tried < MOST_CASES_TRIED && start.switch_case != 0 && !question->is_answered; tried++) {
        start.switch_case = next_block(graph, start.switch_case);
        g_auto(derivation) derivation = {.marks = NULL};
        if (start.switch_case == 0 || !derive_from_middle(&derivation, question->reader, start))
            continue;
        const struct frame_state *at_switch = flow_state(&derivation.graph, 0);
        if (values_equal(state_caller(&derivation.graph.symbols, at_switch).sp,
                         derivation.caller.sp))
            return;
        give_rows(&derivation, 0, UINT64_MAX, pass_on, question);
    }
}

/* Several instructions of one prologue may each look like its first. */
static uint64_t start_of_prologue(const struct question *question, uint64_t start)
{
    const struct image *image = question->image;
    for (uint64_t earlier = start - ARCH_FUNCTION_ALIGNMENT; start - earlier < LONGEST_PROLOGUE;
         earlier -= ARCH_FUNCTION_ALIGNMENT) {
        uint64_t at = earlier;
        struct instruction each;
        while (at < start && code_read(question->reader, image, at, &each) &&
               (each.flow == FLOW_NEXT || each.flow == FLOW_BRANCH))
            at += each.size;
        if (at == start && arch_may_open_frame(image_bytes_from(image, earlier)))
            start = earlier;
    }
    return start;
}

/* Gives the node, and those that follow it up to a call that may be its function's last. */
static void give_straight_on(struct derivation *derivation, uint32_t index,
                             struct question *question)
{
    const struct flow_graph *graph = &derivation->graph;
    for (uint32_t next; index != NO_NODE; index = next) {
        give_node(derivation, index, pass_on, question);
        next = flow_node(graph, index)->next[0];
        if (next != NO_NODE && flow_node(graph, index)->instruction.flow == FLOW_CALL &&
            flow_may_end_function(graph, index, next))
            return;
    }
}

/* Code that is optimised for size, or not at all, starts right after the function before. */
static bool may_be_entry(const struct question *question, uint64_t address)
{
    struct instruction before;
    return arch_may_open_frame(image_bytes_from(question->image, address)) &&
           (address % ARCH_FUNCTION_ALIGNMENT == 0 ||
            code_read_before(question->reader, question->image, address, FLOW_RETURN, &before) ||
            code_read_before(question->reader, question->image, address, FLOW_JUMP, &before));
}

/* For a function that has no symbol and never returns, as many a main() does not. */
static void answer_from_nearest_prologue(struct question *question)
{
    const struct image *image = question->image;
    const uint64_t lowest =
        MAX(image->code_start + SEARCHED_FOR_ENTRY, question->address) - SEARCHED_FOR_ENTRY;
    unsigned tried = 0;
    for (uint64_t start = question->address;
         start >= lowest && start != 0 && tried < MOST_ENTRIES_TRIED; start--) {
        if (!may_be_entry(question, start))
            continue;
        tried++;
        start = start_of_prologue(question, start);
        g_auto(derivation) derivation;
        const bool is_entry =
            derive_from_entry(&derivation, question->reader, image, start, 0, &(uint8_t){0});
        const uint32_t node = flow_node_over(&derivation.graph, question->address);
        if (!is_entry || node == NO_NODE)
            continue;
        if (!(derivation.marks[node] & REACHES_OTHER_EXIT))
            give_straight_on(&derivation, node, question);
        return;
    }
}

/*
 * A fibre's first function is entered by a jump, and is given a return address that no call has
 * left. The code there at once calls something that ends the fibre, or the process.
 */
static bool is_fibre_exit(const struct question *question)
{
    const uint64_t start = question->address + 1;
    struct instruction each;
    const bool follows_jump =
        code_read_before(question->reader, question->image, start, FLOW_JUMP, &each) ||
        code_read_before(question->reader, question->image, start, FLOW_JUMP_THROUGH_POINTER,
                         &each) ||
        code_read_before(question->reader, question->image, start, FLOW_RETURN, &each);
    uint64_t at = start;
    for (int count = 0; follows_jump && count < LONGEST_FIBRE_EXIT &&
                        code_read(question->reader, question->image, at, &each);
         count++, at += each.size)
        if (each.flow != FLOW_NEXT)
            return each.flow == FLOW_CALL &&
                   !arch_may_open_frame(image_bytes_from(question->image, start));
    return false;
}

bool derive_around(struct code_reader *reader, const struct image *image, uint64_t address,
                   bool is_caller, decoded_row_callback *callback, void *context)
{
    struct question question = {reader, image, address, callback, context, false};
    struct instruction call = {.size = 1};
    if (is_caller && !code_read_before(reader, image, address + 1, FLOW_CALL, &call)) {
        if (is_fibre_exit(&question))
            pass_on(&(struct decoded_row){address, address + 1, .outermost = true}, &question);
        return question.is_answered;
    }
    const struct range *symbol = code_symbol_at(reader, image, address);
    g_auto(derivation) whole = {.marks = NULL}, rest = {.marks = NULL};
    const bool has_entry =
        symbol != NULL && symbol->value == SYMBOL_IS_ENTRY &&
        derive_from_entry(&whole, reader, image, symbol->start, symbol->end, &(uint8_t){0});
    if (has_entry)
        give_rows(&whole, 0, UINT64_MAX, pass_on, &question);
    if (!question.is_answered &&
        derive_from_middle(&rest, reader,
                           (struct flow_start){image, .address = address + 1 - call.size}))
        give_rows(&rest, 0, UINT64_MAX, pass_on, &question);
    if (!question.is_answered && has_entry)
        answer_from_switch(&question, &whole);
    else if (!question.is_answered)
        answer_from_other_cases(&question, &rest.graph);
    if (!question.is_answered && !has_entry)
        answer_from_nearest_prologue(&question);
    return question.is_answered;
}

void derive_function(struct code_reader *reader, const struct image *image, uint64_t start,
                     uint64_t end, decoded_row_callback *callback, void *context)
{
    g_auto(derivation) derivation;
    uint8_t exits;
    if (derive_from_entry(&derivation, reader, image, start, end, &exits) &&
        exits == REACHES_FITTING_EXIT)
        give_rows(&derivation, start, end, callback, context);
}

bool derive_stub(struct code_reader *reader, const uint8_t code[STUB_SIZE],
                 struct unwind_rule *rule)
{
    g_auto(derivation) derivation;
    if (!derive_from_middle(&derivation, reader,
                            (struct flow_start){.bytes = cursor_over(code, STUB_SIZE)}))
        return false;
    const struct flow_graph *graph = &derivation.graph;
    return derivation.marks[0] & REACHES_FITTING_EXIT &&
           state_rule(&graph->symbols, flow_state(graph, 0), &derivation.caller, rule);
}

uint64_t derive_frame_depth(struct code_reader *reader, const struct image *image, uint64_t start,
                            uint64_t address)
{
    g_auto(flow_graph) graph;
    flow_graph_build(&graph, reader,
                     (struct flow_start){image, .address = start, .is_entry = true});
    const uint32_t node = flow_node_over(&graph, address);
    int64_t depth =
        node != NO_NODE ? state_frame_depth(&graph.symbols, flow_state(&graph, node)) : -1;
    /* Behind a switch, or a loop that takes more stack, it is at least what any call has. */
    for (uint32_t i = 0; i < graph.nodes->len && depth < 0; i++)
        if (flow_node(&graph, i)->instruction.flow == FLOW_CALL)
            depth = state_frame_depth(&graph.symbols, flow_state(&graph, i));
    return (uint64_t)MAX(depth, 0);
}
