/*
 * Sampling with nothing of ours in the target: the kernel copies registers and stack on each
 * overflow, and we unwind the copy at once. This also takes on the processes that the sampler
 * inside the target reports that it cannot follow. It opens nothing until it is needed.
 */
#pragma once

#include "src/record/collectors/collector.h"

collector_constructor outside_collector_new;
