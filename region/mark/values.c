/* Begins and ends attributes. */

#include "region/mark/events.h"
#include "region/support/errors.h"

struct node ignored_attribute;

static void trace_attribute(struct region_thread *thread, uint32_t key)
{
    const uint64_t now = thread_now(thread);
    const struct attributes *open = &thread->attributes;
    const size_t place = open->count - 1;
    const size_t size = attribute_size(open, place);
    for (size_t i = 0; i < thread->running_output_count; i++) {
        struct stream *stream = thread->outputs[i].stream;
        if (UNLIKELY(!stream_is_ready(stream, size, key))) {
            /* The context is the state before this begin, so it leaves the new attribute out. */
            struct attributes older = *open;
            older.count--;
            if (!stream_prepare(stream, size, key,
                                (struct stream_context){thread->current, &older}))
                continue;
        }
        uint8_t *out = stream_start(stream, attribute_type(open, place), key, now);
        stream_commit(stream, store_value(out, open, place));
    }
}

static struct node *find_key(struct region_thread *thread, const char *key)
{
    struct node *last = thread->last_key;
    struct node *node = last->guess_after;
    if (UNLIKELY(node == NULL || !is_same_text(key, node->literal_name, node->name)))
        node = last->guess_after = thread_node(thread, &thread->paths.root, KEY_KIND, key);
    if (node != NULL)
        thread->last_key = node;
    return node;
}

struct node *open_attribute(struct region_thread *thread, const char *key, const char *string,
                            int64_t integer)
{
    if (UNLIKELY(thread->attributes.count == MAX_DEPTH))
        COMPLAIN(MISTAKE_TOO_DEEP,
                 "attribute \"%.200s\" is past the limit of %d open ones, and is ignored; is an "
                 "end missing?",
                 key, MAX_DEPTH);
    else if (!ignored_may_hold(&thread->ignored_attributes, key)) {
        struct node *node = find_key(thread, key);
        if (LIKELY(node != NULL && attributes_push(&thread->attributes, node->index, node->name,
                                                   string, integer))) {
            if (thread->running_output_count > 0)
                trace_attribute(thread, node->index);
            return node;
        }
        if (node != NULL)
            COMPLAIN(MISTAKE_NO_ROOM, "no memory for attribute \"%.200s\"", key);
    }
    ignored_add(&thread->ignored_attributes, key);
    return &ignored_attribute;
}

static struct node *begin_attribute(const char *key, bool is_string, const char *string,
                                    int64_t integer)
{
    struct region_thread *thread = thread_enter();
    if (UNLIKELY(thread == NULL))
        return NULL;
    struct node *node = NULL;
    if (UNLIKELY(key == NULL)) {
        char open[256];
        COMPLAIN(MISTAKE_NULL, "an attribute with a NULL key, begun %s, is ignored",
                 thread_describe(thread, open, sizeof open));
    } else {
        if (is_string && string == NULL) {
            COMPLAIN(MISTAKE_NULL, "attribute \"%.200s\" has a NULL value, taken as empty", key);
            string = "";
        } else if (is_string) {
            check_length(string);
        }
        node = open_attribute(thread, key, string, integer);
    }
    thread_leave(thread);
    return node;
}

static prof_scope *guard(struct node *key)
{
    if (key != NULL && key != &ignored_attribute)
        key->has_guard = true;
    return (prof_scope *)key;
}

prof_scope *prof_scope_begin_int(const char *key, int64_t value)
{
    return guard(begin_attribute(key, false, NULL, value));
}

prof_scope *prof_scope_begin_string(const char *key, const char *value)
{
    return guard(begin_attribute(key, true, value, 0));
}

void prof_attribute_begin_int(const char *key, int64_t value)
{
    begin_attribute(key, false, NULL, value);
}

void prof_attribute_begin_string(const char *key, const char *value)
{
    begin_attribute(key, true, value, 0);
}

void end_attribute(struct region_thread *thread, const char *key)
{
    const size_t place = attributes_find(&thread->attributes, key);
    char open[256];
    if (LIKELY(place < thread->attributes.count))
        close_attribute(thread, place);
    else if (LOAD(control.disable_count) == 0) /* Else its begin may have been ignored. */
        COMPLAIN(MISTAKE_ATTRIBUTE_END,
                 "the end of attribute \"%.200s\", %s, matches no begin and is ignored", key,
                 thread_describe(thread, open, sizeof open));
}

void prof_attribute_end(const char *key)
{
    struct region_thread *thread = thread_enter();
    if (UNLIKELY(thread == NULL))
        return;
    if (UNLIKELY(key == NULL))
        COMPLAIN(MISTAKE_NULL, "the end of an attribute with a NULL key is ignored");
    else if (ignored_may_hold(&thread->ignored_attributes, key))
        thread->ignored_attributes.count--;
    else
        end_attribute(thread, key);
    thread_leave(thread);
}
