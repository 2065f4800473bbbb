#include "src/record/recorder/thread_names.h"

#include <string.h>

struct thread_names {
    struct writer *writer;
    GHashTable *sampled; /* The first ids of the threads that have a sample. */
    GHashTable *ids;     /* By first id and name. */
};

struct thread_names *thread_names_new(struct writer *writer)
{
    struct thread_names *names = g_new(struct thread_names, 1);
    *names = (struct thread_names){writer, g_hash_table_new(NULL, NULL),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return names;
}

void thread_names_free(struct thread_names *names)
{
    g_hash_table_unref(names->sampled);
    g_hash_table_unref(names->ids);
    g_free(names);
}

struct named_thread named_thread_of(uint32_t id, const char *name)
{
    struct named_thread thread = {.first_id = id, .id = id};
    g_strlcpy(thread.name, name, sizeof thread.name);
    return thread;
}

void thread_names_set(struct thread_names *names, struct named_thread *thread, const char *name)
{
    if (strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    g_snprintf(thread->name, sizeof thread->name, "%.*s", THREAD_NAME_SIZE - 1, name);
    thread->id_has_name = false;
    if (!g_hash_table_contains(names->sampled, GUINT_TO_POINTER(thread->first_id)))
        writer_rename_thread(names->writer, thread->first_id, thread->name);
}

uint32_t thread_names_sample_id(struct thread_names *names, struct named_thread *thread)
{
    if (thread->id_has_name)
        return thread->id;
    g_autofree char *key = g_strdup_printf("%u %s", thread->first_id, thread->name);
    void *id;
    if (!g_hash_table_lookup_extended(names->ids, key, NULL, &id)) {
        id = GUINT_TO_POINTER(thread->first_id);
        /* Another collector may have given the first id an older name. */
        if (g_hash_table_add(names->sampled, id))
            writer_rename_thread(names->writer, thread->first_id, thread->name);
        else
            id = GUINT_TO_POINTER(
                writer_continue_thread(names->writer, thread->first_id, thread->name));
        g_hash_table_insert(names->ids, g_steal_pointer(&key), id);
    }
    thread->id = GPOINTER_TO_UINT(id);
    thread->id_has_name = true;
    return thread->id;
}
