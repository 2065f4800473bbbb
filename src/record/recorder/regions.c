#include "src/record/recorder/regions.h"

#include <string.h>

#include "base/memory.h"
#include "base/proc.h"
#include "region/shared/area.h"

/* More unfinished slots in a row than there can be writers: the count of slots is corrupt. */
enum {
    MAX_UNFINISHED_RUN = 1 << 16
};

/* A thread that the sampler knows, from regions_bind_thread(). */
struct bound_thread {
    uint32_t id;          /* The writer's. */
    struct instant ended; /* Zero while it lives. */
};

struct known_thread {
    uint32_t number;
    uint32_t own_id; /* The writer's, if the sampler gave it no number. */
    pid_t pid;
    bool uses_counter;
    uint64_t alive_until; /* In its own ticks. */
    uint64_t checked_at;  /* The flush that last asked whether it lives. */
};

struct known_region {
    uint32_t thread; /* A slot, as is `parent`. */
    uint32_t parent;
    uint32_t depth;
    uint32_t id; /* The writer's. */
    bool is_in_only_region;
    uint64_t children_ticks; /* Summed during a flush. */
    uint64_t written_ticks;
    uint64_t written_visits;
};

/* What we have checked and copied of a slot. */
struct known_slot {
    enum slot_type type;
    bool is_rejected; /* It is corrupt, and its type stays SLOT_UNFINISHED. */
    union {
        struct known_thread thread;
        struct known_region region;
        uint64_t metadata_version;
    };
};

struct regions {
    struct area area;
    struct writer *writer;
    char *only_region;
    bool saw_only_region;
    GArray *known;                 /* By slot. */
    GHashTable *sampled_threads;   /* By thread number. */
    GHashTable *metadata_versions; /* The newest, by key: several processes may set one. */
    size_t text_copied;
    struct instant start;
};

struct regions *regions_new(void *area, size_t size, struct writer *writer, const char *only_region)
{
    struct regions *regions = g_new(struct regions, 1);
    *regions = (struct regions){
        .area = area_of(area, size),
        .writer = writer,
        .only_region = g_strdup(only_region),
        .known = g_array_new(false, true, sizeof(struct known_slot)),
        .sampled_threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .metadata_versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .start = clock_instant(true),
    };
    return regions;
}

void regions_free(struct regions *regions)
{
    if (regions == NULL)
        return;
    g_array_unref(regions->known);
    g_hash_table_unref(regions->sampled_threads);
    g_hash_table_unref(regions->metadata_versions);
    g_free(regions->only_region);
    g_free(regions);
}

void regions_bind_thread(struct regions *regions, uint32_t thread_number, uint32_t writer_thread)
{
    const struct bound_thread thread = {.id = writer_thread};
    g_hash_table_insert(regions->sampled_threads, GUINT_TO_POINTER(thread_number),
                        memory_copy(&thread, sizeof thread));
}

static struct bound_thread *find_sampled(const struct regions *regions, uint32_t thread_number)
{
    return g_hash_table_lookup(regions->sampled_threads, GUINT_TO_POINTER(thread_number));
}

void regions_end_thread(struct regions *regions, uint32_t thread_number)
{
    struct bound_thread *thread = find_sampled(regions, thread_number);
    if (thread != NULL)
        thread->ended = clock_instant(true);
}

bool regions_saw_only_region(const struct regions *regions)
{
    return regions->saw_only_region;
}

static struct known_slot *known_at(const struct regions *regions, size_t index)
{
    return &g_array_index(regions->known, struct known_slot, index);
}

struct text_pair {
    char first[2 * (MAX_TEXT + 1) + 2];
    const char *second;
    size_t size;
};

static bool copy_text(const struct area *area, const volatile struct slot *slot,
                      struct text_pair *text)
{
    const size_t offset = slot->text_offset;
    text->size = slot->text_size;
    if (text->size > sizeof text->first - 2 || offset + text->size > area->text_size)
        return false;
    memcpy(text->first, area->text + offset, text->size);
    memset(text->first + text->size, 0, 2);
    text->second = text->first + strlen(text->first) + 1;
    return true;
}

/*
 * copy_text() for text that the writer will keep. Valid slots share no text, so the total cannot
 * exceed the area's; the check stops corrupt ones from using up our memory.
 */
static bool keep_text(struct regions *regions, const volatile struct slot *slot,
                      struct text_pair *text)
{
    if (!copy_text(&regions->area, slot, text) ||
        regions->text_copied + text->size > regions->area.text_size)
        return false;
    regions->text_copied += text->size;
    return true;
}

static bool import_thread(struct regions *regions, size_t index, struct known_thread *thread)
{
    const volatile struct slot *slot = &regions->area.slots[index];
    *thread = (struct known_thread){
        .number = slot->thread.number,
        .pid = (pid_t)(slot->thread.pid & INT32_MAX),
        .uses_counter = slot->thread.uses_counter != 0,
    };
    if (thread->number != 0)
        return true;
    struct text_pair text;
    if (!keep_text(regions, slot, &text))
        return false;
    const struct recording_thread row = {(uint32_t)thread->pid, slot->thread.tid, text.first,
                                         text.second};
    thread->own_id = writer_add_thread(regions->writer, &row);
    return true;
}

static bool import_region(struct regions *regions, size_t index, struct known_region *region)
{
    const volatile struct slot *slot = &regions->area.slots[index];
    *region = (struct known_region){.thread = slot->region.thread, .parent = slot->region.parent};
    if (region->thread >= index || known_at(regions, region->thread)->type != SLOT_THREAD)
        return false;

    struct known_region parent = {.thread = region->thread, .id = WRITER_ROOT};
    if (region->parent != 0) {
        if (region->parent >= index || known_at(regions, region->parent)->type != SLOT_REGION)
            return false;
        parent = known_at(regions, region->parent)->region;
    }
    struct text_pair text;
    if (parent.thread != region->thread || parent.depth == MAX_DEPTH ||
        !keep_text(regions, slot, &text))
        return false;

    region->depth = parent.depth + 1;
    region->id = writer_intern_region(regions->writer, parent.id, text.first, text.second);
    region->is_in_only_region =
        parent.is_in_only_region || g_strcmp0(text.second, regions->only_region) == 0;
    regions->saw_only_region |= region->is_in_only_region;
    return true;
}

/*
 * Checks and copies a slot if it is finished. Those that it refers to must have been tried first.
 */
static void import_slot(struct regions *regions, size_t index)
{
    struct known_slot *known = known_at(regions, index);
    if (known->type != SLOT_UNFINISHED || known->is_rejected)
        return;
    const volatile struct slot *slot = &regions->area.slots[index];
    const uint32_t type = atomic_load_explicit(&slot->type, memory_order_acquire);
    known->is_rejected = type > SLOT_METADATA ||
                         (type == SLOT_THREAD && !import_thread(regions, index, &known->thread)) ||
                         (type == SLOT_REGION && !import_region(regions, index, &known->region));
    if (!known->is_rejected)
        known->type = type;
}

/* Imports a slot after its thread and ancestors, which were finished before it was. */
static void import_path(struct regions *regions, size_t index, unsigned depth)
{
    const struct known_slot *known = known_at(regions, index);
    const volatile struct slot *slot = &regions->area.slots[index];
    if (index == 0 || known->type != SLOT_UNFINISHED || known->is_rejected)
        return;
    const uint32_t type = atomic_load_explicit(&slot->type, memory_order_acquire);
    if (type == SLOT_UNFINISHED)
        return;
    if (type == SLOT_REGION && depth <= MAX_DEPTH) {
        const size_t parent = slot->region.parent;
        const size_t above = parent != 0 ? parent : slot->region.thread;
        if (above < index)
            import_path(regions, above, depth + 1);
    }
    import_slot(regions, index);
}

static size_t slots_in_use(const struct area *area)
{
    if (area->slot_count == 0)
        return 0;
    return at_most(LOAD(area->slots[0].header.slots_used), area->slot_count - 1) + 1;
}

static const struct known_slot *find_slot(struct regions *regions, size_t index)
{
    size_t earlier = MAX(regions->known->len, 1);
    if (index >= regions->known->len)
        g_array_set_size(regions->known, (guint)index + 1);
    /* So that regions are listed in the order in which they began, sampled or not. */
    for (; earlier < index && LOAD(regions->area.slots[earlier].type) != SLOT_UNFINISHED; earlier++)
        import_path(regions, earlier, 0);
    import_path(regions, index, 0);
    return known_at(regions, index);
}

bool regions_resolve(struct regions *regions, uint32_t current, uint32_t *writer_region)
{
    *writer_region = WRITER_ROOT;
    if (current == 0 || (current >= regions->known->len && current >= slots_in_use(&regions->area)))
        return regions->only_region == NULL;
    const struct known_slot *known = find_slot(regions, current);
    if (known->type != SLOT_REGION)
        return regions->only_region == NULL;

    *writer_region = known->region.id;
    return regions->only_region == NULL || known->region.is_in_only_region;
}

struct region_path regions_resolve_within(struct regions *regions, struct region_path outer,
                                          uint32_t current)
{
    uint32_t own;
    const bool is_kept = regions_resolve(regions, current, &own) || outer.is_kept;
    return (struct region_path){writer_join_regions(regions->writer, outer.id, own), is_kept};
}

/* The time up to which a thread's open regions count: a killed one could not close them. */
static uint64_t open_until(struct regions *regions, uint32_t index, uint64_t flush)
{
    struct known_thread *thread = &known_at(regions, index)->thread;
    const uint64_t ended = LOAD(regions->area.slots[index].thread.ended);
    if (ended != 0)
        return ended;
    const struct bound_thread *sampled = find_sampled(regions, thread->number);
    if (sampled != NULL && sampled->ended.ns != 0)
        return thread->uses_counter ? sampled->ended.ticks : sampled->ended.ns;
    if (thread->checked_at != flush) {
        thread->checked_at = flush;
        /* Nobody tells us of the end of a thread that is not sampled. */
        if (sampled != NULL || proc_is_descendant((uint32_t)thread->pid))
            thread->alive_until = clock_ticks(thread->uses_counter);
    }
    return thread->alive_until;
}

static void flush_region(struct regions *regions, size_t index, const struct timescale *counter,
                         uint64_t flush)
{
    struct known_region *region = &known_at(regions, index)->region;
    const struct known_thread *thread = &known_at(regions, region->thread)->thread;
    const struct slot_region *shared = &regions->area.slots[index].region;
    const struct region_timer *timer = &shared->timer;

    struct timer_reading reading = {.ticks = region->written_ticks};
    uint64_t until = 0;
    if (region_timer_is_open(timer)) {
        const uint64_t began = LOAD(shared->began);
        until = at_least(open_until(regions, region->thread, flush), began);
        reading.longest = until - began;
    }
    /* It reads below zero if it was opened just now; the next flush will have it. */
    const uint64_t ticks = region_timer_ticks(timer, until, until);
    if ((int64_t)ticks >= 0)
        reading.ticks = ticks;
    reading.ticks = at_least(reading.ticks, region->children_ticks);
    reading.visits = LOAD(timer->visits);
    reading.shortest_inverted = LOAD(timer->shortest_inverted);
    reading.longest = at_least(reading.longest, LOAD(timer->longest));
    region->children_ticks = 0;
    if (region->parent != 0)
        known_at(regions, region->parent)->region.children_ticks += reading.ticks;

    if (reading.ticks == region->written_ticks && reading.visits == region->written_visits)
        return;
    const struct bound_thread *sampled = find_sampled(regions, thread->number);
    if (sampled == NULL && thread->number != 0)
        return;
    region->written_ticks = reading.ticks;
    region->written_visits = reading.visits;
    const struct timescale unit = {.ns_per_tick = 1};
    struct recording_region_times times =
        timer_reading_times(&reading, thread->uses_counter ? counter : &unit);
    times.thread = sampled != NULL ? sampled->id : thread->own_id;
    times.region = region->id;
    writer_set_region_times(regions->writer, &times);
}

static void flush_metadata(struct regions *regions, size_t index)
{
    const struct slot *slot = &regions->area.slots[index];
    struct known_slot *known = known_at(regions, index);
    /* A sequence lock: the acquires keep the copy between the two loads of the version. */
    const uint64_t version = atomic_load_explicit(&slot->metadata_version, memory_order_acquire);
    struct text_pair text;
    if (version == known->metadata_version || version % 2 != 0 ||
        !(known->metadata_version == 0 ? keep_text(regions, slot, &text)
                                       : copy_text(&regions->area, slot, &text)))
        return;
    atomic_thread_fence(memory_order_acquire);
    if (LOAD(slot->metadata_version) != version)
        return;
    known->metadata_version = version;
    if (version < GPOINTER_TO_SIZE(g_hash_table_lookup(regions->metadata_versions, text.first)))
        return;
    g_hash_table_insert(regions->metadata_versions, g_strdup(text.first),
                        GSIZE_TO_POINTER(version));
    writer_set_metadata(regions->writer, text.first, text.second);
}

static bool has_overflowed(const struct area *area)
{
    return area->slot_count > 0 && (LOAD(area->slots[0].header.slots_used) >= area->slot_count ||
                                    LOAD(area->slots[0].header.text_used) > area->text_size);
}

void regions_flush(struct regions *regions, uint64_t now_monotonic_ns)
{
    const size_t count = slots_in_use(&regions->area);
    size_t unfinished_run = 0;
    for (size_t index = 1; index < count && unfinished_run < MAX_UNFINISHED_RUN; index++) {
        const enum slot_type type = find_slot(regions, index)->type;
        unfinished_run = type == SLOT_UNFINISHED ? unfinished_run + 1 : 0;
        if (type == SLOT_METADATA)
            flush_metadata(regions, index);
    }
    if (has_overflowed(&regions->area))
        writer_set_metadata(regions->writer, "prof-sample.regions",
                            "incomplete: too many threads and paths");
    if (regions->known->len == 0)
        return;

    /* Children first: they are read at another moment than their parent, yet must fit inside. */
    const struct timescale counter = timescale_between(regions->start, clock_instant(true));
    for (size_t index = regions->known->len - 1; index > 0; index--)
        if (known_at(regions, index)->type == SLOT_REGION)
            flush_region(regions, index, &counter, now_monotonic_ns);
}
