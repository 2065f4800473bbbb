#include "sampler/handler/signals/onstack.h"

#include "sampler/handler/modules/mappings.h"
#include "unwind/arch/handler/signals.h"

enum {
    OWN_FRAME_SIZE = 1024, /* At least what this file's functions use of our stack. */
    STACK_ALIGNMENT = 16,
};

struct move {
    signal_handler *handler;
    int number;
    siginfo_t *info;
    ucontext_t *context;
    stack_t free_part;
    signal_bits mask;
};

/*
 * Calls function(argument) on the stack that ends at `top`.
 */
__attribute__((visibility("hidden"))) void call_on_stack(void *argument, void (*function)(void *),
                                                         uintptr_t top);
__asm__(".pushsection .text\n .balign 16\n .type call_on_stack, %function\n"
        "call_on_stack:\n .cfi_startproc\n" ARCH_CALL_ON_STACK ".cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n .popsection");

bool is_go_code(signal_handler *handler)
{
    struct loaded_object object;
    struct unwind_mapping mapping;
    return mappings_find((uint64_t)handler, &mapping) &&
           loader_read_headers(mapping.start, mapping.bias, &object) && registry_is_go(&object);
}

/* Go asks the kernel for the alternate stack, and aborts if its handler is on any other. */
bool wants_own_altstack(signal_handler *handler, int flags)
{
    return flags & SA_ONSTACK && !is_go_code(handler);
}

static void arrive(void *argument)
{
    const struct move *move = argument;
    SYSCALL(sigaltstack, &move->free_part, NULL);
    change_mask(SIG_SETMASK, move->mask);
    move->handler(move->number, move->info, move->context);
}

/*
 * Returning from the signal gives the kernel back the part that it had. A handler that jumps out
 * leaves it with less, so an outermost one takes the larger side of what it occupies.
 */
static stack_t free_part(stack_t ours, stack_t installed, bool is_nested, const char *in_use_from)
{
    char *const bottom = is_nested ? installed.ss_sp : ours.ss_sp;
    char *const in_use_to = (char *)installed.ss_sp + installed.ss_size;
    const stack_t below = {.ss_sp = bottom, .ss_size = (size_t)(in_use_from - bottom)};
    const stack_t above = {.ss_sp = in_use_to,
                           .ss_size = (size_t)((char *)ours.ss_sp + ours.ss_size - in_use_to)};
    return is_nested || below.ss_size > above.ss_size ? below : above;
}

void call_on_program_altstack(signal_handler *handler, int number, siginfo_t *info,
                              ucontext_t *context)
{
    struct sampled_thread *thread = this_thread;
    char *const frame = __builtin_frame_address(0);
    uint64_t registers[REGISTER_COUNT] = {0};
    if (context != NULL)
        arch_read_context(context, registers);
    const uint64_t sp = registers[REGISTER_SP];
    if (thread == NULL || sp == 0 || thread->program_altstack.ss_size == 0 || is_sandboxed() ||
        !stack_holds(thread_altstack(thread), (uintptr_t)frame) ||
        stack_holds(thread_altstack(thread), sp)) {
        handler(number, info, context);
        return;
    }
    const stack_t its = thread->program_altstack;
    const bool is_nested = stack_holds(its, sp);
    struct move move = {
        handler,
        number,
        info,
        context,
        free_part(thread_altstack(thread), context->uc_stack, is_nested, frame - OWN_FRAME_SIZE),
        change_mask(SIG_SETMASK, UINT64_MAX),
    };
    const uintptr_t top = is_nested ? sp - ARCH_RED_ZONE : (uintptr_t)its.ss_sp + its.ss_size;
    call_on_stack(&move, arrive, top & -(uintptr_t)STACK_ALIGNMENT);
}
