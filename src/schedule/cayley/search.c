/* The prefixes are a few cosets of a subgroup K: K s, for each s in a *shape*. A suffix b then
 * serves the whole cosets K s b, so the suffixes need only cover the cosets, which is a small
 * problem. One coset tiles the group but leaves ports idle; a trivial K keeps all ports busy but
 * covers most offsets several times. The best lies between, so the subgroups are compared by
 * successive halving: shapes change at random, and the worse half is dropped after each round. */
#include "schedule/cayley/search.h"

#include "core/progress.h"
#include "core/random.h"
#include "schedule/cayley/subgroups.h"
#include "schedule/forest/bounds.h"

#include <math.h>
#include <string.h>

enum { LARGEST_SUBGROUP = 4 /* times the root of N */, PARENTS_TRIED = 8, MOST_ANCHORS = 24 };

struct shape_coset {
    takt_node node, parent;
    takt_port port; /* TAKT_NO_PORT if it did not grow from a parent */
};

typedef LIST(struct shape_coset) coset_list;

struct contender {
    const struct subgroup *subgroup;
    coset_list shape;
    uint64_t score;   /* cycles << 32 | rows, of the best shape so far */
    double imbalance; /* its suffix tree's cycles over its prefix tree's */
};

struct search {
    struct workspace *workspace;
    const struct subgroup *labelled;
    struct sketch trial, *best;
    uint64_t best_score, draws;
    uint64_t budget, most_work;
    struct progress progress;
    uint32_t bound;
    double prefixes;                 /* how many to start with */
    coset_list shape;                /* the one being tried */
    struct contender best_contender; /* whose sketch is the best */
    node_list inverses, targets;
};

static uint32_t draw(struct search *search, size_t below) {
    return (uint32_t)(hash_pair(STREAM_PLANNER, search->draws++, 0) % below);
}

/* Whether a schedule is known: one found here, or the one to beat. */
static bool has_schedule(const struct search *search) {
    return search->best_score >> 32 < MAX_CYCLES;
}

static bool is_over(struct search *search) {
    progress_update(&search->progress, (double)search->workspace->work);
    return search->best_score >> 32 <= search->bound || !error_free(search->workspace->error) ||
           search->workspace->work > search->most_work;
}

static struct cover_task task_for(struct search *search, enum side side, uint64_t score) {
    static const double depth_costs[] = {0.004, 0.02, 0.06, 0.2};
    /* The matching evens out loads, and pruning lowers them. */
    const uint64_t most_load = (score >> 32) + (score >> 34) + 2;
    return (struct cover_task){.side = side,
                               .most_load = (uint32_t)MIN(most_load, UINT32_MAX),
                               .most_work = search->most_work,
                               .key = search->draws,
                               .depth_cost = depth_costs[draw(search, COUNT_OF(depth_costs))]};
}

/* Joins the shape's cosets to the root. */
static bool grow_prefixes(struct search *search, const struct contender *contender) {
    struct workspace *workspace = search->workspace;
    const node_list *members = &contender->subgroup->inverses;
    node_list *targets = &search->targets;
    targets->count = 0;
    if (!list_reserve(targets, members->count * search->shape.count, workspace->error))
        return false;
    for (size_t i = 0; i < search->shape.count; i++, targets->count += members->count)
        workspace_multiply(workspace, members->items, members->count, search->shape.items[i].node,
                           targets->items + targets->count);
    struct cover_task task = task_for(search, PREFIX, contender->score);
    task.shape_inverses = &(takt_node){0};
    task.shape_size = task.first_label = 1;
    task.labels = workspace->marks;
    task.end_label = (uint32_t)targets->count + 1;
    workspace_mark(workspace, targets, true);
    const bool grown = cover_grow(workspace, &task, &search->trial.covers[PREFIX]);
    workspace_mark(workspace, targets, false);
    return grown && sketch_time(workspace, &search->trial, PREFIX, draw(search, UINT32_MAX));
}

static bool grow_suffixes(struct search *search, const struct contender *contender) {
    struct workspace *workspace = search->workspace;
    const uint64_t spent = (uint64_t)search->trial.trees[PREFIX].cycles << 32;
    search->inverses.count = 0;
    for (size_t i = 0; i < search->shape.count; i++)
        list_push(&search->inverses,
                  network_inverse(workspace->network, search->shape.items[i].node),
                  workspace->error);
    if (spent > contender->score || !error_free(workspace->error))
        return false;
    struct cover_task task = task_for(search, SUFFIX, contender->score - spent);
    task.shape_inverses = search->inverses.items;
    task.shape_size = (uint32_t)search->inverses.count;
    task.labels = workspace->cosets;
    task.first_label = workspace->idle_cosets;
    task.end_label = workspace->network->nodes / (uint32_t)contender->subgroup->members.count;
    return cover_grow(workspace, &task, &search->trial.covers[SUFFIX]) &&
           sketch_time(workspace, &search->trial, SUFFIX, draw(search, UINT32_MAX));
}

static void copy_shape(coset_list *to, const coset_list *from, takt_error *error) {
    to->count = 0;
    for (size_t i = 0; i < from->count; i++)
        list_push(to, from->items[i], error);
}

static void try_shape(struct search *search, struct contender *contender) {
    struct sketch *trial = &search->trial;
    if (!grow_prefixes(search, contender) || !grow_suffixes(search, contender))
        return;
    const uint64_t score = (uint64_t)sketch_cycles(trial) << 32 |
                           (trial->covers[PREFIX].nodes.count + trial->covers[SUFFIX].nodes.count);
    if (score <= contender->score) {
        contender->score = score;
        contender->imbalance =
            (trial->trees[SUFFIX].cycles + 1.0) / (trial->trees[PREFIX].cycles + 1);
        copy_shape(&contender->shape, &search->shape, search->workspace->error);
    }
    if (score < search->best_score) {
        const struct sketch beaten = *search->best;
        *search->best = *trial;
        *trial = beaten;
        if (!has_schedule(search))
            search->most_work =
                MIN(search->most_work, search->workspace->work + search->budget / 4);
        search->best_score = score;
        search->best_contender.subgroup = contender->subgroup;
        copy_shape(&search->best_contender.shape, &search->shape, search->workspace->error);
    }
}

static bool has_coset(const struct search *search, takt_node node) {
    const uint32_t *cosets = search->workspace->cosets;
    for (size_t i = 0; i < search->shape.count; i++)
        if (cosets[search->shape.items[i].node] == cosets[node])
            return true;
    return false;
}

/* Ports take turns to add a coset, those with the fewest first. */
static void extend_shape(struct search *search, size_t size) {
    struct workspace *workspace = search->workspace;
    coset_list *shape = &search->shape;
    uint32_t *loads = allocate(workspace->ports, sizeof *loads, workspace->error);
    for (size_t i = 0; loads && i < shape->count; i++)
        if (shape->items[i].port != TAKT_NO_PORT)
            loads[shape->items[i].port]++;
    for (size_t turns = 4 * size + workspace->ports;
         error_free(workspace->error) && shape->count < size && turns > 0; turns--) {
        takt_port port = (takt_port)draw(search, workspace->ports);
        for (takt_port other = 0; other < workspace->ports; other++)
            port = loads[other] < loads[port] ? other : port;
        loads[port]++;
        workspace->work += workspace->ports + shape->count / 4;
        for (unsigned tries = 0; tries < PARENTS_TRIED; tries++) {
            const takt_node parent = shape->items[draw(search, shape->count)].node;
            const takt_node child =
                takt_neighbour(workspace->network, parent, workspace->port_ids[port]);
            if (!has_coset(search, child) &&
                list_push(shape, ((struct shape_coset){child, parent, port}), workspace->error))
                break;
        }
    }
    free(loads);
}

static void drop_leaf(struct search *search) {
    coset_list *shape = &search->shape;
    size_t leaf = draw(search, shape->count);
    for (size_t i = leaf + 1; i < shape->count; i++)
        if (shape->items[i].parent == shape->items[leaf].node)
            leaf = i;
    memmove(shape->items + leaf, shape->items + leaf + 1,
            (--shape->count - leaf) * sizeof *shape->items);
}

static void try_change(struct search *search, struct contender *contender) {
    copy_shape(&search->shape, &contender->shape, search->workspace->error);
    const size_t before = search->shape.count;
    const size_t step = 1 + draw(search, 1 + before / 6);
    const size_t sizes[] = {before, before, before + step, before - MIN(step, before - 1),
                            (size_t)((double)before * sqrt(contender->imbalance) + 0.5)};
    const size_t size = sizes[draw(search, COUNT_OF(sizes))];
    const size_t kept = MIN(size, before - MIN(before, draw(search, 2 * step + 1)));
    while (search->shape.count > MAX(kept, 1))
        drop_leaf(search);
    extend_shape(search, size);
    try_shape(search, contender);
}

static void start_shape(struct search *search, takt_node anchor) {
    search->shape.count = 0;
    list_push(&search->shape, ((struct shape_coset){anchor, TAKT_NO_NODE, TAKT_NO_PORT}),
              search->workspace->error);
}

/* Paths to the members of a subgroup that its own ports do not generate go out and come back. A
 * coset on the way is cheaper: the best of those along the longest path. */
static takt_node find_anchor(struct search *search, const struct contender *contender) {
    const struct cover *cover = &search->trial.covers[PREFIX];
    start_shape(search, 0);
    if (contender->subgroup->connected || !grow_prefixes(search, contender))
        return 0;
    takt_node path[MOST_ANCHORS];
    size_t length = 0;
    const struct member *members = cover->members.items;
    for (uint32_t i = 1, tip = 0; i < cover->members.count && length < MOST_ANCHORS; i++)
        if (members[i].parent == tip && members[i].height + 1 == members[tip].height)
            path[length++] = cover->nodes.items[tip = i];
    takt_node best = 0;
    uint32_t fewest = search->trial.trees[PREFIX].cycles;
    for (size_t i = 0; i < length; i++) {
        const struct contender bounded = {contender->subgroup, .score = (uint64_t)fewest << 32};
        start_shape(search, path[i]);
        if (grow_prefixes(search, &bounded) && search->trial.trees[PREFIX].cycles < fewest) {
            fewest = search->trial.trees[PREFIX].cycles;
            best = path[i];
        }
    }
    return best;
}

static bool label_cosets(struct search *search, const struct subgroup *subgroup) {
    const bool ready = search->labelled == subgroup;
    search->labelled = subgroup;
    return ready || subgroup_label_cosets(search->workspace, subgroup);
}

/* On a ring, the first so many multiples of a step tile it nearly as well as a subgroup would. */
static void try_interval(struct search *search, struct contender *contender, takt_node step,
                         takt_node length) {
    start_shape(search, 0);
    for (uint64_t i = 1, node = step; i < length && node != 0;
         i++, node = (node + step) % search->workspace->network->nodes)
        list_push(&search->shape,
                  ((struct shape_coset){(takt_node)node, TAKT_NO_NODE, TAKT_NO_PORT}),
                  search->workspace->error);
    try_shape(search, contender);
}

static void try_intervals(struct search *search, struct contender *contender, double root) {
    const struct workspace *workspace = search->workspace;
    takt_node below = 1;
    takt_node above = TAKT_NO_NODE;
    takt_node unit = workspace->generators[0];
    for (takt_port port = 0; port < workspace->ports; port++) {
        const takt_node step =
            MIN(workspace->generators[port], workspace->inverse_generators[port]);
        below = step <= root ? MAX(below, step) : below;
        above = step > root ? MIN(above, step) : above;
        unit = step == 1 && unit != 1 ? workspace->generators[port] : unit;
    }
    if (unit != 1 && unit != workspace->network->nodes - 1) {
        try_interval(search, contender, unit, (takt_node)root);
        return;
    }
    try_interval(search, contender, unit, below * (takt_node)(root / below + 0.5));
    if (above <= LARGEST_SUBGROUP * root)
        try_interval(search, contender, unit, above);
}

static void try_first_shapes(struct search *search, struct contender *contender) {
    const double root = search->prefixes;
    const size_t order = contender->subgroup->members.count;
    const size_t size = (size_t)(1.2 * root / (double)order + 0.5);
    /* One that starts at twice the best is not worth finishing. */
    contender->score = MIN(search->best_score, UINT64_MAX / 2) * 2;
    if (!label_cosets(search, contender->subgroup))
        return;
    if (order == 1 && search->workspace->network->axis_count == 1)
        try_intervals(search, contender, root);
    start_shape(search, find_anchor(search, contender));
    if (size <= 2 || root < sqrt(search->workspace->network->nodes))
        try_shape(search, contender);
    if (size > 1 && !is_over(search)) {
        extend_shape(search, size);
        try_shape(search, contender);
    }
}

static int compare_contenders(const void *left, const void *right) {
    const struct contender *a = left;
    const struct contender *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return a->subgroup < b->subgroup ? -1 : 1;
}

/* Shapes of a few cosets are the quickest to try, and seldom far from the best. */
static void order_subgroups(const struct search *search, const subgroup_list *subgroups,
                            struct contender *contenders) {
    for (size_t i = 0; i < subgroups->count; i++) {
        const double ideal = search->prefixes / (subgroups->items[i].connected ? 3 : 2.25);
        const double ratio = (double)subgroups->items[i].members.count / ideal;
        contenders[i] = (struct contender){&subgroups->items[i],
                                           .score = (uint64_t)(16 * MAX(ratio, 1 / ratio))};
    }
    qsort(contenders, subgroups->count, sizeof *contenders, compare_contenders);
}

static void successive_halving(struct search *search, struct contender *contenders, size_t count) {
    struct workspace *workspace = search->workspace;
    const uint64_t budget = search->budget;
    const uint64_t start = workspace->work;
    size_t started = 0;
    for (; started < count && !is_over(search); started++) {
        if (has_schedule(search) && workspace->work - start > budget / 2)
            break;
        search->most_work = workspace->work + (has_schedule(search) ? budget / 4 : 4 * budget);
        try_first_shapes(search, &contenders[started]);
        search->most_work = UINT64_MAX;
    }
    search->most_work = start + budget;
    for (size_t left = started; left > 0 && !is_over(search); left /= 2) {
        qsort(contenders, left, sizeof *contenders, compare_contenders);
        const uint64_t share = (search->most_work - workspace->work) / (bits_for(left + 1) * left);
        for (struct contender *contender = contenders; contender < contenders + left; contender++) {
            const uint64_t end = workspace->work + share;
            if (left > 2 && share < 2ULL * workspace->network->nodes)
                break;
            while (contender->shape.count > 0 && workspace->work < end && !is_over(search) &&
                   label_cosets(search, contender->subgroup))
                try_change(search, contender);
        }
    }
}

static void adopt_if_shorter(struct search *search, enum side side) {
    struct sketch *best = search->best;
    const struct sketch trial = search->trial;
    if (trial.trees[side].cycles >= best->trees[side].cycles)
        return;
    search->trial.covers[side] = best->covers[side];
    search->trial.trees[side] = best->trees[side];
    best->covers[side] = trial.covers[side];
    best->trees[side] = trial.trees[side];
    search->best_score = (uint64_t)sketch_cycles(best) << 32;
}

/* With the shape fixed the two sides are independent, so each keeps the best of its own retries. */
static void polish(struct search *search) {
    struct contender *best_contender = &search->best_contender;
    if (!best_contender->subgroup)
        return;
    search->most_work = search->workspace->work + search->budget / 4;
    best_contender->score = 2 * search->best_score;
    copy_shape(&search->shape, &best_contender->shape, search->workspace->error);
    while (!is_over(search) && label_cosets(search, best_contender->subgroup)) {
        if (grow_prefixes(search, best_contender))
            adopt_if_shorter(search, PREFIX);
        if (grow_suffixes(search, best_contender))
            adopt_if_shorter(search, SUFFIX);
    }
}

static uint64_t budget_for(takt_node nodes) {
    return MIN(10000ULL * nodes, 15000000 + 40ULL * nodes);
}

/* Finding the diameter takes a pass over all links. In a large network it exceeds slot_bound() only
 * if the group is abelian, so others skip it. */
static uint32_t quick_bound(const takt_network *network) {
    return network->axis_count > 0 || network->nodes <= 1 << 16 ? schedule_lower_bound(network)
                                                                : slot_bound(network);
}

bool search_sketch(struct workspace *workspace, unsigned effort, uint32_t to_beat,
                   struct sketch *best) {
    const takt_node nodes = workspace->network->nodes;
    const uint32_t bound = quick_bound(workspace->network);
    /* A long, thin network gains nothing from more prefixes than a few of its cross-sections. */
    struct search search = {
        .workspace = workspace,
        .best = best,
        .best_score = (uint64_t)to_beat << 32,
        .budget = effort * budget_for(nodes),
        .most_work = UINT64_MAX,
        .progress =
            progress_begin("searching for a schedule", 1.25 * effort * (double)budget_for(nodes)),
        .bound = bound,
        .prefixes = MIN(sqrt(workspace->stripe ? nodes / 2.0 : nodes), 4.0 * nodes / bound)};
    subgroup_list subgroups = {0};
    struct contender *contenders =
        subgroups_find(workspace, (size_t)(LARGEST_SUBGROUP * sqrt(nodes)), &subgroups)
            ? allocate(subgroups.count, sizeof *contenders, workspace->error)
            : NULL;
    if (contenders) {
        order_subgroups(&search, &subgroups, contenders);
        successive_halving(&search, contenders, subgroups.count);
        polish(&search);
        for (size_t i = 0; i < subgroups.count; i++)
            free(contenders[i].shape.items);
    }
    free(contenders);
    subgroups_free(&subgroups);
    sketch_free(&search.trial);
    free(search.shape.items);
    free(search.best_contender.shape.items);
    free(search.inverses.items);
    free(search.targets.items);
    return error_free(workspace->error) && search.best_score >> 32 < to_beat;
}
