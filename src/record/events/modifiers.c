#include "src/record/events/modifiers.h"

#include <string.h>

#include "base/error.h"
#include "sampler/handler/encoding.h"

enum {
    MOST_PRECISE = 3
};

/* Where the last group of modifiers before `end` starts, or `end` if that is not one. */
static const char *group_start(const char *name, const char *end)
{
    const char *start = end;
    while (start > name && strchr("ukp", start[-1]) != NULL)
        start--;
    if (start == end || start == name)
        return end;
    if (start[-1] == ':')
        return start - 1;
    const bool follows_closing_slash = start[-1] == '/' && strchr(name, '/') != start - 1;
    return follows_closing_slash ? start : end;
}

char *modifiers_split(const char *name, struct modifiers *modifiers, GError **error)
{
    const char *text = name + strlen(name);
    while (group_start(name, text) != text)
        text = group_start(name, text);
    unsigned precise = 0;
    for (const char *letter = text; *letter != '\0'; letter++)
        precise += *letter == 'p';
    if (precise > MOST_PRECISE) {
        fail(error, "%s asks for more precision than there is.\n" MODIFIERS_REMEDY, name);
        return NULL;
    }
    *modifiers = (struct modifiers){
        .text = text,
        .modes = (uint8_t)((strchr(text, 'u') != NULL ? MODE_USER : 0) |
                           (strchr(text, 'k') != NULL ? MODE_KERNEL : 0)),
        .precise = (uint8_t)precise,
    };
    return g_strndup(name, (size_t)(text - name));
}
