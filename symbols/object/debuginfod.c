#include "symbols/object/debuginfod.h"

#include <dlfcn.h>
#include <unistd.h>

bool debuginfod_user_chose(const char *urls, const char *defaults)
{
    g_autoptr(GString) listed = g_string_new(NULL);
    g_autoptr(GDir) directory = g_dir_open(defaults, 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *path = g_build_filename(defaults, name, NULL), *text = NULL;
        if (g_str_has_suffix(name, ".urls") && g_file_get_contents(path, &text, NULL, NULL))
            g_string_append_printf(listed, "%s\n", text);
    }
    g_auto(GStrv) system_urls = g_strsplit_set(listed->str, " \t\r\n", -1);
    g_auto(GStrv) given = g_strsplit_set(urls, " \t\r\n", -1);
    for (char **url = given; *url; url++)
        if (strstr(*url, "://") && !g_strv_contains((const char *const *)system_urls, *url))
            return true;
    return false;
}

char *debuginfod_fetch(struct build_id id, bool requested)
{
    const char *urls = g_getenv("DEBUGINFOD_URLS");
    if (!urls || !*urls || !(requested || debuginfod_user_chose(urls, "/etc/debuginfod")))
        return NULL;
    /* Loaded on demand, as libdw does: it brings curl and TLS, too slow to load for every run. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (!library)
        return NULL;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const uint8_t *, int, char **) =
        dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (!client)
        return NULL;
    char *path = NULL;
    const int fd = find(client, id.bytes, (int)id.size, &path);
    end(client);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}
