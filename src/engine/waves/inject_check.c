/* Fills a wave before its first hop, and checks it after its last. */
#include "engine/waves/state.h"

enum { CHECKED_AT_ONCE = 4096 };

struct arrivals {
    uint32_t holes, sum;
};

/* The index of the node's tag, which is past the wave's count if it has none. */
static uint32_t local_of(const struct wave_model *self, const struct wave *wave, takt_node node) {
    return packet_index_slot(&self->index, node) - wave->nodes.first;
}

/* No node relays for itself. Returns where the tags are then. */
static const takt_node *remove_own_blocks(struct wave_model *self, struct wave *wave,
                                          const takt_node *tags) {
    const struct senders senders = packet_index_senders(&self->index, wave->journey->offset);
    uint32_t *own_lengths = self->records.packets.own_lengths;
    for (const takt_node *source = senders.first; source != senders.end; source++) {
        const uint32_t local = local_of(self, wave, *source);
        if (local >= wave->nodes.count)
            continue;
        if (tags != wave->tags)
            move_words(wave->tags, tags, wave->nodes.count);
        tags = wave->tags;
        wave->tags[local] = HOLE;
        wave->holes++;
        wave->has_holes = true;
        if (own_lengths)
            own_lengths[local] = wave->journey->length;
    }
    return tags;
}

static const takt_node *read_from_relays(struct wave_model *self, struct wave *wave, bool loses) {
    const struct node_range nodes = wave->nodes;
    lookup_choose(&self->lookup, wave->journey->offset);
    const takt_node *tags =
        lookup_view(&self->lookup, self->index.source_of, nodes.first, nodes.count, wave->tags);
    if (!loses)
        return tags;
    const uint64_t *lost = relay_losses_by_relay(&self->relay_losses, wave->journey->offset);
    const bool counts_hops = self->records.packets.own_lengths && self->observed;
    for (size_t word = 0; counts_hops && word < ceil_div(nodes.count, 64); word++)
        for (uint64_t bits = lost[word]; bits; bits &= bits - 1)
            self->missed_hops[tags[word * 64 + (size_t)__builtin_ctzll(bits)]] +=
                wave->journey->length;
    wave->holes += self->lookup.kernels->make_holes(
        wave->tags, tags, lost, nodes.first - self->group->range.first, nodes.count);
    return wave->tags;
}

/* In rows, the bits of lost blocks are in the order of the table. So the part that starts the wave
 * counts them all. */
static const takt_node *read_rows_from_relays(struct wave_model *self, struct wave *wave,
                                              bool loses) {
    const uint64_t *lost =
        loses ? relay_losses_row(&self->relay_losses, wave->journey->offset) : NULL;
    if (lost && wave->nodes.first == 0)
        wave->holes += self->lookup.kernels->bitmaps.count(lost, self->relay_losses.words);
    for (uint32_t local = 0; local < wave->nodes.count;) {
        struct node_range run = {wave->nodes.first + local, wave->nodes.count - local};
        struct view *view =
            rows_read(&self->parts.rows, self->index.source_at, wave->journey->offset, false, &run);
        view->lost = lost;
        view->first_bit = (size_t)(view->values - self->index.source_at);
        self->lookup.kernels->copy_rows[view->turns](view, run.count, wave->tags + local);
        local += run.count;
    }
    return wave->tags;
}

/* By residues: the slot of the node that lies `ahead` of this slot's. */
static uint32_t slot_ahead(const struct packet_index *index, uint32_t slot, takt_node ahead) {
    const takt_node node = packet_index_node(index, slot) + ahead;
    return packet_index_slot(index, MIN(node, node - index->residues * index->plane));
}

static const takt_node *read_residue_from_relays(struct wave_model *self, struct wave *wave) {
    const uint32_t plane = self->index.plane;
    const uint32_t slot = slot_ahead(&self->index, wave->nodes.first, wave->journey->offset);
    turn_words(wave->tags, self->index.source_at + slot - slot % plane, plane,
               plane - slot % plane);
    return wave->tags;
}

/* Relays store nothing, so a wave of the second all-to-all is rebuilt. Each relay holds the block
 * of the packet bound for relay * offset, unless it is that packet's source or the block was lost
 * on the way. */
const takt_node *waves_inject(struct wave_model *self, struct wave *wave, bool may_borrow) {
    const struct node_range nodes = wave->nodes;
    waves_enter_step(self, wave, false);
    /* Holes are only ever summed over a group, where the nodes without a source equal in number
     * those without a destination. So one count serves both phases. */
    wave->holes = nodes.first == self->first_node ? self->silent_nodes : 0;
    wave->has_holes = false;
    const takt_node *tags = self->index.destination_at + nodes.first;
    if (self->phase == FROM_RELAYS) {
        const bool loses = waves_lose_relays(self) && !self->lost;
        tags = self->index.residues  ? read_residue_from_relays(self, wave)
               : waves_in_rows(self) ? read_rows_from_relays(self, wave, loses)
                                     : read_from_relays(self, wave, loses);
        tags = remove_own_blocks(self, wave, tags);
    }
    if (may_borrow && !self->eventful)
        return tags;
    if (tags != wave->tags)
        move_words(wave->tags, tags, nodes.count);
    if (self->repair && !self->traffic)
        detouring_withhold(self, wave);
    return wave->tags;
}

/* For a node whose tag may be wrong. */
__attribute__((cold)) static void compare_one(struct wave_model *self, const struct wave *wave,
                                              uint32_t local, struct arrivals *arrivals) {
    const takt_node node = packet_index_node(&self->index, wave->nodes.first + local);
    struct wave block = {wave->journey, wave->steps, wave->done,
                         .nodes = {wave->nodes.first + local, 1}, .tags = wave->tags + local};
    if (*block.tags == HOLE || node == TAKT_NO_NODE)
        return;
    const takt_network *network = self->group->network;
    const takt_node origin =
        network_product(network, node, network_inverse(network, wave->journey->offset));
    if (*block.tags == (self->phase == TO_RELAYS ? packet_index_destination(&self->index, origin)
                                                 : packet_index_source(&self->index, node)))
        return;
    waves_lose(self, &block, &(uint32_t){0}, 1, FAILURE_WRONG_DESTINATION);
    arrivals->holes++;
}

/* Most stretches of a wave are full and right, which the first kernel is quickest to see. */
ALWAYS_INLINE void compare(struct wave_model *self, struct wave *wave, uint32_t local, size_t count,
                           struct view *expected, struct arrivals *arrivals) {
    const struct kernels *kernels = self->lookup.kernels;
    const takt_node *tags = wave->tags + local;
    const takt_node first = packet_index_node(&self->index, wave->nodes.first + local);
    const bool expects_holes = self->index.packets < self->group->network->nodes ||
                               (self->dead && !self->lost) || wave->has_holes;
    expected->lost = self->lost;
    expected->first_bit = wave->nodes.first + local;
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
    const bool by_rows = row && row <= CHECKED_AT_ONCE;
    const uint32_t most =
        by_rows ? CHECKED_AT_ONCE - CHECKED_AT_ONCE % row - first % row : CHECKED_AT_ONCE;
    *count = MIN(most, wave->nodes.count - local);
    if (self->phase == FROM_RELAYS)
        return (struct view){.values = self->index.source_of + first};
    lookup_choose_inverse(&self->lookup, wave->journey->offset);
    return lookup_view_rows(&self->lookup, self->index.destination_of, first, *count, buffer);
}

static void check_nodes(struct wave_model *self, struct wave *wave, struct arrivals *arrivals) {
    _Alignas(64) takt_node buffer[CHECKED_AT_ONCE + WIDEST];
    for (uint32_t local = 0, count = 0; local < wave->nodes.count; local += count) {
        struct view expected = expect(self, wave, local, &count, buffer);
        compare(self, wave, local, count, &expected, arrivals);
    }
}

static void check_residue(struct wave_model *self, struct wave *wave, struct arrivals *arrivals) {
    const struct packet_index *index = &self->index;
    const bool relayed = self->phase == TO_RELAYS;
    const takt_node back = self->group->network->nodes - wave->journey->offset;
    for (uint32_t local = 0, count = 0; local < wave->nodes.count; local += count) {
        const uint32_t slot =
            relayed ? slot_ahead(index, wave->nodes.first + local, back) : wave->nodes.first;
        struct view expected = {(relayed ? index->destination_at : index->source_at) + slot,
                                .gap = index->residues - 1};
        count = MIN(index->plane - slot % index->plane, wave->nodes.count - local);
        compare(self, wave, local, count, &expected, arrivals);
    }
}

/* Padding counts as holes. */
static void check_rows(struct wave_model *self, struct wave *wave, struct arrivals *arrivals) {
    struct rows *rows = &self->parts.rows;
    const struct row_layout *layout = rows->layout;
    arrivals->holes =
        divide(wave->nodes.count, layout->lattice.axes->by_side) * (layout->pitch - layout->row);
    for (uint32_t local = 0; local < wave->nodes.count;) {
        struct node_range run = {wave->nodes.first + local, wave->nodes.count - local};
        struct view *expected =
            self->phase == FROM_RELAYS
                ? rows_in_order(rows, self->index.source_at + run.first)
                : rows_read(rows, self->index.destination_at, wave->journey->offset, true, &run);
        expected->nodes = layout->reordered ? self->index.node_at + run.first : NULL;
        compare(self, wave, local, run.count, expected, arrivals);
        local += run.count;
    }
}

/* Returns how many relays hold a block that is bound for themselves. */
static uint32_t deliver_at_relays(struct wave_model *self, const struct wave *wave) {
    const struct senders senders = packet_index_senders(&self->index, wave->journey->offset);
    uint32_t delivered = 0;
    for (const takt_node *source = senders.first; source != senders.end; source++) {
        const takt_node relay = packet_index_destination(&self->index, *source);
        const uint32_t local = local_of(self, wave, relay);
        if (local >= wave->nodes.count || wave->tags[local] != relay ||
            (self->lost && bit_test(self->lost, wave->nodes.first + local)))
            continue;
        delivered++;
        if (self->records.packets.last_arrivals)
            self->records.packets.last_arrivals[local] = self->model.simulation->cycle;
    }
    return delivered;
}

VECTORISED static void note_arrivals(const takt_node *tags, size_t count, uint32_t cycle,
                                     uint32_t *last_arrivals) {
    for (size_t local = 0; local < count; local++) {
        const uint32_t arrived = tags[local] == HOLE ? 0 : cycle;
        last_arrivals[local] = MAX(last_arrivals[local], arrived);
    }
}

void waves_deliver(struct wave_model *self, struct wave *wave) {
    struct arrivals arrivals = {0};
    (self->index.residues  ? check_residue
     : waves_in_rows(self) ? check_rows
                           : check_nodes)(self, wave, &arrivals);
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
}
