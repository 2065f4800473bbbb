#include "report/tables/calls.h"

#include <string.h>

/* A row stands for many nodes of the profile. Its children are found only if it is shown. */
struct member {
    uint32_t node;
    uint32_t origin; /* The node whose sums it carries. */
};

struct branch {
    uint32_t function;
    uint32_t count;
    uint32_t first;
    uint64_t weight;
};

struct walk {
    const struct profile *profile;
    enum direction direction;
    const struct view_options *options;
    bool carries_self;     /* Going up from the sampled functions, not from whole subtrees. */
    struct sums **by_node; /* For each event. */
    uint32_t *branch_of;   /* By function: scratch, and 0 between uses. */
    json_t *rows;
};

static struct sums member_sums(const struct walk *walk, uint32_t event, struct member member)
{
    struct sums sums = walk->by_node[event][member.origin];
    if (walk->carries_self)
        sums.total = sums.self;
    return sums;
}

static uint32_t function_at(const struct walk *walk, uint32_t node)
{
    return walk->profile->frames[walk->profile->nodes[node].frame].function;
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
static GArray *group(const struct walk *walk, GArray *members)
{
    GArray *branches = g_array_new(FALSE, TRUE, sizeof(struct branch));
    g_autofree struct member *unsorted = g_memdup2(members->data, members->len * sizeof *unsorted);
    g_autofree uint32_t *indexes = g_new(uint32_t, members->len);
    for (uint32_t i = 0; i < members->len; i++) {
        const uint32_t function = function_at(walk, unsorted[i].node);
        if (walk->branch_of[function] == 0)
            walk->branch_of[function] = g_array_set_size(branches, branches->len + 1)->len;
        indexes[i] = walk->branch_of[function] - 1;
        struct branch *branch = &g_array_index(branches, struct branch, indexes[i]);
        branch->function = function;
        branch->count++;
        branch->weight += member_sums(walk, 0, unsorted[i]).total.weight;
    }
    for (uint32_t i = 0, end = 0; i < branches->len; i++) {
        struct branch *branch = &g_array_index(branches, struct branch, i);
        branch->first = end += branch->count;
        walk->branch_of[branch->function] = 0;
    }
    for (uint32_t i = members->len; i-- > 0;)
        g_array_index(members, struct member,
                      --g_array_index(branches, struct branch, indexes[i]).first) = unsorted[i];
    g_array_sort_with_data(branches, heaviest_first, (void *)walk->profile);
    return branches;
}

static void add_row(const struct walk *walk, const struct branch *branch,
                    const struct member *members, uint32_t depth)
{
    const struct profile *profile = walk->profile;
    g_autofree struct sums *sums = g_new0(struct sums, profile->event_count);
    for (uint32_t event = 0; event < profile->event_count; event++) {
        for (uint32_t i = 0; i < branch->count; i++) {
            const struct sums more = member_sums(walk, event, members[i]);
            sum_add(&sums[event].self, more.self);
            sum_add(&sums[event].total, more.total);
        }
    }
    json_t *row = row_for_function(&profile->functions[branch->function]);
    row_set_count(row, "depth", depth);
    row_add_shares(row, profile, sums);
    json_array_append_new(walk->rows, row);
}

static GArray *step(const struct walk *walk, const struct member *members, uint32_t count)
{
    const struct profile_node *nodes = walk->profile->nodes;
    GArray *next = g_array_sized_new(FALSE, FALSE, sizeof(struct member), count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = members[i].node;
        if (walk->direction == TO_CALLEES) {
            for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
                g_array_append_vals(next, &(struct member){child, child}, 1);
        } else if (nodes[node].parent != 0) {
            g_array_append_vals(next, &(struct member){nodes[node].parent, members[i].origin}, 1);
        }
    }
    return next;
}

/* Takes over `members`, and frees them before the last descent, so that a long chain is cheap. */
static void add_level(const struct walk *walk, GArray *members, uint32_t depth, bool shows_all)
{
    const struct view_options *options = walk->options;
    g_autoptr(GArray) branches = group(walk, members);
    uint32_t shown = 0;
    for (; shown < branches->len; shown++) {
        const uint64_t weight = g_array_index(branches, struct branch, shown).weight;
        if (!shows_all && (weight == 0 || sums_percent(weight, walk->profile->events[0].weight) <
                                              options->min_percent))
            break;
    }
    for (uint32_t i = 0; i < shown; i++) {
        if (options->limit > 0 && json_array_size(walk->rows) >= options->limit)
            break;
        const struct branch *branch = &g_array_index(branches, struct branch, i);
        const struct member *own = &g_array_index(members, struct member, branch->first);
        add_row(walk, branch, own, depth);
        if (options->max_depth > 0 && depth >= options->max_depth)
            continue;
        GArray *next = step(walk, own, branch->count);
        if (i + 1 == shown)
            g_clear_pointer(&members, g_array_unref);
        add_level(walk, next, depth + 1, false);
    }
    g_clear_pointer(&members, g_array_unref);
}

static GArray *first_members(const struct walk *walk, const bool *roots)
{
    const struct profile *profile = walk->profile;
    if (roots == NULL && walk->direction == TO_CALLEES)
        return step(walk, &(struct member){0}, 1);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(struct member));
    /* Only a function's outermost call counts, or recursion would count twice. */
    g_autofree uint32_t *counted_until = g_new0(uint32_t, profile->function_count);
    for (uint32_t node = 1; node < profile->node_count; node++) {
        const uint32_t function = function_at(walk, node);
        bool is_member = roots != NULL && roots[function] && node >= counted_until[function];
        for (uint32_t event = 0; roots == NULL && event < profile->event_count; event++)
            is_member |= walk->by_node[event][node].self.weight > 0;
        if (is_member) {
            counted_until[function] = profile->nodes[node].end;
            g_array_append_vals(members, &(struct member){node, node}, 1);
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
    const struct walk walk = {
        .profile = profile,
        .direction = direction,
        .options = options,
        .carries_self = roots == NULL && direction == TO_CALLERS,
        .by_node = (struct sums **)by_node->pdata,
        .branch_of = branch_of,
        .rows = json_array(),
    };
    add_level(&walk, first_members(&walk, roots), 0, roots != NULL);
    return walk.rows;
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
