#include "src/count/recorded_run.h"

#include <glib/gstdio.h>

#include "base/proc.h"
#include "src/record/events/request.h"

/* A run that takes longer than this is taken to be stuck. */
static const char MOST_SECONDS[] = "20";

struct profile *recorded_run(const char *folder, enum source_id source,
                             const char *const *arguments, char **output, GError **error)
{
    g_autofree char *self = proc_own_program();
    g_autofree char *path = g_build_filename(folder, "scenario.prof", NULL);
    const char *const start[] = {"timeout", "-k1", MOST_SECONDS, self,       "record",
                                 "-q",      "-o",  path,         "--source", source_name(source)};
    g_autoptr(GArray) argv = g_array_new(TRUE, FALSE, sizeof(char *));
    g_array_append_vals(argv, start, G_N_ELEMENTS(start));
    g_array_append_vals(argv, arguments, g_strv_length((char **)arguments));
    int status;
    g_autofree char *stderr_text = NULL;
    struct profile *profile = NULL;
    if (g_spawn_sync(NULL, (void *)argv->data, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, output,
                     &stderr_text, &status, error) &&
        g_spawn_check_exit_status(status, error))
        profile = profile_load((const char *[]){path, NULL},
                               &(struct profile_request){.with_lines = true}, error);
    else if (stderr_text != NULL)
        g_prefix_error(error, "%s", stderr_text);
    g_unlink(path);
    return profile;
}
