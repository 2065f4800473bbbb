#pragma once

/*
 * Makes the system call `number`, which is seccomp or prctl with PR_SET_SECCOMP. Unless the new
 * filter is proved harmless, the sampler first stops for good and asks the launcher to go on from
 * outside. A failure returns the negated error number.
 */
long enter_sandbox(long number, long a, long b, long c);
