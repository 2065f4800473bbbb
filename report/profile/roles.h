/* What each known library and function means for a stack's activity. For this folder only. */
#pragma once

#include "report/profile/profile.h"

enum role_kind {
    ROLE_PROGRAM, /* Nothing is known of it. */
    ROLE_HELPER,  /* It serves its caller, and has its activity. */
    ROLE_SYSTEM,  /* All that it calls has its activity. */
    ROLE_LIBRARY, /* Likewise, and those frames fold into it. */
    ROLE_OPENMP,  /* Its own frame folds away, since it may call the program again. */
};

struct role {
    uint8_t kind;
    /* For ROLE_OPENMP, ACTIVITY_UNKNOWN leaves it to the caller. */
    uint8_t activity;
    bool is_anonymous; /* It is named by its address. */
};

/* One for each of the functions. Free it with g_free(). */
struct role *roles_find(const struct profile_function *functions, uint32_t count);

/* The name of the frame that stands for a runtime's own; NULL if the activity has none. */
const char *roles_stand_in(enum activity activity);
