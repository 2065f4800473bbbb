/*
 * libunwind's register states are opaque, so each is applied to a simulated thread whose registers
 * and stack words hold symbols: large numbers, each unlike the others. A result that is the stack
 * pointer's symbol plus 16 was computed as just that. A read of the stack gives a new symbol and
 * notes the address, so a result that was loaded can be traced too.
 */

#include "unwind/learn/decode.h"

#include <errno.h>
#include <glib.h>
#include <libunwind.h>
#include <signal.h>
#include <string.h>

#include "unwind/learn/plain_entry.h"

/* Exported for libunwind's own ptrace and core-dump front ends, but in no installed header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                               unw_proc_info_t *info, int need_unwind_info, void *argument);

/*
 * A symbol is its number << SYMBOL_SHIFT, far above any address in the image, and arithmetic
 * moves it only a little. Registers come first, then the words loaded from the stack.
 */
enum {
    SYMBOL_SHIFT = 40,
    FIRST_REGISTER_SYMBOL = 2,
    FIRST_LOAD_SYMBOL = FIRST_REGISTER_SYMBOL + REGISTER_COUNT,
    MAX_LOADS = 24,
    COPY_DISTANCE =
        1 << 30, /* From a function to where the plain copy of its entry is said to lie. */
};

/* Where libunwind is told that the search table lies. It holds the one function. */
static const unw_word_t TABLE_ADDRESS = (unw_word_t)1 << SYMBOL_SHIFT;

struct cfi_decoder {
    unw_addr_space_t space;
    GHashTable *states;
    const struct image *image; /* NULL if the entry is in `copy`. */
    struct cursor copy;
    uint64_t index_base;
    const struct image_function *function;
    bool has_failed;
    bool is_checked, is_sound; /* See entry_is_sound(). */
    uint64_t start, end;
    decoded_row_callback *callback;
    void *context;

    unw_word_t last_address, last_word; /* libunwind asks for a word again for each of its bytes. */

    uint64_t pc;
    bool pc_was_read, image_was_read;
    uint64_t load_addresses[MAX_LOADS];
    unsigned load_count;
};

static uint64_t symbol_of(uint64_t value)
{
    return (value + (UINT64_C(1) << (SYMBOL_SHIFT - 1))) >> SYMBOL_SHIFT;
}

static int64_t offset_of(uint64_t value)
{
    return (int64_t)(value - (symbol_of(value) << SYMBOL_SHIFT));
}

static int access_mem(unw_addr_space_t space G_GNUC_UNUSED, unw_word_t address, unw_word_t *word,
                      int write G_GNUC_UNUSED, void *argument)
{
    struct cfi_decoder *decoder = argument;
    decoder->image_was_read |= symbol_of(address) == 0;
    if (address == decoder->last_address) {
        *word = decoder->last_word;
    } else if (address == TABLE_ADDRESS) {
        memcpy(word, decoder->function, sizeof *word);
    } else if (symbol_of(address) == 0) {
        /*
         * A table's last word may reach past its segment. Only a personality routine's pointer lies
         * outside the file altogether, and we have no use for it.
         */
        struct cursor rest =
            decoder->image != NULL
                ? image_bytes_from(decoder->image, address)
                : cursor_from(decoder->copy, address - decoder->index_base - COPY_DISTANCE);
        *word = cursor_get_fixed(&rest, MIN(sizeof *word, cursor_left(&rest)));
        decoder->last_address = address;
        decoder->last_word = *word;
    } else if (decoder->load_count < MAX_LOADS) {
        *word = (uint64_t)(FIRST_LOAD_SYMBOL + decoder->load_count) << SYMBOL_SHIFT;
        decoder->load_addresses[decoder->load_count++] = address;
    } else {
        return -UNW_EINVAL;
    }
    return 0;
}

static int access_reg(unw_addr_space_t space G_GNUC_UNUSED, unw_regnum_t number, unw_word_t *word,
                      int write G_GNUC_UNUSED, void *argument)
{
    struct cfi_decoder *decoder = argument;
    if (number < 0 || number >= REGISTER_COUNT)
        return -UNW_EBADREG;
    decoder->pc_was_read |= number == REGISTER_PC;
    *word = number == REGISTER_PC ? decoder->pc
                                  : (uint64_t)(FIRST_REGISTER_SYMBOL + number) << SYMBOL_SHIFT;
    return 0;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                          int need_unwind_info, void *argument)
{
    const struct cfi_decoder *decoder = argument;
    unw_dyn_info_t table = {
        .end_ip = ip + 1,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = decoder->index_base, .table_data = TABLE_ADDRESS, .table_len = 1},
    };
    return search_unwind_table(space, ip, &table, info, need_unwind_info, argument);
}

static void put_unwind_info(unw_addr_space_t space G_GNUC_UNUSED,
                            unw_proc_info_t *info G_GNUC_UNUSED, void *argument G_GNUC_UNUSED)
{
}

static int no_dynamic_info(unw_addr_space_t space G_GNUC_UNUSED, unw_word_t *list,
                           void *argument G_GNUC_UNUSED)
{
    *list = 0;
    return -UNW_ENOINFO;
}

/*
 * Turns a symbolic result into the formula that gave it. `caller_sp` is the symbolic stack pointer
 * of the caller, or 0 if `value` is that itself.
 */
static struct unwind_value interpret(const struct cfi_decoder *decoder, uint64_t value,
                                     uint64_t caller_sp)
{
    const struct unwind_value unknown = {.base = BASE_UNKNOWN};
    struct unwind_value result = {0};
    const uint64_t load = symbol_of(value) - FIRST_LOAD_SYMBOL;
    if (load < decoder->load_count) {
        result.loads = true;
        if (__builtin_add_overflow(offset_of(value), 0, &result.addend))
            return unknown;
        value = decoder->load_addresses[load];
    }

    int64_t offset = offset_of(value);
    if (result.loads && caller_sp != 0 && symbol_of(value) == symbol_of(caller_sp)) {
        result.base = BASE_CALLER_SP;
        offset -= offset_of(caller_sp);
    } else if (symbol_of(value) - FIRST_REGISTER_SYMBOL < REGISTER_COUNT) {
        result.base = (uint8_t)(symbol_of(value) - FIRST_REGISTER_SYMBOL);
    } else {
        return unknown;
    }
    return __builtin_add_overflow(offset, 0, &result.offset) ? unknown : result;
}

static struct unwind_value recover(const struct cfi_decoder *decoder, unw_cursor_t *cursor,
                                   int number, uint64_t caller_sp)
{
    unw_word_t value = 0;
    unw_get_reg(cursor, number, &value);
    return interpret(decoder, value, caller_sp);
}

void rule_set_saved(struct unwind_rule *rule, size_t index, struct unwind_value value)
{
    const int32_t word = sizeof(uint64_t), words = value.offset / word;
    bool has_other_base = false;
    for (size_t i = 0; i < index; i++)
        has_other_base |= rule->saved[i] != SAVED_KEPT && rule->saved[i] != SAVED_LOST &&
                          rule->saved_base != value.base;
    rule->saved[index] = SAVED_LOST;
    if (!value.loads && value.base == ARCH_SAVED_REGISTERS[index] && value.offset == 0) {
        rule->saved[index] = SAVED_KEPT;
    } else if (value.loads && value.addend == 0 && !has_other_base && value.offset % word == 0 &&
               words != SAVED_KEPT && words == (int16_t)words) {
        rule->saved_base = value.base;
        rule->saved[index] = (int16_t)words;
    }
}

/* libunwind reads outside its arrays for a register that it does not have. A copy has none. */
static bool entry_is_sound(struct cfi_decoder *decoder)
{
    const struct image *image = decoder->image;
    if (image == NULL || decoder->is_checked)
        return image == NULL || decoder->is_sound;
    struct cfi_entry entry;
    struct buffer copy = {0};
    decoder->is_checked = true;
    decoder->is_sound =
        eh_frame_entry(image, (size_t)(decoder->function - image->functions), &entry) &&
        plain_entry_write(&entry, &copy) != 0;
    buffer_free(&copy);
    return decoder->is_sound;
}

/* Fills in the row's rule as it is at row->start. False if there is none that we can use. */
static bool apply_state(struct cfi_decoder *decoder, void *state, struct decoded_row *row)
{
    unw_cursor_t cursor;
    decoder->pc = row->start;
    decoder->load_count = 0;
    if (!entry_is_sound(decoder) || unw_init_remote(&cursor, decoder->space, decoder) < 0)
        return false;
    decoder->pc_was_read = decoder->image_was_read = false;
    const int stepped = unw_apply_reg_state(&cursor, state);
    row->outermost = stepped == 0;
    if (stepped <= 0)
        return row->outermost;

    unw_word_t sp = 0;
    unw_get_reg(&cursor, UNW_REG_SP, &sp);
    row->rule = (struct unwind_rule){
        .sp = interpret(decoder, sp, 0),
        .pc = recover(decoder, &cursor, UNW_REG_IP, sp),
        .fp = recover(decoder, &cursor, REGISTER_FP, sp),
    };
    for (size_t i = 0; i < ARCH_SAVED_COUNT; i++)
        rule_set_saved(&row->rule, i, recover(decoder, &cursor, ARCH_SAVED_REGISTERS[i], sp));
    return row->rule.sp.base != BASE_UNKNOWN && row->rule.pc.base != BASE_UNKNOWN;
}

/* A key of the table of states. */
struct state {
    const void *bytes;
    size_t size;
};

static guint hash_state(gconstpointer key)
{
    const struct state *state = key;
    uint64_t hash = 0;
    for (size_t at = 0; at + sizeof hash <= state->size; at += sizeof hash) {
        uint64_t word;
        memcpy(&word, (const char *)state->bytes + at, sizeof word);
        hash = (hash << 7 | hash >> 57) + word;
    }
    return (guint)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static gboolean states_equal(gconstpointer left, gconstpointer right)
{
    const struct state *a = left, *b = right;
    return memcmp(a->bytes, b->bytes, a->size) == 0;
}

GHashTable *decode_states_new(void)
{
    return g_hash_table_new_full(hash_state, states_equal, g_free, NULL);
}

static void remember_state(GHashTable *states, struct state state, uint16_t index)
{
    struct state *copy = g_malloc(sizeof *copy + state.size);
    *copy = (struct state){memcpy(copy + 1, state.bytes, state.size), state.size};
    g_hash_table_insert(states, copy, GUINT_TO_POINTER(index));
}

static int on_state(void *token, void *bytes, size_t size, unw_word_t start, unw_word_t end)
{
    struct cfi_decoder *decoder = token;
    const struct state state = {bytes, size};
    end = MIN(end, decoder->end);
    struct decoded_row row = {.start = MAX(start, decoder->start), .end = end};
    /* A large program's million rows have a few thousand states between them. */
    if (row.start < end)
        row.known_index = (uint16_t)GPOINTER_TO_UINT(g_hash_table_lookup(decoder->states, &state));
    if (row.known_index != 0)
        decoder->callback(&row, decoder->context);
    for (; row.known_index == 0 && row.start < end; row.start = row.end) {
        const bool usable = apply_state(decoder, bytes, &row);
        decoder->has_failed |= !usable;
        /* The PLT's rule is a formula of the program counter. */
        row.end = decoder->pc_was_read ? row.start + 1 : end;
        const uint16_t index = usable ? decoder->callback(&row, decoder->context) : 0;
        /* A state has only the address of a formula, which means another in the next module. */
        if (index != 0 && !decoder->pc_was_read && !decoder->image_was_read)
            remember_state(decoder->states, state, index);
    }
    return end < decoder->end ? 0 : -UNW_ESTOPUNWIND;
}

static __thread bool is_decoding;

/*
 * libunwind blocks signals around each of its allocations, in case a handler unwinds too. None does
 * here, and those system calls would take longer than the decoding.
 */
int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    const int error = is_decoding ? 0 : pthread_sigmask(how, set, oset);
    if (error != 0)
        errno = error;
    return error != 0 ? -1 : 0;
}

static gpointer create_space(gpointer unused G_GNUC_UNUSED)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_proc_info,
        .put_unwind_info = put_unwind_info,
        .get_dyn_info_list_addr = no_dynamic_info,
        .access_mem = access_mem,
        .access_reg = access_reg,
    };
    return unw_create_addr_space(&accessors, 0);
}

/* False if some of it could not be decoded. */
static bool run(struct cfi_decoder *decoder)
{
    static GOnce space = G_ONCE_INIT;
    decoder->space = g_once(&space, create_space, NULL);
    decoder->pc = decoder->index_base + (uint64_t)decoder->function->start;
    unw_cursor_t cursor;
    is_decoding = true;
    const int status = unw_init_remote(&cursor, decoder->space, decoder)
                           ?: unw_reg_states_iterate(&cursor, on_state, decoder);
    is_decoding = false;
    return !decoder->has_failed && (status >= 0 || status == -UNW_ESTOPUNWIND);
}

void decode_function(GHashTable *states, const struct image *image, size_t index, uint64_t start,
                     uint64_t end, decoded_row_callback *callback, void *context)
{
    struct cfi_entry entry;
    if (!run(&(struct cfi_decoder){.states = states,
                                   .image = image,
                                   .index_base = image->index_base,
                                   .function = &image->functions[index],
                                   .start = start,
                                   .end = end,
                                   .callback = callback,
                                   .context = context}) &&
        eh_frame_entry(image, index, &entry))
        decode_entry(states, &entry, start, end, callback, context);
}

void decode_entry(GHashTable *states, const struct cfi_entry *entry, uint64_t start, uint64_t end,
                  decoded_row_callback *callback, void *context)
{
    struct buffer copy = {0};
    const size_t offset = plain_entry_write(entry, &copy);
    /* libunwind reads whole words, so the copy has to begin at one. */
    const uint8_t misalignment = entry->start % sizeof(unw_word_t);
    if (offset != 0)
        run(&(struct cfi_decoder){
            .states = states,
            .copy = cursor_over(copy.data, copy.size),
            .index_base = entry->start - misalignment,
            .function = &(struct image_function){misalignment, COPY_DISTANCE + (int32_t)offset},
            .start = start,
            .end = end,
            .callback = callback,
            .context = context});
    buffer_free(&copy);
}
