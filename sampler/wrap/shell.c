/*
 * system() and popen() start their shell inside the C library, past our wrappers and with the
 * program's own environment. So that shell is told to become one that has our variables.
 */

#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sampler/setup/interpose.h"
#include "sampler/setup/process.h"
#include "sampler/wrap/exec.h"

/* The kernel's limit on one argument. */
enum {
    LONGEST_COMMAND = (128 << 10) - 1
};

WRAPS(system);
WRAPS(popen);

static void put_quoted(FILE *out, const char *word)
{
    fputs(" '", out);
    for (; *word != '\0'; word++)
        *word == '\'' ? fputs("'\\''", out) : fputc(*word, out);
    fputc('\'', out);
}

/* Returns a command to free(), or NULL to run the original. */
static char *with_sampler(const char *command)
{
    const char *library =
        command != NULL && process_start() && launcher_is_reading()
            ? library_for(executable_inspect(AT_FDCWD, _PATH_BSHELL, process.published->loader))
            : NULL;
    char *wrapped = NULL;
    size_t length = 0;
    FILE *out = library != NULL ? open_memstream(&wrapped, &length) : NULL;
    if (out == NULL)
        return NULL;

    const struct session_token token = process_token();
    const struct environment_size size = environment_measure(environ, library);
    char *entries[size.entries], text[size.text];
    fputs("export", out);
    char *const *entry = environment_add(environ, library, &token, entries, text);
    const bool added = entry == entries;
    for (; added && *entry != NULL; entry++)
        if (*entry >= text && *entry < text + size.text)
            put_quoted(out, *entry);
    fputs("; exec " _PATH_BSHELL " -c", out);
    put_quoted(out, command);
    fputs(" sh", out);
    if (fclose(out) == 0 && added && length <= LONGEST_COMMAND)
        return wrapped;
    free(wrapped);
    return NULL;
}

EXPORT int system(const char *command)
{
    char *wrapped = with_sampler(command);
    const int status = NEXT(system)(wrapped != NULL ? wrapped : command);
    free(wrapped);
    return status;
}

EXPORT FILE *popen(const char *command, const char *modes)
{
    char *wrapped = with_sampler(command);
    FILE *stream = NEXT(popen)(wrapped != NULL ? wrapped : command, modes);
    free(wrapped);
    return stream;
}
