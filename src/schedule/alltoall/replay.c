#include "schedule/alltoall/replay.h"

#include "core/sharing.h"
#include "schedule/alltoall/planner.h"

struct replay {
    struct alltoall alltoall;
    struct wave_hop *hops;
    uint32_t *cycles;
    size_t next;
    uint32_t cycle;
};

static void replay_rewind(struct alltoall *alltoall) {
    struct replay *self = (struct replay *)alltoall;
    self->next = self->cycle = 0;
}

static size_t replay_next(struct alltoall *alltoall) {
    struct replay *self = (struct replay *)alltoall;
    size_t count = 0;
    self->cycle++;
    while (self->next < alltoall->size.hops && self->cycles[self->next] == self->cycle)
        alltoall->matching.hops[count++] = self->hops[self->next++];
    return count;
}

static void replay_release(struct alltoall *alltoall) {
    sharing_free(((struct replay *)alltoall)->hops);
    sharing_free(((struct replay *)alltoall)->cycles);
}

/* False unless the hops are in range, and sorted by cycle and port. */
static bool take_hops(struct replay *self, const column_list *columns, uint32_t *lengths) {
    struct alltoall *alltoall = &self->alltoall;
    const takt_network *network = alltoall->network;
    const takt_node *offsets = columns->items[0].values;
    const uint32_t *cycles = columns->items[1].values;
    const takt_port *ports = columns->items[2].values;
    const wave_id *waves = columns->items[3].values;
    for (uint64_t i = 0, last = TAKT_NO_PORT; i < alltoall->size.hops; i++) {
        const uint64_t slot = (uint64_t)cycles[i] << 16 | ports[i];
        if (offsets[i] >= network->nodes || waves[i] >= network->nodes ||
            ports[i] >= network->ports || cycles[i] > MAX_CYCLES / 2 || slot <= last)
            return false;
        last = slot;
        self->hops[i] = (struct wave_hop){offsets[i], waves[i], lengths[offsets[i]]++, 0, ports[i]};
        alltoall->size.cycles = self->cycles[i] = cycles[i];
        alltoall->size.waves = MAX(alltoall->size.waves, waves[i] + 1);
        alltoall->port_loads[ports[i]]++;
    }
    for (uint64_t i = 0; i < alltoall->size.hops; i++)
        self->hops[i].left = lengths[offsets[i]] - self->hops[i].done - 1;
    return alltoall->size.hops > 0;
}

static bool take_columns(struct replay *self, const column_list *columns, takt_error *error) {
    const size_t count = self->alltoall.size.hops = columns->items[0].rows;
    self->hops = allocate(count, sizeof *self->hops, error);
    self->cycles = allocate(count, sizeof *self->cycles, error);
    uint32_t *lengths = allocate(self->alltoall.network->nodes, sizeof *lengths, error);
    bool sound = error_free(error);
    for (size_t i = 0; i < columns->count; i++)
        sound &= columns->items[i].rows == count;
    sound = sound && take_hops(self, columns, lengths);
    free(lengths);
    return sound;
}

struct alltoall *alltoall_replay(const struct alltoall *planned, const column_list *columns,
                                 takt_error *error) {
    static const struct planner planner = {
        .rewind = replay_rewind, .next = replay_next, .release = replay_release};
    const takt_network *network = planned->network;
    struct replay *self = allocate(1, sizeof *self, error);
    if (self) {
        self->alltoall =
            (struct alltoall){.planner = &planner,
                              .network = network,
                              .single_port = planned->single_port,
                              .size = {.lower_bound = planned->size.lower_bound},
                              .port_loads = allocate(network->ports, sizeof(uint64_t), error)};
        matching_open(&self->alltoall.matching, network->ports, 1, error);
    }
    bool sound = self && columns && take_columns(self, columns, error);
    if (sharing_copy(&sound, sizeof sound, error) && sound && self) {
        struct alltoall *alltoall = &self->alltoall;
        sharing_copy(&alltoall->size, sizeof alltoall->size, error);
        alltoall->size.port_loads = alltoall->port_loads;
        sharing_copy(alltoall->port_loads, network->ports * sizeof(uint64_t), error);
        sharing_pass(&self->hops, alltoall->size.hops, error);
        sharing_pass(&self->cycles, alltoall->size.hops, error);
        return alltoall;
    }
    alltoall_free((struct alltoall *)self);
    return NULL;
}
