#include "sampler/handler/state.h"

struct process process;
THREAD_LOCAL struct thread *this_thread;
