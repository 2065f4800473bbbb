/* Empties the rings of the sampler inside the target, and frees those of dead threads. */
#pragma once

#include "src/record/collectors/collector.h"

collector_constructor ring_collector_new;
