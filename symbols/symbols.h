/* Names the addresses of one module: function, inlined frames, file and line. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "format/recording.h"
#include "symbols/listing.h"
#include "symbols/names/frame.h"

/* In the full name of an OpenMP runtime's unnamed function, before the entry point that it serves.
 */
#define JUMPED_TO_FROM " from "

struct symbols;

/*
 * Never returns NULL, even when it sets *error: if the file is missing or has another build id, and
 * no debug file matches, every address is named `module+0xADDRESS`. `debug_paths` (NULL-terminated,
 * or NULL) are files and directories to search too; giving any also allows the system's debuginfod
 * servers. `debug_fd`, unless -1, is a debug file to try first. Borrows module->fd until
 * symbols_close(). Different `struct symbols` may be used in different threads at once.
 */
struct symbols *symbols_open(const struct module_file *module, int debug_fd,
                             const char *const *debug_paths, GError **error);

/* For the anonymous code of a process, named from its perf map file if it wrote one. Never NULL; it
 * sets *error if there is a map that may be another's. */
struct symbols *symbols_open_anonymous(const struct perf_map *map, GError **error);

/* For kernel addresses, named from the running kernel's symbol list if that is readable. */
struct symbols *symbols_open_kernel(void);

/*
 * Appends the frames at `address` to `frames`, an array of struct symbol_frame: the real function
 * first, then those inlined into it, innermost last. Always appends at least one. In an ELF file,
 * `address` is the virtual address as linked. The strings last until symbols_close().
 */
void symbols_lookup(struct symbols *symbols, uint64_t address, GArray *frames);

/* Accepts NULL. */
void symbols_close(struct symbols *symbols);
