#include "base/message.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

void print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_autofree char *text = text_printable(*line);
        fprintf(stderr, "%s%s\n", line == lines ? "prof-sample: " : "  ", text);
    }
}

int print_failure(const GError *error)
{
    print_message("%s", error->message);
    return EXIT_OWN_FAILURE;
}

void progress_show(double share, const char *what)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "\r%3.0f%% %.60s\033[K", 100 * MIN(share, 1), what);
}

void progress_end(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}
