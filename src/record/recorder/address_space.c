#include "src/record/recorder/address_space.h"

struct maps_reader {
    GArray *space;
    struct modules *modules;
    uint32_t pid;
};

GArray *address_space_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct unwind_mapping));
}

void address_space_add(GArray *space, struct modules *modules, uint32_t pid,
                       const struct proc_mapping *mapped)
{
    for (guint i = space->len; i-- > 0;) {
        struct unwind_mapping *old = &g_array_index(space, struct unwind_mapping, i);
        if (old->start >= mapped->end || old->end <= mapped->start)
            continue;
        struct unwind_mapping above = *old;
        above.start = mapped->end;
        old->end = mapped->start;
        if (old->start >= old->end)
            g_array_remove_index_fast(space, i);
        if (above.start < above.end)
            g_array_append_val(space, above);
    }
    struct unwind_mapping mapping;
    if (modules_identify(modules, pid, mapped, &mapping))
        g_array_append_val(space, mapping);
}

static void add_if_code(const struct proc_mapping *mapped, void *context)
{
    const struct maps_reader *reader = context;
    if (mapped->is_executable)
        address_space_add(reader->space, reader->modules, reader->pid, mapped);
}

void address_space_read(GArray *space, struct modules *modules, uint32_t pid)
{
    g_array_set_size(space, 0);
    proc_mappings(pid, add_if_code, &(struct maps_reader){space, modules, pid});
}

bool address_space_find_mapping(struct unwind_walk *walk, uint64_t address,
                                struct unwind_mapping *found)
{
    const GArray *space = walk->context;
    for (guint i = 0; i < space->len; i++) {
        *found = g_array_index(space, struct unwind_mapping, i);
        if (address >= found->start && address < found->end)
            return true;
    }
    return false;
}
