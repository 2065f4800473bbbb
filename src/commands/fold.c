/* `prof-sample fold` prints folded stacks. */

#include <stdlib.h>

#include "report/fold/fold.h"
#include "src/commands/common/command.h"
#include "src/commands/common/view.h"

static int run_fold(int argc, char **argv)
{
    const struct argp argp = {
        .args_doc = "[RECORDING...]",
        .doc = "Prints one line for each distinct stack: program;outer;...;inner COUNT. A count "
               "is the number of thresholds crossed.",
    };
    struct view view = {.request.merge_threads = true, .can_root = true};
    view_parse(&view, &argp, NULL, argc, argv);
    g_autoptr(Profile) profile = view_load_one_event(&view);
    if (profile == NULL)
        return EXIT_OWN_FAILURE;
    fold_write(profile, 0, stdout);
    return EXIT_SUCCESS;
}

COMMAND("fold", "Print folded stacks, for flame graph tools", run_fold);
