#include "unwind/learn/calls.h"

#include "unwind/arch/code.h"

enum call_fit call_fit(const struct learner *learner, unwind_frame caller, unwind_frame callee)
{
    const struct image *image = learner_image(learner, unwind_frame_module(caller));
    uint64_t target;
    if (image == NULL || !arch_read_call(image, unwind_frame_address(caller) + 1, &target))
        return NOT_A_CALL;
    if (target == 0 || arch_is_plt_entry(image, target))
        return MAY_CALL_IT;
    /* What it calls may leave the module by a tail call, which we cannot follow. */
    if (unwind_frame_module(caller) != unwind_frame_module(callee) || image->function_count == 0)
        return CALLS_ANOTHER;
    const size_t function = image_function_at(image, unwind_frame_address(callee));
    if (target == image_function_start(image, function))
        return CALLS_IT;
    return arch_jumps_into(image, target, function) ? MAY_CALL_IT : CALLS_ANOTHER;
}
