/* The options that say what to sample: -e, -F, --source and --max-overhead. */
#pragma once

#include <argp.h>
#include <glib.h>

#include "sampler/handler/protocol.h"

#define OUTSIDE_NAME "outside"

enum {
    DEFAULT_RATE_HZ = 1000
};

struct request {
    const char *events[MAX_EVENTS]; /* Each is EVENT or EVENT@THRESHOLD. */
    size_t event_count;
    double rate_hz;              /* 0 for the default. */
    double max_overhead_percent; /* 0 for no limit. */
    enum source_id source;       /* SOURCE_NONE for auto. */
    bool from_outside;           /* Through perf, with nothing of ours in the target. */
    bool kernel_frames;
    bool unguarded; /* Never back off: for measuring what a threshold costs. */
};

/* An argp child. Its input is a zeroed struct request. */
extern const struct argp request_argp;

/* "auto", "papi", "perf" or "timer". */
const char *source_name(enum source_id source);
