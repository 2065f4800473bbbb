#pragma once

#include <check.h>

/* Each test program defines this; the shared main() runs what it returns. */
Suite *make_suite(void);
