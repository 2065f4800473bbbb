#include "region/mark/metadata.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "format/rows.h"
#include "region/mark/control.h"
#include "region/mark/launcher.h"
#include "region/support/array.h"
#include "region/support/errors.h"

enum {
    MAX_METADATA_KEYS = 4096
};

struct metadata_value {
    char *text;
    struct slot *slot;
    pid_t slot_owner; /* A forked child must not write to its parent's slot. */
};

/* Under the control's lock. The values go by the keys' indexes. */
static struct paths keys;
static struct metadata_value *values;
static size_t value_capacity;

/* Takes over `text` if it succeeds. */
static bool set_locked(const char *key, char *text)
{
    const struct node *node = paths_find(&keys, &keys.root, KEY_KIND, key);
    const size_t count = paths_count(&keys);
    if (node == NULL && count <= MAX_METADATA_KEYS &&
        ARRAY_RESERVE(values, value_capacity, count + 1))
        node = paths_add(&keys, &keys.root, KEY_KIND, key);
    if (node == NULL)
        return false;

    struct metadata_value *value = &values[node->index];
    free(value->text);
    value->text = text;
    const pid_t pid = getpid();
    if (value->slot_owner != pid)
        value->slot = NULL;
    value->slot_owner = pid;
    launcher_set_metadata(&value->slot, node->name, text);
    return true;
}

void prof_metadata_set_string(const char *key, const char *value)
{
    if (key == NULL || value == NULL) {
        COMPLAIN(MISTAKE_NULL, "metadata \"%.200s\" with a NULL %s is ignored", key ? key : "",
                 key ? "value" : "key");
        return;
    }
    check_length(key);
    check_length(value);
    control_init();
    const int saved_errno = errno;
    char *text = strndup(value, MAX_TEXT);
    control_lock();
    const bool is_set = text != NULL && set_locked(key, text);
    control_unlock();
    if (!is_set) {
        free(text);
        COMPLAIN(MISTAKE_NO_ROOM, "no room for metadata \"%.200s\"; the limit is %d keys", key,
                 MAX_METADATA_KEYS);
    }
    errno = saved_errno;
}

void prof_metadata_set_int(const char *key, int64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    prof_metadata_set_string(key, text);
}

void metadata_put_rows(struct buffer *column)
{
    control_lock();
    for (const struct node *key = node_next(&keys.root); key != NULL; key = node_next(key))
        row_put_metadata(column, key->name, values[key->index].text);
    control_unlock();
}
