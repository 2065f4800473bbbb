/*
 * Writes a recording as the run goes. After a failed write (a full disk) every call still works but
 * stores nothing more, and writer_finish() returns the failure. Only one thread at a time may use a
 * writer. It copies the strings that it is given, and every id passed in must be one of its own.
 */
#pragma once

#include <glib.h>

#include "format/catalog.h"

struct writer;

/* The parent of outermost frames and of outermost regions. */
enum {
    WRITER_ROOT = 0
};

/*
 * Creates `path`. An earlier recording there moves to `path`.old; any other file, under either
 * name, is left alone and makes this fail, as does a recording that another run is writing. An
 * empty file, a pipe or a device is written in place. `run` is written at once, and need not last.
 * End with writer_finish() or writer_discard().
 */
struct writer *writer_open(const char *path, const struct recording_run *run, GError **error);

/*
 * A path from which this process can read the recording, also after writer_finish(): `path` itself,
 * or a copy in memory if that is /dev/null. NULL for a pipe or another device. Free it with
 * g_free().
 */
char *writer_readable_path(struct writer *writer);

/* Returns the module's id. Takes over module->fd, and copies the rest. */
uint32_t writer_add_module(struct writer *writer, const struct module_file *module);

/*
 * Likewise for a process's code outside any ELF file (a JIT's), at its run-time addresses. Where
 * that code is replaced, add the module again with the time in `since_ns`, which is 0 at first. An
 * address then has a name of its own in each.
 */
uint32_t writer_add_anonymous_module(struct writer *writer, uint32_t pid, uint64_t since_ns);

/* A process with anonymous code, as far as finding and judging its perf map needs. */
struct anonymous_process {
    uint32_t own_pid;        /* In its own pid namespace. */
    int64_t started_unix_ns; /* 0 if it is only known not to be older than the run. */
    bool has_own_tmp;
    /* If so: its pid as we know it, or 0, and a descriptor of that directory, or -1. */
    uint32_t pid;
    int tmp_fd;
};

/* As writer_add_anonymous_module() at time 0, for a process of which more is known. Takes over its
 * descriptor. */
uint32_t writer_add_process_module(struct writer *writer, const struct anonymous_process *process);

/* Likewise for a file without a build id that is no longer the one that ran. It gets no names. */
uint32_t writer_add_replaced_module(struct writer *writer, const char *path);

/*
 * Likewise for an interpreter, whose frames have names but no addresses. `name` is such as
 * "python3.12".
 */
uint32_t writer_add_runtime_module(struct writer *writer, const char *name);

/* Takes over `fd`, a file with the module's debug information that naming could not find by itself.
 */
void writer_set_debug_file(struct writer *writer, uint32_t module, int fd);

/* Returns the thread's id, counted from 0. */
uint32_t writer_add_thread(struct writer *writer, const struct recording_thread *thread);

/* Gives the thread that name for all its samples, earlier ones too. */
void writer_rename_thread(struct writer *writer, uint32_t thread, const char *name);

/* Returns a new id for the thread, for its samples under that name. Earlier ones keep theirs. */
uint32_t writer_continue_thread(struct writer *writer, uint32_t thread, const char *name);

/*
 * Returns the node for a frame called from the node `parent`, or from WRITER_ROOT. The address is
 * the module's own (its ELF virtual address) and lies inside an instruction: a return address has
 * had 1 taken off.
 */
uint32_t writer_intern_frame(struct writer *writer, uint32_t parent, uint32_t module,
                             uint64_t address);

/* A name that the caller knows without symbols. */
struct frame_name {
    const char *function;
    const char *file;    /* NULL if unknown. */
    uint32_t line;       /* 0 if unknown. */
    uint32_t first_line; /* Where the function is declared; 0 if unknown. */
};

/* Names an address now, so that the name is written with the next flush and never looked up. */
void writer_name_address(struct writer *writer, uint32_t module, uint64_t address,
                         const struct frame_name *name);

/*
 * As writer_intern_frame(), for a frame of a module from writer_add_runtime_module(). It hashes the
 * name, so keep the node rather than ask again for each sample.
 */
uint32_t writer_intern_named_frame(struct writer *writer, uint32_t parent, uint32_t module,
                                   const struct frame_name *name);

/* Returns the id of the region path that continues `parent`. */
uint32_t writer_intern_region(struct writer *writer, uint32_t parent, const char *kind,
                              const char *name);

/* The id of the path `outer` followed by the path `inner`. */
uint32_t writer_join_regions(struct writer *writer, uint32_t outer, uint32_t inner);

/* Buffers the sample until the next flush, which it starts itself when a chunk is full. */
void writer_add_sample(struct writer *writer, const struct recording_sample *sample);

/* Each of these replaces the earlier value: for that thread and region, that key, or the run. */
void writer_set_region_times(struct writer *writer, const struct recording_region_times *times);
void writer_set_metadata(struct writer *writer, const char *key, const char *value);
void writer_set_totals(struct writer *writer, const struct recording_totals *totals);

/* Writes all that was added, so that a reader sees it. False once a write has failed. */
bool writer_flush(struct writer *writer);

/* Flushes, and has `namer` name the locations. */
void writer_name_locations(struct writer *writer, catalog_namer *namer);

/* Notes why some code will have no names, beside what a namer finds. */
void writer_add_problem(struct writer *writer, const char *message);

/* Stores those problems in the recording, for its views to warn of. */
void writer_store_problems(struct writer *writer);

/* Flushes, marks the recording complete and frees the writer. False if any write has failed. */
bool writer_finish(struct writer *writer, GError **error);

/* For a target that never started: removes the file, restores the earlier one, frees the writer. */
void writer_discard(struct writer *writer);
