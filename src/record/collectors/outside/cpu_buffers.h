/* The kernel's sample buffers: one for each processor, shared by all events, read in time order. */
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "sampler/handler/encoding.h"

/* Every record has these fields: a sample at its start, the others at their end. */
enum {
    COMMON_SAMPLE_TYPE = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID
};

struct record_id {
    uint32_t pid, tid;
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t id;
};

struct cpu_buffer {
    int cpu, fd;
    struct perf_event_mmap_page *page;
    uint64_t tail, head;
};

struct cpu_buffers {
    GArray *each;        /* struct cpu_buffer */
    size_t data_size;    /* Of each, without its header page. */
    uint64_t *unwrapped; /* Room to join a record that wraps around a buffer's end. */
};

/*
 * Maps the largest buffers that this user may lock in memory. NULL, with errno set, if it cannot.
 */
struct cpu_buffers *cpu_buffers_new(void);

/* As encoding_attr(), disabled, and with what an event must have to write to these buffers. */
struct perf_event_attr cpu_buffers_attr(const struct event_encoding *encoding, unsigned part,
                                        bool includes_kernel);

/* `record` and `id` last only for the call. */
typedef void perf_record_callback(const struct perf_event_header *record,
                                  const struct record_id *id, void *context);

/* Passes on the records made before `until_ns`, oldest first, and frees their room. */
void cpu_buffers_read(struct cpu_buffers *buffers, uint64_t until_ns,
                      perf_record_callback *callback, void *context);

void cpu_buffers_free(struct cpu_buffers *buffers);
