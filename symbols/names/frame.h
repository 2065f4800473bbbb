/* The result of naming an address. */
#pragma once

#include <stdint.h>

/* One function at an address. The strings belong to whatever gave out the frame. */
struct symbol_frame {
    const char *name;      /* Short: no parameters or template arguments. Never NULL. */
    const char *full_name; /* Whole, demangled. Never NULL. */
    const char *file;      /* Of `line`; NULL if unknown. */
    uint32_t line;         /* In an outer frame, that of the inlined call; 0 if unknown. */
    uint32_t first_line;   /* Where the function is declared; 0 if unknown. */
};
