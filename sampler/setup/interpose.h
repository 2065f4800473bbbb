/* The C library's functions that we stand in front of. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* A further name for a function of this file. */
#define EXPORT_ALIAS(alias, name)                                                                  \
    extern __typeof__(name) export_##alias __asm__(#alias) EXPORT                                  \
        __attribute__((__alias__(#name), nothrow, leaf))

struct wrapped {
    const char *name;
    void *next;
};

/* Declares that this file calls NEXT(name): the definition that ours hides. */
#define WRAPS(name)                                                                                \
    static struct wrapped wrapped_##name __attribute__((used, section("wrapped"))) = {#name, NULL}

#define NEXT(name) ((__typeof__(name) *)wrap_next(&wrapped_##name))

static inline void *wrap_next(struct wrapped *function)
{
    if (function->next == NULL)
        function->next = dlsym(RTLD_NEXT, function->name);
    return function->next;
}

/* At start-up: dlsym() must not be left to a signal handler or a forked child. */
static inline void wrap_resolve_all(void)
{
    extern struct wrapped __start_wrapped[] __attribute__((visibility("hidden")));
    extern struct wrapped __stop_wrapped[] __attribute__((visibility("hidden")));
    for (struct wrapped *function = __start_wrapped; function < __stop_wrapped; function++)
        wrap_next(function);
}
