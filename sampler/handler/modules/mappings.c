#include "sampler/handler/modules/mappings.h"

enum {
    LOGGED_CHANGES = 256
};

struct entry {
    struct unwind_mapping mapping;
    uint64_t fingerprint;
    uint64_t nameless_fingerprint; /* 0 if the loader can find the object. */
    uint64_t seen_in_update;
};

/*
 * First come the objects of the first update, which never change, and then the later ones. Each
 * part is in falling order of address, which is how the kernel hands addresses out. Readers take no
 * lock: what they read of the later part counts only if `version` was even, and stayed the same.
 */
static struct {
    atomic_flag being_written;
    _Atomic uint64_t version;
    _Atomic size_t count;
    size_t permanent_count;
    uint64_t update;
    _Atomic uint64_t change_count;
    struct entry entries[MAX_MAPPINGS];
    struct unwind_mapping changes[LOGGED_CHANGES];
} table;

/* The first entry in [low, high) that starts at or below `address`, or `high`. */
static size_t first_below(size_t low, size_t high, uint64_t address)
{
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (table.entries[middle].mapping.start <= address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct entry *entry_among(size_t low, size_t high, uint64_t address)
{
    const size_t index = first_below(low, high, address);
    return index < high && address < table.entries[index].mapping.end ? &table.entries[index]
                                                                      : NULL;
}

static bool is_unchanged(uint64_t version)
{
    /* Acquire: what was read before this was read before the version. */
    atomic_thread_fence(memory_order_acquire);
    return version % 2 == 0 && table.version == version;
}

static void begin_change(void)
{
    table.version++;
    /* Release: a reader that sees any of the change sees the odd version. */
    atomic_thread_fence(memory_order_release);
}

static void log_change(const struct unwind_mapping *mapping, uint64_t module)
{
    /* Each thread first gets the whole table, and this spares a small process a page fault. */
    if (table.permanent_count != 0) {
        table.changes[table.change_count % LOGGED_CHANGES] = *mapping;
        table.changes[table.change_count % LOGGED_CHANGES].module = module;
    }
    table.change_count++;
}

/* Keeps the later entries that `drops` does not choose. */
static void drop_entries(size_t from,
                         bool (*drops)(const struct entry *, const struct unwind_mapping *),
                         const struct unwind_mapping *added)
{
    size_t kept = from;
    for (size_t i = from; i < table.count; i++) {
        if (drops(&table.entries[i], added))
            log_change(&table.entries[i].mapping, UNWIND_NO_MODULE);
        else if (kept++ != i)
            table.entries[kept - 1] = table.entries[i];
    }
    table.count = kept;
}

static bool overlaps(const struct entry *entry, const struct unwind_mapping *added)
{
    return entry->mapping.start < added->end && added->start < entry->mapping.end;
}

static bool was_not_seen(const struct entry *entry, const struct unwind_mapping *unused)
{
    (void)unused;
    return entry->seen_in_update != table.update;
}

/* By what is mapped there now. 0 if that is no object. */
static uint64_t nameless_fingerprint(const struct unwind_mapping *mapping)
{
    struct loaded_object object;
    return loader_read_headers(mapping->start, mapping->bias, &object)
               ? registry_fingerprint(&object)
               : 0;
}

static void add(const struct unwind_mapping *mapping, uint64_t fingerprint, bool is_noted)
{
    const struct entry entry = {*mapping, fingerprint,
                                is_noted && table.permanent_count != 0 && !loader_finds_all()
                                    ? nameless_fingerprint(mapping)
                                    : 0,
                                table.update};
    begin_change();
    const size_t index = first_below(table.permanent_count, table.count, mapping->end - 1);
    if (index < table.count && overlaps(&table.entries[index], mapping))
        drop_entries(index, overlaps, mapping);
    if (table.count < MAX_MAPPINGS) {
        for (size_t i = table.count++; i > index; i--)
            table.entries[i] = table.entries[i - 1];
        table.entries[index] = entry;
        log_change(mapping, mapping->module);
    }
    table.version++;
}

static bool find_later(uint64_t address, struct unwind_mapping *found)
{
    const uint64_t version = table.version;
    const struct entry *in_table = entry_among(table.permanent_count, table.count, address);
    const struct entry entry = in_table != NULL ? *in_table : (struct entry){.fingerprint = 0};
    const bool is_settled = is_unchanged(version), is_known = is_settled && in_table != NULL;
    *found = entry.mapping;
    /* The C library unloads some libraries by itself and tells nobody, so each hit is checked. */
    const bool was_noted = is_known && entry.nameless_fingerprint != 0;
    if (was_noted && nameless_fingerprint(found) == entry.nameless_fingerprint)
        return true;

    struct loaded_object object;
    if (!loader_object_at(address, !is_settled || was_noted, &object))
        return false;
    const uint64_t fingerprint = registry_fingerprint(&object);
    if (is_known && entry.fingerprint == fingerprint && found->bias == object.bias)
        return true;
    *found = registry_enter(&object);
    /* The loader counts a library's data as part of it, and the table does not. */
    if (address >= found->end)
        return false;
    if (is_settled && !atomic_flag_test_and_set(&table.being_written)) {
        add(found, fingerprint, false);
        atomic_flag_clear(&table.being_written);
    }
    return true;
}

bool mappings_find(uint64_t address, struct unwind_mapping *found)
{
    const struct entry *permanent = entry_among(0, table.permanent_count, address);
    if (permanent != NULL)
        *found = permanent->mapping;
    return permanent != NULL || find_later(address, found);
}

struct mappings_news mappings_news(uint64_t known)
{
    const uint64_t generation = table.change_count;
    const bool is_whole = known == 0 || generation - known > LOGGED_CHANGES;
    return (struct mappings_news){generation, is_whole ? table.count : generation - known,
                                  is_whole};
}

bool mappings_copy(const struct mappings_news *news, struct unwind_mapping *to)
{
    const uint64_t version = table.version;
    /* The whole goes in rising order, in which the launcher keeps it. */
    for (size_t i = 0; i < news->count; i++)
        to[i] = news->is_whole
                    ? table.entries[news->count - 1 - i].mapping
                    : table.changes[(news->generation - news->count + i) % LOGGED_CHANGES];
    return table.change_count == news->generation &&
           (!news->is_whole || table.count == news->count) && is_unchanged(version);
}

bool mappings_begin_update(void)
{
    if (atomic_flag_test_and_set(&table.being_written))
        return false;
    table.update++;
    return true;
}

void mappings_note(const struct loaded_object *object)
{
    const uint64_t start = registry_start(object);
    if (entry_among(0, table.permanent_count, start) != NULL)
        return;
    const uint64_t fingerprint = registry_fingerprint(object);
    struct entry *entry = entry_among(table.permanent_count, table.count, start);
    if (entry != NULL && entry->fingerprint == fingerprint && entry->mapping.start == start &&
        (entry->nameless_fingerprint != 0 || loader_finds_all())) {
        entry->seen_in_update = table.update;
    } else {
        const struct unwind_mapping mapping = registry_enter(object);
        add(&mapping, fingerprint, true);
    }
}

void mappings_end_update(bool has_noted_all)
{
    if (table.update == 1) {
        table.permanent_count = table.count;
    } else if (has_noted_all) {
        begin_change();
        drop_entries(table.permanent_count, was_not_seen, NULL);
        table.version++;
    }
    atomic_flag_clear(&table.being_written);
}

void mappings_abandon_update(void)
{
    /* Half a change leaves the later entries in no order. Lookups find them again. */
    if (table.version % 2 != 0) {
        table.count = table.permanent_count;
        table.version++;
        loader_forget_noted();
    }
    atomic_flag_clear(&table.being_written);
}

unwind_frame mappings_frame(uint64_t address)
{
    struct unwind_mapping mapping;
    return mappings_find(address, &mapping)
               ? unwind_frame_at((uint32_t)mapping.module, address - mapping.bias)
               : 0;
}
