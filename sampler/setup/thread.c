#include "sampler/setup/thread.h"

#include <fcntl.h>
#include <stdio.h>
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
    MOST_WAITS = 10000,
    WAIT_NS = 100000,
};

/* By the index of their rings. After a fork it also holds the parent's. */
static struct sampled_thread *_Atomic threads[MAX_RINGS];
static pthread_key_t thread_key;
static struct thread_identity process_identity;

/* Under mlockall(MCL_FUTURE) a new mapping is locked and filled, but an unlocked one grows freely.
 */
static long map_unlocked(size_t size)
{
    const size_t first_size = process.locks_memory ? process.page_size : size;
    const long first = SYSCALL(mmap, NULL, first_size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (first_size == size || syscall_failed(first))
        return first;
    SYSCALL(munlock, first, first_size);
    const long whole = SYSCALL(mremap, first, first_size, size, MREMAP_MAYMOVE);
    if (syscall_failed(whole))
        SYSCALL(munmap, first, first_size);
    return whole;
}

struct sampled_thread *thread_allocate(void)
{
    const long block = map_unlocked(BLOCK_SIZE);
    if (syscall_failed(block))
        return NULL;
    SYSCALL(mprotect, block, GUARD_SIZE, PROT_NONE);
    return (struct sampled_thread *)(block + BELOW_THREAD);
}

void thread_free(struct sampled_thread *thread)
{
    SYSCALL(munmap, (char *)thread - BELOW_THREAD, BLOCK_SIZE);
}

static void arm(struct sampled_thread *thread, enum remainder time_so_far, bool is_single_threaded)
{
    FOR_EACH_COUNTER (counter, thread)
        counter_reset_period(counter, safe_clock_ns(CLOCK_MONOTONIC));
    thread->is_suspended = false;
    arm_counters(thread, is_single_threaded);

    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    FOR_EACH_COUNTER (counter, thread) {
        counter->stats->unarmed |= counter->source == NULL;
        counter_account_until(counter, time_so_far, cpu_ns);
    }
    thread->armed = true;
    ring_touch(thread->ring);
}

static void start_sampling(struct sampled_thread *thread, uint64_t accounted_ns,
                           bool is_single_threaded)
{
    thread->pid = process.pid;
    thread->tid = (pid_t)SYSCALL(gettid);
    thread->counter_count = 0;
    thread->tick_timer = -1;
    struct thread_identity identity = process_identity;
    identity.pid = (uint32_t)process.pid;
    identity.has_own_pids = process.has_own_pids;
    identity.tid = (uint32_t)thread->tid;
    identity.start_ns = safe_clock_ns(CLOCK_MONOTONIC);
    struct unwind_mapping mapping;
    const uint64_t routine = (uint64_t)thread->start_routine;
    if (routine != 0 && mappings_find(routine, &mapping))
        identity.start_routine = unwind_frame_at((uint32_t)mapping.module, routine - mapping.bias);

    thread->ring =
        launcher_is_reading() ? session_claim_ring(&identity, &thread->ring_index) : NULL;
    if (thread->ring == NULL)
        return;
    threads[thread->ring_index] = thread;
    refresh_thread_name(thread);
    for (uint32_t event = 0; event < process.config.event_count; event++) {
        const struct event_config *config = &process.config.events[event];
        for (uint32_t part = 0; part < encoding_part_count(&config->encoding); part++)
            thread->counters[thread->counter_count++] = (struct thread_counter){
                .config = config,
                .event = event,
                .part = part,
                .stats = &thread->ring->stats[event],
                .accounted_ns = accounted_ns,
            };
    }
    arm(thread, REMAINDER_START_UP, is_single_threaded);
}

void thread_begin(struct sampled_thread *thread, uint64_t accounted_ns, bool is_single_threaded)
{
    if (!sampler_enter())
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    this_thread = thread;
    pthread_setspecific(thread_key, thread);

    const stack_t ours = thread_altstack(thread);
    SYSCALL(sigaltstack, &ours, &thread->program_altstack);

    start_sampling(thread, accounted_ns, is_single_threaded);
    change_mask(SIG_SETMASK,
                adopt_program_mask((mask & ~paired_bits()) | (thread->first_mask & paired_bits())));
    sampler_leave();
}

void thread_restart_after_fork(struct sampled_thread *thread)
{
    /* The kernel has left the counters' mappings and the timers out of the child. */
    threads[thread->ring_index] = NULL;
    papi_release_thread(thread);
    thread->armed = false;
    thread->region = NULL;
    thread->start_routine = NULL;
    thread->mappings_sent = thread->sample_count = thread->helper_ns = 0;
    start_sampling(thread, 0, true);
}

static uint64_t account(bool then_disarm)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread))
        return 0;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    const uint64_t cpu_ns = safe_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (sampler_enter()) {
        FOR_EACH_COUNTER (counter, thread) {
            const bool was_armed = counter->source != NULL && !thread->is_suspended;
            counter_account_until(counter, was_armed ? REMAINDER_THREAD_TAIL : REMAINDER_UNARMED,
                                  cpu_ns);
            counter->accounted_at_ns = 0;
            if (counter->config->covers_cpu_time && counter->part == 0 && !is_paused())
                counter->stats->helper_ns += thread->helper_ns;
        }
        thread->helper_ns = 0;
        refresh_thread_name(thread);
        ring_touch(thread->ring);
        if (then_disarm) {
            disarm_counters(thread);
            thread->armed = false;
        }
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
    char path[64], status[2048] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/status", tid);
    const long fd = SYSCALL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    SYSCALL(read, fd, status, sizeof status - 1);
    SYSCALL(close, fd);
    return strstr(status, "SigBlk:\tfffffffffffbfeff") != NULL;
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
    for (size_t i = 0; i < MAX_RINGS; i++) {
        const uint64_t block = (uint64_t)threads[i] - BELOW_THREAD;
        if (block != (uint64_t)-BELOW_THREAD && address - block < BLOCK_SIZE)
            return block + BLOCK_SIZE;
    }
    return 0;
}

void thread_resume(void)
{
    struct sampled_thread *thread = this_thread;
    if (!is_sampled(thread) || thread->armed || !sampler_enter())
        return;
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    name_owner(thread, thread->tid);
    papi_release_thread(thread);
    arm(thread, REMAINDER_START_UP, false);
    change_mask(SIG_SETMASK, real_mask(mask));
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
    thread_stop();
    const signal_bits mask = change_mask(SIG_SETMASK, UINT64_MAX);
    /* That stop does nothing if a sandbox has just been begun. */
    if (process.is_sandboxed)
        disarm_counters(thread);
    if (thread->ring != NULL)
        threads[thread->ring_index] = NULL;
    papi_release_thread(thread);
    this_thread = NULL;

    if (SYSCALL(sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
        thread_free(thread);
    change_mask(SIG_SETMASK, mask);
    sampler_leave();
}

void threads_initialise(const char *program)
{
    pthread_key_create(&thread_key, thread_end);
    strncpy(process_identity.program, program, sizeof process_identity.program - 1);
}
