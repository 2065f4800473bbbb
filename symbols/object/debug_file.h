/*
 * Finds the files that hold a module's debug information. None is returned whose build id, or
 * failing that checksum, does not match. Close a result with elf_file_close(). `debug_paths` are as
 * for symbols_open().
 */
#pragma once

#include "elf/file.h"

/*
 * A file with DWARF, or failing that with a full symbol table, for the module at `path` with build
 * id `id`; or NULL. `binary` is the module itself, or NULL if it is gone.
 */
struct elf_file *debug_file_find(const char *path, struct build_id id,
                                 const struct elf_file *binary, const char *const *debug_paths);

/*
 * Likewise in the usual places under `root`, such as /proc/PID/root, and nowhere else. `path` is as
 * seen from there.
 */
struct elf_file *debug_file_find_in_root(const char *root, const char *path,
                                         const struct elf_file *binary);

/* A file that was found earlier, if it still matches. NULL if `fd`, which it borrows, is -1. */
struct elf_file *debug_file_reopen(int fd, struct build_id id, const struct elf_file *binary);

/*
 * The file into which dwz moved what `debug` shares with others, or NULL. `name` and `id` come from
 * its .gnu_debugaltlink section.
 */
struct elf_file *debug_file_find_shared(const struct elf_file *debug, const char *name,
                                        struct build_id id, const char *const *debug_paths);

/*
 * The .dwp package for the module at `path`, or NULL: the first with the module's name and that
 * ending, among `debug_paths` or beside the module. Each of its units has an id of its own to
 * match.
 */
struct elf_file *debug_file_find_package(const char *path, const char *const *debug_paths);

/* The symbols that MiniDebugInfo packs into a stripped binary, or NULL. */
struct elf_file *debug_file_unpack_mini(const struct elf_file *binary);

bool debug_file_has_dwarf(const struct elf_file *file);
