#include "src/record/session/session.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include "base/error.h"
#include "base/proc.h"
#include "sampler/setup/executable.h"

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
    int *ids = session->published->bank_ids;
    session->shared = create_segment(bank_size(0), &ids[0]);
    if (session->shared == NULL)
        return;
    session->banks[0] = session->shared->first_rings;
    session->ring_count = FIRST_BANK_RINGS;
    for (uint32_t bank = 1; bank < BANK_COUNT; bank++) {
        ids[bank] = -1;
        if (session->ring_count == BANK_FIRST_RING[bank] && bank_size(bank) <= largest)
            session->banks[bank] = create_segment(bank_size(bank), &ids[bank]);
        if (session->banks[bank] != NULL)
            session->ring_count = BANK_FIRST_RING[bank + 1];
    }
    session->region_area = create_segment(REGION_AREA_SIZE, &session->published->region_area_id);
}

struct session *session_new(const struct sampler_config *config, GError **error)
{
    g_autoptr(session) session = g_new0(struct session, 1);
    struct published_state *published = create_segment(sizeof *published, &session->token.segment);
    session->published = published;
    if (published != NULL)
        create_banks(session);
    if (published == NULL || session->ring_count == 0) {
        fail(error,
             "cannot create shared memory for the samples: %s.\n"
             "Raise `ulimit -v`, or the System V limits that `ipcs -lm` shows.",
             g_strerror(errno));
        return NULL;
    }
    (void)!getrandom(&session->token.cookie, sizeof session->token.cookie, GRND_NONBLOCK);
    published->cookie = session->token.cookie;
    published->config = *config;
    published->loader = executable_own_loader();
    hold_until_exit(&published->launcher, pthread_mutex_init, pthread_mutex_trylock);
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
        pthread_mutex_unlock(&session->published->launcher);
    session->is_open = false;
}

void session_free(struct session *session)
{
    session_close(session);
    for (size_t bank = 1; bank < BANK_COUNT; bank++)
        shmdt(session->banks[bank]);
    shmdt(session->region_area);
    shmdt(session->shared);
    shmdt(session->published);
    g_free(session);
}
