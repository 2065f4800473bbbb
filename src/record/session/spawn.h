/* Starts a program under the sampler. */
#pragma once

#include "src/record/session/session.h"

#define SAMPLER_LIBRARY "libprof-sample-preload.so"

/*
 * Finds the file that the shell would run for `name`. Free it with g_free(). If there is none,
 * *status is EXIT_NOT_FOUND or EXIT_CANNOT_RUN.
 */
char *spawn_find_program(const char *name, int *status, GError **error);

/*
 * Blocks every signal but SIGBUS (see elf/file.h) and raises the limit on descriptors, for the
 * launcher's own sake. Programs spawned afterwards get all of that back as it was.
 */
void spawn_take_over_process(void);

struct spawn {
    const char *path; /* From spawn_find_program(). */
    char *const *argv;
    char *const *environment;
    const struct session *session; /* NULL runs it without the sampler. */
    int stdout_fd;                 /* The program's stdout; 0 to share ours. */
};

/*
 * Returns the pid once the exec has succeeded; the caller waits for it. Otherwise -1, with *error
 * and errno set. errno is 0 if the fault is with the sampler's library, not the program.
 */
pid_t spawn_program(const struct spawn *spawn, GError **error);

/* Ends this process the way that a child ended: with its exit status, or by its signal. */
_Noreturn void spawn_exit_like(int wait_status);
