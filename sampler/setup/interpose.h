/* The C library's functions that we stand in front of. */
#pragma once

#include <dlfcn.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

/* A further name for a function of this file. */
#define EXPORT_ALIAS(alias, name)                                                                  \
    extern __typeof__(name) export_##alias __asm__(#alias) EXPORT                                  \
        __attribute__((__alias__(#name), nothrow, leaf))

/*
 * Exports `wrapper` as one version of `name`, which is not its default. Only a program that was
 * linked to that version finds it, and not one that asks whether an older C library has the name.
 */
#define EXPORT_VERSION(wrapper, name, version) __asm__(".symver " #wrapper ", " #name "@" version)

struct wrapped {
    const char *name;
    const char *version; /* NULL unless the C library has several that differ. */
    void *next;
};

/* Declares that this file calls NEXT(name): the definition that ours hides. */
#define WRAPS(name) WRAPS_VERSION(name, name, NULL)

/* The same for that version of `name`, if the C library has it. It goes by `label` here. */
#define WRAPS_VERSION(label, name, version)                                                        \
    static struct wrapped wrapped_##label                                                          \
        __attribute__((used, section("wrapped"), aligned(8))) = {#name, version, NULL}

#define NEXT(name) ((__typeof__(name) *)wrap_next(&wrapped_##name))

/* NULL if there is none. It takes the loader's lock. */
void *wrap_look_up(const struct wrapped *function);

static inline void *wrap_next(struct wrapped *function)
{
    if (function->next == NULL)
        function->next = wrap_look_up(function);
    return function->next;
}

/* At start-up: dlsym() must not be left to a signal handler or a forked child. */
void wrap_resolve_all(void);
