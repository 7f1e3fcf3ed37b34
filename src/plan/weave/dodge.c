#include "plan/weave/dodge.h"

#include "core/sort.h"
#include "plan/table_plan.h"

#include <string.h>

/* With more dead links than this, none gets a detour. */
enum { MAX_DETOURS = 64 };

/* The low digits' tree and the high digits' tree. */
enum { LOW, HIGH, HALVES };

struct dodge {
    const struct network *network;
    const struct known_faults *known;
    struct draft trees; /* of the plain schedule */
    node_id *routes;    /* by row */
    node_id *inverses;  /* by row: of its parent's route */
    bool sure;

    uint32_t detour_count;
    uint64_t ends[MAX_DETOURS]; /* source << 32 | destination; in order */
    table_hop_list hops;        /* by detour and cycle */
    LIST(node_id) tails;        /* the node that each of those hops leaves */
};

bool network_can_dodge(const struct network *network) {
    return network_has_mirror(network) && network->digits[0].wiring == DIGIT_COMPLETE;
}

static void find_rows(const struct dodge *dodge, const struct departures *packets,
                      uint32_t rows[HALVES][BATCH]) {
    const struct locator *locator = &dodge->trees.locator;
    node_id routes[BATCH];
    network_route(dodge->network, packets->sources, packets->destinations, packets->count, routes);
    locator_index(locator, routes, packets->count, rows[LOW], rows[HIGH]);
    for (unsigned half = LOW; half < HALVES; half++)
        for (size_t i = 0; i < packets->count; i++)
            rows[half][i] = locator->halves.items[rows[half][i]].usual;
}

/* Climbs from `rows` to the root, and marks the packets that meet a dead link. A row's link lies at
 * the packet's end minus the row's `offsets`. */
static void climb(const struct dodge *dodge, uint32_t *rows, const node_id *ends,
                  const node_id *offsets, size_t count, bool *blocked) {
    const struct forest_row *tree = dodge->trees.forest.rows.items;
    const struct known_faults *known = dodge->known;
    uint32_t packets[BATCH];
    number_nodes(0, count, packets);
    while (count > 0) {
        node_id nodes[BATCH];
        node_id backs[BATCH];
        size_t climbing = 0;
        for (size_t i = 0; i < count; i++) {
            const uint32_t row = rows[i];
            const uint32_t packet = packets[i];
            rows[climbing] = row;
            packets[climbing] = packet;
            nodes[climbing] = ends[packet];
            backs[climbing] = offsets[row];
            climbing += tree[row].parent != NO_ROW;
        }
        count = climbing;
        network_route(dodge->network, backs, nodes, count, nodes);
        for (size_t i = 0; i < count; i++) {
            if (UNLIKELY(known_faults_suspect(known, nodes[i], tree[rows[i]].port)))
                blocked[packets[i]] |= known_dead_link(known, nodes[i], tree[rows[i]].port);
            rows[i] = tree[rows[i]].parent;
        }
    }
}

static void find_blocked(const struct dodge *dodge, const struct departures *packets,
                         enum part part, bool *blocked) {
    uint32_t rows[HALVES][BATCH];
    find_rows(dodge, packets, rows);
    memset(blocked, 0, packets->count * sizeof *blocked);
    const unsigned prefix = part == PLAIN ? LOW : HIGH;
    climb(dodge, rows[prefix], packets->sources, dodge->inverses, packets->count, blocked);
    climb(dodge, rows[!prefix], packets->destinations, dodge->routes, packets->count, blocked);
}

static bool is_blocked(const struct dodge *dodge, node_id from, node_id to, enum part part) {
    bool blocked = false;
    find_blocked(dodge, &(struct departures){1, NULL, &from, &to}, part, &blocked);
    return blocked;
}

void dodge_choose(const struct dodge *dodge, const struct departures *departures, uint8_t *parts,
                  uint32_t *detours) {
    bool blocked[BATCH];
    find_blocked(dodge, departures, PLAIN, blocked);
    memset(parts, PLAIN, departures->count);
    for (size_t i = 0; i < departures->count; i++) {
        if (!blocked[i])
            continue;
        const node_id source = departures->sources[i];
        const node_id destination = departures->destinations[i];
        const uint64_t ends = (uint64_t)source << 32 | destination;
        detours[i] = (uint32_t)lower_bound(dodge->ends, dodge->detour_count, ends);
        if (detours[i] < dodge->detour_count && dodge->ends[detours[i]] == ends)
            parts[i] = DETOUR;
        else if (!is_blocked(dodge, source, destination, MIRRORED))
            parts[i] = MIRRORED;
    }
}

struct word {
    uint32_t length;
    port_id ports[MAX_DIGITS + 1];
};

/* A hop on `first`, and then the plain or the mirrored path from `from`, where that hop leads. */
static struct word spell(const struct dodge *dodge, port_id first, node_id from, node_id to,
                         enum part part) {
    const struct forest_row *tree = dodge->trees.forest.rows.items;
    uint32_t rows[HALVES][BATCH];
    find_rows(dodge, &(struct departures){1, NULL, &from, &to}, rows);
    const unsigned prefix = part == PLAIN ? LOW : HIGH;
    struct word word = {1, {first}};
    for (uint32_t row = rows[prefix][0]; tree[row].parent != NO_ROW; row = tree[row].parent) {
        memmove(word.ports + 2, word.ports + 1, (word.length++ - 1) * sizeof *word.ports);
        word.ports[1] = tree[row].port;
    }
    for (uint32_t row = rows[!prefix][0]; tree[row].parent != NO_ROW; row = tree[row].parent)
        word.ports[word.length++] = tree[row].port;
    return word;
}

/* The shortest live way that steps aside first. It is empty if there is none. */
static struct word find_detour(const struct dodge *dodge, node_id from, node_id to) {
    struct word best = {0};
    for (port_id port = 0; port < dodge->network->ports; port++) {
        const node_id aside = network_neighbour(dodge->network, from, port);
        for (enum part part = PLAIN; part <= MIRRORED; part++) {
            if (known_dead_link(dodge->known, from, port) || is_blocked(dodge, aside, to, part))
                continue;
            const struct word word = spell(dodge, port, aside, to, part);
            if (best.length == 0 || word.length < best.length)
                best = word;
        }
    }
    return best;
}

static bool is_taken(const struct dodge *dodge, uint32_t cycle, node_id node, port_id port) {
    for (size_t i = 0; i < dodge->hops.count; i++)
        if (dodge->hops.items[i].cycle == cycle && dodge->hops.items[i].port == port &&
            dodge->tails.items[i] == node)
            return true;
    return false;
}

/* Each hop waits until no earlier detour has its link. */
static bool add_detour(struct dodge *dodge, uint64_t ends, const struct word *word,
                       struct error *error) {
    node_id node = (node_id)(ends >> 32);
    uint32_t cycle = dodge->trees.forest.cycles;
    for (uint32_t i = 0; i < word->length; i++) {
        do
            cycle++;
        while (is_taken(dodge, cycle, node, word->ports[i]));
        const struct table_hop hop = {dodge->detour_count, cycle, 0, word->ports[i]};
        if (!list_push(&dodge->hops, hop, error) || !list_push(&dodge->tails, node, error))
            return false;
        node = network_neighbour(dodge->network, node, word->ports[i]);
    }
    dodge->ends[dodge->detour_count++] = ends;
    return true;
}

/* The ends of the dead links between live nodes, in order. Stops after MAX_DETOURS + 1. */
static size_t list_ends(const struct dodge *dodge, uint64_t *ends) {
    const struct known_faults *known = dodge->known;
    size_t count = 0;
    for (size_t i = 0; i < known->links.count && count <= MAX_DETOURS; i++) {
        const uint64_t link = known->links.items[i];
        const node_id from = known_link_node(link);
        if (known_between_live_nodes(known, dodge->network, link))
            ends[count++] = (uint64_t)from << 32 |
                            network_neighbour(dodge->network, from, known_link_port(link));
    }
    sort_words(ends, count);
    return count;
}

/* Two paths with no inner node in common cannot both meet one node, or links between two. */
static bool is_one_fault(const struct dodge *dodge, const uint64_t *ends, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (ends[i] != ends[0] && ends[i] != (ends[0] << 32 | ends[0] >> 32))
            return false;
    return count <= MAX_DETOURS && dodge->known->nodes.count + (count > 0) <= 1;
}

static bool plan_detours(struct dodge *dodge, struct error *error) {
    uint64_t ends[MAX_DETOURS + 1];
    const size_t count = list_ends(dodge, ends);
    dodge->sure = is_one_fault(dodge, ends, count);
    for (size_t i = 0; count <= MAX_DETOURS && i < count; i++) {
        const node_id from = (node_id)(ends[i] >> 32);
        const node_id to = (node_id)ends[i];
        if ((i > 0 && ends[i] == ends[i - 1]) || !is_blocked(dodge, from, to, PLAIN) ||
            !is_blocked(dodge, from, to, MIRRORED))
            continue;
        const struct word word = find_detour(dodge, from, to);
        if (word.length == 0 || dodge->detour_count == dodge->network->nodes)
            dodge->sure = false;
        else if (!add_detour(dodge, ends[i], &word, error))
            return false;
    }
    return true;
}

static bool find_offsets(struct dodge *dodge, struct error *error) {
    const struct forest *forest = &dodge->trees.forest;
    dodge->routes = forest_routes(forest, dodge->network, error);
    dodge->inverses = allocate(forest->rows.count, sizeof *dodge->inverses, error);
    if (!dodge->routes || !dodge->inverses)
        return false;
    for (size_t i = 0; i < forest->rows.count; i++) {
        const uint32_t parent = forest->rows.items[i].parent;
        if (parent != NO_ROW)
            dodge->inverses[i] = network_inverse(dodge->network, dodge->routes[parent]);
    }
    return true;
}

struct dodge *dodge_open(const struct network *network, const struct known_faults *known,
                         struct error *error) {
    struct dodge *dodge = allocate(1, sizeof *dodge, error);
    if (!dodge)
        return NULL;
    *dodge = (struct dodge){.network = network, .known = known};
    if (mirror_draft(&dodge->trees, network, PLAIN, error) && find_offsets(dodge, error) &&
        plan_detours(dodge, error))
        return dodge;
    dodge_free(dodge);
    return NULL;
}

void dodge_free(struct dodge *dodge) {
    if (!dodge)
        return;
    draft_free(&dodge->trees);
    free(dodge->routes);
    free(dodge->inverses);
    free(dodge->hops.items);
    free(dodge->tails.items);
    free(dodge);
}

bool dodge_is_sure(const struct dodge *dodge) {
    return dodge->sure;
}

struct plan *dodge_detour_plan(const struct dodge *dodge, struct error *error) {
    return dodge->detour_count ? table_plan_build(&dodge->hops, dodge->network, error) : NULL;
}

bool dodge_export(const struct dodge *dodge, column_list *columns, struct error *error) {
    static const struct column_spec specs[] = {
        {"detours/source", COLUMN_U32, "The source of the packets that make this detour"},
        {"detours/destination", COLUMN_U32, "Their destination"},
        {"detours/cycle", COLUMN_U32, "The cycle of one of its hops, before any stretch"},
        {"detours/port", COLUMN_U16, "The port of that hop"}};
    const size_t count = dodge->hops.count;
    if (count == 0)
        return true;
    node_id *sources = columns_add(columns, &specs[0], count, error);
    node_id *destinations = columns_add(columns, &specs[1], count, error);
    uint32_t *cycles = columns_add(columns, &specs[2], count, error);
    port_id *ports = columns_add(columns, &specs[3], count, error);
    if (!sources || !destinations || !cycles || !ports)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct table_hop *hop = &dodge->hops.items[i];
        sources[i] = (node_id)(dodge->ends[hop->route] >> 32);
        destinations[i] = (node_id)dodge->ends[hop->route];
        cycles[i] = hop->cycle;
        ports[i] = hop->port;
    }
    return true;
}
