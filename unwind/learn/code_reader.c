#include "unwind/learn/code_reader.h"

#include "base/pair_map.h"

enum {
    MOST_REMEMBERED = 1 << 17
};

struct code_reader {
    struct disassembler disassembler;
    bool is_open;
    struct pair_map indexes; /* By image and address, 1 + the index in `instructions`. */
    GArray *instructions;
    GHashTable *symbols; /* struct ranges, by image. */
};

static void free_symbols(gpointer symbols)
{
    ranges_clear(symbols);
    g_free(symbols);
}

struct code_reader *code_reader_new(void)
{
    struct code_reader *reader = g_new0(struct code_reader, 1);
    reader->instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction));
    reader->symbols = g_hash_table_new_full(NULL, NULL, NULL, free_symbols);
    return reader;
}

void code_reader_free(struct code_reader *reader)
{
    if (reader->is_open)
        disassembler_close(&reader->disassembler);
    pair_map_clear(&reader->indexes);
    g_array_unref(reader->instructions);
    g_hash_table_unref(reader->symbols);
    g_free(reader);
}

static bool decode(struct code_reader *reader, struct cursor code, uint64_t address,
                   struct instruction *instruction)
{
    /* Most runs never need it. */
    reader->is_open = reader->is_open || arch_open_disassembler(&reader->disassembler);
    return reader->is_open && arch_decode(&reader->disassembler, code, address, instruction);
}

bool code_read(struct code_reader *reader, const struct image *image, uint64_t address,
               struct instruction *instruction)
{
    if (address < image->code_start || address >= image->code_end || address > UINT32_MAX)
        return false;
    const uint32_t known = pair_map_find(&reader->indexes, (uintptr_t)image, (uint32_t)address);
    if (known != 0) {
        *instruction = g_array_index(reader->instructions, struct instruction, known - 1);
        return true;
    }
    if (!decode(reader, image_bytes_from(image, address), address, instruction))
        return false;
    if (reader->instructions->len == MOST_REMEMBERED) {
        g_array_set_size(reader->instructions, 0);
        pair_map_empty(&reader->indexes);
    }
    g_array_append_vals(reader->instructions, instruction, 1);
    pair_map_intern(&reader->indexes, (uintptr_t)image, (uint32_t)address,
                    reader->instructions->len);
    return true;
}

bool code_read_bytes(struct code_reader *reader, struct cursor code, uint64_t address,
                     struct instruction *instruction)
{
    return decode(reader, cursor_from(code, address), address, instruction);
}

bool code_read_before(struct code_reader *reader, const struct image *image, uint64_t end,
                      enum flow flow, struct instruction *instruction)
{
    /* The longest first: the last bytes of a direct call can read as a short one. */
    for (uint64_t size = ARCH_LONGEST_CALL; size > 0; size--)
        if (code_read(reader, image, end - size, instruction) && instruction->size == size &&
            instruction->flow == flow &&
            (instruction->target == 0 ||
             (instruction->target >= image->code_start && instruction->target < image->code_end)))
            return true;
    return false;
}

const struct range *code_symbol_at(struct code_reader *reader, const struct image *image,
                                   uint64_t address)
{
    struct ranges *symbols = g_hash_table_lookup(reader->symbols, image);
    if (symbols == NULL) {
        symbols = g_new(struct ranges, 1);
        *symbols = function_symbols_read(image);
        g_hash_table_insert(reader->symbols, (gpointer)image, symbols);
    }
    const struct range *found = ranges_floor(symbols, address);
    return found != NULL && address < found->end ? found : NULL;
}
