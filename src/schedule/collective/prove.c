/* The proof reads nothing but the transfers and the network. An allgather is right if each piece
 * spreads over a tree that spans the members. A reduce-scatter is right if the same holds backwards
 * in time: then every member sends each piece once, after all that it is to add has come. */
#include "core/progress.h"
#include "schedule/collective/collective.h"

struct proof {
    const struct collective *schedule;
    bool backwards;
    uint64_t *reached;   /* by cell */
    uint64_t count;      /* of the cells that transfers have reached */
    uint32_t *last_used; /* by channel: a cycle */
    size_t *relayed;     /* by journey: one more than the cell at which it is; 0 if at none */
    size_t *targets;     /* of this cycle's transfers */
};

static const char *check_cycle(struct proof *proof, uint32_t cycle) {
    const struct collective *self = proof->schedule;
    const takt_network *network = self->request.network;
    const size_t first = self->ends.items[cycle - 1];
    const size_t end = self->ends.items[cycle];
    const uint32_t from_relay = proof->backwards ? TO_RELAY : FROM_RELAY;
    const uint32_t to_relay = proof->backwards ? FROM_RELAY : TO_RELAY;
    const bool may_bundle = self->request.links != NULL;
    for (size_t i = first; i < end; i++) {
        const struct transfer transfer = self->transfers.items[i];
        const takt_node node = link_node(self, transfer.link);
        const takt_port port = link_port(self, transfer.link);
        if (node >= network->nodes || port >= network->ports ||
            transfer.piece >= collective_pieces(self))
            return "names a link or a piece that does not exist";
        const takt_node far = link_far(self, transfer.link);
        if (far == TAKT_NO_NODE || link_is_dead(self->request.dead, node, port) ||
            !is_member(self, node) || !is_member(self, far))
            return "takes a link that is absent or dead";
        const uint32_t channel = link_channel(self, transfer.link);
        if (proof->last_used[channel] == cycle &&
            !(may_bundle && link_channel(self, self->transfers.items[i - 1].link) == channel))
            return "puts two messages on one link";
        proof->last_used[channel] = cycle;

        const size_t source = cell_of(self, transfer.piece, proof->backwards ? far : node);
        const uint32_t leg = transfer_leg(self, i);
        if (leg & from_relay ? proof->relayed[leg / LEG_JOURNEY] != source + 1
                             : !bit_test(proof->reached, source))
            return "sends a piece that is not ready";
        if (leg & from_relay)
            proof->relayed[leg / LEG_JOURNEY] = 0;
        proof->targets[i - first] = cell_of(self, transfer.piece, proof->backwards ? node : far);
    }
    for (size_t i = first; i < end; i++) {
        const size_t target = proof->targets[i - first];
        const uint32_t leg = transfer_leg(self, i);
        if (leg & to_relay ? proof->relayed[leg / LEG_JOURNEY] : bit_test(proof->reached, target))
            return "doubles a piece";
        if (leg & to_relay) {
            proof->relayed[leg / LEG_JOURNEY] = target + 1;
        } else {
            bit_set(proof->reached, target);
            proof->count++;
        }
    }
    return NULL;
}

static const char *check_phase(struct proof *proof, uint32_t first, uint32_t last) {
    const struct collective *self = proof->schedule;
    uint64_t owned = 0;
    for (uint32_t piece = 0; piece < collective_pieces(self); piece++)
        if (is_member(self, piece_owner(self, piece))) {
            bit_set(proof->reached, cell_of(self, piece, piece_owner(self, piece)));
            owned++;
        }
    struct progress progress = progress_begin("proving the collective", last + 1 - first);
    for (uint32_t i = 0; first + i <= last; i++) {
        const char *flaw = check_cycle(proof, proof->backwards ? last - i : first + i);
        if (flaw)
            return flaw;
        if (i % 64 == 0)
            progress_update(&progress, i);
    }
    for (uint32_t journey = 0; journey < self->journeys; journey++)
        if (proof->relayed[journey])
            return "leaves a piece at a relay";
    return proof->count == owned * (self->members - 1) ? NULL : "leaves a node out";
}

static bool prove_phase(const struct collective *self, bool reducing, takt_error *error) {
    size_t widest = 0;
    for (uint32_t cycle = 1; cycle <= self->cycles; cycle++)
        widest = MAX(widest, self->ends.items[cycle] - self->ends.items[cycle - 1]);
    struct proof proof = {
        self,
        reducing,
        .reached = allocate_huge(ceil_div(collective_cells(self), 64) * sizeof(uint64_t), error),
        .last_used = allocate(collective_channels(self), sizeof(uint32_t), error),
        .relayed = allocate(self->journeys, sizeof(size_t), error),
        .targets = allocate(widest, sizeof(size_t), error)};
    const char *flaw = !error_free(error) ? NULL
                       : reducing         ? check_phase(&proof, 1, self->reducing_cycles)
                                  : check_phase(&proof, self->reducing_cycles + 1, self->cycles);
    if (flaw)
        takt_fail(error, TAKT_MACHINE, "the '%s' schedule %s; please report this bug",
                  self->algorithm, flaw);
    free(proof.reached);
    free(proof.last_used);
    free(proof.relayed);
    free(proof.targets);
    return error_free(error);
}

bool collective_prove(const struct collective *self, takt_error *error) {
    const enum collective_kind kind = self->request.kind;
    return (kind == ALLGATHER || kind == BROADCAST || prove_phase(self, true, error)) &&
           (kind == REDUCE_SCATTER || prove_phase(self, false, error));
}
