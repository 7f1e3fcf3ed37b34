/* A transfer of a symmetric schedule takes one port at every node, so a whole row moves as a wave
 * does. Each word that is gathered is checked as it arrives, and kept only until it is passed on.
 */
#include "engine/collectives/state.h"

enum { TILE = 2048 };

bool rows_start(struct collective_model *self) {
    struct simulation *simulation = self->model.simulation;
    const takt_network *network = simulation->network;
    for (uint32_t local = 0; local < simulation->range.count; local++)
        row_of(self, self->schedule->parts)[local] = contribution(simulation->range.first + local);
    return mover_init(&self->mover, simulation, 1, true) &&
           lookup_init(&self->lookup, kernels_best(), network, simulation->error);
}

VECTORISED static void add_row(uint32_t *restrict sum, const uint32_t *restrict addend,
                               size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        sum[i] += addend[i];
}

/* Counts the words that are `base` plus their owner, moved on by `shift` modulo `nodes`. */
VECTORISED static uint32_t count_right(const uint32_t *words, const takt_node *owners, size_t count,
                                       uint32_t shift, takt_node nodes, uint32_t base) {
    uint32_t right = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        right += words[i] - base == MIN(owners[i] + shift, owners[i] + shift - nodes);
    return right;
}

/* The same in a binary cube, where an owner is the node with the offset's bits flipped. */
VECTORISED static uint32_t count_right_in_cube(const uint32_t *words, struct node_range range,
                                               takt_node offset, uint32_t base) {
    uint32_t right = 0;
    takt_node node = range.first;
#pragma GCC unroll 4
    for (size_t i = 0; i < range.count; i++)
        right += words[i] - base == (node++ ^ offset);
    return right;
}

/* Where hops commute and the last axis is a plain ring, nodes that lie so far apart have chunks
 * whose owners do too. */
static uint32_t repeat_length(const takt_network *network) {
    const uint32_t stride = network->axis_count ? network->axes[network->axis_count - 1].stride : 0;
    if (stride == 0 || network->axes[network->axis_count - 1].carry)
        return network->nodes;
    return (uint32_t)ceil_div(BATCH, stride) * stride;
}

/* The word at node x must be that of the owner x * offset^-1. */
static void check(struct collective_model *self, const uint32_t *words, uint32_t part,
                  takt_node offset) {
    const takt_network *network = self->model.simulation->network;
    const struct node_range range = self->model.simulation->range;
    if (network->top_bits == network->nodes - 1 && network_axes_are_independent(network)) {
        self->right += count_right_in_cube(words, range, offset, part * network->nodes + 1);
        return;
    }
    const uint32_t row = self->lookup.row;
    const uint32_t tile = row && row <= TILE ? TILE - TILE % row : TILE;
    const uint32_t length = MIN(repeat_length(network), range.count);
    _Alignas(64) takt_node owners[TILE];
    lookup_choose(&self->lookup, network_inverse(network, offset));
    for (uint32_t first = 0, count = 0; first < length; first += count) {
        count = MIN(tile - (range.first + first) % tile, length - first);
        lookup_read(&self->lookup, self->ids, range.first + first, count, owners);
        for (uint32_t local = first; local < range.count; local += length)
            self->right += count_right(words + local, owners, MIN(count, range.count - local),
                                       local - first, network->nodes, part * network->nodes + 1);
    }
}

/* Returns how many words leave. */
static uint32_t depart_row(struct collective_model *self, struct transfer transfer,
                           uint32_t *words) {
    struct simulation *simulation = self->model.simulation;
    const takt_network *network = simulation->network;
    const struct node_range range = simulation->range;
    const takt_port port = link_port(self->schedule, transfer.link);
    if (!self->in_cycle_order) {
        const int64_t *detoured = comm_is_root(simulation->comm) ? self->schedule->detoured : NULL;
        observe_hop_count(simulation, range.count + (uint64_t)(detoured ? detoured[port] : 0));
        for (uint32_t local = 0; simulation->recorder && local < range.count; local++)
            simulation->recorder->loads[(size_t)port * range.count + local]++;
        return range.count;
    }
    const takt_node back = network_inverse(network, link_node(self->schedule, transfer.link));
    uint32_t left = 0;
    for (uint32_t first = 0; first < range.count; first += BATCH) {
        takt_node owners[BATCH];
        const uint32_t count = MIN(BATCH, range.count - first);
        number_nodes(range.first + first, count, owners);
        network_translate(network, owners, back, count, owners);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t *word = &words[first + i];
            if (depart(simulation, range.first + first + i, port,
                       (uint64_t)transfer.piece * network->nodes + owners[i],
                       is_reducing(self) || *word != 0))
                left++;
            else
                *word = 0;
        }
    }
    return left;
}

static void take_step(struct collective_model *self, const struct step *step) {
    struct simulation *simulation = self->model.simulation;
    const struct transfer transfer = self->schedule->transfers.items[step->transfer];
    const takt_port port = link_port(self->schedule, transfer.link);
    uint32_t *words = row_of(self, step->moving);
    if (step->from != step->moving)
        move_words(words, row_of(self, step->from), simulation->range.count);
    const uint64_t moved = depart_row(self, transfer, words);

    /* The next step may need this one, so each has an exchange of its own. */
    mover_send(&self->mover, port, words);
    exchange_begin(&simulation->exchange);
    mover_shift(&self->mover, port, words);
    exchange_end(&simulation->exchange, simulation->error);
    mover_receive(&self->mover, port, words);
    exchange_clear(&simulation->exchange);

    if (is_reducing(self))
        add_row(row_of(self, step->sum), row_of(self, step->addend), simulation->range.count);
    else
        check(self, words, transfer.piece, link_far(self->schedule, transfer.link));
    const uint64_t key = hash_pair(STREAM_DIGEST, step->transfer, transfer.link);
    observe_delivery_count(simulation, moved, (struct digest){moved * key, moved * (key >> 32)});
}

/* Takes as many steps as the cycle has transfers. */
void rows_run_cycle(struct model *model) {
    struct collective_model *self = (struct collective_model *)model;
    const size_t *ends = self->schedule->ends.items + model->simulation->cycle;
    for (size_t i = ends[-1]; i < ends[0]; i++)
        take_step(self, &self->steps[i]);
}
