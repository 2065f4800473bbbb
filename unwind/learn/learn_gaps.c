/* Finds rules for code that .eh_frame leaves out. */

#include "unwind/arch/code.h"
#include "unwind/learn/derive.h"
#include "unwind/learn/learner.h"

enum {
    ENTRY_STUB_SIZE = 128, /* Start-up assembly often has no unwind entry. */
    MOST_FAILURES_IN_PAGE = 8,
};

static bool find_debug_entry(struct learner *learner, struct met_module *met,
                             const struct image *image, uint64_t address, struct cfi_entry *entry)
{
    if (!met->has_sought_debug_frame && !debug_frame_open(image->file, &met->debug_frame) &&
        learner->source.open_debug_file != NULL &&
        (met->debug_file = learner->source.open_debug_file(image, learner->source.context)) != NULL)
        debug_frame_open(met->debug_file, &met->debug_frame);
    met->has_sought_debug_frame = true;
    return met->debug_frame.entries.entries != NULL &&
           debug_frame_entry(&met->debug_frame, address, entry);
}

/* Whether the code from the entry point runs straight to `address`. */
static bool is_in_entry_stub(struct learner *learner, const struct image *image, uint64_t address)
{
    struct instruction each;
    for (uint64_t at = image->entry_point;
         at != 0 && address - image->entry_point < ENTRY_STUB_SIZE &&
         code_read(learner->reader, image, at, &each);
         at += each.size) {
        if (address < at + each.size)
            return true;
        if (each.flow > FLOW_BRANCH && each.flow != FLOW_CALL)
            break;
    }
    return false;
}

/* A fibre's stack ends in a return address at a function's first byte, which no call has left. */
static bool is_planted(struct learner *learner, const struct image *image, uint64_t return_address)
{
    uint64_t start, end;
    return eh_frame_extent(image, return_address, &start, &end) && start == return_address &&
           !code_read_before(learner->reader, image, return_address, FLOW_CALL,
                             &(struct instruction){0});
}

/* Else code that defeats the analysis would be analysed again at each of its addresses. */
static void derive_unless_hopeless(struct learner *learner, unwind_frame frame,
                                   const struct image *image, bool is_caller)
{
    /* Callers are counted apart, since each that fails costs many stacks. */
    const uint64_t page = table_page_key(frame) * 2 + is_caller;
    uint32_t failures = 0;
    while (pair_map_find(&learner->failures, page, failures) != 0)
        failures++;
    if (failures < MOST_FAILURES_IN_PAGE &&
        !derive_around(learner->reader, image, unwind_frame_address(frame), is_caller,
                       learner_collect_row, learner))
        pair_map_intern(&learner->failures, page, failures, 1);
}

void learner_find_other_rows(struct learner *learner, unwind_frame frame, const struct image *image,
                             bool is_caller)
{
    const uint64_t address = unwind_frame_address(frame);
    struct decoded_row row = {address, address + 1, .outermost = true};
    struct cfi_entry entry;
    if (arch_signal_return(image, address + is_caller, &row.rule) != 0) {
        row.outermost = false;
        learner_collect_row(&row, learner);
    } else if (find_debug_entry(learner, learner_meet(learner, unwind_frame_module(frame), image),
                                image, address, &entry)) {
        decode_entry(learner->states, &entry, entry.start, entry.start + entry.size,
                     learner_collect_row, learner);
    } else if (is_in_entry_stub(learner, image, address) ||
               (is_caller && is_planted(learner, image, address + 1))) {
        learner_collect_row(&row, learner);
    } else {
        derive_unless_hopeless(learner, frame, image, is_caller);
    }
}
