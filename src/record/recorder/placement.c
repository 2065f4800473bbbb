#include "src/record/recorder/placement.h"

#include <unistd.h>

#include "base/proc.h"
#include "src/record/recorder/rank.h"

enum {
    RANK_AT_SAMPLE = 2,
    /* And at each power of 2 from there on, since a runtime pins its threads as they start. */
    FIRST_CPUS_AT_SAMPLE = 16,
};

struct placed_thread {
    uint32_t pid, tid;
    uint64_t samples;
};

struct placement {
    struct writer *writer;
    GArray *threads; /* By id. */
    bool is_rank;    /* Then every process inherits our own number. */
};

struct placement *placement_new(struct writer *writer)
{
    struct placement *placement = g_new(struct placement, 1);
    *placement = (struct placement){writer, g_array_new(FALSE, TRUE, sizeof(struct placed_thread)),
                                    rank_number_in(environ, &(uint32_t){0})};
    return placement;
}

void placement_free(struct placement *placement)
{
    g_array_unref(placement->threads);
    g_free(placement);
}

void placement_add_thread(struct placement *placement, uint32_t id, uint32_t pid, uint32_t tid)
{
    g_array_set_size(placement->threads, MAX(placement->threads->len, id + 1));
    g_array_index(placement->threads, struct placed_thread, id) =
        (struct placed_thread){pid, tid, 0};
}

static void note(const struct placement *placement, const char *prefix, uint32_t id,
                 const char *value)
{
    g_autofree char *key = g_strdup_printf("%s%u", prefix, id);
    writer_set_metadata(placement->writer, key, value);
}

static void note_rank(const struct placement *placement, uint32_t pid)
{
    g_auto(GStrv) environment = proc_environment(pid);
    uint32_t rank;
    if (environment == NULL || !rank_number_in(environment, &rank) || !proc_is_descendant(pid))
        return;
    g_autofree char *text = g_strdup_printf("%u", rank);
    note(placement, RANK_KEY_PREFIX, pid, text);
}

void placement_note_sample(struct placement *placement, uint32_t id)
{
    if (id >= placement->threads->len)
        return;
    struct placed_thread *thread = &g_array_index(placement->threads, struct placed_thread, id);
    const uint64_t samples = ++thread->samples;
    if (thread->tid == 0 || (samples & (samples - 1)) != 0)
        return;
    if (samples == RANK_AT_SAMPLE && !placement->is_rank)
        note_rank(placement, thread->pid);
    g_autofree char *cpus = samples >= FIRST_CPUS_AT_SAMPLE ? proc_allowed_cpus(thread->tid) : NULL;
    if (cpus != NULL)
        note(placement, CPUS_KEY_PREFIX, thread->tid, cpus);
}
