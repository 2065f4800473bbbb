/* Stands in for symbols/, so that a fuzzed module path opens nothing on this machine. */

#include "symbols/symbols.h"

struct symbols *symbols_open(G_GNUC_UNUSED const struct module_file *module,
                             G_GNUC_UNUSED int debug_fd,
                             G_GNUC_UNUSED const char *const *debug_paths,
                             G_GNUC_UNUSED GError **error)
{
    return NULL;
}

struct symbols *symbols_open_anonymous(G_GNUC_UNUSED const struct perf_map *map,
                                       G_GNUC_UNUSED GError **error)
{
    return NULL;
}

struct symbols *symbols_open_kernel(void)
{
    return NULL;
}

void symbols_lookup(G_GNUC_UNUSED struct symbols *symbols, G_GNUC_UNUSED uint64_t address,
                    G_GNUC_UNUSED GArray *frames)
{
    g_assert_not_reached();
}

void symbols_close(struct symbols *symbols)
{
    g_assert(symbols == NULL);
}
