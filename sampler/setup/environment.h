/*
 * The variables that carry the sampler into a program. They are added for each exec and taken out
 * again at start-up, so the program sees the environment that it would have had.
 * Nothing here but environment_restore() allocates, so a vfork child may call it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct session_token {
    int segment;
    uint64_t cookie;
    /* How much of this process's CPU time an earlier program has accounted for. */
    int pid;
    uint64_t accounted_ns;
};

enum {
    ENVIRONMENT_ADDITIONS = 3
};

/* Where environment_add() builds its result. */
struct environment_size {
    size_t entries;
    size_t text;
};

struct environment_size environment_measure(char *const *environment, const char *library);

/*
 * Fills `entries` with a copy of `environment` that has our variables, and returns it. One that is
 * already meant for a profiler (prof-sample is profiling itself) comes back as it is.
 */
char *const *environment_add(char *const *environment, const char *library,
                             const struct session_token *token, char **entries, char *text);

/* Takes our variables out of `environment`, in place. False if there was no token. */
bool environment_restore(char **environment, const char *library, struct session_token *token);
