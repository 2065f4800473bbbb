#include "unwind/learn/go.h"

#include <string.h>

#include "elf/go_table.h"
#include "unwind/arch/code.h"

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

void go_decode_function(const struct image *image, size_t index, uint64_t start, uint64_t end,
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
        row.rule = arch_go_rule((int32_t)function.frame_size);
        pass_on(row, start, end, callback, context);
    }
}
