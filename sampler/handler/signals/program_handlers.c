#include "sampler/handler/signals/program_handlers.h"

#include "sampler/handler/signals/guard.h"
#include "sampler/handler/signals/restart.h"

struct program_handler program_handlers[NSIG];

void enter_program_handler(int number, siginfo_t *info, void *context)
{
    const struct program_handler *program = &program_handlers[number];
    if (this_thread != NULL)
        note_program_handler(this_thread, context, program->restarts);
    guard_enter_handler();
    /* Tail calls, so that the program's backtraces show nothing of this. */
    if (program->wants_altstack)
        call_on_program_altstack(program->handler, number, info, context);
    else
        program->handler(number, info, context);
}
