#include "symbols/dwarf/entries.h"

#include <dwarf.h>

enum {
    MAX_REFERENCES = 8
};

struct entries {
    struct sections *sections;
    GHashTable *children; /* An entry's place in memory -> GArray of Dwarf_Die */
};

struct entries *entries_new(struct sections *sections)
{
    struct entries *entries = g_new(struct entries, 1);
    *entries = (struct entries){
        sections, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return entries;
}

/* Replaces *die with the entry that its attribute `name` refers to, if it has one. */
static bool follow(struct entries *entries, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    if (!dwarf_attr(die, name, &reference))
        return false;
    if (reference.form == DW_FORM_ref_addr) {
        /* It may lead to a unit that is not inflated yet. libdw has no call for the bare offset. */
        Dwarf_Attribute as_number = reference;
        as_number.form = DW_FORM_data4;
        Dwarf_Word offset;
        if (dwarf_formudata(&as_number, &offset) == 0)
            sections_need_unit(entries->sections, offset);
    }
    if (!dwarf_formref_die(&reference, &target))
        return false;
    *die = target;
    return true;
}

Dwarf_Die entries_origin(struct entries *entries, Dwarf_Die *copy)
{
    Dwarf_Die die = *copy;
    for (int i = 0; i < MAX_REFERENCES && follow(entries, &die, DW_AT_abstract_origin); i++)
        ;
    return die;
}

struct declaration entries_declaration(struct entries *entries, Dwarf_Die *start)
{
    struct declaration found = {.die = *start};
    Dwarf_Attribute value;
    for (int i = 0; i < MAX_REFERENCES; i++) {
        found.name = found.name ?: dwarf_formstring(dwarf_attr(&found.die, DW_AT_name, &value));
        found.symbol =
            found.symbol
                ?: dwarf_formstring(dwarf_attr(&found.die, DW_AT_linkage_name, &value)
                                        ?: dwarf_attr(&found.die, DW_AT_MIPS_linkage_name, &value));
        if (!follow(entries, &found.die, DW_AT_abstract_origin) &&
            !follow(entries, &found.die, DW_AT_specification))
            break;
    }
    return found;
}

uint32_t entries_declared(struct entries *entries, Dwarf_Die *origin, unsigned name)
{
    Dwarf_Die die = *origin;
    Dwarf_Attribute value;
    Dwarf_Word number = 0;
    for (int i = 0; i < MAX_REFERENCES; i++)
        if (dwarf_formudata(dwarf_attr(&die, name, &value), &number) == 0 ||
            !follow(entries, &die, DW_AT_specification))
            break;
    return (uint32_t)number;
}

const GArray *entries_children(struct entries *entries, Dwarf_Die *parent)
{
    GArray *children = g_hash_table_lookup(entries->children, parent->addr);
    if (!children) {
        children = g_array_new(false, false, sizeof(Dwarf_Die));
        Dwarf_Die child;
        for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
            g_array_append_val(children, child);
        g_hash_table_insert(entries->children, parent->addr, children);
    }
    return children;
}

/* The child of `parent` that is or holds `target`, or NULL. */
static const Dwarf_Die *child_towards(struct entries *entries, Dwarf_Die *parent,
                                      const Dwarf_Die *target)
{
    const GArray *children = entries_children(entries, parent);
    guint low = 0, high = children->len;
    while (low < high) {
        const guint middle = (low + high) / 2;
        if (g_array_index(children, Dwarf_Die, middle).addr <= target->addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &g_array_index(children, Dwarf_Die, low - 1) : NULL;
}

/* Entries do not know their parents, so this comes down from the unit. */
bool entries_parent(struct entries *entries, Dwarf_Die *die, Dwarf_Die *parent)
{
    if (!dwarf_diecu(die, parent, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_DWARF_DEPTH; depth++) {
        const Dwarf_Die *child = child_towards(entries, parent, die);
        if (!child || child->addr == die->addr)
            return child && depth > 0;
        *parent = *child;
    }
    return false;
}

bool entries_enclosing_function(struct entries *entries, Dwarf_Die *die)
{
    for (Dwarf_Die inner = *die; entries_parent(entries, &inner, die); inner = *die)
        if (dwarf_tag(die) == DW_TAG_subprogram)
            return true;
    return false;
}

void entries_free(struct entries *entries)
{
    g_hash_table_unref(entries->children);
    g_free(entries);
}
