#include "src/record/session/helper_path.h"

#include <glib.h>

#include "base/proc.h"
#include "base/text.h"

char *helper_path(const char *name)
{
    g_autofree char *self = proc_own_program();
    g_autofree char *home = g_path_get_dirname(self != NULL ? self : BINDIR "/prof-sample");
    /* Libtool's directory, the build tree, then an installation, which may have been moved. */
    const char *const places[] = {".libs", ".", HELPERDIR_FROM_BINDIR};
    char *path = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *untidy = g_build_filename(home, places[i], name, NULL);
        g_free(path);
        path = text_tidy_path(untidy);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            break;
    }
    return path;
}
