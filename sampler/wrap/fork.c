#include <unistd.h>

#include "sampler/setup/fork.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"

WRAPS(_Fork);

/* The fork that runs no such hooks. */
EXPORT pid_t _Fork(void)
{
    if (!process_start())
        return NEXT(_Fork)();
    before_fork();
    const pid_t child = NEXT(_Fork)();
    (child == 0 ? after_fork_in_child : after_fork_in_parent)();
    return child;
}
