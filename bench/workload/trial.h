#pragma once

#include <stdint.h>

#define WORKLOAD_PROGRAM "prof-sample-workload"

enum {
    TRIAL_PERIOD_NS = 100000
};

/* What the trial program writes to its stdout. Only `spin` fills in the last three. */
struct trial_report {
    uint64_t signal_ns;  /* Sending itself a signal and handling it. */
    uint64_t gap_ns;     /* The median interruption. */
    uint64_t spacing_ns; /* The median time between two, which throttling leaves alone. */
    uint64_t switch_ns;  /* What the event adds to a context switch. */
};
