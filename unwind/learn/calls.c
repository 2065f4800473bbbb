#include "unwind/learn/calls.h"

#include "elf/eh_frame.h"
#include "unwind/learn/flow_graph.h"
#include "unwind/walk/generated.h"
#include "unwind/walk/step.h"

enum {
    LONGEST_STUB = 5, /* In instructions. */
    SEARCHED_WORDS = 32,
};

static bool is_plt_stub(struct code_reader *reader, const struct image *image, uint64_t address)
{
    struct instruction each;
    for (int count = 0; count < LONGEST_STUB && code_read(reader, image, address, &each);
         count++, address += each.size)
        if (each.flow != FLOW_NEXT)
            return each.flow == FLOW_LEAVE;
    return false;
}

static enum call_fit fit_of_target(struct code_reader *reader, const struct image *image,
                                   uint64_t target, uint64_t callee)
{
    uint64_t start = callee, end = callee + 1;
    eh_frame_extent(image, callee, &start, &end);
    if (target == start)
        return CALLS_IT;
    g_auto(flow_graph) graph;
    flow_graph_build(&graph, reader,
                     (struct flow_start){image, .address = target, .is_entry = true});
    for (uint32_t i = 0; i < graph.nodes->len; i++) {
        const struct flow_node *node = flow_node(&graph, i);
        /* In Go, the function that switches stacks may have no frame, which hides its caller. */
        if ((node->address < end && node->address + node->instruction.size > start) ||
            (node->instruction.target == start && image_is_go(image, node->address)))
            return LEADS_TO_IT;
    }
    return CALLS_ANOTHER;
}

static enum call_fit find_fit(struct learner *learner, unwind_frame caller, unwind_frame callee)
{
    struct code_reader *reader = learner_reader(learner);
    const struct image *image = learner_image(learner, unwind_frame_module(caller));
    struct instruction call;
    if (image == NULL ||
        !code_read_before(reader, image, unwind_frame_address(caller) + 1, FLOW_CALL, &call))
        return NOT_A_CALL;
    if (call.target == 0)
        return MAY_CALL_IT;
    /* What a module reaches of itself through its PLT has a symbol, or at least an unwind entry. */
    if (is_plt_stub(reader, image, call.target))
        return unwind_frame_module(caller) != unwind_frame_module(callee) ||
                       code_symbol_at(reader, image, unwind_frame_address(callee)) != NULL ||
                       eh_frame_extent(image, unwind_frame_address(callee), &(uint64_t){0},
                                       &(uint64_t){0})
                   ? MAY_CALL_IT
                   : CALLS_ANOTHER;
    /* What it calls may leave the module by a tail call, which we cannot follow. */
    return unwind_frame_module(caller) == unwind_frame_module(callee)
               ? fit_of_target(reader, image, call.target, unwind_frame_address(callee))
               : CALLS_ANOTHER;
}

enum call_fit call_fit(struct learner *learner, unwind_frame caller, unwind_frame callee)
{
    struct learner_memo *memo = learner_memo(learner);
    const uint32_t callee_id =
        pair_map_intern(&memo->callees, callee, 0, (uint32_t)memo->callees.count + 1);
    return (pair_map_find(&memo->fits, caller, callee_id)
                ?: pair_map_intern(&memo->fits, caller, callee_id,
                                   1 + find_fit(learner, caller, callee))) -
           1;
}

/* Generated code, and that of a file which cannot be read, may call anything. */
static int step_if_fits(struct learner *learner, struct unwind_walk *walk, unwind_frame frame,
                        const struct unwind_rule *rule, enum call_fit least)
{
    uint64_t sp, pc, next;
    struct unwind_mapping mapping;
    if (find_caller(walk, rule, &sp, &pc) != STEPPED)
        return UNWIND_BROKEN;
    const bool fits =
        walk->find_mapping(walk, pc - 1, &mapping) &&
                learner_image(learner, (uint32_t)mapping.module) != NULL
            ? call_fit(learner, unwind_frame_at((uint32_t)mapping.module, pc - 1 - mapping.bias),
                       frame) >= least
            : rule == &FRAME_POINTER_RULE && least == MAY_CALL_IT &&
                  unwind_read(walk, walk->registers.value[REGISTER_FP], &next) &&
                  lies_just_above(next, sp - sizeof sp);
    return fits ? apply(walk, rule) : UNWIND_BROKEN;
}

int step_by_search(struct learner *learner, struct unwind_walk *walk, unwind_frame frame)
{
    const struct unwind_registers *registers = &walk->registers;
    int status = registers->interrupted
                     ? step_if_fits(learner, walk, frame, &ARCH_FRAMELESS_RULE, MAY_CALL_IT)
                     : UNWIND_BROKEN;
    if (status != STEPPED &&
        lies_just_above(registers->value[REGISTER_FP], registers->value[REGISTER_SP]))
        status =
            step_if_fits(learner, walk, frame, &FRAME_POINTER_RULE,
                         frame_pointer_seems_own(walk, CALL_DIRECT) ? MAY_CALL_IT : LEADS_TO_IT);
    /* A frame's unused words hold the return addresses of earlier calls, so "may" is too little. */
    struct unwind_rule rule = FRAME_POINTER_RULE;
    rule.pc = ARCH_FRAMELESS_RULE.pc;
    rule.fp = (struct unwind_value){.base = BASE_UNKNOWN};
    for (int32_t words = 1; words <= SEARCHED_WORDS && status != STEPPED && rule.pc.loads;
         words++) {
        rule.sp =
            (struct unwind_value){.base = REGISTER_SP, .offset = words * (int32_t)sizeof(uint64_t)};
        status = step_if_fits(learner, walk, frame, &rule, LEADS_TO_IT);
    }
    return status;
}
