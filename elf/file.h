/*
 * The one way to open an ELF file. Its contents are untrusted, and may even change while it is
 * open. It is mapped, so a thread that reads one must leave SIGBUS unblocked (see
 * handler/truncation.h).
 */
#pragma once

#include <gelf.h>
#include <glib.h>
#include <stdbool.h>

#include "base/fields.h"

struct elf_file {
    Elf *elf;
    char *path;    /* NULL for an image in memory. */
    int fd;        /* Or -1. */
    GBytes *image; /* Or NULL. */
};

struct build_id {
    const uint8_t *bytes;
    size_t size; /* 0 if there is none. */
};

/*
 * Opens `fd`, which it duplicates, or `path` if `fd` is -1. Close the result with elf_file_close().
 * NULL, with errno set, unless it is a regular file in ELF format.
 */
struct elf_file *elf_file_open(const char *path, int fd);

/* Takes over `image`, which must be writable. NULL if it is not ELF. */
struct elf_file *elf_file_from_image(GBytes *image);

/* This process's vDSO, or NULL. */
struct elf_file *elf_file_open_vdso(void);

/* Accepts NULL. All bytes, names and build ids that came from the file go with it. */
void elf_file_close(struct elf_file *file);

/* Closes its descriptor. The contents stay mapped. */
void elf_file_close_fd(struct elf_file *file);

/* In a child, before it execs: gives SIGBUS back the action that this process inherited. */
void elf_file_restore_sigbus(void);

/* All of the file. */
struct cursor elf_file_bytes(const struct elf_file *file);

/* Whether it is linked directly against a library whose name starts with `prefix`. */
bool elf_file_needs_library(const struct elf_file *file, const char *prefix);

/* Its bytes belong to the file. */
struct build_id elf_file_build_id(const struct elf_file *file);

/* False for an empty `id`. */
bool elf_file_has_build_id(const struct elf_file *file, struct build_id id);

/* In hexadecimal. Free it with g_free(). */
char *build_id_text(struct build_id id);

struct elf_section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name; /* Never NULL. */
};

/* Steps to the next section; start with a zeroed `section`. False after the last, or at damage. */
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);

/* False if there is none of that name with contents in this file. */
bool elf_file_find_section(const struct elf_file *file, const char *name,
                           struct elf_section *section);

/* Finds the executable section that holds the virtual `address`, or returns false. */
bool elf_file_code_section(const struct elf_file *file, uint64_t address,
                           struct elf_section *section);

/* The bytes as they are in the file; none if they lie outside it. */
struct cursor elf_section_bytes(const struct elf_section *section);
