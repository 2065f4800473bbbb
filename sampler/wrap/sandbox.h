#pragma once

/* Makes a prctl or seccomp system call. A failure returns the negated error number. */
long enter_sandbox(long number, long a, long b, long c, long d, long e);
