/* The lane model's state, shared by the files of this folder. */
#ifndef TAKT_ENGINE_LANES_STATE_H
#define TAKT_ENGINE_LANES_STATE_H

#include "engine/lanes/lanes.h"
#include "engine/lanes/lookup.h"
#include "engine/lanes/relay_losses.h"
#include "engine/mover.h"
#include "engine/recorder.h"

/* A place in a lane without a block. */
#define HOLE NO_NODE

enum phase { TO_RELAYS, FROM_RELAYS }; /* a lone all-to-all has only the first */

/* What only a trace needs. Lanes are nearly full, so it counts lanes and corrects for holes. */
struct lane_records {
    uint64_t *port_hops;  /* lanes moved, by port, since the loads were last completed */
    uint64_t *holey;      /* by lane: a bit for each group of places that may hold a hole */
    uint32_t *holes_held; /* by place, in the lanes between two hops */
    uint32_t lanes_held, lowest_peak;
    uint64_t *watched_routes[2]; /* by phase: a bit for each lane with a watched block, or NULL */
    /* From DETAIL_PACKETS on. */
    uint32_t *last_arrivals; /* by destination */
    uint32_t *own_lengths;   /* by source: hops of the lane in which its packet has no block */
};

struct lane_model {
    struct model model;
    struct timetable *timetable;
    const struct timetable_size *size;
    const struct traffic *traffic;
    bool single_port;

    /* The permutation and its inverse, whole on every rank; NO_NODE where there is no packet. */
    node_id *destination_of, *source_of;
    uint32_t silent_nodes; /* local nodes that send nothing */
    /* Route and place, sorted: by phase, of the packets that come to local nodes, and of those
     * that leave them. In that route's lane the packet's relay is its destination or source. */
    LIST(uint64_t) own_routes[2];

    void *pages;
    size_t page_bytes, lane_stride;
    node_id *first_lane;
    uint64_t *holes; /* by lane: those made on this rank, wherever they are now */
    struct mover mover;
    struct lookup lookup;

    enum phase phase;
    const struct lane_hop *hops; /* of the current cycle */
    size_t hop_count;
    uint32_t lanes_started; /* in this phase */

    /* With faults only. */
    uint64_t *missed_hops; /* by source: hops that its lost blocks did not take */
    struct relay_losses relay_losses;

    struct lane_records records;
};

static inline node_id *lane_tags(const struct lane_model *self, lane_id lane) {
    return self->first_lane + lane * self->lane_stride;
}

/* cycle.c */
void lanes_emit(struct model *model);
void lanes_interior(struct model *model);
void lanes_absorb(struct model *model);
/* Moves the timetable on to `cycle`, from the one before. */
void lanes_enter_cycle(struct lane_model *self, uint32_t cycle);
/* Turns tags, none a hole, into source * nodes + block number. At most BATCH. */
void lanes_name_blocks(const struct lane_model *self, node_id route, const node_id *tags,
                       size_t count, uint64_t *names);
/* At most BATCH places, none a hole. */
void lanes_lose(struct lane_model *self, const struct lane_hop *hop, const uint32_t *places,
                size_t count, enum failure_kind kind);

/* ends.c */
void lanes_inject(struct lane_model *self, const struct lane_hop *hop);
void lanes_check_arrivals(struct lane_model *self, const struct lane_hop *hop);

/* records.c: only with a recorder */
bool records_start(struct lane_model *self);
void records_free(struct lane_records *records);
void records_note_hole(struct lane_model *self, lane_id lane, uint32_t place);
/* After a lane was filled or moved. */
void records_find_holes(struct lane_model *self, lane_id lane);
void records_hold(struct lane_model *self, lane_id lane, bool held);
void records_hop(struct lane_model *self, const struct lane_hop *hop);
void records_end_cycle(struct lane_model *self);
/* Makes the recorder's loads true. */
void records_complete_loads(struct lane_model *self);

/* tables.c */
/* Runs the timetable from its start to its end. */
void lanes_write_timetable(struct lane_model *self, struct store *store, bool with_lanes);
void lanes_describe(struct model *model, struct store *store);
void lanes_write_packets(struct lane_model *self);

/* transfer.c */
void lanes_transfer(struct model *model, struct snapshot *snapshot);
uint64_t lanes_fingerprint(struct model *model);

#endif
