#include "region/mark/launcher.h"

#include <errno.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "region/mark/control.h"
#include "region/support/errors.h"
#include "sampler/wrap/hooks.h"

#pragma weak prof_sample_hooks_v1

static const struct sampler_hooks *hooks;
static struct area area;

bool launcher_connect(void)
{
    hooks = prof_sample_hooks_v1 != NULL ? prof_sample_hooks_v1() : NULL;
    if (hooks == NULL)
        return false;
    size_t size = 0;
    void *memory = hooks->region_area(&size);
    area = area_of(memory, size);
    return area.slot_count > 0;
}

static void store_text(const struct slot *slot, const char *first, const char *second)
{
    store_string(store_string((uint8_t *)area.text + slot->text_offset, first), second);
}

/*
 * Takes a slot that holds the two strings and has `spare` bytes more. NULL if there is no room. The
 * launcher ignores it until slot_finish().
 */
static struct slot *slot_new(const char *first, const char *second, size_t spare)
{
    if (area.slot_count == 0)
        return NULL;
    struct slot_header *header = &area.slots[0].header;
    const size_t size = strlen(first) + strlen(second) + 2 + spare;
    const uint64_t offset = atomic_fetch_add(&header->text_used, size);
    const bool text_fits = offset <= area.text_size && size <= area.text_size - offset;
    const uint64_t before = text_fits ? atomic_fetch_add(&header->slots_used, 1) : UINT64_MAX;
    if (before >= area.slot_count - 1) {
        COMPLAIN(MISTAKE_NO_ROOM,
                 "the run has too many threads and region paths to record \"%.200s\" and later new "
                 "ones; "
                 "reuse threads, and keep changing values in attributes, not in names",
                 second);
        return NULL;
    }
    struct slot *slot = &area.slots[before + 1];
    slot->text_offset = (uint32_t)offset;
    slot->text_size = (uint32_t)size;
    store_text(slot, first, second);
    return slot;
}

static uint32_t slot_finish(struct slot *slot, enum slot_type type)
{
    atomic_store_explicit(&slot->type, type, memory_order_release);
    return (uint32_t)(slot - area.slots);
}

void launcher_bind(struct region_thread *thread)
{
    if (area.slot_count == 0)
        return;
    char program[256];
    snprintf(program, sizeof program, "%s", program_invocation_short_name);
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    struct slot *slot = slot_new(program, name, 0);
    if (slot == NULL)
        return;
    slot->thread = (struct slot_thread){
        .number = hooks->bind_thread(&thread->sample_slot),
        .pid = (uint32_t)getpid(),
        .tid = LOAD(thread->tid),
        .uses_counter = thread->uses_counter,
    };
    thread->slot = slot_finish(slot, SLOT_THREAD);
}

void launcher_unbind(struct region_thread *thread)
{
    if (thread->slot != 0)
        hooks->bind_thread(NULL);
    thread->slot = 0;
}

void launcher_add_region(const struct region_thread *thread, struct node *node)
{
    const struct node *parent = node->parent;
    node->shared = NULL;
    node->sample_slot = parent->sample_slot;
    if (thread->slot == 0 || (parent->shared == NULL && parent->depth > 0))
        return;
    struct slot *slot = slot_new(node->kind, node->name, 0);
    if (slot == NULL)
        return;
    slot->region.thread = thread->slot;
    slot->region.parent = parent->sample_slot;
    node->shared = &slot->region;
    node->sample_slot = slot_finish(slot, SLOT_REGION);
}

void launcher_note_exit(void)
{
    const uint64_t now = control_now();
    for (const struct region_thread *thread = first_thread(); thread;
         thread = next_thread(thread)) {
        const uint32_t slot = __atomic_load_n(&thread->slot, __ATOMIC_RELAXED);
        if (slot != 0)
            STORE(area.slots[slot].thread.ended, now);
    }
}

static uint64_t next_metadata_version(void)
{
    return 2 * ++area.slots[0].header.metadata_count;
}

void launcher_set_metadata(struct slot **slot, const char *key, const char *value)
{
    const size_t length = strlen(value);
    if (*slot != NULL && strlen(key) + length + 2 <= (*slot)->text_size) {
        /* A sequence lock: the launcher discards its copy if the version is odd or changes. */
        (*slot)->metadata_version++;
        atomic_thread_fence(memory_order_release);
        store_text(*slot, key, value);
        (*slot)->metadata_version = next_metadata_version();
        return;
    }
    /* Spare room, so that a value which keeps changing does not keep taking slots. */
    *slot = slot_new(key, value, at_most(length + 24, MAX_TEXT - length));
    if (*slot != NULL) {
        (*slot)->metadata_version = next_metadata_version();
        slot_finish(*slot, SLOT_METADATA);
    }
}

static void set_paused(bool paused)
{
    control_init();
    const int saved_errno = errno;
    if (hooks != NULL)
        hooks->set_paused(paused);
    errno = saved_errno;
}

void prof_pause(void)
{
    set_paused(true);
}

void prof_resume(void)
{
    set_paused(false);
}
