#include "report/text.h"

#include <glib.h>
#include <stdbool.h>

char *text_printable(const char *name)
{
    GString *text = g_string_new(NULL);
    while (*name != '\0') {
        const gunichar character = g_utf8_get_char_validated(name, -1);
        const bool printable = g_unichar_validate(character) && !g_unichar_iscntrl(character);
        if (printable) {
            g_string_append_unichar(text, character);
            name = g_utf8_next_char(name);
        } else {
            g_string_append_printf(text, "\\x%02x", (unsigned char)*name++);
        }
    }
    return g_string_free(text, FALSE);
}
