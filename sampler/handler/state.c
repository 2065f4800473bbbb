#include "sampler/handler/state.h"

struct process process;
THREAD_LOCAL struct sampled_thread *this_thread;
