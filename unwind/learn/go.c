#include "unwind/learn/go.h"

#include <string.h>

#include "elf/go_table.h"

enum {
    WORD = sizeof(uint64_t)
};

static struct unwind_rule rule_for_frame(int32_t size)
{
    const bool has_link_register = ARCH_LINK_REGISTER >= 0;
    struct unwind_rule rule = {
        .sp = {.base = REGISTER_SP, .offset = has_link_register ? size : size + WORD},
        .pc = {.base = REGISTER_SP, .offset = has_link_register ? 0 : size, .loads = true},
        .fp = {.base = REGISTER_SP,
               .offset = has_link_register ? -WORD : size - WORD,
               .loads = true},
        .spare = {.base = BASE_UNKNOWN},
    };
    if (size == 0)
        rule.fp = (struct unwind_value){.base = REGISTER_FP};
    if (size == 0 && has_link_register)
        rule.pc = (struct unwind_value){.base = (uint8_t)ARCH_LINK_REGISTER};
    return rule;
}

/* These leave a goroutine for good, to run the scheduler: nothing calls them that could return. */
static bool enters_scheduler(const struct go_function *function)
{
    return strcmp(function->name, "runtime.mcall") == 0 ||
           strcmp(function->name, "runtime.morestack") == 0;
}

static void pass_on(struct decoded_row row, uint64_t start, uint64_t end,
                    decoded_row_callback *callback, void *context)
{
    row.start = MAX(row.start, start);
    row.end = MIN(row.end, end);
    if (row.start < row.end)
        callback(&row, context);
}

void go_decode_function(struct image *image, size_t index, uint64_t start, uint64_t end,
                        decoded_row_callback *callback, void *context)
{
    struct go_function function = go_function(image, index);
    struct decoded_row row = {.start = image_function_start(image, index)};
    end = MIN(end, MIN(image_function_end(image, index), image->go.end));
    if (function.is_outermost || function.switches_stack) {
        row.end = end;
        row.outermost = function.is_outermost || enters_scheduler(&function);
        /* Past a switch of stacks only the frame pointer leads on. */
        row.rule = FRAME_POINTER_RULE;
        pass_on(row, start, end, callback, context);
        return;
    }
    for (uint64_t length; row.start < end && (length = go_next_frame_size(&function)) != 0;
         row.start = row.end) {
        row.end = row.start + length;
        row.rule = rule_for_frame((int32_t)function.frame_size);
        pass_on(row, start, end, callback, context);
    }
}
