#include "report/tables/calls.h"

#include <string.h>

#include "base/memory.h"

/*
 * A row, or branch, merges the profile's nodes that one path of functions leads to; those are its
 * members. To make the next level, each member moves to its callees or to its caller, and the
 * results are grouped by function. That is done only for rows that are shown, so an inverted tree
 * is never built whole.
 */
struct branch_member {
    uint32_t node;
    uint32_t origin; /* The node whose sums it carries. Going to callers, where the path began. */
};

struct branch {
    uint32_t function;
    uint32_t count; /* Of its members, */
    uint32_t first; /* which start here in their level's array. */
    uint64_t weight;
};

struct call_tree {
    const struct profile *profile;
    enum direction direction;
    const struct view_options *options;
    bool carries_self;     /* Going up from the sampled functions, not from whole subtrees. */
    struct sums **by_node; /* For each event. */
    uint32_t *branch_of;   /* By function: scratch, and 0 between uses. */
    json_t *rows;
};

static struct sums member_sums(const struct call_tree *tree, uint32_t event,
                               struct branch_member member)
{
    struct sums sums = tree->by_node[event][member.origin];
    if (tree->carries_self)
        sums.total = sums.self;
    return sums;
}

static uint32_t function_at(const struct call_tree *tree, uint32_t node)
{
    return tree->profile->frames[tree->profile->nodes[node].frame].function;
}

static int heaviest_first(const void *left, const void *right, void *context)
{
    const struct profile *profile = context;
    const struct branch *a = left, *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(profile->functions[a->function].name, profile->functions[b->function].name);
}

/* Sorts `members` by function, and returns the groups. */
static GArray *group_by_function(const struct call_tree *tree, GArray *members)
{
    GArray *branches = g_array_new(FALSE, TRUE, sizeof(struct branch));
    g_autofree struct branch_member *unsorted =
        memory_copy(members->data, members->len * sizeof *unsorted);
    g_autofree uint32_t *indexes = g_new(uint32_t, members->len);
    for (uint32_t i = 0; i < members->len; i++) {
        const uint32_t function = function_at(tree, unsorted[i].node);
        if (tree->branch_of[function] == 0)
            tree->branch_of[function] = g_array_set_size(branches, branches->len + 1)->len;
        indexes[i] = tree->branch_of[function] - 1;
        struct branch *branch = &g_array_index(branches, struct branch, indexes[i]);
        branch->function = function;
        branch->count++;
        branch->weight += member_sums(tree, 0, unsorted[i]).total.weight;
    }
    for (uint32_t i = 0, end = 0; i < branches->len; i++) {
        struct branch *branch = &g_array_index(branches, struct branch, i);
        branch->first = end += branch->count;
        tree->branch_of[branch->function] = 0;
    }
    for (uint32_t i = members->len; i-- > 0;)
        g_array_index(members, struct branch_member,
                      --g_array_index(branches, struct branch, indexes[i]).first) = unsorted[i];
    g_array_sort_with_data(branches, heaviest_first, (void *)tree->profile);
    return branches;
}

static void add_row(const struct call_tree *tree, const struct branch *branch,
                    const struct branch_member *members, uint32_t depth)
{
    const struct profile *profile = tree->profile;
    g_autofree struct sums *sums = g_new0(struct sums, profile->event_count);
    for (uint32_t event = 0; event < profile->event_count; event++) {
        for (uint32_t i = 0; i < branch->count; i++) {
            const struct sums more = member_sums(tree, event, members[i]);
            sum_add(&sums[event].self, more.self);
            sum_add(&sums[event].total, more.total);
        }
    }
    json_t *row = row_for_function(&profile->functions[branch->function]);
    row_set_count(row, "depth", depth);
    row_add_shares(row, profile, sums);
    json_array_append_new(tree->rows, row);
}

static GArray *next_members(const struct call_tree *tree, const struct branch_member *members,
                            uint32_t count)
{
    const struct profile_node *nodes = tree->profile->nodes;
    GArray *next = g_array_sized_new(FALSE, FALSE, sizeof(struct branch_member), count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = members[i].node;
        if (tree->direction == TO_CALLEES) {
            for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
                g_array_append_vals(next, &(struct branch_member){child, child}, 1);
        } else if (nodes[node].parent != 0) {
            g_array_append_vals(next,
                                &(struct branch_member){nodes[node].parent, members[i].origin}, 1);
        }
    }
    return next;
}

/* Takes over `members`, and frees them before the last descent, so that a long chain is cheap. */
static void add_level(const struct call_tree *tree, GArray *members, uint32_t depth, bool shows_all)
{
    const struct view_options *options = tree->options;
    g_autoptr(GArray) branches = group_by_function(tree, members);
    uint32_t shown = 0;
    for (; shown < branches->len; shown++) {
        const uint64_t weight = g_array_index(branches, struct branch, shown).weight;
        if (!shows_all && (weight == 0 || sums_percent(weight, tree->profile->events[0].weight) <
                                              options->min_percent))
            break;
    }
    for (uint32_t i = 0; i < shown; i++) {
        if (options->limit > 0 && json_array_size(tree->rows) >= options->limit)
            break;
        const struct branch *branch = &g_array_index(branches, struct branch, i);
        const struct branch_member *own =
            &g_array_index(members, struct branch_member, branch->first);
        add_row(tree, branch, own, depth);
        if (options->max_depth > 0 && depth >= options->max_depth)
            continue;
        GArray *next = next_members(tree, own, branch->count);
        if (i + 1 == shown)
            g_clear_pointer(&members, g_array_unref);
        add_level(tree, next, depth + 1, false);
    }
    g_clear_pointer(&members, g_array_unref);
}

static GArray *first_members(const struct call_tree *tree, const bool *roots)
{
    const struct profile *profile = tree->profile;
    if (roots == NULL && tree->direction == TO_CALLEES)
        return next_members(tree, &(struct branch_member){0}, 1);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(struct branch_member));
    /* Only a function's outermost call counts, or recursion would count twice. */
    g_autofree uint32_t *counted_until = g_new0(uint32_t, profile->function_count);
    for (uint32_t node = 1; node < profile->node_count; node++) {
        const uint32_t function = function_at(tree, node);
        bool is_member = roots != NULL && roots[function] && node >= counted_until[function];
        for (uint32_t event = 0; roots == NULL && event < profile->event_count; event++)
            is_member |= tree->by_node[event][node].self.weight > 0;
        if (is_member) {
            counted_until[function] = profile->nodes[node].end;
            g_array_append_vals(members, &(struct branch_member){node, node}, 1);
        }
    }
    return members;
}

json_t *calls_build(const struct profile *profile, enum direction direction, const bool *roots,
                    const struct view_options *options)
{
    g_autoptr(GPtrArray) by_node = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t event = 0; event < profile->event_count; event++)
        g_ptr_array_add(by_node, sums_by_node(profile, event));
    g_autofree uint32_t *branch_of = g_new0(uint32_t, profile->function_count);
    const struct call_tree tree = {
        .profile = profile,
        .direction = direction,
        .options = options,
        .carries_self = roots == NULL && direction == TO_CALLERS,
        .by_node = (struct sums **)by_node->pdata,
        .branch_of = branch_of,
        .rows = json_array(),
    };
    add_level(&tree, first_members(&tree, roots), 0, roots != NULL);
    return tree.rows;
}

enum {
    HAS_EARLIER = 1,
    HAS_LATER = 2
};

static uint8_t *find_siblings(const json_t *rows)
{
    uint8_t *siblings = g_new0(uint8_t, json_array_size(rows) + 1);
    g_autofree size_t *latest = g_new0(size_t, PROFILE_MAX_DEPTH + 2); /* A row + 1, by depth. */
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const uint64_t depth = row_count(json_array_get(rows, i), "depth");
        if (latest[depth] != 0) {
            siblings[latest[depth] - 1] |= HAS_LATER;
            siblings[i] |= HAS_EARLIER;
        }
        latest[depth] = i + 1;
        latest[depth + 1] = 0;
    }
    return siblings;
}

struct table *calls_table(const struct profile *profile, enum direction direction,
                          const json_t *rows)
{
    struct table *table = table_new();
    table_column(table, TABLE_RIGHT, direction == TO_CALLEES ? "total" : "share");
    table_column(table, TABLE_RIGHT, "95% in");
    table_make_optional(table);
    table_column(table, TABLE_RIGHT, profile->events[0].info.name);
    row_add_event_columns(table, profile);
    if (direction == TO_CALLEES)
        table_column(table, TABLE_RIGHT, "self");
    table_column(table, TABLE_NAME,
                 direction == TO_CALLEES ? "function, then callees" : "function, then callers");

    /* An only child is not indented, or deep stacks would leave no room for names. */
    g_autofree uint8_t *siblings = find_siblings(rows);
    g_autofree size_t *indents = g_new0(size_t, PROFILE_MAX_DEPTH + 2);
    g_autoptr(GString) indent = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const uint64_t depth = row_count(row, "depth");
        row_add_share_cells(table, row, "total");
        table_cell_take(table, row_format(&profile->events[0], row_get(row, "total")));
        row_add_event_cells(table, profile, row, "total");
        if (direction == TO_CALLEES)
            table_cell(table, "%.1f%%", row_get(row, "self_percent"));

        const bool has_later = siblings[i] & HAS_LATER;
        g_string_truncate(indent, indents[depth]);
        table_cell(table, "%s%s%s", indent->str,
                   !siblings[i] ? ""
                   : has_later  ? "+ "
                                : "` ",
                   row_text(row, "name"));
        g_string_append(indent, !siblings[i] ? "" : has_later ? "| " : "  ");
        indents[depth + 1] = indent->len;
    }
    return table;
}
