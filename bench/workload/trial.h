/* What the launcher and the workload program agree on for a trial. */
#pragma once

#include <stdint.h>

#define WORKLOAD_PROGRAM "prof-sample-workload"

enum {
    TRIAL_PERIOD_NS = 100000
};

/* What the program writes to its stdout. The last three are 0 unless its argument is "spin". */
struct trial_report {
    uint64_t signal_ns;  /* Sending itself a signal and handling it. */
    uint64_t gap_ns;     /* The median time that an interrupt takes. */
    uint64_t spacing_ns; /* The median time between two, so rare throttling does not skew it. */
    uint64_t switch_ns;  /* What the event adds to a context switch. */
};
