#include "sampler/setup/thread.h"

#include <string.h>

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/ring.h"
#include "sampler/handler/sample/arm.h"
#include "sampler/handler/sample/deferral.h"
#include "sampler/handler/sample/pacing.h"
#include "sampler/handler/sample/sample.h"
#include "sampler/handler/sample/weights.h"
#include "sampler/handler/signals/foreign.h"
#include "sampler/setup/papi.h"
#include "sampler/setup/session.h"
#include "sampler/setup/status.h"

enum {
    MOST_WAITS = 10000,
    WAIT_NS = 100000,
};

/* By the index of their rings. After a fork it also holds the parent's. */
static struct sampled_thread *_Atomic threads[MAX_RINGS];
static pthread_key_t thread_key;
static struct thread_identity process_identity;
static uint64_t program_module;

/* The thread's time from `own_since` is ours, and that before it start-up. */
static void arm(struct sampled_thread *thread, struct moment own_since, bool is_single_threaded)
{
    thread_account_until(thread, REMAINDER_START_UP, own_since.cpu_ns);
    FOR_EACH_COUNTER (counter, thread)
        counter_reset_period(counter, own_since.monotonic_ns);
    thread->is_suspended = false;
    if (!deferral_begin(thread)) {
        refresh_thread_name(thread);
        papi_arm(thread, is_single_threaded);
        arm_counters(thread, is_single_threaded);
    }
    thread->armed = true;
    thread->started_at_cpu_ns = thread_account_set_up(thread, own_since);
}

static void start_sampling(struct sampled_thread *thread, struct thread_start start)
{
    thread->pid = process.pid;
    thread->tid = (pid_t)SYSCALL(gettid);
    thread->counter_count = 0;
    thread->tick_timer = thread->arming_timer = -1;
    struct thread_identity identity = process_identity;
    identity.pid = (uint32_t)process.pid;
    identity.has_own_pids = process.has_own_pids;
    identity.tid = (uint32_t)thread->tid;
    identity.start_ns = start.own_since.monotonic_ns;
    struct unwind_mapping mapping;
    const uint64_t routine = (uint64_t)thread->start_routine;
    if (routine != 0 && mappings_find(routine, &mapping))
        identity.start_routine = unwind_frame_at((uint32_t)mapping.module, routine - mapping.bias);

    thread->ring =
        launcher_is_reading() ? session_claim_ring(&identity, &thread->ring_index) : NULL;
    if (thread->ring == NULL)
        return;
    threads[thread->ring_index] = thread;
    for (uint32_t event = 0; event < process.config.event_count; event++) {
        const struct event_config *config = &process.config.events[event];
        for (uint32_t part = 0; part < encoding_part_count(&config->encoding); part++)
            thread->counters[thread->counter_count++] = (struct thread_counter){
                .config = config,
                .event = event,
                .part = part,
                .stats = &thread->ring->stats[event],
                .accounted_ns = start.accounted_ns,
            };
    }
    deferral_set_kind(thread, 2 * (program_module + identity.start_routine) + start.is_forked);
    arm(thread, start.own_since, start.is_single_threaded);
}

void thread_begin(struct sampled_thread *thread, struct thread_start start)
{
    if (!sampler_enter())
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    this_thread = thread;
    pthread_setspecific(thread_key, thread);

    const stack_t ours = thread_altstack(thread);
    SYSCALL(sigaltstack, &ours, &thread->program_altstack);

    start_sampling(thread, start);
    change_mask(SIG_SETMASK,
                adopt_program_mask((mask & ~paired_bits()) | (thread->first_mask & paired_bits())));
    sampler_leave();
}

void thread_restart_after_fork(struct sampled_thread *thread)
{
    const struct moment own_since = moment_now();

    /* The kernel has left the counters' mappings and the timers out of the child. */
    threads[thread->ring_index] = NULL;
    papi_release_thread(thread);
    thread->armed = false;
    thread->region = NULL;
    thread->team.region = NULL;
    thread->start_routine = NULL;
    thread->mappings_sent = thread->sample_count = thread->ring_pages = thread->helper_ns = 0;
    start_sampling(thread, (struct thread_start){.own_since = own_since,
                                                 .is_single_threaded = true,
                                                 .is_forked = true});
}

/* With every signal blocked, between sampler_enter() and sampler_leave(). */
static uint64_t account_for_tail(struct sampled_thread *thread, bool then_disarm)
{
    const struct moment end = moment_now();
    const bool is_deferred = thread->arming_timer >= 0;
    deferral_judge(thread, end.cpu_ns);
    FOR_EACH_COUNTER (counter, thread) {
        const bool was_armed = (counter->source != NULL || is_deferred) && !thread->is_suspended;
        counter_account_until(counter, was_armed ? REMAINDER_THREAD_TAIL : REMAINDER_UNARMED,
                              end.cpu_ns);
        counter->accounted_at_ns = 0;
        if (counter->source != NULL)
            counter_charge_switches(counter);
    }
    refresh_thread_name(thread);
    if (then_disarm) {
        disarm_counters(thread);
        thread->armed = false;
    }
    return thread_account_set_up(thread, end);
}

static uint64_t account(bool then_disarm)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread))
        return 0;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    uint64_t cpu_ns = 0;
    if (sampler_enter()) {
        cpu_ns = account_for_tail(thread, then_disarm);
        sampler_leave();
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

/* The bound is for a thread that a handler of the program's has taken elsewhere. */
static bool waits_on(int *waits)
{
    SYSCALL(clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = WAIT_NS}, NULL);
    return ++*waits < MOST_WAITS;
}

/* Only the sampler blocks the C library's own signals along with all the others. */
static bool is_in_handler(pid_t tid)
{
    return thread_status_has(tid, "SigBlk:\tfffffffffffbfeff", false);
}

void threads_await_handlers(void)
{
    int waits = 0;
    for (size_t i = 0; i < MAX_RINGS; i++)
        while (threads[i] != NULL && threads[i] != this_thread && threads[i]->pid == process.pid &&
               is_in_handler(threads[i]->tid) && waits_on(&waits))
            continue;
}

void threads_stop_for_good(void)
{
    thread_stop();
    process.is_sandboxed = true;
    for (int waits = 0; process.busy_threads != 0 && waits_on(&waits);)
        continue;
    for (size_t i = 0; i < MAX_RINGS; i++)
        if (threads[i] != NULL && threads[i]->pid == process.pid)
            disarm_counters(threads[i]);
}

uint64_t thread_block_end(uint64_t address)
{
    return block_end(threads, MAX_RINGS, address);
}

void thread_resume(void)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread) || thread->armed || !sampler_enter())
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    name_owner(thread, thread->tid);
    papi_release_thread(thread);
    arm(thread, moment_now(), false);
    change_mask(SIG_SETMASK, real_mask(mask));
    sampler_leave();
}

void thread_arm_if_deferred(void)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread) || !sampler_enter())
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    deferral_end(thread);
    change_mask(SIG_SETMASK, mask);
    sampler_leave();
}

static void thread_end(void *argument)
{
    struct sampled_thread *thread = argument;

    /* Going round once more puts us after the program's own destructors. */
    if (!thread->ending) {
        thread->ending = true;
        pthread_setspecific(thread_key, thread);
        return;
    }
    if (!sampler_enter())
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    /* After a fork past the C library, the ring is the parent's. */
    if (thread->ring != NULL && thread->tid == SYSCALL(gettid))
        account_for_tail(thread, true);
    if (thread->ring != NULL)
        threads[thread->ring_index] = NULL;
    papi_release_thread(thread);
    /* An interrupt that is still pending finds no thread to sample. */
    this_thread = NULL;

    if (SYSCALL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        thread_free(thread);
    change_mask(SIG_SETMASK, mask);
    sampler_leave();
}

void threads_initialise(const char *program, uint32_t module)
{
    program_module = module;
    pthread_key_create(&thread_key, thread_end);
    strncpy(process_identity.program, program, sizeof process_identity.program - 1);
    /* A deferred thread goes by this name until it ends or is sampled. */
    memcpy(process_identity.name, process_identity.program, sizeof process_identity.name - 1);
}
