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

static struct unwind_mapping *mapping_at(const GArray *space, guint index)
{
    return &g_array_index(space, struct unwind_mapping, index);
}

/* The index of the first mapping that ends above `address`. */
static guint first_above(const GArray *space, uint64_t address)
{
    guint low = 0;
    for (guint high = space->len; low < high;) {
        const guint middle = (low + high) / 2;
        if (mapping_at(space, middle)->end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool address_space_find(const GArray *space, uint64_t address, struct unwind_mapping *found)
{
    const guint index = first_above(space, address);
    if (index == space->len || mapping_at(space, index)->start > address)
        return false;
    *found = *mapping_at(space, index);
    return true;
}

void address_space_put(GArray *space, struct unwind_mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    const guint first = first_above(space, mapping.start);
    guint end = first;
    while (end < space->len && mapping_at(space, end)->start < mapping.end)
        end++;
    struct unwind_mapping pieces[3];
    guint count = 0;
    if (end > first && mapping_at(space, first)->start < mapping.start) {
        pieces[count] = *mapping_at(space, first);
        pieces[count++].end = mapping.start;
    }
    if (mapping.module != UNWIND_NO_MODULE)
        pieces[count++] = mapping;
    if (end > first && mapping_at(space, end - 1)->end > mapping.end) {
        pieces[count] = *mapping_at(space, end - 1);
        pieces[count++].start = mapping.end;
    }
    if (end > first)
        g_array_remove_range(space, first, end - first);
    g_array_insert_vals(space, first, pieces, count);
}

void address_space_add(GArray *space, struct modules *modules, uint32_t pid,
                       const struct proc_mapping *mapped)
{
    struct unwind_mapping mapping = {mapped->start, mapped->end, .module = UNWIND_NO_MODULE};
    modules_identify(modules, pid, mapped, &mapping);
    address_space_put(space, mapping);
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
