/*
 * Puts samples under the name that their thread had at the time. The recording has an id for each
 * name under which a thread was sampled, and none for a name that came and went between samples.
 */
#pragma once

#include "format/writer.h"
#include "sampler/handler/protocol.h"

struct thread_names;

/* What one collector knows of a thread's name. Several may follow the same thread. */
struct named_thread {
    uint32_t first_id; /* From recorder_add_thread(). */
    uint32_t id;       /* Of its last sample, and so the one for its remainders. */
    bool id_has_name;
    char name[THREAD_NAME_SIZE];
};

/* Borrows `writer` until thread_names_free(). */
struct thread_names *thread_names_new(struct writer *writer);
void thread_names_free(struct thread_names *names);

/* For a thread that was just added to the recording, as `id` and under `name`. */
struct named_thread named_thread_of(uint32_t id, const char *name);

/* Notes the thread's name from now on. It reads at most THREAD_NAME_SIZE - 1 bytes of `name`. */
void thread_names_set(struct thread_names *names, struct named_thread *thread, const char *name);

/* The thread's id in the recording for a sample that is taken now. */
uint32_t thread_names_sample_id(struct thread_names *names, struct named_thread *thread);
