#include "sampler/handler/modules/loader.h"

#include "sampler/handler/state.h"

enum {
    SMALLEST_PAGE = 4096,
    NAMESPACES = 16,
    MOST_NAMESPACE_WORDS = 24,
    MOST_OBJECTS = 1 << 16, /* Ends a walk that an unload has led in a circle. */
};

/* glibc 2.35's, declared here so that a build for an older one uses it where it is. */
struct found_object {
    uint64_t flags;
    uint64_t start, end;
    const struct link_map *map;
    uint64_t rest[8];
};
int find_object(uint64_t address, struct found_object *found) __asm__("_dl_find_object")
    __attribute__((weak));

/* The loader's private state, which begins with its namespaces. Read only before glibc 2.35. */
static const volatile uint64_t *loader_state;

/* Addresses that were in no unnoted object during one of a thread's samples. */
struct gap {
    uint64_t start, end, sample;
};

/* The loader appends to its list, so only what follows this can be new. */
static const struct link_map *_Atomic last_noted;
static ElfW(Dyn) * _Atomic last_noted_dynamic; /* Tells it from another in the same memory. */

bool loader_finds_all(void)
{
    return find_object != NULL;
}

void loader_set_state(const void *rtld_global)
{
    loader_state = rtld_global;
}

static bool read_headers(uint64_t start, uint64_t bias, struct loaded_object *object)
{
    const ElfW(Ehdr) *header = (const void *)start;
    if (__builtin_memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_phoff > SMALLEST_PAGE ||
        header->e_phoff + header->e_phnum * sizeof *object->segments > SMALLEST_PAGE)
        return false;
    *object =
        (struct loaded_object){"", bias, (const void *)(start + header->e_phoff), header->e_phnum};
    return true;
}

bool loader_read_headers(uint64_t start, uint64_t bias, struct loaded_object *object)
{
    if (start % SMALLEST_PAGE != 0 || !is_readable(start) || !read_headers(start, bias, object))
        return false;
    /* The program may have mapped a part of an object file there, as data. */
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *notes = &object->segments[i];
        const uint64_t first = bias + notes->p_vaddr, end = first + notes->p_memsz;
        if (notes->p_type == PT_NOTE && (first < start || end > start + SMALLEST_PAGE) &&
            !(is_readable(first) && is_readable(end - sizeof end)))
            return false;
    }
    return true;
}

bool loader_note_new(void (*note)(const struct loaded_object *object))
{
    const struct link_map *map = note != NULL ? last_noted : _r_debug.r_map;
    if (map == NULL)
        return false;
    for (; map->l_next != NULL; map = map->l_next) {
        struct loaded_object object;
        if (note == NULL)
            continue;
        /* Only a library that was linked for a fixed address has its headers elsewhere. */
        if (!loader_read_headers(map->l_next->l_addr, map->l_next->l_addr, &object))
            return false;
        object.name = map->l_next->l_name;
        note(&object);
    }
    last_noted = map;
    last_noted_dynamic = map->l_ld;
    return true;
}

void loader_forget_noted(void)
{
    last_noted = NULL;
}

/* Another thread may be unloading, so any entry of the list may be freed memory. */
static bool can_read(const struct link_map *map)
{
    const uint64_t first = (uint64_t)map, last = first + sizeof *map - sizeof last;
    return is_readable(first) &&
           (first / SMALLEST_PAGE == last / SMALLEST_PAGE || is_readable(last));
}

static const struct link_map *first_unnoted(void)
{
    const struct link_map *last = last_noted;
    if (!can_read(last) || last->l_ld != last_noted_dynamic)
        return _r_debug.r_map;
    const struct link_map *before = last->l_prev;
    return can_read(before) && before->l_next == last ? last->l_next : _r_debug.r_map;
}

/* Searches a list from `map` on, and narrows *gap by the objects that do not hold `address`. */
static bool search_list(const struct link_map *map, uint64_t address, struct loaded_object *object,
                        struct gap *gap)
{
    for (size_t steps = 0; steps < MOST_OBJECTS && can_read(map); steps++, map = map->l_next) {
        /* Only an object on this thread's stack is sure to stay mapped. Its code precedes l_ld. */
        const uint64_t bias = map->l_addr, end = (uint64_t)map->l_ld;
        if (bias > address) {
            gap->end = bias < gap->end ? bias : gap->end;
        } else if (end <= address) {
            gap->start = end > gap->start ? end : gap->start;
        } else if (loader_read_headers(bias, bias, object)) {
            object->name = map->l_name;
            return is_readable((uint64_t)object->name);
        }
    }
    return false;
}

/*
 * How many words the loader keeps for each namespace; 0 until dlmopen() has made one. The first is
 * the head of its list, and the last are a struct r_debug, which the program's own leaves unused.
 */
static size_t namespace_words(void)
{
    const size_t from_marker =
        (sizeof(struct r_debug) - offsetof(struct r_debug, r_brk)) / sizeof *loader_state;
    for (size_t i = 0; loader_state != NULL && i < 2 * MOST_NAMESPACE_WORDS; i++)
        if (loader_state[i] == _r_debug.r_brk)
            return (i + from_marker) / 2; /* It ends the second namespace. */
    return 0;
}

/* For a library of dlmopen()'s, or one that has no start-up code to tell of its load. */
static bool find_unnoted(uint64_t address, bool searches_noted, struct loaded_object *object)
{
    /* Generated code comes in many frames at a time, and a search takes system calls. */
    static THREAD_LOCAL struct gap known;
    const uint64_t sample = this_thread != NULL ? this_thread->sample_count : 0;
    if (!searches_noted && sample != 0 && known.sample == sample && address >= known.start &&
        address < known.end)
        return false;

    struct gap gap = {0, UINT64_MAX, sample};
    if (search_list(searches_noted ? _r_debug.r_map : first_unnoted(), address, object, &gap))
        return true;
    const size_t words = namespace_words();
    for (size_t each = 1; words != 0 && each < NAMESPACES; each++)
        if (search_list((const void *)loader_state[each * words], address, object, &gap))
            return true;
    known = gap;
    return false;
}

bool loader_object_at(uint64_t address, bool searches_noted, struct loaded_object *object)
{
    if (!loader_finds_all())
        return find_unnoted(address, searches_noted, object);
    struct found_object found;
    /* The loader unmaps a library before it forgets it, and a guessed address may be stale. */
    if (find_object(address, &found) != 0 ||
        (process.unloads_under_way != 0 && !is_readable(found.start)) ||
        !read_headers(found.start, found.map->l_addr, object))
        return false;
    object->name = found.map->l_name;
    return true;
}
