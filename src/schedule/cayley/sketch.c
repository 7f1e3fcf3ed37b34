#include "schedule/cayley/sketch.h"

#include "core/sort.h"
#include "schedule/forest/forest_schedule.h"

/* Members that only connect others are paired too, since they can give shorter paths, unless that
 * makes more than this many pairs per offset. */
enum { MOST_PAIRS = 16 };

void sketch_free(struct sketch *sketch) {
    for (enum side side = PREFIX; side <= SUFFIX; side++) {
        cover_free(&sketch->covers[side]);
        tree_free(&sketch->trees[side]);
    }
}

struct timing {
    struct workspace *workspace;
    const struct cover *cover;
    enum side side;
    uint32_t urgency;       /* of each level that hangs below a member */
    const uint32_t *depths; /* optional, by member: then arcs must lead deeper */
};

static size_t list_arcs(const void *context, uint32_t element, struct arc *arcs) {
    const struct timing *timing = context;
    const struct member *members = timing->cover->members.items;
    const takt_node *children =
        workspace_children(timing->workspace, timing->side, timing->cover->nodes.items[element]);
    size_t count = 0;
    for (takt_port port = 0; port < timing->workspace->ports; port++) {
        const uint32_t mark = timing->workspace->marks[children[port]];
        if (mark == 0 || (timing->depths && timing->depths[mark - 1] <= timing->depths[element]))
            continue;
        const uint32_t slack = members[0].height - members[mark - 1].height;
        arcs[count++] = (struct arc){mark - 1, MIN(slack, 1U << 24) * timing->urgency, port};
    }
    return count;
}

static bool grow_tree(const struct timing *timing, struct tree *tree, uint32_t seed) {
    struct workspace *workspace = timing->workspace;
    const node_list *nodes = &timing->cover->nodes;
    const struct element_set set = {(uint32_t)nodes->count, workspace->ports, list_arcs, timing};
    workspace_mark(workspace, nodes, true);
    tree_free(tree);
    if (tree_open(tree, set, seed, workspace->error))
        tree_finish(tree, workspace->error);
    workspace_mark(workspace, nodes, false);
    return error_free(workspace->error);
}

bool sketch_time(struct workspace *workspace, struct sketch *sketch, enum side side,
                 uint32_t seed) {
    const struct timing timing = {workspace, &sketch->covers[side], side, 1 + seed % 4, NULL};
    return grow_tree(&timing, &sketch->trees[side], seed);
}

static bool add_to_cover(struct cover *cover, takt_node node, uint32_t parent, takt_error *error) {
    return list_push(&cover->nodes, node, error) &&
           list_push(&cover->members, ((struct member){parent, 0, true}), error);
}

bool sketch_one_sided(struct workspace *workspace, struct sketch *sketch) {
    sketch_free(sketch);
    struct cover *all = &sketch->covers[PREFIX];
    uint32_t *depths = workspace->cosets;
    if (!add_to_cover(all, 0, 0, workspace->error) ||
        !add_to_cover(&sketch->covers[SUFFIX], 0, 0, workspace->error))
        return false;
    workspace->marks[0] = 1;
    depths[0] = 0;
    for (uint32_t i = 0; i < all->members.count && error_free(workspace->error); i++) {
        const takt_node *children = workspace_children(workspace, PREFIX, all->nodes.items[i]);
        for (takt_port port = 0; port < workspace->ports; port++)
            if (!workspace->marks[children[port]] &&
                add_to_cover(all, children[port], i, workspace->error)) {
                workspace->marks[children[port]] = 1;
                depths[all->members.count - 1] = depths[i] + 1;
            }
    }
    const struct timing timing = {workspace, all, PREFIX, 0, depths};
    return error_free(workspace->error) && grow_tree(&timing, &sketch->trees[PREFIX], 0) &&
           sketch_time(workspace, sketch, SUFFIX, 0);
}

/* The rows of one side that may be paired, the shallowest first, as depth << 32 | row. */
typedef LIST(uint64_t) row_list;

static void list_rows(const struct sketch *sketch, enum side side, bool connectors, row_list *rows,
                      takt_error *error) {
    const struct tree *tree = &sketch->trees[side];
    uint32_t *depths = allocate(tree->branches.count, sizeof *depths, error);
    for (uint32_t i = 0; depths && i < tree->branches.count; i++) {
        const struct branch *branch = &tree->branches.items[i];
        depths[i] = i == 0 ? 0 : depths[branch->parent] + 1;
        if (connectors || sketch->covers[side].members.items[branch->element].useful)
            list_push(rows, (uint64_t)depths[i] << 32 | (tree->first_row + i), error);
    }
    sort_words(rows->items, rows->count);
    free(depths);
}

/* Leaves each offset's best pair in its candidate: `parent` is the prefix's row, `gain` the
 * suffix's, and `gap` the hops plus one. */
static void choose_pairs(struct workspace *workspace, const row_list *sides,
                         const takt_node *offsets) {
    for (size_t first = 0; first < sides[PREFIX].count; first += BATCH) {
        const uint64_t *prefixes = sides[PREFIX].items + first;
        const size_t count = MIN(BATCH, sides[PREFIX].count - first);
        takt_node inverses[BATCH];
        for (size_t i = 0; i < count; i++)
            inverses[i] = network_inverse(workspace->network, offsets[(uint32_t)prefixes[i]]);
        for (size_t s = 0; s < sides[SUFFIX].count; s++) {
            const uint64_t suffix = sides[SUFFIX].items[s];
            takt_node reached[BATCH];
            workspace_multiply(workspace, inverses, count, offsets[(uint32_t)suffix], reached);
            for (size_t i = 0; i < count; i++) {
                struct candidate *best = &workspace->candidates[reached[i]];
                const uint32_t gap = (uint32_t)(prefixes[i] >> 32) + (uint32_t)(suffix >> 32) + 1;
                if (best->gap == 0 || gap < best->gap)
                    *best =
                        (struct candidate){(uint32_t)prefixes[i], gap, .gain = (uint32_t)suffix};
            }
        }
    }
}

/* One product for each suffix, with the prefixes that chose it. */
static void list_products(struct workspace *workspace, struct forest *forest) {
    const takt_node nodes = workspace->network->nodes;
    const unsigned bits = bits_for(forest->rows.count);
    uint64_t *words = allocate(2 * (size_t)nodes, sizeof *words, workspace->error);
    if (!words)
        return;
    takt_node count = 0;
    for (takt_node offset = 0; offset < nodes; offset++)
        if (in_even_stripe(offset, workspace->stripe))
            words[count++] = (uint64_t)workspace->candidates[offset].gain << bits |
                             workspace->candidates[offset].parent;
    const uint64_t *pairs = sort_by_bits(words, words + nodes, count, 0, 2 * bits);
    uint32_t product = 0;
    for (takt_node i = 0; i < count && error_free(workspace->error); i++) {
        const uint32_t suffix = (uint32_t)(pairs[i] >> bits);
        forest_add_member(forest, product, (uint32_t)(pairs[i] - ((uint64_t)suffix << bits)),
                          workspace->error);
        if (i + 1 == count || pairs[i + 1] >> bits != suffix)
            forest_add_member(forest, product++, suffix, workspace->error);
    }
    free(words);
}

struct schedule *sketch_schedule(struct workspace *workspace, struct sketch *sketch) {
    takt_error *error = workspace->error;
    struct forest forest = {.cycles = sketch_cycles(sketch), .stripe = workspace->stripe};
    struct locator locator = {0};
    row_list sides[2] = {0};
    const bool connectors =
        sketch->covers[PREFIX].nodes.count * sketch->covers[SUFFIX].nodes.count <=
        MOST_PAIRS * (size_t)workspace->network->nodes;
    for (enum side side = PREFIX; side <= SUFFIX; side++)
        if (tree_add_to(&sketch->trees[side], &forest, side == SUFFIX, error))
            list_rows(sketch, side, connectors, &sides[side], error);
    for (size_t i = 0; i < forest.rows.count; i++)
        if (forest.rows.items[i].parent != NO_ROW)
            forest.rows.items[i].port = workspace->port_ids[forest.rows.items[i].port];
    takt_node *offsets =
        error_free(error) ? forest_offsets(&forest, workspace->network, error) : NULL;
    if (offsets) {
        choose_pairs(workspace, sides, offsets);
        list_products(workspace, &forest);
    }
    free(offsets);
    free(sides[PREFIX].items);
    free(sides[SUFFIX].items);
    struct schedule *schedule =
        error_free(error) && locator_tabulate(&locator, &forest, workspace->network, error)
            ? forest_schedule(workspace->network, &forest, &locator, error)
            : NULL;
    forest_free(&forest);
    locator_free(&locator);
    return schedule;
}
