#pragma once

/* Makes a prctl or seccomp system call. A failure returns the negated error number. */
long confine(long number, long a, long b, long c, long d, long e);
