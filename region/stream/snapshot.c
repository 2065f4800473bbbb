/* What a callback may ask of a snapshot. */

#include "region/stream/decoder.h"

enum prof_snapshot_type prof_snapshot_get_type(const prof_snapshot *snapshot)
{
    return snapshot->type;
}

const char *prof_snapshot_name(const prof_snapshot *snapshot)
{
    return snapshot->name;
}

uint32_t prof_snapshot_thread(const prof_snapshot *snapshot)
{
    return snapshot->thread;
}

uint64_t prof_snapshot_time_ns(const prof_snapshot *snapshot)
{
    return at_least(timescale_time(&snapshot->scale, snapshot->ticks), snapshot->earliest_ns);
}

size_t prof_snapshot_depth(const prof_snapshot *snapshot)
{
    return snapshot->definitions[snapshot->path].depth;
}

/* Past the outermost region this is the root, whose strings are NULL. */
static const struct definition *region_at(const prof_snapshot *snapshot, size_t level)
{
    uint32_t path = snapshot->path;
    for (; level > 0 && path != 0; level--)
        path = snapshot->definitions[path].parent;
    return &snapshot->definitions[path];
}

const char *prof_snapshot_region(const prof_snapshot *snapshot, size_t level)
{
    return region_at(snapshot, level)->name;
}

const char *prof_snapshot_kind(const prof_snapshot *snapshot, size_t level)
{
    return region_at(snapshot, level)->kind;
}

size_t prof_snapshot_attributes(const prof_snapshot *snapshot, const char *const **keys,
                                const char *const **strings, const int64_t **integers)
{
    if (keys != NULL)
        *keys = snapshot->attributes.keys;
    if (strings != NULL)
        *strings = snapshot->attributes.strings;
    if (integers != NULL)
        *integers = snapshot->attributes.integers;
    return snapshot->attributes.count;
}

int64_t prof_snapshot_int(const prof_snapshot *snapshot, const char *key, int64_t otherwise)
{
    const struct attributes *open = &snapshot->attributes;
    const size_t place = key != NULL ? attributes_find(open, key) : open->count;
    return place < open->count && open->strings[place] == NULL ? open->integers[place] : otherwise;
}

const char *prof_snapshot_string(const prof_snapshot *snapshot, const char *key,
                                 const char *otherwise)
{
    const struct attributes *open = &snapshot->attributes;
    const size_t place = key != NULL ? attributes_find(open, key) : open->count;
    return place < open->count && open->strings[place] != NULL ? open->strings[place] : otherwise;
}

uint64_t prof_snapshot_visits(const prof_snapshot *snapshot)
{
    return snapshot->type == PROF_SNAPSHOT_TOTAL ? snapshot->total.visits : 0;
}

static double total_seconds(const prof_snapshot *snapshot, uint64_t ticks)
{
    return snapshot->type == PROF_SNAPSHOT_TOTAL ? timescale_seconds(&snapshot->scale, ticks) : 0;
}

double prof_snapshot_inclusive(const prof_snapshot *snapshot)
{
    return total_seconds(snapshot, snapshot->total.inclusive);
}

double prof_snapshot_exclusive(const prof_snapshot *snapshot)
{
    return total_seconds(snapshot, snapshot->total.exclusive);
}
