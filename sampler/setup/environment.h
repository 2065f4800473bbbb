/*
 * The variables that carry the sampler into a program. They are added for each exec and taken out
 * again at start-up, so the program sees the environment that it would have had.
 * Nothing here but environment_restore() allocates, so a vfork child may call it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a new program needs to join the run. */
struct session_token {
    int segment;     /* The System V id of the struct published_state. */
    uint64_t cookie; /* As in that struct. */
    /* How much of this process's CPU time an earlier program has accounted for. */
    int pid;
    uint64_t accounted_ns;
};

enum {
    ENVIRONMENT_ADDITIONS = 4
};

/* Whether the library has to be found through LD_LIBRARY_PATH, as LD_PRELOAD can hold no space. */
bool environment_needs_search(const char *library);

/* The room that environment_add() needs: how many entries, and how many bytes of text. */
struct environment_size {
    size_t entries;
    size_t text;
};

/* `environment` ends with NULL, or is NULL. `library` is the path to preload. */
struct environment_size environment_measure(char *const *environment, const char *library);

/*
 * Fills `entries` with a copy of `environment` that has our variables, and returns it. Their text
 * goes in `text`, and the other strings stay those of `environment`. The caller sizes both by
 * environment_measure(). An environment that is already meant for a profiler (prof-sample is
 * profiling itself) comes back as it is.
 */
char *const *environment_add(char *const *environment, const char *library,
                             const struct session_token *token, char **entries, char *text);

/*
 * Takes our variables out of `environment`, in place, and fills in *token. `library` is the path
 * that was preloaded. False, with nothing changed, if there was no token.
 */
bool environment_restore(char **environment, const char *library, struct session_token *token);
