/* `prof-sample symbolize` names a recording's addresses again, with debug files. */

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "elf/file.h"
#include "format/directory.h"
#include "format/reader.h"
#include "src/commands/common/command.h"
#include "src/commands/common/view.h"
#include "symbols/renaming.h"

struct symbolize_options {
    GPtrArray *debug_paths;
    const char *const *recordings;
};

static const struct argp_option OPTIONS[] = {
    {"debug-path", 'd', "PATH", 0,
     "A debug file or unstripped binary, or a directory of them; repeatable", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct symbolize_options *options = state->input;
    switch (key) {
    case 'd':
        g_ptr_array_add(options->debug_paths, argument);
        return 0;
    case ARGP_KEY_ARGS:
        options->recordings = (const char *const *)state->argv + state->next;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool read_modules(const char *const *recordings, struct catalog *catalog, GError **error)
{
    g_auto(Inputs) inputs = {0};
    if (!inputs_list(&inputs, recordings, error))
        return false;
    for (guint i = 0; i < inputs.paths->len; i++) {
        /* One damaged rank does not keep the others from their names. */
        g_autoptr(Recording) recording =
            recording_open(inputs.paths->pdata[i], catalog, inputs.has_directory ? NULL : error);
        if (!recording && !inputs.has_directory)
            return false;
    }
    return true;
}

static bool belongs_to_a_module(const struct elf_file *file, const struct catalog *catalog)
{
    /* dwz's shared file is no module. It and files without ids are checked when they are used. */
    GElf_Ehdr header;
    if (gelf_getehdr(file->elf, &header) && header.e_type == ET_REL && elf_file_build_id(file).size)
        return true;
    /* So is each unit of a .dwp package. */
    struct elf_section index;
    if (elf_file_find_section(file, ".debug_cu_index", &index))
        return true;
    for (uint32_t id = 0; id < catalog->modules->len; id++) {
        const struct catalog_module *module = catalog_module(catalog, id);
        const struct build_id ran = {module->file.build_id, module->file.build_id_size};
        if (module->kind == MODULE_KIND_FILE &&
            (ran.size ? elf_file_has_build_id(file, ran) : !elf_file_build_id(file).size))
            return true;
    }
    return false;
}

/* Naming silently skips files that do not match, so one that the user gave is checked here. */
static bool check_debug_path(const char *path, const struct catalog *catalog, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    struct elf_file *file = elf_file_open(path, -1);
    if (!file)
        return fail(error, "cannot read %s: %s", path,
                    errno == ENOEXEC ? "it is not an ELF file" : g_strerror(errno));
    g_autofree char *id = build_id_text(elf_file_build_id(file));
    const bool belongs = belongs_to_a_module(file, catalog);
    elf_file_close(file);
    return belongs || fail(error,
                           "build id mismatch: %s has %s, and no module that ran has the same\n"
                           "Its names would be wrong. Give the file from the very build that ran.",
                           path, *id ? id : "none");
}

static int name_again(const char *path, const char *const *debug_paths)
{
    g_autoptr(GError) error = NULL;
    struct rename_result result;
    if (!recording_name_again(path, debug_paths, &result, &error))
        return print_failure(error);
    g_autoptr(GPtrArray) problems = result.problems;
    for (guint i = 0; i < problems->len; i++)
        print_message("%s", (const char *)problems->pdata[i]);
    print_message("%s: better names for %zu of %zu addresses", path, result.improved,
                  result.addresses);
    return problems->len && !result.improved ? EXIT_OWN_FAILURE : EXIT_SUCCESS;
}

static int run_symbolize(int argc, char **argv)
{
    const struct argp argp = {
        .options = OPTIONS,
        .parser = parse_option,
        .args_doc = "[RECORDING...]",
        .doc = "Names a recording's addresses again, with the debug files that are here now, and "
               "stores the better names in it. Only files with the right build id are used.",
    };
    g_autoptr(GPtrArray) debug_paths = g_ptr_array_new();
    struct symbolize_options options = {debug_paths,
                                        (const char *const[]){view_default_recording(), NULL}};
    argp_parse(&argp, argc, argv, 0, NULL, &options);

    g_autoptr(GError) error = NULL;
    g_autoptr(Catalog) catalog = catalog_new();
    if (debug_paths->len && !read_modules(options.recordings, catalog, &error))
        return print_failure(error);
    for (guint i = 0; i < debug_paths->len; i++)
        if (!check_debug_path(debug_paths->pdata[i], catalog, &error))
            return print_failure(error);
    g_ptr_array_add(debug_paths, NULL);

    int status = EXIT_SUCCESS;
    for (const char *const *path = options.recordings; *path; path++)
        status = name_again(*path, (const char *const *)debug_paths->pdata) ?: status;
    return status;
}

COMMAND("symbolize", "Name a recording again, with debug files", run_symbolize);
