#pragma once

#include <signal.h>

/* As pthread_sigmask(), but as the system call does it: the C library's own signals count too. */
int change_mask_for_program(int how, const sigset_t *set, sigset_t *before);

/* Ends a real block of our signal, unless one of the program's own has to go on waiting. */
void resume_sampling(void);
