#include "sampler/setup/interpose.h"

#include <stdbool.h>
#include <string.h>

#include "unwind/arch/handler/signals.h"

void *wrap_look_up(const struct wrapped *function)
{
    void *const next = dlsym(RTLD_NEXT, function->name);
    if (function->version == NULL)
        return next;
    /* That is another wrapper, or the C library's newest, or before glibc 2.36 its oldest. */
    void *const wanted = dlvsym(RTLD_NEXT, function->name, function->version);
    const bool is_for_oldest = strcmp(function->version, ARCH_FIRST_GLIBC) == 0;
    return wanted != NULL &&
                   (is_for_oldest || next == dlvsym(RTLD_NEXT, function->name, ARCH_FIRST_GLIBC))
               ? wanted
               : next;
}

void wrap_resolve_all(void)
{
    extern struct wrapped __start_wrapped[] __attribute__((visibility("hidden")));
    extern struct wrapped __stop_wrapped[] __attribute__((visibility("hidden")));
    for (struct wrapped *function = __start_wrapped; function < __stop_wrapped; function++)
        wrap_next(function);
    /* An older C library lacks some, which is no error of the program's. */
    dlerror();
}
