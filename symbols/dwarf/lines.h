/*
 * One unit's line table, which DWARF stores as a program that makes the rows. libdw's reader stores
 * and sorts every row before it answers, and mixes the rows of code that the linker dropped with
 * the real ones. This one notes where each short stretch of the program starts, and for a lookup
 * runs only that stretch again.
 */
#pragma once

#include "symbols/dwarf/sections.h"

struct lines;

/*
 * The table at `offset` in .debug_line; empty, never NULL, if it is damaged. Relative paths start
 * from `directory`, which may be NULL. Paths are stored in `strings`. All three pointers are
 * borrowed until lines_close().
 */
struct lines *lines_open(struct sections *sections, uint64_t offset, const char *directory,
                         GStringChunk *strings);

/* The path of the file that the unit knows by that number, or NULL. */
const char *lines_file(struct lines *lines, uint64_t number);

/* Sets *file, perhaps to NULL, and *line. Leaves both alone if no row covers `address`. */
void lines_find(struct lines *lines, uint64_t address, const char **file, uint32_t *line);

/*
 * The line of the first row at the `entry` of a function, which is that of its head; 0 if there is
 * none. lines_find() gives the last row there, which may be its first statement.
 */
uint32_t lines_at_entry(struct lines *lines, uint64_t entry);

/* Accepts NULL. */
void lines_close(struct lines *lines);
