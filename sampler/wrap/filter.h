/* Judges a seccomp filter before it is installed. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

/*
 * True if the filter is proved harmless to the sampler, whichever calls that makes: no call of this
 * architecture can do worse than fail, and those without which a handler cannot return all succeed.
 */
bool filter_is_harmless(const struct sock_fprog *filter);
