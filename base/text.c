#include "base/text.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/proc.h"

/* These would show the rest of a line backwards. */
static bool changes_direction(gunichar character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *text_printable(const char *name)
{
    const char *plain_end = name;
    while (g_ascii_isprint(*plain_end))
        plain_end++;
    GString *text = g_string_new_len(name, plain_end - name);
    name = plain_end;
    while (*name != '\0') {
        const gunichar character = g_utf8_get_char_validated(name, -1);
        const bool printable = g_unichar_validate(character) && !g_unichar_iscntrl(character) &&
                               !changes_direction(character);
        if (printable) {
            g_string_append_unichar(text, character);
            name = g_utf8_next_char(name);
        } else {
            g_string_append_printf(text, "\\x%02x", (unsigned char)*name++);
        }
    }
    return g_string_free(text, FALSE);
}

char *text_replace(const char *text, const char *wanted, const char *replacement)
{
    g_auto(GStrv) pieces = g_strsplit(text, wanted, 0);
    return g_strjoinv(replacement, pieces);
}

char *text_base64(const void *bytes, size_t size)
{
    return size != 0 ? g_base64_encode(bytes, size) : g_strdup("");
}

char *text_tidy_path(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", 0);
    GString *tidy = g_string_new(NULL);
    for (char **part = parts; *part != NULL; part++) {
        if (strcmp(*part, "..") == 0 && tidy->len != 0)
            g_string_truncate(tidy, (gsize)(strrchr(tidy->str, '/') - tidy->str));
        else if (**part != '\0' && strcmp(*part, ".") != 0 && strcmp(*part, "..") != 0)
            g_string_append(g_string_append_c(tidy, '/'), *part);
    }
    return g_string_free(tidy->len != 0 ? tidy : g_string_append_c(tidy, '/'), FALSE);
}

char *text_shell_word(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=/.,:@%";
    g_autofree char *printable = text_printable(word);
    if (strcmp(printable, word) != 0) {
        g_autofree char *escaped = g_strescape(word, NULL);
        g_autofree char *quoted = text_replace(escaped, "'", "\\'");
        return g_strconcat("$'", quoted, "'", NULL);
    }
    return *word != '\0' && word[strspn(word, plain)] == '\0' ? g_strdup(word)
                                                              : g_shell_quote(word);
}

static char *three_digits(double value, const char *unit)
{
    const int decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    return g_strdup_printf("%.*f %s", decimals, value, unit);
}

char *text_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    if (seconds == 0)
        return g_strdup("0 s");
    size_t unit = 0;
    for (; fabs(seconds) < 0.9995 && unit + 1 < G_N_ELEMENTS(units); unit++)
        seconds *= 1000;
    return three_digits(seconds, units[unit]);
}

char *text_count(double count)
{
    static const char *const units[] = {"k", "M", "G", "T", "P", "E"};
    if (fabs(count) < 1e5)
        return g_strdup_printf("%.5g", count);
    size_t unit = 0;
    for (count /= 1000; fabs(count) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        count /= 1000;
    return three_digits(count, units[unit]);
}

char *text_own_command(void)
{
    g_autofree char *self = proc_own_program();
    g_autofree char *found = g_find_program_in_path("prof-sample");
    g_autofree char *target = found != NULL ? realpath(found, NULL) : NULL;
    if (self == NULL || g_strcmp0(self, target) == 0)
        return g_strdup("prof-sample");
    return text_shell_word(strchr(program_invocation_name, '/') != NULL ? program_invocation_name
                                                                        : self);
}
