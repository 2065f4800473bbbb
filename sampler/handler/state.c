#include "sampler/handler/state.h"

struct process process;
THREAD_LOCAL struct sampled_thread *this_thread;

THREAD_LOCAL bool is_sandboxed_child;

THREAD_LOCAL const void *volatile guarded_function;
