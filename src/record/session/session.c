#include "src/record/session/session.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "base/error.h"
#include "base/proc.h"

/* Where address space is rationed, a segment may take this share of a process's allowance. */
enum {
    ADDRESS_SPACE_SHARE = 8,
    STRICT_OVERCOMMIT = 2,
    LARGEST_IF_COMMITTED = 256 << 20
};

static size_t largest_segment(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    const size_t share = limit.rlim_cur / ADDRESS_SPACE_SHARE;
    return proc_sysctl("vm/overcommit_memory", 0) == STRICT_OVERCOMMIT
               ? MIN(share, LARGEST_IF_COMMITTED)
               : share;
}

/* Linux lets a removed segment be attached by its number for as long as anyone has it. */
static void *create_segment(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, SHM_NORESERVE | 0600);
    if (*id < 0)
        return NULL;
    void *address = shmat(*id, NULL, 0);
    const int failure = errno;
    shmctl(*id, IPC_RMID, NULL);
    if (address == (void *)-1) {
        *id = -1;
        errno = failure;
        return NULL;
    }
    madvise(address, size, MADV_DONTDUMP);
    return address;
}

static void create_banks(struct session *session)
{
    const size_t largest = largest_segment();
    struct shared_state *shared = session->shared;
    for (size_t bank = 0; bank < BANK_COUNT; bank++) {
        const size_t size =
            (BANK_FIRST_RING[bank + 1] - BANK_FIRST_RING[bank]) * sizeof(struct ring);
        shared->bank_ids[bank] = -1;
        if (session->ring_count == BANK_FIRST_RING[bank] && (bank == 0 || size <= largest))
            session->banks[bank] = create_segment(size, &shared->bank_ids[bank]);
        if (session->banks[bank] != NULL)
            session->ring_count = BANK_FIRST_RING[bank + 1];
    }
    if (session->ring_count != 0)
        session->region_area = create_segment(REGION_AREA_SIZE, &shared->region_area_id);
}

struct session *session_new(const struct sampler_config *config, GError **error)
{
    g_autoptr(session) session = g_new0(struct session, 1);
    struct shared_state *shared = create_segment(sizeof *shared, &session->token.segment);
    session->shared = shared;
    if (shared != NULL)
        create_banks(session);
    if (shared == NULL || session->ring_count == 0) {
        fail(error,
             "cannot create shared memory for the samples: %s.\n"
             "Raise `ulimit -v`, or the System V limits that `ipcs -lm` shows.",
             g_strerror(errno));
        return NULL;
    }
    (void)!getrandom(&session->token.cookie, sizeof session->token.cookie, GRND_NONBLOCK);
    shared->cookie = session->token.cookie;
    shared->config = *config;
    hold_until_exit(&shared->launcher, pthread_mutex_init, pthread_mutex_trylock);
    session->is_open = true;
    return g_steal_pointer(&session);
}

struct ring *session_ring(const struct session *session, uint32_t index)
{
    const uint32_t bank = bank_of_ring(index);
    return &session->banks[bank][index - BANK_FIRST_RING[bank]];
}

void session_close(struct session *session)
{
    if (session->is_open)
        pthread_mutex_unlock(&session->shared->launcher);
    session->is_open = false;
}

void session_free(struct session *session)
{
    session_close(session);
    for (size_t bank = 0; bank < BANK_COUNT; bank++)
        shmdt(session->banks[bank]);
    shmdt(session->region_area);
    shmdt(session->shared);
    g_free(session);
}
