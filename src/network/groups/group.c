/* Node t * |H| + h is the product of member h of a small subgroup H and the leader of coset t.
 * If leader t times g is node (t', h'), then node (t, h) times g is (t', h h'). So H's
 * multiplication table and one entry per coset stand in for a table of all the nodes. */
#include "network/groups/group.h"

#include "core/lanes.h"
#include "core/text.h"
#include "network/families.h"

#include <string.h>

enum { LARGEST_SUBGROUP = 1024, MOST_SYMBOLS = 12, MOST_MOVED_COSETS = 4 * BATCH };
_Static_assert((int)MOST_SYMBOLS <= MAX_SYMMETRIC_POINTS, "a chain can number their orders");
#define MAX_TABLE_BYTES 1073741824.0

/* What a right factor does to a coset: `first` is the new coset's first node. */
struct coset_move {
    uint32_t first, row;
};

struct group {
    struct chain *chain;
    uint32_t members, cosets;
    takt_divider by_members;
    uint16_t *products; /* [b * members + a] is a times b */
    uint16_t *inverses;
    point *member_images, *leader_images;
    point *leader_origins;    /* for each leader, the point that it sends to each level's base */
    struct coset_move *moves; /* for each port and coset */
};

/* `elements` are permutations that lie end to end. For up to BATCH of them, this replaces each
 * index by the number of its product with `factor`. */
static void multiply_all(const struct chain *chain, const point *elements, uint32_t *indices,
                         size_t count, const point *factor) {
    point images[MAX_CHAIN][BATCH];
    for (size_t i = 0; i < count; i++)
        indices[i] *= (uint32_t)chain->points;
    for (unsigned at = 0; at < chain->depth; at++) {
        const point *of_base = elements + chain->levels[at].base;
#pragma GCC unroll 4
        SCALAR_LOOP(i, count)
            images[at][i] = factor[of_base[indices[i]]];
    }
    chain_numbers(chain, images, count, indices);
}

/* For up to BATCH cosets. `nodes` comes with their numbers, which are overwritten. */
ALWAYS_INLINE void move_listed(const struct group *group, uint32_t *nodes, size_t count,
                               const point *factor, struct coset_move *moves) {
    multiply_all(group->chain, group->leader_images, nodes, count, factor);
    for (size_t i = 0; i < count; i++) {
        const uint32_t start = divide(nodes[i], group->by_members) * group->members;
        moves[i] = (struct coset_move){start, (nodes[i] - start) * group->members};
    }
}

static void move_cosets(const struct group *group, uint32_t first, size_t count,
                        const point *factor, struct coset_move *moves) {
    uint32_t cosets[BATCH];
    number_nodes(first, count, cosets);
    move_listed(group, cosets, count, factor, moves);
}

static void tabulate_subgroup(struct group *group) {
    const size_t points = group->chain->points;
    const uint32_t members = group->members;
    for (uint32_t h = 0; h < members; h++)
        chain_element(group->chain, h, group->member_images + h * points);
    for (uint32_t b = 0; b < members; b++)
        for (uint32_t first = 0; first < members; first += BATCH) {
            uint32_t products[BATCH];
            const size_t count = MIN(BATCH, members - first);
            number_nodes(first, count, products);
            multiply_all(group->chain, group->member_images, products, count,
                         group->member_images + b * points);
            for (size_t i = 0; i < count; i++) {
                group->products[b * members + first + i] = (uint16_t)products[i];
                if (products[i] == 0)
                    group->inverses[b] = (uint16_t)(first + i);
            }
        }
}

static void tabulate_cosets(struct group *group, const point *generators, size_t ports) {
    const struct chain *chain = group->chain;
    for (size_t t = 0; t < group->cosets; t++) {
        point *leader = group->leader_images + t * chain->points;
        point inverse[MAX_POINTS];
        chain_element(chain, (uint32_t)t * group->members, leader);
        invert_permutation(leader, chain->points, inverse);
        for (unsigned at = 0; at < chain->depth; at++)
            group->leader_origins[t * chain->depth + at] = inverse[chain->levels[at].base];
    }
    for (size_t port = 0; port < ports; port++)
        for (uint32_t t = 0; t < group->cosets; t += BATCH)
            move_cosets(group, t, MIN(BATCH, group->cosets - t), generators + port * chain->points,
                        group->moves + port * group->cosets + t);
}

static bool tabulate(takt_network *network, const point *generators, size_t ports,
                     takt_error *error) {
    struct group *group = network->data;
    const struct chain *chain = group->chain;
    if (!takt_network_set_size(network, chain_order(chain, 0), ports, error))
        return false;
    /* H's table should stay small beside the work of any run on the network. */
    uint64_t members = network->nodes;
    for (unsigned at = 1; members > LARGEST_SUBGROUP || members * members > 16ULL * network->nodes;)
        members = chain_order(chain, at++);
    group->members = (uint32_t)members;
    group->by_members = divider_for(group->members);
    const size_t cosets = group->cosets = network->nodes / group->members;
    const double bytes = (double)cosets * (double)((chain->points + chain->depth) * sizeof(point) +
                                                   ports * sizeof *group->moves);
    if (bytes > MAX_TABLE_BYTES)
        return refuse(error,
                      "network '%s' has %u nodes and needs %s of tables, past the limit of %s; "
                      "choose a smaller group, or let it act on fewer points",
                      network->name, network->nodes, format_bytes(bytes).text,
                      format_bytes(MAX_TABLE_BYTES).text);
    group->products = allocate(members * members, sizeof *group->products, error);
    group->inverses = allocate(members, sizeof *group->inverses, error);
    group->member_images = allocate(members * chain->points, sizeof(point), error);
    group->leader_images = allocate(cosets * chain->points, sizeof(point), error);
    group->leader_origins = allocate(cosets * chain->depth, sizeof(point), error);
    group->moves = allocate(cosets * ports, sizeof *group->moves, error);
    if (!error_free(error))
        return false;
    tabulate_subgroup(group);
    tabulate_cosets(group, generators, ports);
    return true;
}

static struct chain *start_chain(takt_network *network, size_t points, takt_error *error) {
    struct group *group = network->data = allocate(1, sizeof *group, error);
    if (group)
        group->chain = allocate(1, sizeof *group->chain, error);
    if (!group || !group->chain)
        return NULL;
    group->chain->points = points;
    return group->chain;
}

bool group_build(takt_network *network, const point *generators, size_t ports, size_t points,
                 takt_error *error) {
    struct chain *chain = start_chain(network, points, error);
    for (size_t port = 0; chain && port < ports && error_free(error); port++)
        chain_add(chain, generators + port * points, error);
    if (chain && error_free(error) && chain_order(chain, 0) > MAX_NODES)
        return refuse(error,
                      "the generators of '%s' make a group of more than the limit of %u elements; "
                      "check them, or choose a smaller group",
                      network->name, MAX_NODES);
    return error_free(error) && tabulate(network, generators, ports, error);
}

bool group_build_symmetric(takt_network *network, const char *spec,
                           void (*change)(point *permutation, point last), takt_error *error) {
    uint64_t symbols = 0;
    if (!network_scan_size(network, &spec, "the number of symbols", 2, &symbols, error) ||
        !network_scan_end(network, spec, error))
        return false;
    if (symbols > MOST_SYMBOLS)
        return takt_network_set_size(network, UINT64_MAX, 0, error);
    struct chain *chain = start_chain(network, symbols, error);
    if (!chain || !chain_symmetric(chain, error))
        return false;
    point generators[MOST_SYMBOLS * MOST_SYMBOLS];
    for (size_t port = 0; port + 1 < symbols; port++) {
        chain_element(chain, 0, generators + port * symbols);
        change(generators + port * symbols, (point)(port + 1));
    }
    return tabulate(network, generators, symbols - 1, error);
}

void group_release(takt_network *network) {
    struct group *group = network->data;
    if (group->chain)
        chain_free(group->chain);
    free(group->chain);
    free(group->products);
    free(group->inverses);
    free(group->member_images);
    free(group->leader_images);
    free(group->leader_origins);
    free(group->moves);
}

/* `moves` are those of all cosets. */
ALWAYS_INLINE void apply_moves(const struct group group, const struct coset_move *moves,
                               const takt_node *nodes, size_t count, takt_node *out) {
    for (size_t i = 0; i < count; i++) {
        const uint32_t coset = divide(nodes[i], group.by_members);
        const struct coset_move move = moves[coset];
        out[i] = move.first + group.products[move.row + nodes[i] - coset * group.members];
    }
}

void group_step(const takt_network *network, takt_port port, const takt_node *nodes, size_t count,
                takt_node *out) {
    const struct group *group = network->data;
    apply_moves(*group, group->moves + (size_t)port * group->cosets, nodes, count, out);
}

ALWAYS_INLINE void translate_range(const struct group *group, takt_node first, size_t count,
                                   const point *factor, takt_node *out) {
    const uint32_t members = group->members;
    uint32_t coset = divide(first, group->by_members);
    for (uint32_t skipped = first - coset * members; count > 0; coset += BATCH) {
        struct coset_move moves[BATCH];
        const size_t cosets = MIN(BATCH, ceil_div(skipped + count, members));
        move_cosets(group, coset, cosets, factor, moves);
        for (size_t k = 0; k < cosets; k++, skipped = 0) {
            const size_t length = MIN(count, members - skipped);
            const uint16_t *row = group->products + moves[k].row + skipped;
            const takt_node start = moves[k].first;
            for (size_t i = 0; i < length; i++)
                out[i] = start + row[i];
            out += length;
            count -= length;
        }
    }
}

/* For up to BATCH nodes in no order. */
ALWAYS_INLINE void translate_each(const struct group *group, const takt_node *nodes, size_t count,
                                  const point *factor, takt_node *out) {
    uint32_t cosets[BATCH];
    uint32_t members[BATCH];
    struct coset_move moves[BATCH];
    for (size_t i = 0; i < count; i++) {
        cosets[i] = divide(nodes[i], group->by_members);
        members[i] = nodes[i] - cosets[i] * group->members;
    }
    move_listed(group, cosets, count, factor, moves);
    for (size_t i = 0; i < count; i++)
        out[i] = moves[i].first + group->products[moves[i].row + members[i]];
}

VECTORISED void group_translate(const takt_network *network, const takt_node *nodes,
                                takt_node offset, size_t count, takt_node *out) {
    const struct group *group = network->data;
    const size_t points = group->chain->points;
    const uint32_t coset = divide(offset, group->by_members);
    const point *member = group->member_images + (offset - coset * group->members) * points;
    point factor[MAX_POINTS];
    for (size_t i = 0; i < points; i++)
        factor[i] = group->leader_images[coset * points + member[i]];
    if (is_range(nodes, count)) {
        translate_range(group, nodes[0], count, factor, out);
    } else if (group->cosets < MIN(count, MOST_MOVED_COSETS)) {
        struct coset_move moves[MOST_MOVED_COSETS];
        for (uint32_t first = 0; first < group->cosets; first += BATCH)
            move_cosets(group, first, MIN(BATCH, group->cosets - first), factor, moves + first);
        apply_moves(*group, moves, nodes, count, out);
    } else {
        for (size_t done = 0; done < count; done += BATCH)
            translate_each(group, nodes + done, MIN(BATCH, count - done), factor, out + done);
    }
}

void group_offset(const takt_network *network, const takt_node *sources,
                  const takt_node *destinations, size_t count, takt_node *out) {
    const struct group *group = network->data;
    const size_t points = group->chain->points;
    const unsigned depth = group->chain->depth;
    const uint32_t members = group->members;
    for (size_t first = 0; first < count; first += BATCH) {
        const size_t size = MIN(BATCH, count - first);
        point images[MAX_CHAIN][BATCH];
        for (size_t i = 0; i < size; i++) {
            const uint32_t from = divide(sources[first + i], group->by_members);
            const uint32_t to = divide(destinations[first + i], group->by_members);
            const uint32_t row = (destinations[first + i] - to * members) * members;
            const uint32_t back = group->inverses[sources[first + i] - from * members];
            const point *origins = group->leader_origins + (size_t)from * depth;
            const point *between = group->member_images + group->products[row + back] * points;
            const point *leader = group->leader_images + to * points;
            for (unsigned at = 0; at < depth; at++)
                images[at][i] = leader[between[origins[at]]];
        }
        chain_numbers(group->chain, images, size, out + first);
    }
}
