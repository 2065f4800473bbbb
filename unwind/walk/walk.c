#include "unwind/walk/walk.h"

#define BIT(index) (UINT64_C(1) << (index))

enum {
    WORD = sizeof(uint64_t),
    RECENT_MAPPINGS = 4,
    CACHE_LINE = 64,
    PREFETCHED_STACK = 4096,
    LARGEST_GUESS = 1 << 20,         /* A frame pointer further up than this is some other value. */
    STEPPED = UNWIND_NOT_LEARNED + 1 /* Beside enum unwind_end: the walk goes on. */
};

/* The mappings met in this walk: a stack goes back and forth between a few. */
struct recent_mappings {
    struct unwind_mapping mappings[RECENT_MAPPINGS];
    unsigned count;
};

static inline unwind_frame locate(struct unwind_walk *walk, struct recent_mappings *recent,
                                  uint64_t address)
{
    for (unsigned i = 0; i < recent->count && i < RECENT_MAPPINGS; i++) {
        const struct unwind_mapping *mapping = &recent->mappings[i];
        if (address >= mapping->start && address < mapping->end)
            return unwind_frame_at((uint32_t)mapping->module, address - mapping->bias);
    }
    struct unwind_mapping found;
    if (!walk->find_mapping(walk, address, &found))
        return unwind_frame_at(UNWIND_NO_MODULE, address);
    recent->mappings[recent->count++ % RECENT_MAPPINGS] = found;
    return unwind_frame_at((uint32_t)found.module, address - found.bias);
}

static inline _Atomic uint64_t *cache_slot(struct unwind_cache *cache, unwind_frame frame)
{
    return &cache->entries[(frame * UINT64_C(0x9e3779b97f4a7c15) >> 40) % UNWIND_CACHE_SIZE];
}

static inline uint16_t rule_at(struct unwind_walk *walk, unwind_frame frame)
{
    if (!table_can_hold(frame))
        return RULE_NONE;
    /* The rule goes in the address's unused bits. Relaxed: one word, and rules never change. */
    const uint64_t rule_bits = (uint64_t)UINT16_MAX << 32;
    _Atomic uint64_t *slot = cache_slot(walk->cache, frame);
    const uint64_t entry = atomic_load_explicit(slot, memory_order_relaxed);
    if ((entry & ~rule_bits) == frame)
        return (uint16_t)(entry >> 32);

    const uint16_t rule = table_find_rule(walk->table, frame);
    if (rule == RULE_NOT_LEARNED)
        walk->wanted = frame;
    else
        atomic_store_explicit(slot, frame | (uint64_t)rule << 32, memory_order_relaxed);
    return rule;
}

/* Here and below, an int result is STEPPED, or the enum unwind_end that stops the walk. */
static inline int evaluate(struct unwind_walk *walk, struct unwind_value value, uint64_t caller_sp,
                           uint64_t *result)
{
    if (value.base == BASE_CALLER_SP)
        *result = caller_sp;
    else if (value.base < REGISTER_COUNT && (walk->registers.known & BIT(value.base)))
        *result = walk->registers.value[value.base];
    else
        return UNWIND_BROKEN;
    *result += (uint64_t)value.offset;
    if (!value.loads)
        return STEPPED;
    if (!unwind_read(walk, *result, result))
        return UNWIND_UNREADABLE;
    *result += (uint64_t)value.addend;
    return STEPPED;
}

/* Sets *result to the caller's value of register `number`. False if that is unknown. */
static inline bool restore(struct unwind_walk *walk, int number, struct unwind_value value,
                           uint64_t caller_sp, uint64_t *result)
{
    const int status = evaluate(walk, value, caller_sp, result);
    /* The kernel's copy ends at the stack pointer. What was saved below it has been popped. */
    if (status == UNWIND_UNREADABLE && *result < walk->registers.value[REGISTER_SP]) {
        *result = walk->registers.value[number];
        return walk->registers.known & BIT(number);
    }
    return status == STEPPED;
}

/* Replaces the walk's registers with the caller's. */
static inline int apply(struct unwind_walk *walk, const struct unwind_rule *rule)
{
    struct unwind_registers *registers = &walk->registers;
    uint64_t sp, pc, fp = 0, spare = 0;
    int status = evaluate(walk, rule->sp, 0, &sp);
    if (status != STEPPED || (status = evaluate(walk, rule->pc, sp, &pc)) != STEPPED)
        return status;
    pc = arch_code_address(pc);

    /* A stack pointer that comes from elsewhere may go down: it belongs to another stack. */
    const uint64_t callee_sp = registers->value[REGISTER_SP];
    if (!rule->sp.loads && rule->sp.base == REGISTER_SP &&
        (sp < callee_sp || (sp == callee_sp && !registers->interrupted)))
        return UNWIND_BROKEN;

    uint64_t known = BIT(REGISTER_SP) | BIT(REGISTER_PC);
    if (restore(walk, REGISTER_FP, rule->fp, sp, &fp))
        known |= BIT(REGISTER_FP);
    if (restore(walk, REGISTER_SPARE, rule->spare, sp, &spare))
        known |= BIT(REGISTER_SPARE);
    registers->value[REGISTER_SP] = sp;
    registers->value[REGISTER_PC] = pc;
    registers->value[REGISTER_FP] = fp;
    registers->value[REGISTER_SPARE] = spare;
    registers->known = known;
    /* A signal frame is the one that holds both in a saved context. */
    registers->interrupted = rule->sp.loads && rule->pc.loads && rule->pc.base == REGISTER_SP;
    return STEPPED;
}

/* Applies a rule that is only a guess, if it leads to what can be a caller. */
static int try_rule(struct unwind_walk *walk, struct recent_mappings *recent,
                    const struct unwind_rule *rule)
{
    uint64_t sp, candidate;
    if (evaluate(walk, rule->sp, 0, &sp) != STEPPED ||
        evaluate(walk, rule->pc, sp, &candidate) != STEPPED)
        return UNWIND_BROKEN;
    const uint16_t caller = rule_at(walk, locate(walk, recent, arch_code_address(candidate) - 1));
    if (caller == RULE_NOT_LEARNED)
        return UNWIND_NOT_LEARNED;
    return caller != RULE_NONE && (caller != RULE_OUTERMOST || rule == &FRAME_POINTER_RULE)
               ? apply(walk, rule)
               : UNWIND_BROKEN;
}

/* Steps as if the function had no frame and its return address were `slot` words up. */
static int guess_frameless(struct unwind_walk *walk, struct recent_mappings *recent, int32_t slot)
{
    const struct unwind_rule rule = arch_frameless_rule(slot);
    return try_rule(walk, recent, &rule);
}

static bool lies_just_above(uint64_t address, uint64_t base)
{
    return address - base < LARGEST_GUESS && address % WORD == 0;
}

static int guess_frame_pointer(struct unwind_walk *walk, struct recent_mappings *recent)
{
    const uint64_t fp = walk->registers.value[REGISTER_FP];
    uint64_t next;
    if (!lies_just_above(fp, walk->registers.value[REGISTER_SP]))
        return UNWIND_BROKEN;
    /*
     * If the saved frame pointer is plausible too, accept even a caller that has no rule, such as a
     * JIT's code.
     */
    return unwind_read(walk, fp, &next) && lies_just_above(next, fp + WORD)
               ? apply(walk, &FRAME_POINTER_RULE)
               : try_rule(walk, recent, &FRAME_POINTER_RULE);
}

/*
 * Steps out of code without unwind entries: stubs, hand-written assembly, JIT output. It tries a
 * return address where the call left it (only in an interrupted frame), then the frame pointer,
 * then each of the next words on the stack.
 */
static int guess(struct unwind_walk *walk, struct recent_mappings *recent, unwind_frame frame)
{
    const bool is_leaf = walk->registers.interrupted;
    int status = is_leaf ? guess_frameless(walk, recent, 0) : UNWIND_BROKEN;
    if (status == UNWIND_BROKEN)
        status = guess_frame_pointer(walk, recent);
    /* A caller in no module may itself be a wrong guess, and is not worth another. */
    if (!is_leaf && unwind_frame_module(frame) == UNWIND_NO_MODULE)
        return status;
    for (int32_t slot = is_leaf; slot < ARCH_SCANNED_WORDS && status == UNWIND_BROKEN; slot++)
        status = guess_frameless(walk, recent, slot);
    return status;
}

void unwind_prefetch(const struct unwind_walk *walk, const unwind_frame *likely, uint32_t count)
{
    const uint64_t sp = walk->registers.value[REGISTER_SP];
    for (uint64_t line = sp; line < sp + PREFETCHED_STACK; line += CACHE_LINE)
        __builtin_prefetch((const void *)(line + walk->shift));
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t entry =
            atomic_load_explicit(cache_slot(walk->cache, likely[i]), memory_order_relaxed);
        __builtin_prefetch(&walk->table->rules[(uint16_t)(entry >> 32)]);
    }
}

enum unwind_end unwind_walk(struct unwind_walk *walk)
{
    struct recent_mappings recent;
    recent.count = 0;
    while (walk->depth < walk->capacity) {
        const bool interrupted = walk->registers.interrupted;
        const uint64_t pc = walk->registers.value[REGISTER_PC];
        const unwind_frame frame = locate(walk, &recent, pc - !interrupted);
        const uint16_t rule = rule_at(walk, frame);
        const int status = rule >= RULE_FIRST         ? apply(walk, &walk->table->rules[rule])
                           : rule == RULE_OUTERMOST   ? UNWIND_WHOLE
                           : rule != RULE_NOT_LEARNED ? guess(walk, &recent, frame)
                                                      : UNWIND_NOT_LEARNED;
        if (status == UNWIND_NOT_LEARNED)
            return UNWIND_NOT_LEARNED;
        /* An address in no module that leads nowhere was probably no return address. */
        if (status == STEPPED || interrupted || unwind_frame_module(frame) != UNWIND_NO_MODULE)
            walk->frames[walk->depth++] = frame;
        if (status != STEPPED)
            return (enum unwind_end)status;
    }
    return UNWIND_TOO_DEEP;
}
