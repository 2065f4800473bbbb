#include "src/commands/common/command.h"

#include <stdio.h>

#include "base/text.h"

void command_say(const char *format, ...)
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

int command_failed(const GError *error)
{
    command_say("%s", error->message);
    return EXIT_OWN_FAILURE;
}

char *command_helper_path(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(self != NULL ? self : BINDIR "/prof-sample");
    /* Libtool's directory, the build tree, then an installation, which may have been moved. */
    const char *const places[] = {".libs", ".", HELPERDIR_FROM_BINDIR};
    char *path = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename(places[i], name, NULL);
        g_free(path);
        path = g_canonicalize_filename(relative, home);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            break;
    }
    return path;
}
