#include "unwind/learn/frame_state.h"

#include "unwind/learn/decode.h"

enum {
    FIRST_MADE_SYMBOL = SYMBOL_FIRST_REGISTER + REGISTER_PC,
};

static const struct value UNKNOWN = {SYMBOL_UNKNOWN, 0};

/* Either the word that was at `value` at the start, or some number no greater than `value`. */
struct origin {
    struct value value;
    bool is_load;
};

void symbols_made_clear(struct symbols_made *symbols)
{
    pair_map_clear(&symbols->ids);
    g_clear_pointer(&symbols->origins, g_array_unref);
}

/* The same origin at the same `place` gives the same symbol. */
static struct value make_symbol(struct symbols_made *symbols, struct origin origin, uint64_t place)
{
    if (origin.value.symbol <= SYMBOL_ZERO)
        return UNKNOWN;
    if (symbols->origins == NULL)
        symbols->origins = g_array_new(FALSE, FALSE, sizeof origin);
    const uint32_t next = FIRST_MADE_SYMBOL + symbols->origins->len;
    const uint32_t symbol = pair_map_intern(&symbols->ids, place << 32 | origin.value.symbol,
                                            (uint32_t)origin.value.offset, next);
    if (symbol == next)
        g_array_append_val(symbols->origins, origin);
    return (struct value){symbol, 0};
}

static struct origin origin_of(const struct symbols_made *symbols, struct value value)
{
    return value.symbol >= FIRST_MADE_SYMBOL
               ? g_array_index(symbols->origins, struct origin, value.symbol - FIRST_MADE_SYMBOL)
               : (struct origin){UNKNOWN, false};
}

static struct value plus(struct value value, int64_t offset)
{
    return value.symbol == SYMBOL_UNKNOWN ||
                   __builtin_add_overflow(value.offset, offset, &value.offset)
               ? UNKNOWN
               : value;
}

static struct value value_of(const struct frame_state *state, unsigned number)
{
    return number < REGISTER_PC      ? state->registers[number]
           : number == REGISTER_ZERO ? (struct value){SYMBOL_ZERO, 0}
                                     : UNKNOWN;
}

static bool is_callers(unsigned number)
{
    uint64_t set = UINT64_C(1) << REGISTER_SP | UINT64_C(1) << REGISTER_FP;
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        set |= UINT64_C(1) << ARCH_SAVED_REGISTERS[i];
    return set >> number & 1;
}

struct frame_state state_at_start(bool is_entry)
{
    struct frame_state state = {.slot_count = 0};
    for (uint32_t number = 0; number < REGISTER_PC; number++)
        if (!is_entry || is_callers(number))
            state.registers[number].symbol = SYMBOL_FIRST_REGISTER + number;
    return state;
}

static const struct stack_slot *slot_at(const struct frame_state *state, struct value address)
{
    for (uint32_t i = 0; i < state->slot_count; i++)
        if (values_equal(state->slots[i].address, address))
            return &state->slots[i];
    return NULL;
}

static bool is_on_stack(const struct frame_state *state, struct value address)
{
    return values_related(address, state->registers[REGISTER_SP]) ||
           values_related(address, state->registers[REGISTER_FP]);
}

static struct value load(struct symbols_made *symbols, const struct frame_state *state,
                         struct value address)
{
    const struct stack_slot *slot = slot_at(state, address);
    return slot != NULL ? slot->content : make_symbol(symbols, (struct origin){address, true}, 0);
}

/* A store through any other pointer is taken to leave the saved registers alone. */
static bool store(struct frame_state *state, struct value address, struct value content)
{
    const struct stack_slot *old = slot_at(state, address);
    if (old != NULL)
        state->slots[old - state->slots] = state->slots[--state->slot_count];
    if (content.symbol <= SYMBOL_ZERO || !is_on_stack(state, address) ||
        state->slot_count == MOST_SLOTS)
        return old != NULL;
    state->slots[state->slot_count++] = (struct stack_slot){address, content};
    return true;
}

static struct value result_of(struct symbols_made *symbols, const struct frame_state *state,
                              struct effect effect, uint64_t address)
{
    const struct value from = value_of(state, effect.from);
    if (effect.kind == EFFECT_ADD)
        return plus(from, effect.offset);
    /* Of all the other loads, none can lead to a caller's value. */
    if (effect.kind == EFFECT_LOAD)
        return is_callers(effect.to) || is_on_stack(state, from)
                   ? load(symbols, state, plus(from, effect.offset))
                   : UNKNOWN;
    const struct value other =
        effect.kind != EFFECT_ALIGN ? value_of(state, (unsigned)effect.offset) : UNKNOWN;
    if (other.symbol == SYMBOL_ZERO)
        return plus(from,
                    effect.kind == EFFECT_ADD_REGISTER ? other.offset : -(int64_t)other.offset);
    return effect.kind != EFFECT_ADD_REGISTER && values_related(from, state->registers[REGISTER_SP])
               ? make_symbol(symbols, (struct origin){from, false}, address + 1)
               : UNKNOWN;
}

static bool set(struct frame_state *state, unsigned number, struct value value)
{
    if (number >= REGISTER_PC || values_equal(state->registers[number], value))
        return false;
    state->registers[number] = value;
    return true;
}

/* A word that has been popped into a register is free to be overwritten. */
static void drop_popped_slots(struct frame_state *state, struct value old_sp)
{
    const struct value sp = state->registers[REGISTER_SP];
    for (uint32_t i = state->slot_count; i-- > 0;) {
        const struct stack_slot slot = state->slots[i];
        if (!values_related(slot.address, sp) || slot.address.offset >= sp.offset ||
            (values_related(sp, old_sp) && slot.address.offset < old_sp.offset))
            continue;
        bool is_in_register = false;
        for (unsigned number = 0; number < REGISTER_PC; number++)
            is_in_register |= values_equal(state->registers[number], slot.content);
        if (is_in_register)
            state->slots[i] = state->slots[--state->slot_count];
    }
}

bool state_step(struct symbols_made *symbols, struct frame_state *state,
                const struct instruction *instruction, uint64_t address)
{
    const struct value old_sp = state->registers[REGISTER_SP];
    bool has_changed = false;
    for (const struct effect *each = instruction->effects;
         each < instruction->effects + instruction->effect_count; each++)
        has_changed |= each->kind == EFFECT_STORE
                           ? store(state, plus(value_of(state, each->from), each->offset),
                                   value_of(state, each->to))
                           : set(state, each->to, result_of(symbols, state, *each, address));
    for (uint64_t rest = instruction->changed; rest != 0; rest &= rest - 1)
        has_changed |= set(state, (unsigned)__builtin_ctzll(rest), UNKNOWN);
    if (!values_equal(old_sp, state->registers[REGISTER_SP]))
        drop_popped_slots(state, old_sp);
    return has_changed;
}

bool state_meet(struct frame_state *state, const struct frame_state *other)
{
    bool has_changed = false;
    for (unsigned number = 0; number < REGISTER_PC; number++)
        if (!values_equal(state->registers[number], other->registers[number]))
            has_changed |= set(state, number, UNKNOWN);
    for (uint32_t i = state->slot_count; i-- > 0;) {
        const struct stack_slot *same = slot_at(other, state->slots[i].address);
        if (same == NULL || !values_equal(same->content, state->slots[i].content)) {
            state->slots[i] = state->slots[--state->slot_count];
            has_changed = true;
        }
    }
    return has_changed;
}

struct caller_values state_caller(struct symbols_made *symbols, const struct frame_state *state)
{
    const struct unwind_rule *rule = &ARCH_FRAMELESS_RULE;
    struct caller_values caller = {plus(state->registers[REGISTER_SP], rule->sp.offset),
                                   .fp = state->registers[REGISTER_FP]};
    caller.pc = rule->pc.loads ? load(symbols, state, plus(caller.sp, rule->pc.offset))
                               : value_of(state, rule->pc.base);
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        caller.saved[i] = state->registers[ARCH_SAVED_REGISTERS[i]];
    return caller;
}

bool state_has_popped(const struct symbols_made *symbols, const struct frame_state *state)
{
    const struct value sp = state->registers[REGISTER_SP];
    for (unsigned number = 0; number < REGISTER_PC; number++) {
        const struct origin origin = origin_of(symbols, state->registers[number]);
        if (is_callers(number) && origin.is_load && values_related(origin.value, sp) &&
            origin.value.offset < sp.offset)
            return true;
    }
    return false;
}

/* As a register plus an offset. The more lasting the register, the better. */
static struct unwind_value in_register(const struct frame_state *state, struct value wanted,
                                       unsigned favourite)
{
    unsigned best = BASE_UNKNOWN, best_rank = 0;
    for (unsigned number = 0; number < REGISTER_PC; number++) {
        if (!values_related(state->registers[number], wanted))
            continue;
        const unsigned rank = number == favourite     ? 5
                              : number == REGISTER_SP ? 4
                              : number == REGISTER_FP ? 3
                              : is_callers(number)    ? 2
                                                      : 1;
        if (rank > best_rank) {
            best = number;
            best_rank = rank;
        }
    }
    return (struct unwind_value){
        .base = (uint8_t)best,
        .offset = best != BASE_UNKNOWN
                      ? (int32_t)((int64_t)wanted.offset - state->registers[best].offset)
                      : 0};
}

/* What is the same for all the values of one rule. `sp` is unknown while that itself is sought. */
struct rule_context {
    const struct symbols_made *symbols;
    const struct frame_state *state;
    struct value sp;
};

static struct unwind_value loaded_from(const struct rule_context *context, struct value address,
                                       int64_t addend)
{
    struct unwind_value place =
        values_related(address, context->sp)
            ? (struct unwind_value){.base = BASE_CALLER_SP,
                                    .offset =
                                        (int32_t)((int64_t)address.offset - context->sp.offset)}
            : in_register(context->state, address, REGISTER_SP);
    place.loads = true;
    return __builtin_add_overflow(addend, 0, &place.addend) || place.base == BASE_UNKNOWN
               ? (struct unwind_value){.base = BASE_UNKNOWN}
               : place;
}

/* As a word in memory: where the code has put it, or where it will take it from. */
static struct unwind_value in_memory(const struct rule_context *context, struct value wanted)
{
    const struct frame_state *state = context->state;
    for (const struct stack_slot *slot = state->slots; slot < state->slots + state->slot_count;
         slot++) {
        const struct unwind_value place =
            values_related(slot->content, wanted)
                ? loaded_from(context, slot->address, (int64_t)wanted.offset - slot->content.offset)
                : (struct unwind_value){.base = BASE_UNKNOWN};
        if (place.base != BASE_UNKNOWN)
            return place;
    }
    const struct origin origin = origin_of(context->symbols, wanted);
    return loaded_from(context, origin.is_load ? origin.value : UNKNOWN, wanted.offset);
}

static struct unwind_value locate(const struct rule_context *context, struct value wanted,
                                  unsigned own_register)
{
    const struct unwind_value in_own = in_register(context->state, wanted, own_register);
    if (in_own.base == own_register)
        return in_own;
    const struct unwind_value stored = in_memory(context, wanted);
    return stored.base != BASE_UNKNOWN &&
                   (in_own.base == BASE_UNKNOWN || !is_callers(in_own.base) ||
                    context->sp.symbol != SYMBOL_UNKNOWN)
               ? stored
               : in_own;
}

static bool has_frame_pointer(const struct rule_context *context,
                              const struct caller_values *caller)
{
    const struct value fp = context->state->registers[REGISTER_FP];
    const struct unwind_value saved = in_memory(context, caller->fp);
    return values_related(fp, caller->sp) && saved.base == BASE_CALLER_SP &&
           saved.offset == (int64_t)fp.offset - caller->sp.offset;
}

bool state_rule(const struct symbols_made *symbols, const struct frame_state *state,
                const struct caller_values *caller, struct unwind_rule *rule)
{
    const struct rule_context context = {symbols, state, caller->sp};
    *rule = (struct unwind_rule){
        .sp = locate(&(struct rule_context){symbols, state, UNKNOWN}, caller->sp,
                     has_frame_pointer(&context, caller) ? REGISTER_FP : REGISTER_SP),
        .pc = locate(&context, caller->pc, ARCH_FRAMELESS_RULE.pc.base),
        .fp = locate(&context, caller->fp, REGISTER_FP),
    };
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        rule_set_saved(rule, i, locate(&context, caller->saved[i], ARCH_SAVED_REGISTERS[i]));
    /* The walk would take the last form for a signal's frame. */
    return rule->sp.base != BASE_UNKNOWN && rule->pc.base != BASE_UNKNOWN &&
           !(rule->sp.loads && rule->pc.base == REGISTER_SP);
}

int64_t state_frame_depth(const struct symbols_made *symbols, const struct frame_state *state)
{
    const struct value fp = state->registers[REGISTER_FP];
    struct value sp = state->registers[REGISTER_SP];
    while (sp.symbol != SYMBOL_UNKNOWN && sp.symbol != fp.symbol) {
        const struct origin origin = origin_of(symbols, sp);
        sp = origin.is_load ? UNKNOWN : plus(origin.value, sp.offset);
    }
    return values_related(sp, fp) && fp.offset >= sp.offset ? (int64_t)fp.offset - sp.offset : -1;
}
