#include "sampler/handler/modules/mappings.h"

struct entry {
    struct unwind_mapping mapping; /* `end` is 0 in a free entry. */
    uint64_t fingerprint;
    uint64_t nameless_fingerprint; /* Only where the loader cannot find objects. */
    uint64_t seen_in_update;
};

/*
 * Readers take no lock. Entries hold no pointers, and only that of an unloaded module changes, so
 * a reader that races with a writer at worst misses a module that is not on its stack.
 */
static struct {
    atomic_flag being_written;
    _Atomic uint64_t generation;
    _Atomic size_t count;
    size_t permanent_count;
    uint64_t update;
    struct entry entries[MAX_MAPPINGS];
} table;

static struct entry *entry_for(const struct loaded_object *object, uint64_t fingerprint)
{
    for (struct entry *entry = table.entries; entry < table.entries + table.count; entry++)
        if (entry->fingerprint == fingerprint && entry->mapping.bias == object->bias &&
            entry->mapping.end != 0)
            return entry;
    return NULL;
}

/* By what is mapped there now. 0 if that is no object. */
static uint64_t nameless_fingerprint(const struct unwind_mapping *mapping)
{
    struct loaded_object object;
    return loader_read_headers(mapping->start, mapping->bias, &object)
               ? registry_fingerprint(&object)
               : 0;
}

static void add(const struct unwind_mapping *mapping, uint64_t fingerprint)
{
    size_t index = table.count;
    for (size_t i = 0; i < table.count; i++) {
        struct unwind_mapping *other = &table.entries[i].mapping;
        if (other->start < mapping->end && mapping->start < other->end)
            other->end = 0;
        if (other->end == 0 && i >= table.permanent_count)
            index = i;
    }
    if (index == MAX_MAPPINGS)
        return;
    struct entry *entry = &table.entries[index];
    entry->mapping.start = mapping->start;
    entry->mapping.bias = mapping->bias;
    entry->mapping.module = mapping->module;
    entry->fingerprint = fingerprint;
    if (table.permanent_count != 0 && !loader_finds_all())
        entry->nameless_fingerprint = nameless_fingerprint(mapping);
    entry->seen_in_update = table.update;
    /* Release: `end` makes the entry live. */
    __atomic_store_n(&entry->mapping.end, mapping->end, __ATOMIC_RELEASE);
    if (index == table.count)
        table.count++;
    table.generation++;
}

/* The C library unloads some libraries by itself, and tells nobody, so each hit is checked. */
static bool find_noted(uint64_t address, struct unwind_mapping *found)
{
    for (size_t i = table.permanent_count; i < table.count; i++) {
        const struct entry *entry = &table.entries[i];
        if (address >= entry->mapping.start && address < entry->mapping.end) {
            *found = entry->mapping;
            return nameless_fingerprint(found) == entry->nameless_fingerprint;
        }
    }
    return false;
}

static bool find_loaded_later(uint64_t address, struct unwind_mapping *found)
{
    struct loaded_object object;
    if (!loader_object_at(address, &object))
        return false;

    /* Another library may have taken the address of an unloaded one. */
    const uint64_t fingerprint = registry_fingerprint(&object);
    const struct entry *entry = entry_for(&object, fingerprint);
    *found = entry != NULL ? entry->mapping : registry_enter(&object);
    if (entry == NULL && !atomic_flag_test_and_set(&table.being_written)) {
        add(found, fingerprint);
        atomic_flag_clear(&table.being_written);
    }
    return true;
}

bool mappings_find(uint64_t address, struct unwind_mapping *found)
{
    for (size_t i = 0; i < table.permanent_count; i++) {
        const struct unwind_mapping *mapping = &table.entries[i].mapping;
        if (address >= mapping->start && address < mapping->end) {
            *found = *mapping;
            return true;
        }
    }
    return (!loader_finds_all() && find_noted(address, found)) || find_loaded_later(address, found);
}

uint64_t mappings_generation(void)
{
    return table.generation;
}

size_t mappings_copy(struct unwind_mapping *to, size_t capacity)
{
    const size_t count = table.count;
    for (size_t i = 0; i < count && i < capacity; i++)
        to[i] = table.entries[i].mapping;
    return count;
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
    const uint64_t fingerprint = registry_fingerprint(object);
    struct entry *entry = entry_for(object, fingerprint);
    if (entry != NULL) {
        entry->seen_in_update = table.update;
    } else {
        const struct unwind_mapping mapping = registry_enter(object);
        add(&mapping, fingerprint);
    }
}

void mappings_end_update(void)
{
    if (table.update == 1)
        table.permanent_count = table.count;
    for (struct entry *entry = table.entries; entry < table.entries + table.count; entry++) {
        if (entry->seen_in_update != table.update && entry->mapping.end != 0) {
            entry->mapping.end = 0;
            table.generation++;
        }
    }
    atomic_flag_clear(&table.being_written);
}

void mappings_abandon_update(void)
{
    atomic_flag_clear(&table.being_written);
}

unwind_frame mappings_frame(uint64_t address)
{
    struct unwind_mapping mapping;
    return mappings_find(address, &mapping)
               ? unwind_frame_at((uint32_t)mapping.module, address - mapping.bias)
               : 0;
}
