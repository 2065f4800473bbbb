#include <unistd.h>

#include "sampler/setup/fork.h"
#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"

WRAPS(_Fork);

EXPORT pid_t wrapper_of_Fork(void);
EXPORT_VERSION(wrapper_of_Fork, _Fork, "GLIBC_2.34");

/* The fork that runs no pthread_atfork() hooks. */
pid_t wrapper_of_Fork(void)
{
    __typeof__(fork) *const next = wrap_next(&wrapped__Fork);
    if (!process_start())
        return next();
    before_fork();
    const pid_t child = next();
    (child == 0 ? after_fork_in_child : after_fork_in_parent)();
    return child;
}
