#include "sampler/setup/thread.h"

#include <string.h>
#include <sys/mman.h>

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/ring.h"
#include "sampler/handler/sample/pacing.h"
#include "sampler/handler/sample/sample.h"
#include "sampler/handler/sample/weights.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/setup/arm.h"
#include "sampler/setup/papi.h"
#include "sampler/setup/session.h"

enum {
    GUARD_SIZE = 1 << 16, /* The largest page size. */
    BELOW_THREAD = GUARD_SIZE + HELPER_STACK_SIZE + ALTSTACK_SIZE,
    BLOCK_SIZE = BELOW_THREAD + sizeof(struct sampled_thread),
};

static pthread_key_t thread_key;
static struct thread_identity process_identity;

struct sampled_thread *thread_allocate(void)
{
    const long block = SYSCALL(mmap, NULL, BLOCK_SIZE, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (syscall_failed(block))
        return NULL;
    SYSCALL(mprotect, block, GUARD_SIZE, PROT_NONE);
    struct sampled_thread *thread = (struct sampled_thread *)(block + BELOW_THREAD);
    return thread;
}

void thread_free(struct sampled_thread *thread)
{
    SYSCALL(munmap, (char *)thread - BELOW_THREAD, BLOCK_SIZE);
}

static void arm(struct sampled_thread *thread, enum remainder time_so_far, bool is_single_threaded)
{
    struct thread_counter *const end = thread->counters + process.config.event_count;
    for (struct thread_counter *counter = thread->counters; counter < end; counter++)
        counter_reset_period(counter, safe_clock_ns(CLOCK_MONOTONIC));
    thread->is_suspended = false;
    arm_counters(thread, is_single_threaded);

    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (struct thread_counter *counter = thread->counters; counter < end; counter++) {
        counter->stats->unarmed |= counter->source == NULL;
        counter_account_until(counter, time_so_far, cpu_ns);
    }
    thread->armed = true;
    ring_touch(thread->ring);
}

static void start_sampling(struct sampled_thread *thread, uint64_t accounted_ns,
                           bool is_single_threaded)
{
    thread->tid = (pid_t)SYSCALL(gettid);
    struct thread_identity identity = process_identity;
    identity.pid = (uint32_t)process.pid;
    identity.has_own_pids = process.has_own_pids;
    identity.tid = (uint32_t)thread->tid;
    identity.start_ns = safe_clock_ns(CLOCK_MONOTONIC);
    struct unwind_mapping mapping;
    const uint64_t routine = (uint64_t)thread->start_routine;
    if (routine != 0 && mappings_find(routine, &mapping))
        identity.start_routine = unwind_frame_at((uint32_t)mapping.module, routine - mapping.bias);

    thread->ring = launcher_is_reading() ? session_claim_ring(&identity) : NULL;
    if (thread->ring == NULL)
        return;
    refresh_thread_name(thread);
    for (uint32_t event = 0; event < process.config.event_count; event++)
        thread->counters[event] = (struct thread_counter){
            .config = &process.config.events[event],
            .event = event,
            .stats = &thread->ring->stats[event],
            .accounted_ns = accounted_ns,
        };
    arm(thread, REMAINDER_START_UP, is_single_threaded);
}

void thread_begin(struct sampled_thread *thread, uint64_t accounted_ns, bool is_single_threaded)
{
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    this_thread = thread;
    pthread_setspecific(thread_key, thread);

    const stack_t ours = thread_altstack(thread);
    SYSCALL(sigaltstack, &ours, &thread->program_altstack);

    start_sampling(thread, accounted_ns, is_single_threaded);
    change_mask(SIG_SETMASK,
                adopt_program_mask((mask & ~paired_bits()) | (thread->first_mask & paired_bits())));
}

void thread_restart_after_fork(struct sampled_thread *thread)
{
    /* The kernel has left the counters' mappings and the timers out of the child. */
    for (uint32_t event = 0; event < process.config.event_count; event++)
        thread->counters[event].source = NULL;
    papi_release_thread(thread);
    thread->armed = false;
    thread->region = NULL;
    thread->start_routine = NULL;
    thread->mappings_sent = thread->sample_count = 0;
    start_sampling(thread, 0, true);
}

static uint64_t account(bool then_disarm)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread))
        return 0;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (uint32_t event = 0; event < process.config.event_count; event++) {
        struct thread_counter *counter = &thread->counters[event];
        const bool was_armed = counter->source != NULL && !thread->is_suspended;
        counter_account_until(counter, was_armed ? REMAINDER_THREAD_TAIL : REMAINDER_UNARMED,
                              cpu_ns);
        counter->accounted_at_ns = 0;
    }
    refresh_thread_name(thread);
    ring_touch(thread->ring);
    if (then_disarm) {
        disarm_counters(thread);
        thread->armed = false;
    }
    /* Lets a pending interrupt reach the handler. */
    change_mask(SIG_SETMASK, real_mask(mask));
    return cpu_ns;
}

void thread_account(void)
{
    account(false);
}

uint64_t thread_stop(void)
{
    return account(true);
}

/* The kernel frees a ring only if its lock names the task that is letting go of it. */
static void name_owner(struct sampled_thread *thread, pid_t tid)
{
    __atomic_store_n(&thread->ring->owner.__data.__lock, tid, __ATOMIC_RELAXED);
}

uint64_t thread_stop_for_exec(void)
{
    const uint64_t cpu_ns = thread_stop();
    /* Any thread that execs has the main thread's id by then. */
    if (cpu_ns != 0)
        name_owner(this_thread, process.pid);
    return cpu_ns;
}

void thread_note_unarmed(void)
{
    struct sampled_thread *thread = this_thread;
    if (thread == NULL || thread->ring == NULL)
        return;
    for (uint32_t event = 0; event < process.config.event_count; event++)
        thread->counters[event].stats->unarmed = 1;
    ring_touch(thread->ring);
}

void thread_resume(void)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread) || thread->armed)
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    name_owner(thread, thread->tid);
    papi_release_thread(thread);
    arm(thread, REMAINDER_START_UP, false);
    change_mask(SIG_SETMASK, real_mask(mask));
}

static void thread_end(void *argument)
{
    struct sampled_thread *thread = argument;
    if (process.is_sandboxed)
        return;
    /* Going round once more puts us after the program's own destructors. */
    if (!thread->ending) {
        thread->ending = true;
        pthread_setspecific(thread_key, thread);
        return;
    }
    thread_stop();
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    papi_release_thread(thread);
    this_thread = NULL;

    if (SYSCALL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        thread_free(thread);
    change_mask(SIG_SETMASK, mask);
}

void threads_initialise(const char *program)
{
    pthread_key_create(&thread_key, thread_end);
    strncpy(process_identity.program, program, sizeof process_identity.program - 1);
}
