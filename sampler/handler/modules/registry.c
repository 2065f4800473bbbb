#include "sampler/handler/modules/registry.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>

#include "sampler/handler/state.h"
#include "unwind/arch/handler/syscall.h"

/* A run's first modules share one page of slots, since each page costs every process a fault. */
enum {
    NEAR_SLOTS = 127,
    NEAR_PROBES = 4,
};

struct bytes {
    const void *data;
    size_t size;
};

static uint64_t mix_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t mix(uint64_t hash, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ ((const uint8_t *)bytes.data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static struct bytes text(const char *string)
{
    size_t length = 0;
    while (string[length] != '\0')
        length++;
    return (struct bytes){string, length};
}

/* `owner` is a name of up to three letters. */
static struct bytes note_in(const char *note, const char *end, size_t alignment,
                            const char owner[4], uint32_t type)
{
    while (note + sizeof(ElfW(Nhdr)) <= end) {
        const ElfW(Nhdr) *header = (const ElfW(Nhdr) *)note;
        const char *name = note + sizeof *header;
        const char *value =
            note + ((sizeof *header + header->n_namesz + alignment - 1) & -alignment);
        note = value + ((header->n_descsz + alignment - 1) & -alignment);
        if (note <= end && header->n_type == type && header->n_namesz == 4 &&
            __builtin_memcmp(name, owner, 4) == 0)
            return (struct bytes){value, header->n_descsz};
    }
    return (struct bytes){0};
}

static struct bytes note_of(const struct loaded_object *object, const char owner[4], uint32_t type)
{
    struct bytes found = {0};
    for (size_t i = 0; i < object->segment_count && found.size == 0; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        const char *notes = (const char *)(object->bias + segment->p_vaddr);
        if (segment->p_type == PT_NOTE)
            found = note_in(notes, notes + segment->p_memsz, segment->p_align == 8 ? 8 : 4, owner,
                            type);
    }
    return found;
}

static struct bytes build_id_of(const struct loaded_object *object)
{
    const struct bytes found = note_of(object, "GNU", NT_GNU_BUILD_ID);
    return found.size <= MAX_BUILD_ID ? found : (struct bytes){0};
}

bool registry_is_go(const struct loaded_object *object)
{
    enum {
        GO_BUILD_ID = 4
    };
    return note_of(object, "Go\0", GO_BUILD_ID).data != NULL;
}

uint64_t registry_fingerprint(const struct loaded_object *object)
{
    uint64_t hash = mix(mix(1, text(object->name)), build_id_of(object));
    for (size_t i = 0; i < object->segment_count; i++)
        hash = mix_word(hash, object->segments[i].p_memsz);
    return hash;
}

/* The loader's name is empty for the program, bare for the vDSO, and may be relative. */
static struct bytes absolute_path(const char *name, char buffer[PATH_MAX])
{
    const struct bytes given = text(name);
    if (name[0] == '/')
        return given;
    if (name[0] == '\0') {
        const long size = SYSCALL(readlinkat, AT_FDCWD, "/proc/self/exe", buffer, PATH_MAX - 1);
        buffer[size > 0 ? size : 0] = '\0';
        return text(buffer);
    }
    if (mix(0, given) == mix(0, text("linux-vdso.so.1")))
        return text("[vdso]");
    const long size = SYSCALL(getcwd, buffer, PATH_MAX);
    if (size <= 0 || (size_t)size + given.size >= PATH_MAX)
        return given;
    buffer[size - 1] = '/';
    raw_copy(buffer + size, name, given.size + 1);
    return text(buffer);
}

static void describe(struct module_slot *slot, struct bytes path, struct bytes build_id,
                     uint64_t address, uint64_t modified_ns)
{
    struct shared_state *shared = process.shared;
    const uint32_t size = (uint32_t)(sizeof(struct module_description) + path.size + 8) & -8U;
    if (shared->descriptions_used > DESCRIPTIONS_SIZE)
        return;
    const uint32_t offset = 8 + atomic_fetch_add(&shared->descriptions_used, size);
    if ((uint64_t)offset + size > DESCRIPTIONS_SIZE)
        return;
    struct module_description *description = (void *)&shared->descriptions[offset];
    description->pid = process.has_own_pids ? 0 : (uint32_t)process.pid;
    description->address = address;
    description->modified_ns = modified_ns;
    description->build_id_size = (uint32_t)build_id.size;
    raw_copy(description->build_id, build_id.data, build_id.size);
    raw_copy(description->path, path.data, path.size);
    /* Release: the description is whole before the launcher can find it. */
    atomic_store_explicit(&slot->description, offset, memory_order_release);
}

static uint32_t number_of(const struct loaded_object *object, uint64_t address)
{
    char buffer[PATH_MAX];
    const struct bytes path = absolute_path(object->name, buffer);
    const struct bytes build_id = build_id_of(object);
    uint64_t identity = mix(mix(1, path), build_id);
    struct stat file = {.st_ino = 0};
    if (build_id.size == 0 && SYSCALL(newfstatat, AT_FDCWD, path.data, &file, 0) == 0)
        identity = mix(mix_word(identity, file.st_ino),
                       (struct bytes){&file.st_mtim, sizeof file.st_mtim});
    identity = mix_word(identity, 0) | 1;

    for (uint32_t probe = 0; probe < NEAR_PROBES + MAX_MODULES - 1; probe++) {
        const uint32_t slots = probe < NEAR_PROBES ? NEAR_SLOTS : MAX_MODULES - 1;
        const uint32_t number = 1 + (uint32_t)((identity / 2 + probe) % slots);
        struct module_slot *slot = &process.shared->modules[number];
        uint64_t found = slot->identity;
        if (found == 0 && atomic_compare_exchange_strong(&slot->identity, &found, identity))
            found = identity;
        if (found != identity)
            continue;
        /* Whoever took the slot may be slow or dead: describing it twice does no harm. */
        if (slot->description == 0)
            describe(slot, path, build_id, address, timespec_ns(file.st_mtim));
        return number;
    }
    return UNWIND_NO_MODULE;
}

uint64_t registry_start(const struct loaded_object *object)
{
    for (size_t i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD)
            return object->bias + object->segments[i].p_vaddr;
    return object->bias;
}

struct unwind_mapping registry_enter(const struct loaded_object *object)
{
    struct unwind_mapping mapping = {.start = registry_start(object), .bias = object->bias};
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;

        /* Only to the end of the code: on aarch64 the vDSO lies in the gap before ld.so's data. */
        if (mapping.end == 0 || segment->p_flags & PF_X)
            mapping.end = object->bias + segment->p_vaddr + segment->p_memsz;
    }
    mapping.module = number_of(object, mapping.start);
    if (mapping.module == UNWIND_NO_MODULE)
        mapping.bias = 0;
    return mapping;
}
