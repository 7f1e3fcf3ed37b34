#include "simulation/crossing.h"

#include "core/dry_run.h"
#include "core/random.h"

struct search {
    crossing_list *found;
    const struct partition *partition;
    int rank;
    struct node_range range;
    takt_error *error;
    bool *met; /* by rank; NULL unless each peer is listed only once */
};

static bool add_crossing(const struct search *search, struct crossing crossing) {
    if (crossing.peer == search->rank || (search->met && search->met[crossing.peer]))
        return true;
    if (search->met)
        search->met[crossing.peer] = true;
    return list_push(search->found, crossing, search->error);
}

static void add_run(const struct search *search, takt_node near, takt_node far, uint32_t length) {
    while (length > 0) {
        int peer = partition_owner(search->partition, far);
        struct node_range theirs = partition_range(search->partition, peer);
        struct crossing next = {peer, near - search->range.first,
                                MIN(length, theirs.first + theirs.count - far), far};
        crossing_list *found = search->found;
        struct crossing *last = found->count ? &found->items[found->count - 1] : NULL;
        if (found->count && last->peer == peer &&
            last->first_local + last->length == next.first_local && last->far + last->length == far)
            last->length += next.length;
        else if (!add_crossing(search, next))
            return;
        near += next.length;
        far += next.length;
        length -= next.length;
    }
}

static void add_period(const struct search *search, takt_rotation rotation, takt_node base) {
    takt_node first = MAX(base, search->range.first);
    takt_node end = MIN(base + rotation.period, search->range.first + search->range.count);
    takt_node wrap = MIN(MAX(base + rotation.period - rotation.shift, first), end);
    add_run(search, first, first + rotation.shift, wrap - first);
    add_run(search, wrap, wrap + rotation.shift - rotation.period, end - wrap);
}

/* Only the periods that hold the block's two ends can reach outside it. */
static void find_by_rotation(const struct search *search, takt_rotation rotation) {
    takt_node head = search->range.first / rotation.period;
    takt_node tail = (search->range.first + search->range.count - 1) / rotation.period;
    add_period(search, rotation, head * rotation.period);
    if (tail != head)
        add_period(search, rotation, tail * rotation.period);
}

static void find_by_stepping(const struct search *search, const takt_network *network,
                             takt_port port, enum direction direction) {
    for (uint32_t done = 0; done < search->range.count; done += BATCH) {
        takt_node far[BATCH];
        takt_node first = search->range.first + done;
        uint32_t count = MIN(BATCH, search->range.count - done);
        number_nodes(first, count, far);
        (direction == OUTGOING ? takt_step : network_step_back)(network, port, far, count, far);
        for (uint32_t i = 0; i < count; i++)
            if (far[i] != TAKT_NO_NODE && !range_holds(search->range, far[i]))
                add_run(search, first + i, far[i], 1);
    }
}

/* Outside Cayley graphs, one port may lead to a node from several others, and no link need lead
 * back. So all other ranks' nodes are tried. */
static void find_senders(const struct search *search, const takt_network *network, takt_port port) {
    for (takt_node first = 0; first < network->nodes; first += BATCH) {
        takt_node near[BATCH];
        const uint32_t count = MIN(BATCH, network->nodes - first);
        network_step_range(network, port, first, count, near);
        for (uint32_t i = 0; i < count; i++)
            if (range_holds(search->range, near[i]) && !range_holds(search->range, first + i))
                add_run(search, near[i], first + i, 1);
    }
}

/* For a dry run: a random node of each `stride` in a row stands for them all. */
static void find_by_sampling(const struct search *search, const takt_network *network,
                             takt_port port, enum direction direction, uint32_t stride) {
    for (uint32_t first = 0; first < search->range.count; first += stride) {
        const uint32_t length = MIN(stride, search->range.count - first);
        const takt_node near = search->range.first + first;
        takt_node far = near + (takt_node)(hash_pair(STREAM_PLANNER, near, port) % length);
        (direction == OUTGOING ? takt_step : network_step_back)(network, port, &far, 1, &far);
        if (far != TAKT_NO_NODE && !range_holds(search->range, far) &&
            !add_crossing(search, (struct crossing){partition_owner(search->partition, far), first,
                                                    length, far}))
            return;
    }
}

static int by_far_node(const void *left, const void *right) {
    const struct crossing *a = left;
    const struct crossing *b = right;
    return (a->far > b->far) - (a->far < b->far);
}

void crossings_sort_by_far_node(crossing_list *crossings) {
    if (crossings->count > 1)
        qsort(crossings->items, crossings->count, sizeof *crossings->items, by_far_node);
}

static bool find(struct search search, const takt_network *network, takt_port port,
                 enum direction direction) {
    crossing_list *crossings = search.found;
    search.range = partition_range(search.partition, search.rank);
    takt_rotation rotation;
    crossings->count = 0;
    if (search.range.count == 0 || search.range.count == network->nodes)
        return true;
    if (network_rotation(network, port, &rotation)) {
        if (direction == INCOMING)
            rotation.shift = rotation.period - rotation.shift;
        find_by_rotation(&search, rotation);
    } else {
        const double links = (double)network->nodes * network->ports;
        if (dry_run_skips(10 * links))
            find_by_sampling(&search, network, port, direction, dry_run_stride(80 * links));
        else if (direction == INCOMING && !network_is_cayley(network))
            find_senders(&search, network, port);
        else
            find_by_stepping(&search, network, port, direction);
    }
    if (direction == INCOMING)
        crossings_sort_by_far_node(crossings);
    return error_free(search.error);
}

bool crossings_find(crossing_list *crossings, const takt_network *network, takt_port port,
                    enum direction direction, const struct partition *partition, int rank,
                    takt_error *error) {
    return find((struct search){crossings, partition, rank, .error = error}, network, port,
                direction);
}

bool crossings_find_peers(crossing_list *crossings, const takt_network *network, takt_port port,
                          enum direction direction, const struct partition *partition, int rank,
                          takt_error *error) {
    bool *met = allocate((size_t)partition->ranks, sizeof *met, error);
    find((struct search){crossings, partition, rank, .error = error, .met = met}, network, port,
         direction);
    free(met);
    return error_free(error);
}

void crossings_connect(struct exchange *exchange, const takt_network *network,
                       const struct partition *partition, takt_error *error) {
    struct peer_buffers *const sides[] = {&exchange->outgoing, &exchange->incoming};
    const bool may_differ = network_is_cayley(network) || network->one_way;
    crossing_list crossings = {0};
    for (takt_port port = 0; port < network->ports; port++)
        for (enum direction side = OUTGOING; side <= INCOMING; side++) {
            if (side == OUTGOING || may_differ)
                crossings_find_peers(&crossings, network, port, side, partition,
                                     exchange->comm->rank, error);
            for (size_t i = 0; i < crossings.count; i++)
                exchange_connect(exchange, sides[side], crossings.items[i].peer, error);
        }
    free(crossings.items);
}
