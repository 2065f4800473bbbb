#include "sampler/setup/environment.h"

#include <stdlib.h>
#include <string.h>

#define TOKEN "PROF_SAMPLE_SESSION="
#define PRELOAD "LD_PRELOAD="
#define SEARCH "LD_LIBRARY_PATH="
/* AddressSanitizer refuses to start behind another library unless it is told not to mind. */
#define ASAN "ASAN_OPTIONS="
#define ASAN_SETTING "verify_asan_link_order=0"

enum {
    FIXED_TEXT = 256
};

static char *const *find(char *const *environment, const char *prefix)
{
    for (; environment != NULL && *environment != NULL; environment++)
        if (strncmp(*environment, prefix, strlen(prefix)) == 0)
            return environment;
    return NULL;
}

static size_t length_of(char *const *entry)
{
    return entry != NULL ? strlen(*entry) : 0;
}

struct environment_size environment_measure(char *const *environment, const char *library)
{
    size_t count = 0;
    while (environment != NULL && environment[count] != NULL)
        count++;
    return (struct environment_size){
        .entries = count + ENVIRONMENT_ADDITIONS + 1,
        .text = FIXED_TEXT + strlen(library) + length_of(find(environment, PRELOAD)) +
                length_of(find(environment, SEARCH)) + length_of(find(environment, ASAN)),
    };
}

static void append(char **entries, char *entry)
{
    while (*entries != NULL)
        entries++;
    entries[0] = entry;
    entries[1] = NULL;
}

/* What we put at the front of a colon-separated list. */
struct list_item {
    const char *prefix, *text;
    size_t length;
};

bool environment_needs_search(const char *library)
{
    return strchr(library, ' ') != NULL;
}

/* Returns how many there are. The library's directory holds nothing that a program would look for.
 */
static size_t list_items(const char *library, struct list_item items[ENVIRONMENT_ADDITIONS - 1])
{
    const char *name = environment_needs_search(library) ? strrchr(library, '/') + 1 : library;
    items[0] = (struct list_item){PRELOAD, name, strlen(name)};
    items[1] = (struct list_item){ASAN, ASAN_SETTING, strlen(ASAN_SETTING)};
    if (name == library)
        return 2;
    items[2] = (struct list_item){SEARCH, library, (size_t)(name - 1 - library)};
    return 3;
}

/* Returns where the next text goes. */
static char *prepend(char **entries, const struct list_item *item, char *text)
{
    char *end = mempcpy(stpcpy(text, item->prefix), item->text, item->length);
    *end = '\0';
    char **entry = (char **)find(entries, item->prefix);
    if (entry != NULL) {
        const char *rest = *entry + strlen(item->prefix);
        /* After a colon, an empty search path would stand for the working directory. */
        end = stpcpy(stpcpy(end, *rest == '\0' && strcmp(item->prefix, SEARCH) == 0 ? "/" : ":"),
                     rest);
        *entry = text;
    } else {
        append(entries, text);
    }
    return end + 1;
}

static char *put_hex(char *text, uint64_t number)
{
    for (int shift = 60; shift >= 0; shift -= 4)
        *text++ = "0123456789abcdef"[number >> shift & 15];
    return stpcpy(text, ":");
}

char *const *environment_add(char *const *environment, const char *library,
                             const struct session_token *token, char **entries, char *text)
{
    if (find(environment, TOKEN) != NULL)
        return environment;
    size_t count = 0;
    for (; environment != NULL && environment[count] != NULL; count++)
        entries[count] = environment[count];
    entries[count] = NULL;

    struct list_item items[ENVIRONMENT_ADDITIONS - 1];
    for (size_t i = list_items(library, items); i-- > 0;)
        text = prepend(entries, &items[i], text);
    append(entries, text);
    text = put_hex(stpcpy(text, TOKEN), (uint64_t)token->segment);
    text = put_hex(text, token->cookie);
    text = put_hex(text, (uint64_t)token->pid);
    put_hex(text, token->accounted_ns);
    return entries;
}

static void remove_entry(char **entry)
{
    for (; *entry != NULL; entry++)
        entry[0] = entry[1];
}

/* The string itself stays as it is: AddressSanitizer reads it from /proc later. */
static void remove_first_item(char **environment, const struct list_item *item)
{
    char **entry = (char **)find(environment, item->prefix);
    if (entry == NULL || strncmp(*entry + strlen(item->prefix), item->text, item->length) != 0)
        return;
    const char *rest = *entry + strlen(item->prefix) + item->length;
    char *original = *rest == ':' || strcmp(rest, "/") == 0 ? malloc(strlen(*entry)) : NULL;
    if (original != NULL) {
        stpcpy(stpcpy(original, item->prefix), rest + 1);
        *entry = original;
    } else if (*rest == '\0') {
        remove_entry(entry);
    }
}

static uint64_t take_hex(char **text)
{
    const uint64_t number = strtoull(*text, text, 16);
    *text += **text == ':';
    return number;
}

bool environment_restore(char **environment, const char *library, struct session_token *token)
{
    char **entry = (char **)find(environment, TOKEN);
    if (entry == NULL)
        return false;
    char *text = *entry + strlen(TOKEN);
    token->segment = (int)take_hex(&text);
    token->cookie = take_hex(&text);
    token->pid = (int)take_hex(&text);
    token->accounted_ns = take_hex(&text);

    remove_entry(entry);
    struct list_item items[ENVIRONMENT_ADDITIONS - 1];
    for (size_t i = list_items(library, items); i-- > 0;)
        remove_first_item(environment, &items[i]);
    return true;
}
