/* Tarjan's algorithm, with an explicit stack. */
#include "network/reach.h"

#include "core/dry_run.h"
#include "core/progress.h"
#include "core/sharing.h"
#include "core/sort.h"

enum { TO_LARGEST = 1, FROM_LARGEST = 2, QUEUED = 4, LINKED = 8 };

/* During the search, `component` holds 0 for a new node, then its position on the stack plus one,
 * and at last its component with this bit. */
#define CLOSED 0x80000000U

struct frame {
    takt_node node;
    uint32_t low; /* the lowest stack position that it is known to reach */
    takt_port port;
};

struct search {
    struct reach *reach;
    const takt_network *network;
    const takt_dead_links *dead;
    struct frame *frames;
    takt_node *stack;
    uint32_t depth, height, visited;
    struct progress progress;
};

static void enter(struct search *search, takt_node node) {
    search->stack[search->height++] = node;
    search->reach->component[node] = search->height;
    search->frames[search->depth++] = (struct frame){node, search->height, 0};
    progress_count(&search->progress, ++search->visited);
}

static void close_component(struct search *search, uint32_t position) {
    struct reach *reach = search->reach;
    if (search->height - position + 1 > reach->largest_size) {
        reach->largest_size = search->height - position + 1;
        reach->largest = reach->count;
    }
    while (search->height >= position)
        reach->component[search->stack[--search->height]] = CLOSED | reach->count;
    reach->count++;
}

static void search_from(struct search *search, takt_node root) {
    const uint32_t *marks = search->reach->component;
    enter(search, root);
    while (search->depth > 0) {
        struct frame *top = &search->frames[search->depth - 1];
        if (top->port < search->network->ports) {
            const takt_node far =
                live_neighbour(search->network, search->dead, top->node, top->port++);
            if (far != TAKT_NO_NODE && marks[far] == 0)
                enter(search, far);
            else if (far != TAKT_NO_NODE)
                top->low = MIN(top->low, marks[far]);
            continue;
        }
        search->depth--;
        if (top->low == marks[top->node])
            close_component(search, top->low);
        else
            top[-1].low = MIN(top[-1].low, top->low);
    }
}

static void note_link(struct reach *reach, takt_node from, takt_node to, takt_error *error) {
    if (from == TAKT_NO_NODE || to == TAKT_NO_NODE)
        return;
    const uint32_t ends[] = {reach->component[from], reach->component[to]};
    reach->sides[ends[0]] |= LINKED;
    reach->sides[ends[1]] |= LINKED;
    if (ends[0] != ends[1])
        (void)list_push(&reach->bridges, (uint64_t)ends[0] << 32 | ends[1], error);
}

/* In a Cayley graph, only the nodes outside the largest component need to be visited. */
static void find_bridges(const struct search *search, takt_error *error) {
    struct reach *reach = search->reach;
    const takt_network *network = search->network;
    const bool steps_back = network_is_cayley(network);
    reach->sides[reach->largest] = reach->largest_size > 1 ? LINKED : 0;
    for (takt_node node = 0; node < network->nodes && reach->count > 1; node++) {
        if (steps_back && reach_in_largest(reach, node))
            continue;
        for (takt_port port = 0; port < network->ports; port++) {
            note_link(reach, node, live_neighbour(search->network, search->dead, node, port),
                      error);
            takt_node sender = TAKT_NO_NODE;
            if (steps_back)
                network_step_back(network, port, &node, 1, &sender);
            if (steps_back && reach_in_largest(reach, sender))
                note_link(reach, sender,
                          live_neighbour(search->network, search->dead, sender, port), error);
        }
    }
    sort_words(reach->bridges.items, reach->bridges.count);
}

static void find_sides(struct reach *reach) {
    const uint64_t *bridges = reach->bridges.items;
    uint8_t *sides = reach->sides;
    sides[reach->largest] |= TO_LARGEST | FROM_LARGEST;
    for (size_t i = 0; i < reach->bridges.count; i++)
        sides[bridges[i] >> 32] |= sides[(uint32_t)bridges[i]] & TO_LARGEST;
    for (size_t i = reach->bridges.count; i-- > 0;)
        sides[(uint32_t)bridges[i]] |= sides[bridges[i] >> 32] & FROM_LARGEST;
    for (uint32_t i = 0; i < reach->count; i++)
        reach->dead_nodes += !(sides[i] & LINKED);
}

struct reach *reach_open(const takt_network *network, const takt_dead_links *dead,
                         takt_error *error) {
    const size_t nodes = network->nodes;
    const double kept = (double)nodes * sizeof(uint32_t);
    const double stacks = (double)nodes * (sizeof(struct frame) + sizeof(takt_node));
    if (dry_run_forgoes(8.0 * (double)nodes * network->ports,
                        (struct footprint){kept, kept + stacks}))
        return NULL;
    struct reach *reach = allocate(1, sizeof *reach, error);
    struct search search = {reach,
                            network,
                            dead,
                            allocate(nodes, sizeof *search.frames, error),
                            allocate(nodes, sizeof *search.stack, error),
                            .progress =
                                progress_begin("finding what is connected", network->nodes)};
    if (error_free(error) && (reach->component = allocate(nodes, sizeof(uint32_t), error))) {
        for (takt_node node = 0; node < nodes; node++) {
            if (reach->component[node] == 0)
                search_from(&search, node);
        }
        for (takt_node node = 0; node < nodes; node++)
            reach->component[node] &= ~CLOSED;
        reach->sides = allocate(reach->count, sizeof *reach->sides, error);
        reach->queue = allocate(reach->count, sizeof *reach->queue, error);
    }
    free(search.frames);
    free(search.stack);
    if (!error_free(error) || !reach->component) {
        reach_free(reach);
        return NULL;
    }
    find_bridges(&search, error);
    find_sides(reach);
    /* Zeros that were never written take no memory. */
    uint32_t *zeros = reach->count == 1 ? allocate(nodes, sizeof *zeros, &(takt_error){0}) : NULL;
    if (zeros) {
        free(reach->component);
        reach->component = zeros;
    }
    return reach;
}

struct reach *reach_open_shared(const takt_network *network, const takt_dead_links *dead,
                                takt_error *error) {
    const bool builds = sharing_begin(error);
    struct reach *reach =
        builds ? reach_open(network, dead, error) : allocate(1, sizeof *reach, error);
    if (sharing_copy(reach, sizeof *reach, error) && reach) {
        sharing_move(&reach->component, network->nodes * sizeof *reach->component, error);
        sharing_move_list(&reach->bridges, error);
        if (!builds) { /* searches write to these */
            reach->sides = allocate(reach->count, sizeof *reach->sides, error);
            reach->queue = allocate(reach->count, sizeof *reach->queue, error);
        }
        sharing_copy(reach->sides, reach->count * sizeof *reach->sides, error);
    }
    if (sharing_end(error))
        return reach;
    reach_free(reach);
    return NULL;
}

void reach_free(struct reach *reach) {
    if (!reach)
        return;
    sharing_free(reach->component);
    sharing_free(reach->bridges.items);
    free(reach->sides);
    free(reach->queue);
    free(reach);
}

static bool search_bridges(struct reach *reach, uint32_t from, uint32_t to) {
    const uint64_t *bridges = reach->bridges.items;
    size_t count = 0;
    reach->queue[count++] = from;
    for (size_t next = 0; next < count && !(reach->sides[to] & QUEUED); next++) {
        const uint64_t near = reach->queue[next];
        for (size_t i = lower_bound(bridges, reach->bridges.count, near << 32 | to);
             i < reach->bridges.count && bridges[i] >> 32 == near; i++) {
            const uint32_t far = (uint32_t)bridges[i];
            if (!(reach->sides[far] & QUEUED))
                reach->queue[count++] = far;
            reach->sides[far] |= QUEUED;
        }
    }
    const bool found = reach->sides[to] & QUEUED;
    while (count > 0)
        reach->sides[reach->queue[--count]] &= (uint8_t)~QUEUED;
    return found;
}

bool reach_has_path(struct reach *reach, takt_node from, takt_node to) {
    if (!reach || reach->count == 1 || reach->component[from] == reach->component[to])
        return true;
    const uint8_t near = reach->sides[reach->component[from]];
    const uint8_t far = reach->sides[reach->component[to]];
    if (near & TO_LARGEST && far & FROM_LARGEST)
        return true;
    /* A path would hand the far end's way into the largest to the near end, and likewise back. */
    if (far & ~near & TO_LARGEST || near & ~far & FROM_LARGEST)
        return false;
    return search_bridges(reach, reach->component[from], reach->component[to]);
}
