#include "sampler/setup/fork.h"

#include <unistd.h>

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/setup/papi.h"
#include "sampler/setup/thread.h"

static THREAD_LOCAL bool is_forking;
static THREAD_LOCAL signal_bits mask_before_fork;

void before_fork(void)
{
    is_forking = !is_sandboxed();
    if (!is_forking)
        return;
    mask_before_fork = change_mask(SIG_BLOCK, ~signal_bit(process.signal));
    papi_lock();
}

void after_fork_in_parent(void)
{
    if (!is_forking)
        return;
    papi_unlock();
    change_mask(SIG_SETMASK, mask_before_fork);
}

void after_fork_in_child(void)
{
    if (!is_forking)
        return;
    const int saved_errno = errno;
    change_mask(SIG_SETMASK, UINT64_MAX);
    papi_unlock();
    mappings_abandon_update();
    process.pid = (pid_t)SYSCALL(getpid);
    process.has_own_pids |= SYSCALL(getppid) == 0;
    has_deferred_signal = false;
    process.busy_threads = 0;
    process.locks_memory = false;
    if (this_thread != NULL)
        thread_restart_after_fork(this_thread);
    change_mask(SIG_SETMASK, real_mask(mask_before_fork));
    errno = saved_errno;
}

void follow_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
