#pragma once

/*
 * Makes the prctl or seccomp system call `number` with these arguments, having first stopped the
 * sampler if a new filter would kill for its calls. A failure returns the negated error number.
 */
long enter_sandbox(long number, long a, long b, long c, long d, long e);
