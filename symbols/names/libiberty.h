/*
 * What we use of libiberty. Systems put its header in different places, and GCC's own copy of the
 * library, which is conda-forge's, comes without one.
 */
#pragma once

#include <stddef.h>

#include "config.h"

enum {
    DMGL_PARAMS = 1 << 0,
    DMGL_ANSI = 1 << 1,
    DMGL_NO_RECURSE_LIMIT = 1 << 18,
};

/* Hands the name to `output` in pieces. Returns 0 if `symbol` is not of its language. */
typedef int demangler(const char *symbol, int options,
                      void (*output)(const char *piece, size_t size, void *opaque), void *opaque);

demangler cplus_demangle_v3_callback, rust_demangle_callback;

/* Returns the name, to free(), or NULL if `symbol` is not D's. */
char *dlang_demangle(const char *symbol, int options);

/* Without it, Rust's older names are read as C++, and keep their hash. */
#ifdef HAVE_RUST_DEMANGLER
static demangler *const RUST_DEMANGLER = rust_demangle_callback;
#else
static demangler *const RUST_DEMANGLER = NULL;
#endif
