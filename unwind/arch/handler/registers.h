#pragma once

#if defined(__x86_64__)
#include "unwind/arch/x86_64/handler/registers.h"
#elif defined(__aarch64__)
#include "unwind/arch/aarch64/handler/registers.h"
#endif
