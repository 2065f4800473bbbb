/*
 * A mapped file can be cut short under us, by a rebuild or on a network file system, and reading
 * what is gone raises SIGBUS. Every reader of ELF already copes with damage, so zeros stand in.
 */
#pragma once

#include <signal.h>

/* The handler for SIGBUS. It ignores one that a process sent. */
void replace_truncated_page(int number, siginfo_t *info, void *context);
