/* An event as the kernel describes it, and the one way from that to a perf_event_attr and back. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

/* Where the user asked for an event to count, as with perf's :u and :k. */
enum {
    MODE_USER = 1,
    MODE_KERNEL = 2,
};

enum {
    MAX_CORE_TYPES = 3,
    CORE_TYPE_SHIFT = 32, /* Where the config of a generic event names its PMU. */
};

struct event_encoding {
    uint32_t type;
    uint64_t config[3];
    uint8_t modes;   /* 0 if the user did not say: user mode, and the kernel if that can be had. */
    uint8_t precise; /* perf's precise_ip: how little skid to ask for, from 0 to 3. */
    /* On a hybrid CPU, the PMU of each type of core that it is to count on; else none. */
    uint8_t core_type_count;
    uint32_t core_types[MAX_CORE_TYPES];
};

/* How many perf events it takes to count it wherever a thread runs. */
static inline unsigned encoding_part_count(const struct event_encoding *encoding)
{
    return encoding->core_type_count != 0 ? encoding->core_type_count : 1;
}

/*
 * The attributes of one of those, with `part` below encoding_part_count(). `includes_kernel`
 * decides where the user has not. Callers add what they need.
 */
static inline struct perf_event_attr encoding_attr(const struct event_encoding *encoding,
                                                   unsigned part, bool includes_kernel)
{
    const unsigned modes =
        encoding->modes != 0 ? encoding->modes : MODE_USER | (includes_kernel ? MODE_KERNEL : 0U);
    struct perf_event_attr attr = {
        .type = encoding->type,
        .size = sizeof attr,
        .config = encoding->config[0],
        .config1 = encoding->config[1],
        .config2 = encoding->config[2],
        .exclude_user = !(modes & MODE_USER),
        .exclude_kernel = !(modes & MODE_KERNEL),
        .exclude_hv = 1,
        .precise_ip = encoding->precise & 3U,
    };
    if (encoding->core_type_count != 0 && encoding->type == PERF_TYPE_RAW)
        attr.type = encoding->core_types[part];
    else if (encoding->core_type_count != 0)
        attr.config |= (uint64_t)encoding->core_types[part] << CORE_TYPE_SHIFT;
    return attr;
}

/* For attributes that count in user mode alone unless the user asked for more. */
static inline struct event_encoding encoding_of(const struct perf_event_attr *attr)
{
    return (struct event_encoding){
        attr->type,
        {attr->config, attr->config1, attr->config2},
        .modes = attr->exclude_kernel ? 0 : MODE_KERNEL | (attr->exclude_user ? 0 : MODE_USER),
        .precise = attr->precise_ip,
    };
}
