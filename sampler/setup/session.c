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

static void *attach(int id, size_t size)
{
    const long address = SYSCALL(shmat, id, NULL, 0);
    if (syscall_failed(address))
        return NULL;
    /* A core dump would fault all of it in. */
    SYSCALL(madvise, address, size, MADV_DONTDUMP);
    return (void *)address;
}

static void *attach_once(void *_Atomic *slot, int id, size_t size)
{
    void *known = *slot;
    if (known != NULL || !launcher_listens())
        return known;
    void *attached = attach(id, size);
    if (attached == NULL || atomic_compare_exchange_strong(slot, &known, attached))
        return attached;
    SYSCALL(shmdt, attached);
    return known;
}

static struct ring *ring_at(uint32_t index)
{
    const uint32_t bank = bank_of_ring(index), first = BANK_FIRST_RING[bank];
    struct ring *rings = attach_once(&banks[bank], process.control->bank_ids[bank],
                                     (BANK_FIRST_RING[bank + 1] - first) * sizeof *rings);
    return rings != NULL ? &rings[index - first] : NULL;
}

bool session_attach(const struct ticket *ticket)
{
    struct shmid_ds segment = {.shm_segsz = 0};
    if (SYSCALL(shmctl, ticket->segment, IPC_STAT, &segment) != 0 ||
        segment.shm_segsz != sizeof(struct control))
        return false;
    struct control *control = attach(ticket->segment, sizeof *control);
    if (control == NULL)
        return false;
    if (control->cookie != ticket->cookie || control->config.event_count > MAX_EVENTS ||
        !is_held_by_the_living(&control->launcher)) {
        SYSCALL(shmdt, control);
        return false;
    }
    SYSCALL(mprotect, &control->table, sizeof *control - offsetof(struct control, table),
            PROT_READ);
    process.has_own_pids = segment.shm_cpid == 0;
    process.config = control->config;
    process.control = control;
    return true;
}

void session_attach_ahead(void)
{
    for (size_t bank = 0; BANK_FIRST_RING[bank] < RINGS_ATTACHED_AHEAD; bank++)
        ring_at(BANK_FIRST_RING[bank]);
}

struct ring *session_claim_ring(const struct thread_identity *identity)
{
    struct control *control = process.control;
    for (uint32_t index = 0; index < MAX_RINGS; index++) {
        uint8_t state = atomic_load_explicit(&control->ring_states[index], memory_order_relaxed);
        if (state != RING_FREE)
            continue;
        struct ring *ring = ring_at(index);
        if (ring == NULL)
            break;
        if (!atomic_compare_exchange_strong(&control->ring_states[index], &state, RING_CLAIMED))
            continue;
        uint32_t reached = control->rings_reached;
        while (reached <= index &&
               !atomic_compare_exchange_weak(&control->rings_reached, &reached, index + 1))
            continue;
        hold_for_life(&ring->owner, process.mutex_init, process.mutex_trylock);
        ring->identity = *identity;
        ring->identity.number = 1 + atomic_fetch_add(&control->thread_count, 1);
        /* Release: the launcher reads the identity as soon as it sees this. */
        atomic_store_explicit(&control->ring_states[index], RING_LIVE, memory_order_release);
        /* Short threads can use rings up faster than a sleeping launcher frees them. */
        if (index != 0 && index % RINGS_THAT_WAKE == 0)
            ring_wake_launcher(control);
        return ring;
    }
    control->threads_without_ring++;
    return NULL;
}

void session_report_stranger(pid_t pid)
{
    if (process.has_own_pids)
        return;
    struct control *control = process.control;
    for (size_t slot = 0; slot < MAX_STRANGERS; slot++)
        if (atomic_compare_exchange_strong(&control->strangers[slot], &(uint32_t){0},
                                           (uint32_t)pid))
            break;
    ring_wake_launcher(control);
}

void *session_region_area(size_t *size)
{
    *size = REGION_AREA_SIZE;
    return attach_once(&region_area, process.control->region_area_id, REGION_AREA_SIZE);
}
