#include "engine/waves/border.h"

#include <string.h>

enum { SHORTEST_COPIED = 16 }; /* the mean run that is worth a call */

static int by_peer_and_near_node(const void *left, const void *right) {
    const struct crossing *a = left;
    const struct crossing *b = right;
    if (a->peer != b->peer)
        return a->peer - b->peer;
    return (a->first_local > b->first_local) - (a->first_local < b->first_local);
}

/* Returns how many the crossings' local nodes are. */
static size_t list_locals(const crossing_list *crossings, uint32_t *locals) {
    size_t count = 0;
    for (size_t i = 0; i < crossings->count; count += crossings->items[i++].length)
        number_nodes(crossings->items[i].first_local, crossings->items[i].length, locals + count);
    return count;
}

/* Joins successive crossings of one peer: all, or only those whose local nodes adjoin. */
static void join(crossing_list *crossings, bool all) {
    size_t kept = 1;
    for (size_t i = 1; i < crossings->count; i++) {
        struct crossing *last = &crossings->items[kept - 1];
        const struct crossing next = crossings->items[i];
        if (next.peer == last->peer &&
            (all || next.first_local == last->first_local + last->length))
            last->length += next.length;
        else
            crossings->items[kept++] = next;
    }
    crossings->count = kept;
}

static void plan_gathering(struct border *border, uint32_t local_nodes, uint32_t *sources,
                           takt_error *error) {
    crossing_list *crossings = &border->outgoing;
    crossings_sort_by_far_node(crossings);
    list_locals(crossings, sources);
    join(crossings, true);
    border->gatherers = allocate(crossings->count, sizeof *border->gatherers, error);
    for (size_t i = 0; border->gatherers && i < crossings->count;
         sources += crossings->items[i++].length)
        shuffler_init(&border->gatherers[i], sources, crossings->items[i].length, local_nodes,
                      error);
}

static void plan_placing(struct border *border, uint32_t *scratch, takt_error *error) {
    crossing_list *crossings = &border->incoming;
    qsort(crossings->items, crossings->count, sizeof *crossings->items, by_peer_and_near_node);
    join(crossings, false);
    const size_t tags = list_locals(crossings, scratch);
    if (tags >= SHORTEST_COPIED * crossings->count ||
        !(border->places = allocate(tags, sizeof *border->places, error)))
        return;
    memcpy(border->places, scratch, tags * sizeof *scratch);
    join(crossings, true);
}

/* Sizes each buffer for its fullest cycle: `count` sums the ports that may work at once. */
static bool make_room(struct simulation *simulation, struct peer_buffers *side,
                      const crossing_list *crossings, unsigned waves) {
    for (size_t i = 0; i < crossings->count; i++) {
        const struct crossing crossing = crossings->items[i];
        if (!exchange_connect(&simulation->exchange, side, crossing.peer, simulation->error))
            return false;
        struct peer_buffer *box = buffer_for(side, crossing.peer);
        const size_t bytes = sizeof(takt_node) * crossing.length * waves;
        if (!list_reserve(&box->bytes, bytes, simulation->error))
            return false;
        box->bytes.count += bytes;
        box->room = MAX(box->room, box->bytes.count);
    }
    return true;
}

bool border_init(struct border *border, struct simulation *simulation, takt_port port,
                 unsigned waves, uint32_t *scratch) {
    const takt_network *network = simulation->network;
    const struct partition *partition = &simulation->partition;
    const int rank = simulation->comm->rank;
    takt_error *error = simulation->error;
    if (!crossings_find(&border->outgoing, network, port, OUTGOING, partition, rank, error) ||
        !crossings_find(&border->incoming, network, port, INCOMING, partition, rank, error))
        return false;
    /* A port permutes the nodes, so as many tags come as go. */
    if (border->outgoing.count > 0 && !network_rotation(network, port, &(takt_rotation){0})) {
        plan_gathering(border, simulation->range.count, scratch, error);
        plan_placing(border, scratch, error);
    }
    return error_free(error) &&
           make_room(simulation, &simulation->exchange.outgoing, &border->outgoing, waves) &&
           make_room(simulation, &simulation->exchange.incoming, &border->incoming, waves);
}

void border_free(struct border *border) {
    for (size_t i = 0; border->gatherers && i < border->outgoing.count; i++)
        shuffler_free(&border->gatherers[i]);
    free(border->gatherers);
    free(border->places);
    free(border->outgoing.items);
    free(border->incoming.items);
}

/* For long runs, the C library writes whole lines of the cache without first fetching them from the
 * other core. */
void border_send(const struct border *border, struct exchange *exchange, const takt_node *tags) {
    for (size_t i = 0; i < border->outgoing.count; i++) {
        const struct crossing crossing = border->outgoing.items[i];
        struct peer_buffer *box = buffer_for(&exchange->outgoing, crossing.peer);
        takt_node *sent = (void *)(box->bytes.items + box->bytes.count);
        if (border->gatherers)
            shuffler_apply(&border->gatherers[i], tags, sent);
        else
            memcpy(sent, tags + crossing.first_local, crossing.length * sizeof *tags);
        box->bytes.count += crossing.length * sizeof *tags;
        box->due = true;
    }
    for (size_t i = 0; i < border->incoming.count; i++) {
        struct peer_buffer *box = buffer_for(&exchange->incoming, border->incoming.items[i].peer);
        box->bytes.count += border->incoming.items[i].length * sizeof *tags;
        box->due = true;
    }
}

void border_receive(const struct border *border, struct exchange *exchange, takt_node *tags) {
    const uint32_t *places = border->places;
    for (size_t i = 0; i < border->incoming.count; i++) {
        const struct crossing crossing = border->incoming.items[i];
        struct peer_buffer *box = buffer_for(&exchange->incoming, crossing.peer);
        const takt_node *received = (const void *)(box->bytes.items + box->taken);
        box->taken += crossing.length * sizeof *tags;
        if (!places) {
            memcpy(tags + crossing.first_local, received, crossing.length * sizeof *tags);
            continue;
        }
#pragma GCC unroll 8
        for (size_t k = 0; k < crossing.length; k++)
            tags[places[k]] = received[k];
        places += crossing.length;
    }
}
