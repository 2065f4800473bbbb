#include "sampler/handler/sample/capture.h"

#include "sampler/handler/modules/mappings.h"
#include "sampler/handler/ring.h"
#include "sampler/handler/sample/openmp.h"
#include "unwind/arch/handler/syscall.h"

enum {
    SMALLEST_PAGE = 4096, /* Memory is tested for reading in units of this. */
    LARGEST_SAMPLE = sizeof(struct sample_record) + UNWIND_MAX_DEPTH * sizeof(unwind_frame) +
                     sizeof(struct stack_copy),
    LARGEST_FOREIGN_COPY = 32 << 10, /* Of a stack whose end we do not know: a fibre's. */
    KEPT_FREE_OF_COPIES = RING_SIZE / 4,
    BACKLOG_THAT_WAKES = RING_SIZE / 8,
    FIRST_WAKING_BREAKS = 16,
    BREAKS_PER_WAKE = 32,
};

/*
 * Each page is tested before it is read, even within the thread's own stack: a fibre's stack, with
 * its guard page, can be carved from that, and a wrong rule can lead anywhere.
 */
static bool reach(struct unwind_walk *walk, uint64_t address)
{
    const uint64_t page = address & -(uint64_t)SMALLEST_PAGE;
    if (!is_readable(page))
        return false;
    if (page != walk->high)
        walk->low = page;
    walk->high = page + SMALLEST_PAGE;
    return true;
}

static bool find_mapping(struct unwind_walk *walk, uint64_t address, struct unwind_mapping *found)
{
    (void)walk;
    return mappings_find(address, found);
}

static enum code_access read_code(struct unwind_walk *walk, uint64_t address, void *bytes,
                                  size_t size)
{
    (void)walk;
    const uint64_t first = address & -(uint64_t)SMALLEST_PAGE,
                   last = (address + size - 1) & -(uint64_t)SMALLEST_PAGE;
    if (!is_readable(first) || (last != first && !is_readable(last)))
        return CODE_ABSENT;
    raw_copy(bytes, (const void *)address, size);
    return CODE_READ;
}

/* Returns the size of what it wrote: the registers, and at most `room` bytes of the stack. */
static size_t copy_stack(struct stack_bounds stack, const struct unwind_registers *registers,
                         struct stack_copy *copy, size_t room)
{
    const uint64_t sp = registers->value[REGISTER_SP];
    const uint64_t wanted =
        sp >= stack.low && sp < stack.high ? stack.high - sp + ARCH_RED_ZONE : LARGEST_FOREIGN_COPY;
    uint64_t start = (sp - ARCH_RED_ZONE) & -sizeof(uint64_t);
    const uint64_t limit = (start + (wanted < room ? wanted : room)) & -sizeof(uint64_t);

    /* Even a thread's own stack may hold a guard page: a fibre's stack can be carved from it. */
    uint64_t end = start & -(uint64_t)SMALLEST_PAGE;
    for (; end < limit; end += SMALLEST_PAGE) {
        if (is_readable(end))
            continue;
        if (end + SMALLEST_PAGE > sp)
            break;
        start = end + SMALLEST_PAGE;
    }
    end = end < limit ? end : limit;
    const size_t size = end > start ? end - start : 0;

    raw_copy(&copy->registers, registers, sizeof *registers);
    copy->address = start;
    raw_copy(copy->words, (const void *)start, size);
    return sizeof *copy + size;
}

/* To finish a walk, the launcher must know where the modules lay at the time. */
static void send_mappings(struct sampled_thread *thread)
{
    const struct mappings_news news = mappings_news(thread->mappings_sent);
    if (news.count == 0)
        return;
    const size_t size = sizeof(struct record) + news.count * sizeof(struct unwind_mapping);
    size_t room;
    struct record *record = ring_reserve(thread->ring, size, &room);
    if (record == NULL || !mappings_copy(&news, (struct unwind_mapping *)(record + 1)))
        return;
    ring_commit(thread->ring, record, news.is_whole ? RECORD_MAPPINGS : RECORD_MAPPING_CHANGES,
                size);
    thread->mappings_sent = news.generation;
}

static size_t room_for_copy(const struct ring *ring, size_t contiguous)
{
    const size_t backlog = ring_backlog(ring) + KEPT_FREE_OF_COPIES;
    const size_t spare = backlog < RING_SIZE ? RING_SIZE - backlog : 0;
    const size_t room = spare < contiguous ? spare : contiguous;
    return room < LARGEST_STACK_COPY ? room : LARGEST_STACK_COPY;
}

/* Walks from walk->registers into the record. Returns its size, of the `room` that it may take. */
static size_t walk_into(struct sample_record *sample, size_t room, struct sampled_thread *thread,
                        struct unwind_walk *walk, struct stack_bounds stack)
{
    walk->frames = sample->frames;
    const enum unwind_end end = unwind_walk(walk);
    sample->end = (uint8_t)end;
    sample->depth = (uint16_t)walk->depth;
    size_t size = sizeof *sample + walk->depth * sizeof(unwind_frame);
    if (end == UNWIND_NOT_LEARNED)
        size += copy_stack(stack, &walk->registers, (void *)&sample->frames[walk->depth],
                           room_for_copy(thread->ring, room - size - sizeof(struct stack_copy)));
    if (end == UNWIND_BROKEN || end == UNWIND_UNREADABLE)
        unwind_forget_suspects(walk);
    return size;
}

/* All but the registers and the frames. */
static void prepare_walk(struct unwind_walk *walk)
{
    walk->low = walk->high = 0;
    walk->shift = 0;
    walk->reach = reach;
    walk->find_mapping = find_mapping;
    walk->read_code = read_code;
    walk->table = &process.published->table;
    walk->cache = &process.cache;
    walk->depth = 0;
    walk->capacity = UNWIND_MAX_DEPTH;
}

/* Records the calls that opened the thread's OpenMP regions. False if it stands under none. */
static bool capture_openers(struct sampled_thread *thread)
{
    struct opener openers[DEEPEST_NESTING];
    const size_t count = openmp_find_openers(thread, openers);
    for (size_t i = count; i-- > 0;) {
        size_t room;
        struct sample_record *record = ring_reserve(thread->ring, LARGEST_SAMPLE, &room);
        if (record == NULL)
            return false;
        struct unwind_walk walk;
        prepare_walk(&walk);
        raw_copy(&walk.registers, &openers[i].registers, sizeof walk.registers);
        const size_t size = walk_into(record, room, thread, &walk, openers[i].stack);
        if (!opener_is_current(&openers[i]))
            return false;
        record->leaf = 0;
        record->region = openers[i].region;
        record->runtime_module = i + 1 < count ? openers[i].runtime_module : 0;
        ring_commit(thread->ring, &record->header, RECORD_OPENER, size);
    }
    return count != 0;
}

bool capture_sample(struct sampled_thread *thread, const ucontext_t *context, uint32_t event,
                    uint64_t weight, uint64_t time_ns, uint64_t leaf)
{
    struct ring *ring = thread->ring;
    send_mappings(thread);
    const bool has_opener = thread->team.region != NULL && capture_openers(thread);
    size_t room;
    struct sample_record *sample = ring_reserve(ring, LARGEST_SAMPLE, &room);
    if (sample == NULL)
        return false;

    struct unwind_walk walk;
    prepare_walk(&walk);
    arch_read_context(context, walk.registers.value);
    unwind_start(&walk.registers);
    unwind_prefetch(&walk, thread->last_frames, thread->last_depth);
    const size_t size = walk_into(sample, room, thread, &walk, thread->stack);
    const enum unwind_end end = sample->end;
    if (end != UNWIND_NOT_LEARNED) {
        thread->last_depth = walk.depth < REMEMBERED_FRAMES ? walk.depth : REMEMBERED_FRAMES;
        for (uint32_t i = 0; i < thread->last_depth; i++)
            thread->last_frames[i] = walk.frames[i];
    }

    sample->time_ns = time_ns;
    sample->weight = weight;
    sample->leaf = leaf != 0 ? mappings_frame(leaf) : 0;
    sample->region = thread->region != NULL ? *thread->region : 0;
    sample->runtime_module = has_opener ? openmp_runtime_of(thread) : 0;
    sample->event = (uint8_t)event;
    ring_commit(ring, &sample->header, RECORD_SAMPLE, size);

    /* The faults that bring the ring's pages in must not pass for the program's. */
    const uint64_t pages = (uint64_t)((uint8_t *)sample + size - ring->data) / process.page_size;
    if (pages > thread->ring_pages) {
        thread->tick_faults += pages - thread->ring_pages;
        thread->ring_pages = pages;
    }
    /* The launcher may be able to mend a rule. One that it cannot must not keep waking it. */
    const bool wants_mending = (end == UNWIND_BROKEN || end == UNWIND_UNREADABLE) &&
                               (++thread->broken_stacks <= FIRST_WAKING_BREAKS ||
                                thread->broken_stacks % BREAKS_PER_WAKE == 0);
    if (wants_mending || ring_backlog(ring) > BACKLOG_THAT_WAKES)
        ring_wake_launcher(process.shared);
    return true;
}
