/* Fills a wave before its first hop, and checks it after its last. */
#include "engine/waves/state.h"

enum { CHECKED_AT_ONCE = 4096 };

struct arrivals {
    uint32_t holes, sum;
};

/* The packets whose relay in this wave is their destination or their source. */
struct senders {
    const takt_node *first, *end;
};

static struct senders senders_on(const struct packet_index *index, takt_node offset) {
    return (struct senders){index->senders + index->first_sender[offset],
                            index->senders + index->first_sender[offset + 1]};
}

static const takt_node *first_from(struct senders senders, takt_node node) {
    while (senders.first < senders.end) {
        const takt_node *middle = senders.first + (senders.end - senders.first) / 2;
        if (*middle < node)
            senders.first = middle + 1;
        else
            senders.end = middle;
    }
    return senders.first;
}

/* Senders rise, so those of one part lie together. */
static struct senders senders_among(struct senders senders, struct node_range nodes) {
    return (struct senders){first_from(senders, nodes.first),
                            first_from(senders, nodes.first + nodes.count)};
}

/* No node relays for itself. */
static void remove_own_blocks(struct wave_model *self, struct wave *wave, struct senders senders) {
    uint32_t *own_lengths = self->records.packets.own_lengths;
    for (const takt_node *source = senders.first; source != senders.end; source++) {
        wave->tags[waves_slot(self, *source - wave->nodes.first)] = HOLE;
        wave->holes++;
        if (own_lengths)
            own_lengths[*source - wave->nodes.first] = wave->journey->length;
    }
}

static void remove_lost_blocks(struct wave_model *self, struct wave *wave) {
    const uint64_t *lost = relay_losses_of(&self->relay_losses, wave->journey->offset);
    const uint32_t nodes = wave->nodes.count;
    const bool counts_hops = self->records.packets.own_lengths && self->observed;
    for (size_t word = 0; counts_hops && word < ceil_div(nodes, 64); word++)
        for (uint64_t bits = lost[word]; bits; bits &= bits - 1)
            self->missed_hops[wave->tags[word * 64 + (size_t)__builtin_ctzll(bits)]] +=
                wave->journey->length;
    wave->holes += self->lookup.kernels->make_holes(
        wave->tags, lost, wave->nodes.first - self->group->range.first, nodes);
}

static uint32_t rest_of_sheet(const struct wave_model *self, const struct wave *wave,
                              uint32_t local) {
    return MIN(self->lookup.sheet - (wave->nodes.first + local) % self->lookup.sheet,
               wave->nodes.count - local);
}

static void read_from_relays(struct wave_model *self, struct wave *wave) {
    const struct lookup *lookup = &self->lookup;
    const struct node_range nodes = wave->nodes;
    if (!waves_padded_row(self)) {
        lookup_read(lookup, self->index.source_of, nodes.first, nodes.count, wave->tags);
        return;
    }
    takt_node *out = wave->tags;
    for (uint32_t local = 0, rows = 0; local < nodes.count; local += rows * lookup->row) {
        const struct view view =
            lookup_view_padded(lookup, self->index.source_of, nodes.first + local);
        rows = rest_of_sheet(self, wave, local) / lookup->row;
        lookup->kernels->pad_rows(&view, rows, out);
        out += 2 * (size_t)lookup->kernels->width * rows;
    }
}

/* Relays store nothing, so a wave of the second all-to-all is rebuilt. Each relay holds the block
 * of the packet bound for relay * offset, unless it is that packet's source or the block was lost
 * on the way. */
const takt_node *waves_inject(struct wave_model *self, struct wave *wave, bool may_borrow) {
    const struct node_range nodes = wave->nodes;
    waves_enter_step(self, wave, false);
    const uint32_t padded_row = waves_padded_row(self);
    may_borrow &= !self->eventful && !padded_row;
    /* Holes are only ever summed over a group, where the nodes without a source equal in number
     * those without a destination. So one count serves both phases. */
    wave->holes = nodes.first == self->first_node ? self->silent_nodes : 0;
    if (self->phase == TO_RELAYS && may_borrow)
        return self->index.destination_of + nodes.first;
    if (self->phase == TO_RELAYS && padded_row) {
        const struct view view = {self->index.destination_of + nodes.first,
                                  .padded_row = padded_row};
        self->lookup.kernels->pad_rows(&view, nodes.count / padded_row, wave->tags);
        return wave->tags;
    }
    if (self->phase == TO_RELAYS) {
        move_words(wave->tags, self->index.destination_of + nodes.first, nodes.count);
        if (self->repair && !self->traffic)
            detouring_withhold(self, wave);
        return wave->tags;
    }
    const struct senders senders =
        senders_among(senders_on(&self->index, wave->journey->offset), nodes);
    lookup_choose(&self->lookup, wave->journey->offset);
    if (may_borrow && senders.first == senders.end)
        return lookup_view(&self->lookup, self->index.source_of, nodes.first, nodes.count,
                           wave->tags);
    read_from_relays(self, wave);
    remove_own_blocks(self, wave, senders);
    if (waves_lose_relays(self))
        remove_lost_blocks(self, wave);
    return wave->tags;
}

/* For a node whose tag may be wrong. */
static void compare_one(struct wave_model *self, const struct wave *wave, uint32_t local,
                        struct arrivals *arrivals) {
    const takt_node node = wave->nodes.first + local;
    const takt_node expected =
        self->phase == TO_RELAYS
            ? self->index
                  .destination_of[network_product(self->group->network, node, self->lookup.offset)]
            : self->index.source_of[node];
    struct wave block = {wave->journey, wave->steps, wave->done, .nodes = {node, 1},
                         .tags = wave->tags + waves_slot(self, local)};
    if (*block.tags == HOLE || *block.tags == expected)
        return;
    waves_lose(self, &block, &(uint32_t){0}, 1, FAILURE_WRONG_DESTINATION);
    arrivals->holes++;
}

/* Most stretches of a wave are full and right, which the first kernel is quickest to see. */
static void compare(struct wave_model *self, struct wave *wave, uint32_t local, size_t count,
                    const struct view *expected, struct arrivals *arrivals) {
    const struct kernels *kernels = self->lookup.kernels;
    const takt_node *tags = wave->tags + waves_slot(self, local);
    const takt_node first = wave->nodes.first + local;
    const bool expects_holes = self->index.packets < self->group->network->nodes || self->dead;
    if ((!expects_holes && kernels->check_full(tags, expected, first, count, &arrivals->sum)) ||
        kernels->check(tags, expected, first, count, &arrivals->sum, &arrivals->holes))
        return;
    for (uint32_t i = 0; i < count; i++)
        compare_one(self, wave, local + i, arrivals);
}

/* What the nodes from `local` on must hold; sets `count` to how many. A relay must get the block of
 * the packet that started at relay * offset^-1. */
static struct view expect(struct wave_model *self, const struct wave *wave, uint32_t local,
                          uint32_t *count, takt_node *buffer) {
    const takt_node first = wave->nodes.first + local;
    const uint32_t row = self->lookup.row;
    const uint32_t padded_row = waves_padded_row(self);
    const bool by_rows = row && row <= CHECKED_AT_ONCE;
    const uint32_t most =
        by_rows ? CHECKED_AT_ONCE - CHECKED_AT_ONCE % row - first % row : CHECKED_AT_ONCE;
    *count = MIN(most, wave->nodes.count - local);
    if (self->phase == FROM_RELAYS)
        return (struct view){self->index.source_of + first, .padded_row = padded_row};
    lookup_choose_inverse(&self->lookup, wave->journey->offset);
    if (!padded_row)
        return lookup_view_rows(&self->lookup, self->index.destination_of, first, *count, buffer);
    *count = rest_of_sheet(self, wave, local);
    return lookup_view_padded(&self->lookup, self->index.destination_of, first);
}

static struct arrivals check(struct wave_model *self, struct wave *wave) {
    struct arrivals arrivals = {0};
    _Alignas(64) takt_node buffer[CHECKED_AT_ONCE + WIDEST];
    for (uint32_t local = 0, count = 0; local < wave->nodes.count; local += count) {
        const struct view expected = expect(self, wave, local, &count, buffer);
        compare(self, wave, local, count, &expected, &arrivals);
    }
    return arrivals;
}

/* Returns whether the relay holds a block that is bound for itself. */
static bool ends_at_relay(struct wave_model *self, const struct wave *wave, takt_node relay) {
    const uint32_t local = relay - wave->nodes.first;
    const bool ends = local < wave->nodes.count && wave->tags[waves_slot(self, local)] == relay;
    if (ends && self->records.packets.last_arrivals)
        self->records.packets.last_arrivals[local] = self->model.simulation->cycle;
    return ends;
}

/* Goes through the wave's senders or through its nodes, whichever are fewer. */
static uint32_t deliver_at_relays(struct wave_model *self, const struct wave *wave) {
    const struct senders senders = senders_on(&self->index, wave->journey->offset);
    uint32_t delivered = 0;
    if (senders.end - senders.first > wave->nodes.count)
        for (uint32_t local = 0; local < wave->nodes.count; local++)
            delivered += ends_at_relay(self, wave, wave->nodes.first + local);
    else
        for (const takt_node *source = senders.first; source != senders.end; source++)
            delivered += ends_at_relay(self, wave, self->index.destination_of[*source]);
    return delivered;
}

VECTORISED static void note_arrivals(const takt_node *tags, size_t count, uint32_t cycle,
                                     uint32_t *last_arrivals) {
    for (size_t local = 0; local < count; local++) {
        const uint32_t arrived = tags[local] == HOLE ? 0 : cycle;
        last_arrivals[local] = MAX(last_arrivals[local], arrived);
    }
}

/* Of the blocks that are `relayed`, only those whose relay is their destination have ended. */
static void tell_listener(const struct wave_model *self, const struct wave *wave, bool relayed) {
    const struct node_range range = self->group->range;
    for (uint32_t local = 0; local < range.count;) {
        takt_node nodes[BATCH];
        takt_node ended[BATCH];
        uint64_t ids[BATCH];
        size_t count = 0;
        for (; local < range.count && count < BATCH; local++) {
            nodes[count] = range.first + local;
            ended[count] = wave->tags[local];
            count += relayed ? ended[count] == nodes[count] : ended[count] != HOLE;
        }
        waves_block_ids(self, wave->journey->offset, ended, count, ids);
        listener_tell(self->model.simulation, nodes, ids, count);
    }
}

void waves_deliver(struct wave_model *self, struct wave *wave) {
    const struct arrivals arrivals = check(self, wave);
    struct simulation *simulation = self->model.simulation;
    const uint32_t nodes = wave->nodes.count;
    const bool relayed = self->traffic && self->phase == TO_RELAYS;
    const uint32_t delivered = relayed ? deliver_at_relays(self, wave) : nodes - arrivals.holes;
    if (simulation->recorder && self->repair)
        detouring_coming(self, simulation->cycle)->delivered += delivered;
    if (!self->observed)
        return;
    if (self->phase == FROM_RELAYS && self->records.packets.last_arrivals)
        note_arrivals(wave->tags, nodes, simulation->cycle, self->records.packets.last_arrivals);
    const uint64_t key = hash_pair(STREAM_DIGEST, simulation->cycle, wave->journey->offset);
    observe_delivery_count(
        simulation, delivered,
        (struct digest){arrivals.sum * (key | 1), arrivals.sum * (key >> 32 | 1)});
    if (delivered > 0)
        simulation->last_delivery = MAX(simulation->last_delivery, simulation->cycle);
    if (simulation->recorder && !self->layout.by_cycle)
        *records_row(self, simulation->recorder->delivered.items) += delivered;
    if (simulation->listener)
        tell_listener(self, wave, relayed);
}
