#include "src/record/session/setting.h"

#include <glib.h>
#include <stdlib.h>

long kernel_setting(const char *name, long otherwise)
{
    g_autofree char *path = g_build_filename("/proc/sys", name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : otherwise;
}
