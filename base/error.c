#include "base/error.h"

#include <string.h>

bool fail(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(
        error, g_error_new_valist(g_quark_from_static_string("prof-sample"), 0, format, arguments));
    va_end(arguments);
    return false;
}

char *error_cause(const GError *error)
{
    const size_t length = strcspn(error->message, "\n");
    return g_strndup(error->message, length - (length != 0 && error->message[length - 1] == '.'));
}

char *error_remedy(const GError *error)
{
    const char *rest = strchr(error->message, '\n');
    return rest != NULL ? g_strdelimit(g_strdup(rest + 1), "\n", ' ') : NULL;
}
