#include "sampler/setup/session.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include "sampler/handler/ring.h"
#include "unwind/arch/handler/syscall.h"

enum {
    RINGS_THAT_WAKE = MAX_RINGS / 8,
    RINGS_ATTACHED_AHEAD = 256,
};

static void *_Atomic banks[BANK_COUNT];
static void *_Atomic region_area;

static void *attach(int id, size_t size, int flags)
{
    const long address = SYSCALL(shmat, id, NULL, flags);
    if (syscall_failed(address))
        return NULL;
    /* A core dump would fault all of it in. */
    SYSCALL(madvise, address, size, MADV_DONTDUMP);
    if (process.locks_memory)
        SYSCALL(munlock, address, size);
    return (void *)address;
}

static void *attach_once(void *_Atomic *slot, int id, size_t size)
{
    void *known = *slot;
    if (known != NULL || !launcher_is_reading())
        return known;
    void *attached = attach(id, size, 0);
    if (attached == NULL || atomic_compare_exchange_strong(slot, &known, attached))
        return attached;
    SYSCALL(shmdt, attached);
    return known;
}

static struct ring *ring_at(uint32_t index)
{
    const uint32_t bank = bank_of_ring(index), first = BANK_FIRST_RING[bank];
    struct ring *rings =
        attach_once(&banks[bank], process.published->bank_ids[bank], bank_size(bank));
    return rings != NULL ? &rings[index - first] : NULL;
}

static bool could_be_ours(int id, struct shmid_ds *segment)
{
    return SYSCALL(shmctl, id, IPC_STAT, segment) == 0 &&
           segment->shm_segsz == sizeof(struct published_state);
}

bool session_is_within_reach(int segment)
{
    return could_be_ours(segment, &(struct shmid_ds){.shm_segsz = 0});
}

bool session_attach(const struct session_token *token)
{
    struct shmid_ds segment = {.shm_segsz = 0};
    if (!could_be_ours(token->segment, &segment))
        return false;
    const struct published_state *published = attach(token->segment, sizeof *published, SHM_RDONLY);
    if (published == NULL)
        return false;
    struct shared_state *shared =
        published->cookie == token->cookie && owner_is_alive(&published->launcher)
            ? attach(published->bank_ids[0], sizeof *shared, 0)
            : NULL;
    if (shared == NULL) {
        SYSCALL(shmdt, published);
        return false;
    }
    process.has_own_pids = segment.shm_cpid == 0;
    process.config = published->config;
    process.published = published;
    process.shared = shared;
    banks[0] = shared->first_rings;
    return true;
}

void session_attach_ahead(void)
{
    for (size_t bank = 0; BANK_FIRST_RING[bank] < RINGS_ATTACHED_AHEAD; bank++)
        ring_at(BANK_FIRST_RING[bank]);
    session_region_area(&(size_t){0});
}

bool session_is_attached_at(const void *address)
{
    bool is = address == process.published || address == process.shared || address == region_area;
    for (size_t bank = 1; bank < BANK_COUNT; bank++)
        is |= address == banks[bank];
    return is;
}

struct ring *session_claim_ring(const struct thread_identity *identity, uint32_t *ring_index)
{
    struct shared_state *shared = process.shared;
    for (uint32_t index = 0; index < MAX_RINGS; index++) {
        uint8_t state = atomic_load_explicit(&shared->ring_states[index], memory_order_relaxed);
        if (state != RING_FREE)
            continue;
        struct ring *ring = ring_at(index);
        if (ring == NULL)
            break;
        if (!atomic_compare_exchange_strong(&shared->ring_states[index], &state, RING_CLAIMED))
            continue;
        uint32_t reached = shared->rings_reached;
        while (reached <= index &&
               !atomic_compare_exchange_weak(&shared->rings_reached, &reached, index + 1))
            continue;
        hold_until_exit(&ring->owner, process.mutex_init, process.mutex_trylock);
        ring->identity = *identity;
        ring->identity.number = 1 + atomic_fetch_add(&shared->thread_count, 1);
        /* Release: the launcher reads the identity as soon as it sees this. */
        atomic_store_explicit(&shared->ring_states[index], RING_LIVE, memory_order_release);
        /* Short threads can use rings up faster than a sleeping launcher frees them. */
        if (index != 0 && index % RINGS_THAT_WAKE == 0)
            ring_wake_launcher(shared);
        *ring_index = index;
        return ring;
    }
    shared->threads_without_ring++;
    return NULL;
}

void session_report_unpreloadable(pid_t pid, bool is_sandboxed)
{
    struct shared_state *shared = process.shared;
    for (size_t slot = 0; slot < MAX_UNPRELOADABLE; slot++)
        if (atomic_compare_exchange_strong(&shared->unpreloadable[slot], &(uint32_t){0},
                                           (uint32_t)pid |
                                               (is_sandboxed ? UNPRELOADABLE_SANDBOXED : 0)))
            break;
    ring_wake_launcher(shared);
}

void session_withdraw_unpreloadable(pid_t pid)
{
    for (size_t slot = 0; slot < MAX_UNPRELOADABLE; slot++)
        atomic_compare_exchange_strong(&process.shared->unpreloadable[slot],
                                       &(uint32_t){(uint32_t)pid}, 0);
}

void *session_region_area(size_t *size)
{
    *size = REGION_AREA_SIZE;
    return attach_once(&region_area, process.published->region_area_id, REGION_AREA_SIZE);
}
