/*
 * Keeps learned rules for a user's later runs on this machine, in `prof-sample-UID` under the
 * temporary directory. An entry holds for one state of one file, and for one build of ours. There
 * are few slots, so the directory stays small. Any failure only means that rules are learned anew.
 */
#pragma once

#include "elf/file.h"

/* Whoever changes a file changes this, whatever build id and time they give it. */
struct file_state {
    uint64_t device, inode, size, changed_s, changed_ns;
};

struct rule_cache_key {
    struct file_state module, launcher;
};

/*
 * Take it before anything is learned of `file`. False if there is none, or if the file has changed
 * since `opened_after_us`, on the real-time clock: what is mapped may then be a mix of two builds.
 */
bool rule_cache_key(const struct elf_file *file, int64_t opened_after_us,
                    struct rule_cache_key *key);

/* Returns what was saved under `key`, or NULL. */
GBytes *rule_cache_load(const struct rule_cache_key *key);

void rule_cache_save(const struct rule_cache_key *key, const void *bytes, size_t size);
