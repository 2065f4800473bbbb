/* An event as the kernel numbers it, and the one way from that to a perf_event_attr and back. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct event_encoding {
    uint32_t type;
    uint64_t config[3];
};

/* Counts the event in user mode, and with `includes_kernel` there too. Callers add what they need.
 */
static inline struct perf_event_attr encoding_attr(const struct event_encoding *encoding,
                                                   bool includes_kernel)
{
    return (struct perf_event_attr){
        .type = encoding->type,
        .size = sizeof(struct perf_event_attr),
        .config = encoding->config[0],
        .config1 = encoding->config[1],
        .config2 = encoding->config[2],
        .exclude_kernel = !includes_kernel,
        .exclude_hv = 1,
    };
}

static inline struct event_encoding encoding_of(const struct perf_event_attr *attr)
{
    return (struct event_encoding){attr->type, {attr->config, attr->config1, attr->config2}};
}
