/* The packet model's state, shared by the files of this folder. */
#ifndef TAKT_ENGINE_PACKETS_STATE_H
#define TAKT_ENGINE_PACKETS_STATE_H

#include "engine/packets/batch.h"
#include "engine/packets/occupancy.h"
#include "engine/packets/packets.h"
#include "schedule/slot_times.h"
#include "simulation/observer.h"

typedef LIST(struct peer_buffer *) buffer_list;

/* The buffers that a use of one port makes due. */
struct port_buffers {
    buffer_list outgoing, incoming;
};

/* How a packet ended, on its way to its row of /packets. */
struct outcome {
    takt_node source, destination;
    uint32_t round, id, hops;
    int32_t delivered;
};

struct packet_model {
    struct model model;
    struct schedule *schedule;
    struct traffic *traffic;
    uint64_t seed;
    uint32_t rounds;
    uint32_t period;           /* cycles from one round to the next */
    struct watcher *watcher;   /* optional */
    struct timeline *timeline; /* optional */
    struct slot_times times;   /* with a timeline */
    double waiting_movements;  /* likewise: the most for each packet, as estimated */

    uint32_t round;
    slot_id first_slot, end_slot; /* those of the current cycle */
    struct buckets buckets;
    struct occupancy occupancy;
    struct port_buffers *buffers; /* by port */

    uint64_t unavoided; /* this rank's share of the result */
    bool keeps_outcomes;
    byte_list outcomes;
    byte_list row_room; /* kept, since fresh pages are slow to fill */
    uint32_t recorded_rounds;
};

static inline uint64_t packet_number(const struct packet_model *self, uint32_t id) {
    return (uint64_t)self->round * traffic_packets(self->traffic) + id;
}

static inline size_t packet_fields(const struct packet_model *self) {
    return FIELDS_WITHOUT_HOPS + self->keeps_outcomes;
}

/* In a message. */
static inline size_t packet_bytes(const struct packet_model *self) {
    return packet_fields(self) * sizeof(uint32_t);
}

/* cycle.c */
void packets_emit(struct model *model);
void packets_interior(struct model *model);
void packets_absorb(struct model *model);
void packets_enter_round(struct packet_model *self, uint32_t round);
/* Puts the batch's packets, of which only the ids are set, at their sources, and finds their
 * first slots. */
void packets_make(const struct packet_model *self, const struct batch *batch, slot_id *slots);

/* hop.c */
/* Delivers the packets that have no next slot, and buffers the others at their nodes. `slot`
 * brought them, or is NO_SLOT at their sources. */
void packets_arrive(struct packet_model *self, struct batch batch, slot_id *next, slot_id slot);
void packets_depart(struct packet_model *self); /* for all slots of the cycle */
void packets_hop(struct packet_model *self, slot_id slot);

/* send.c */
/* Takes the packets that have stepped to other ranks' nodes out of the batch, and puts them in the
 * send buffers. */
void packets_send(struct packet_model *self, slot_id slot, struct batch *batch);
void packets_receive(struct packet_model *self);

/* delivery.c */
/* For packets with no hop left. `port` is that of their last hop, or TAKT_NO_PORT. */
void packets_deliver(struct packet_model *self, struct batch batch, takt_port port);
void packets_lose(struct packet_model *self, struct packet packet, enum failure_kind kind,
                  takt_node node, takt_port port);

/* timing.c: only with a timeline */
/* Times the slots of the current round. */
void packets_time_round(struct packet_model *self);
/* At the end of a cycle: counts the movements that no later one can precede. */
void packets_time_cycle(struct packet_model *self);
/* For the packets that packets_arrive() buffers. */
void packets_time_arrivals(struct packet_model *self, const struct batch *batch,
                           const slot_id *next, slot_id slot, bool any_delivered);

/* rows.c */
void packets_record(struct model *model);

/* sample.c */
/* Walks about `most_hops` hops of the first round, and scales up to the whole run. Returns the
 * hops, and adds bytes to `ranks` and a round's hops to `slot_hops`; either may be NULL. */
double packets_sample(struct packet_model *self, double most_hops,
                      const struct partition *partition, struct rank_traffic *ranks,
                      double *slot_hops);

/* checkpoint.c */
void packets_checkpoint(struct model *model, struct snapshot *snapshot);

#endif
