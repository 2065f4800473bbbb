/* Reads the instructions and function symbols of a run's modules, and remembers them. */
#pragma once

#include "elf/function_symbols.h"
#include "unwind/arch/instruction.h"

struct code_reader;

struct code_reader *code_reader_new(void);
void code_reader_free(struct code_reader *reader);

/* False if no instruction starts at `address`. The image must outlive the reader. */
bool code_read(struct code_reader *reader, const struct image *image, uint64_t address,
               struct instruction *instruction);

/* The same for bytes that are in no image. They are taken to start at address 0. */
bool code_read_bytes(struct code_reader *reader, struct cursor code, uint64_t address,
                     struct instruction *instruction);

/* Finds an instruction with that flow which ends at `end`, or returns false. */
bool code_read_before(struct code_reader *reader, const struct image *image, uint64_t end,
                      enum flow flow, struct instruction *instruction);

/* The symbol that holds `address`, or NULL. It lasts as long as the reader. */
const struct range *code_symbol_at(struct code_reader *reader, const struct image *image,
                                   uint64_t address);
