#include "symbols/naming.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/parallel.h"
#include "base/proc.h"
#include "symbols/symbols.h"

/* Starts that differ by no more than this may be those of one process. */
enum {
    START_PRECISION_NS = 10000000
};

struct wanted_address {
    uint64_t address;
    uint32_t module;
    uint32_t location;
};

struct open_module {
    struct symbols *symbols; /* NULL until it is needed. */
    bool is_unavailable;     /* What is here now is not the code that ran. */
};

/* The addresses of one module. */
struct module_task {
    const struct wanted_address *wanted;
    size_t count;
};

struct naming_work {
    struct catalog *catalog;
    const struct naming *naming;
    GArray *tasks;
    GMutex results_lock;
    size_t improved;
};

/*
 * Whether what is here now is the code that ran. symbols_open() checks a build id; this checks the
 * `origin` of a module without one, which identifies its file or the machine's boot.
 */
static bool is_available(const struct catalog_module *module, GError **error)
{
    const char *path = module->file.path;
    if (catalog_has_own_tmp(module) && module->file.fd < 0)
        return fail(error,
                    "the /tmp of process %u is out of reach, so its generated code has no names",
                    module->pid);
    if (module->kind != MODULE_KIND_FILE) {
        g_autofree char *boot = proc_boot_id();
        return g_str_has_prefix(module->origin, boot) ||
               fail(error, "%s can be named only on the machine that ran it, until it restarts",
                    path);
    }
    /* To hold a file open does not keep it from being overwritten. */
    struct stat status;
    if ((module->file.fd >= 0 ? fstat(module->file.fd, &status) : stat(path, &status)) != 0)
        return true;
    if (!S_ISREG(status.st_mode) || !catalog_file_has_origin(&status, module->origin))
        return fail(error, "%s has changed since the run, so its functions have no names", path);
    return true;
}

static bool is_same_tmp(const struct catalog_module *one, const struct catalog_module *other)
{
    if (!catalog_has_own_tmp(one) && !catalog_has_own_tmp(other))
        return true;
    struct stat first, second;
    return fstat(one->file.fd, &first) == 0 && fstat(other->file.fd, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* When the next process started that had the pid of this anonymous code, and its /tmp; or 0. */
static int64_t successor_start(const struct catalog *catalog, const struct catalog_module *module)
{
    const size_t boot_size = strcspn(module->origin, ":");
    const int64_t own_ns = catalog_process_start(module);
    int64_t next_ns = 0;
    for (uint32_t id = 0; own_ns != 0 && id < catalog->modules->len; id++) {
        const struct catalog_module *other = catalog_module(catalog, id);
        if (other->pid != module->pid || !is_same_tmp(module, other) ||
            strncmp(other->origin, module->origin, boot_size) != 0)
            continue;
        const int64_t start_ns = catalog_process_start(other);
        if (start_ns - own_ns > START_PRECISION_NS && (next_ns == 0 || start_ns < next_ns))
            next_ns = start_ns;
    }
    return next_ns;
}

static void open_module(struct open_module *open, const struct catalog *catalog,
                        const struct catalog_module *module, const struct naming *naming,
                        GError **error)
{
    if (open->symbols != NULL || open->is_unavailable)
        return;
    if (!is_available(module, error))
        open->is_unavailable = true;
    else if (module->kind == MODULE_KIND_KERNEL)
        open->symbols = symbols_open_kernel();
    else if (module->kind == MODULE_KIND_ANONYMOUS)
        open->symbols = symbols_open_anonymous(&(struct perf_map){module->pid, module->file.fd,
                                                                  catalog_process_start(module),
                                                                  successor_start(catalog, module)},
                                               error);
    else
        open->symbols = symbols_open(&module->file, module->debug_fd, naming->debug_paths, error);
}

/* Returns whether the names improved. Too long a chain of inlined frames keeps its innermost. */
static bool keep_names(struct catalog *catalog, uint32_t location, const GArray *found)
{
    struct catalog_frame frames[CATALOG_MAX_INLINE_DEPTH];
    const uint32_t count = MIN(found->len, CATALOG_MAX_INLINE_DEPTH);
    for (uint32_t i = 0; i < count; i++) {
        const struct symbol_frame *frame =
            &g_array_index(found, struct symbol_frame, i + 1 < count ? i : found->len - 1);
        frames[i].name = catalog_intern_string(catalog, frame->name);
        frames[i].full_name = catalog_intern_string(catalog, frame->full_name);
        frames[i].file = catalog_intern_string(catalog, frame->file);
        frames[i].line = frame->line;
        frames[i].first_line = frame->first_line;
    }
    return catalog_offer_names(catalog, location, frames, count);
}

static void name_module(size_t index, void *context)
{
    struct naming_work *work = context;
    const struct module_task *task = &g_array_index(work->tasks, struct module_task, index);
    const struct catalog_module *module = catalog_module(work->catalog, task->wanted->module);
    struct open_module *open =
        &g_array_index(work->naming->modules, struct open_module, task->wanted->module);
    g_autoptr(GError) problem = NULL;
    open_module(open, work->catalog, module, work->naming, &problem);

    g_autofree char *base_name = g_path_get_basename(module->file.path);
    g_autoptr(GString) offset = g_string_new(NULL);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct symbol_frame));
    for (const struct wanted_address *wanted = task->wanted; wanted < task->wanted + task->count;
         wanted++) {
        g_array_set_size(found, 0);
        if (open->symbols != NULL) {
            symbols_lookup(open->symbols, wanted->address, found);
        } else {
            g_string_printf(offset, "%s+0x%" PRIx64, base_name, wanted->address);
            const struct symbol_frame frame = {.name = offset->str, .full_name = offset->str};
            g_array_append_val(found, frame);
        }
        g_mutex_lock(&work->results_lock);
        work->improved += keep_names(work->catalog, wanted->location, found);
        g_mutex_unlock(&work->results_lock);
    }
    if (problem != NULL) {
        g_mutex_lock(&work->results_lock);
        catalog_add_problem(work->catalog, problem->message);
        g_mutex_unlock(&work->results_lock);
    }
    if (!work->naming->keep_open)
        g_clear_pointer(&open->symbols, symbols_close);
}

static bool is_wanted(const struct catalog *catalog, const struct catalog_location *location,
                      const struct naming *naming)
{
    const struct catalog_module *module = catalog_module(catalog, location->module);
    const bool has_no_addresses = module->kind == MODULE_KIND_ANONYMOUS && *module->origin == '\0';
    if (location->frame_count > 0 && (!naming->again || has_no_addresses))
        return false;
    const bool is_shared =
        module->kind == MODULE_KIND_FILE && module->file.path[0] == '/' && module->debug_fd < 0;
    return module->kind != MODULE_KIND_MARKER && !(naming->only_local && is_shared);
}

static int by_place(const void *left, const void *right)
{
    const struct wanted_address *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static int by_size(const void *left, const void *right)
{
    const struct module_task *a = left, *b = right;
    return (a->count < b->count) - (a->count > b->count);
}

size_t naming_run(struct catalog *catalog, struct naming *naming)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&catalog->lock);
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct wanted_address));
    for (uint32_t id = naming->again ? 1 : catalog->first_unnamed; id < catalog->locations->len;
         id++) {
        const struct catalog_location *location = catalog_location(catalog, id);
        const struct wanted_address wanted = {location->address, location->module, id};
        if (is_wanted(catalog, location, naming))
            g_array_append_val(all, wanted);
    }
    if (!naming->only_local)
        catalog->first_unnamed = catalog->locations->len;
    g_array_sort(all, by_place);

    g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct module_task));
    for (uint32_t i = 0; i < all->len; i++) {
        const struct module_task task = {.wanted = &g_array_index(all, struct wanted_address, i)};
        if (i == 0 || task.wanted[-1].module != task.wanted->module)
            g_array_append_val(tasks, task);
        g_array_index(tasks, struct module_task, tasks->len - 1).count++;
    }
    g_array_sort(tasks, by_size);

    if (naming->modules == NULL)
        naming->modules = g_array_new(FALSE, TRUE, sizeof(struct open_module));
    g_array_set_size(naming->modules, catalog->modules->len);
    struct naming_work work = {.catalog = catalog, .naming = naming, .tasks = tasks};
    g_mutex_init(&work.results_lock);
    parallel_for(tasks->len, name_module, &work);
    g_mutex_clear(&work.results_lock);
    if (!naming->keep_open)
        naming_clear(naming);
    return work.improved;
}

void naming_clear(struct naming *naming)
{
    for (guint i = 0; naming->modules != NULL && i < naming->modules->len; i++)
        symbols_close(g_array_index(naming->modules, struct open_module, i).symbols);
    g_clear_pointer(&naming->modules, g_array_unref);
}

void name_all_modules(struct catalog *catalog)
{
    naming_run(catalog, &(struct naming){0});
}

void name_local_modules(struct catalog *catalog)
{
    naming_run(catalog, &(struct naming){.only_local = true});
}
