/* Reads /proc without a stream, which would allocate. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether the status of this process's thread `tid` holds `text`; `otherwise` if it is unreadable.
 */
bool thread_status_has(pid_t tid, const char *text, bool otherwise);
