/* The wave model's state, shared by the files of this folder. */
#ifndef TAKT_ENGINE_WAVES_STATE_H
#define TAKT_ENGINE_WAVES_STATE_H

#include "engine/waves/dead_index.h"
#include "engine/waves/lookup.h"
#include "engine/waves/mover.h"
#include "engine/waves/part_shape.h"
#include "engine/waves/relay_losses.h"
#include "engine/waves/repair.h"
#include "engine/waves/rows.h"
#include "engine/waves/stages.h"
#include "engine/waves/waves.h"
#include "parallel/groups.h"
#include "simulation/observer.h"

/* The tag of a node that has no block in this wave. */
#define HOLE TAKT_NO_NODE

/* Passing a tag to another rank of the host, against moving it within one. */
enum { TAG_COST_OF_CROSSING = 6 };

enum phase { TO_RELAYS, FROM_RELAYS }; /* a lone all-to-all has only the first */

/* How ranks share the run. Each group takes its slice of every window of cycles. */
struct wave_layout {
    int ranks; /* in all groups */
    struct rank_group group;
    /* The ranks that take a slice together. That is the group, unless lone ranks of a host *pool*
     * their memory for the relays' losses. They then divide the slice's waves. */
    struct rank_group pool;
    bool by_cycle;          /* waves move in the order of cycles, and not one after the other */
    bool in_parts;          /* see parts.c */
    struct row_layout rows; /* only for parts */
    uint32_t convoy;        /* the waves that a rank holds at once */
    uint32_t window;
    bool keeps_itineraries; /* of all its slices, for the second all-to-all */
    struct stages stages;   /* if there are any, a run that is stopped has one window for a phase */
};

/* A wave under way, or a part of one. */
struct wave {
    const struct journey *journey;
    const struct step *steps;
    uint32_t done;           /* steps */
    bool crossing;           /* its tags are on their way between ranks */
    bool has_holes;          /* only a hint */
    struct node_range nodes; /* in rows, their slots */
    takt_node *tags;         /* of those */
    uint64_t holes;          /* those made on this rank, wherever they are now */
    uint64_t *hole_groups;   /* for a trace: a bit for each BATCH of nodes that may hold a hole */
};

enum { PART_MESSAGE_TAGS = 1 << 15 }; /* the most, unless one part has more */

/* The header of a part in a buffer; its tags follow. `journey` is an index into the slice. */
struct waiting_part {
    uint32_t journey, done, stripe;
    struct node_range nodes;
};

struct parts {
    struct part_shape shape;
    struct part_port {
        takt_rotation rotation;
        enum { MOVES_LANES = 1, MOVES_ROWS = 2, MOVES_PLANES = 4 } moves;
        struct rotator rotator; /* unless in rows */
        struct view view;       /* in rows: what it does within planes */
        uint32_t turn; /* by residues: likewise, and one more if it passes the last plane */
    } * ports;
    struct rows rows;
    struct view pass; /* the current one through the rows */
    takt_node *scratch;
    byte_list waiting, unsent; /* for this rank, and for a full outbox */
};

/* By local node, for /packets. */
struct packet_records {
    uint32_t *last_arrivals; /* by destination */
    uint32_t *own_lengths;   /* by source: hops of the wave in which its packet has no block */
};

/* What only a trace needs. Waves are nearly full, so it counts waves and corrects for holes. */
struct wave_records {
    uint64_t *port_hops;  /* waves moved, by port; only the sum over the ranks counts */
    uint32_t *holes_held; /* by local node, in the waves between two hops */
    uint32_t waves_held, lowest_peak;
    uint64_t *watched_offsets[2]; /* by phase: a bit for each wave with a watched block, or NULL */
    /* The group's own, since they were last merged into the recorder's and into `merged`. One
     * group of all ranks writes to those directly. */
    uint32_t *loads, *peaks;
    struct packet_records packets, merged;
};

/* With a repair. Only a trace needs the second to the fourth, whose sums over the ranks count. */
struct detouring {
    uint64_t *port_hops;  /* by port: what its detours add to the hop of a wave without holes */
    uint64_t *uses;       /* by detour, since they were added to the loads */
    uint64_t *extra_hops; /* by source: against those of the waves' words */
    /* Hops and deliveries come after their wave's step, maybe in the next slice. So they wait for
     * their cycle, modulo `reach`, and those of steps that are made again are gathered too. */
    struct coming_cycle {
        uint64_t moved, delivered;
        LIST(struct late_hop) hops;
    } * coming;
    uint32_t reach;
    size_t next_event;
};

struct wave_model {
    struct model model;
    struct alltoall *alltoall, *healthy; /* the one that is followed, and that before any repair */
    const struct traffic *traffic;
    bool single_port;
    const struct wave_repair *repair; /* or NULL */
    uint32_t stretch;                 /* the simulation's cycles for each of the schedule's */
    const struct alltoall_size *size;
    struct packet_index index;
    int sharers; /* the ranks of this host, which hold the index together */

    struct wave_layout layout;
    /* The nodes, faults and exchange of this rank in its group: `own_group`, or the simulation if
     * there is only one and no repair. Results always go to the simulation. */
    struct simulation *group;
    struct simulation own_group;
    struct communicator members, pool; /* the latter is this rank alone unless it shares waves */

    struct mover mover; /* unless waves move in parts */
    struct parts parts;
    struct lookup lookup;
    struct wave *waves;
    takt_node *spare_tags; /* without axes: a wave is shuffled into these, and leaves its own */
    void *pages;
    size_t page_bytes;
    /* The nodes that send nothing, and all padding, count as holes of the part that starts at this
     * one. */
    takt_node first_node;
    uint32_t silent_nodes;

    struct itinerary_reader reader;
    struct itinerary *itineraries;
    const struct itinerary *slice;
    struct itinerary own_waves; /* of that, in a pool; its lists are borrowed */
    LIST(uint64_t) order;       /* by_cycle: the slice's steps, as cycle << 32 | journey */
    bool eventful;              /* a hop may lose blocks, take detours or leave records */
    enum phase phase;
    uint32_t window_end; /* its last cycle */
    uint32_t step_cycle; /* of the current hop, counted through both phases, before the stretch */
    bool observed;       /* the current hop lies in the slice, and is not made again to catch up */

    /* With faults only. */
    struct port_index *dead;
    uint32_t last_death;
    const uint64_t *lost;  /* if the current wave has such a bit for each block: by its last node */
    uint64_t *missed_hops; /* by source: hops that its lost blocks did not take */
    uint32_t damaged;      /* the sources for which that is above 0 on this rank */
    struct relay_losses relay_losses;

    struct detouring detouring;
    struct wave_records records;
};

static inline unsigned waves_phases(const struct wave_model *self) {
    return self->traffic ? 2 : 1;
}

static inline int waves_pooled_ranks(const struct wave_model *self) {
    return self->layout.pool.size / self->layout.group.size;
}

static inline bool waves_in_groups(const struct wave_model *self) {
    return self->layout.group.size < self->layout.ranks;
}

/* Whether pieces of a wave may make their hops one after the other. Not in a trace, nor in a
 * repaired `alltoall` with stand-ins, where each piece would have to look for withheld blocks. */
static inline bool waves_divisible(const struct wave_model *self) {
    return !self->model.simulation->recorder &&
           (!self->repair || self->traffic || self->repair->guests.count == 0);
}

static inline bool waves_lose_blocks(const struct wave_model *self) {
    const struct faults *faults = &self->model.simulation->faults;
    return faults->links > (self->repair ? faults->known->count + faults->unlisted : 0);
}

/* Whether any block of the first all-to-all may fail to reach its relay. */
static inline bool waves_lose_relays(const struct wave_model *self) {
    return self->traffic && waves_lose_blocks(self);
}

/* Unless a trace lists the hops, it only matters whether a packet has missed any. */
static inline bool waves_count_missed_hops(const struct wave_model *self) {
    return self->missed_hops &&
           (self->damaged < self->index.packets || self->records.packets.own_lengths);
}

static inline bool waves_in_rows(const struct wave_model *self) {
    return self->layout.rows.row > 0;
}

static inline struct relay_plan waves_relay_plan(const struct wave_model *self) {
    return relay_plan_for(self->model.simulation, self->size, self->layout.group.size,
                          waves_pooled_ranks(self), self->layout.convoy,
                          waves_in_rows(self) ? self->layout.rows.lattice.nodes
                                              : self->model.simulation->network->nodes);
}

/* layout.c */
/* Collective, unless the run is only planned. */
bool waves_lay_out(struct wave_model *self);
/* How much slower hops are for the tags of a rank that overflow a core's cache. */
double waves_cache_cost(const struct wave_model *self);
int waves_group_size(const struct wave_model *self, int ranks_on_host);
/* Decides how waves move in that group. */
void waves_fit_to_group(struct wave_model *self, struct rank_group group);
uint32_t waves_local_nodes(const struct wave_model *self);

/* forecast.c */
/* In the words of a `word_rate`, and without exchanges. */
struct stage_costs waves_stage_costs(const struct wave_model *self);
bool waves_forecast(struct model *model, const struct partition *partition,
                    struct rank_traffic *ranks);
double waves_seconds(const struct model *model, const struct machine *machine,
                     struct rank_traffic busiest);

/* window.c */
bool waves_open_itineraries(struct wave_model *self);
void waves_free_itineraries(struct wave_model *self);
void waves_advance(struct model *model, uint32_t most_cycles);

/* parts.c */
size_t parts_message_bytes(const struct part_shape *shape);
bool parts_start(struct wave_model *self);
void parts_free(struct parts *parts, takt_port ports);
/* The whole slice. Collective in the group. */
void parts_move(struct wave_model *self);

/* Leaves tags, which are at the end of a hop, for the rank that has their nodes. They are copied as
 * by turn_words(). */
void parts_post(struct wave_model *self, struct waiting_part part, const takt_node *tags,
                uint32_t turn);

/* part_hops.c */
void parts_prepare_port(struct wave_model *self, takt_port port);
/* Where a part that begins with the node is put. */
takt_node *parts_place(const struct wave_model *self, takt_node node, uint32_t stripe);
/* Makes hops until the part has none left in the slice, or has been posted. */
void parts_carry(struct wave_model *self, struct wave *part, uint32_t stripe);

static inline int parts_owner(const struct wave_model *self, takt_node node, uint32_t stripe) {
    return self->layout.group.size == 1 ? 0
                                        : (int)(node / stripe % (uint32_t)self->layout.group.size);
}

/* lost_bits.c: with faults, before the parts of a wave start */
void waves_follow_losses(struct wave_model *self, const struct wave *wave);

/* inject_check.c */
/* Returns the wave's tags. With `may_borrow`, those may be a run of a table, and not yet its own.
 */
const takt_node *waves_inject(struct wave_model *self, struct wave *wave, bool may_borrow);
void waves_deliver(struct wave_model *self, struct wave *wave);

/* hop.c */
void waves_observe_arrival(struct wave_model *self, struct wave *wave);
/* Sets the simulation's clock to the wave's next step. */
void waves_enter_step(struct wave_model *self, const struct wave *wave, bool arriving);
void waves_observe_departure(struct wave_model *self, struct wave *wave);

/* Before the tags of a hop move, and after. */
static inline void waves_depart(struct wave_model *self, struct wave *wave) {
    if (self->eventful)
        waves_observe_departure(self, wave);
    else if (wave->steps[wave->done].cycle > self->slice->after)
        observe_hop_count(self->model.simulation, wave->nodes.count - wave->holes);
}

static inline void waves_arrive(struct wave_model *self, struct wave *wave) {
    if (wave->done + 1 == wave->journey->length || self->model.simulation->recorder)
        waves_observe_arrival(self, wave);
    wave->crossing = false;
    wave->done++;
}

/* Moves those of the next hop's tags that stay on this rank, maybe to other memory. */
void waves_shift(struct wave_model *self, struct wave *wave);
/* Makes the wave's next hop. If that crosses between ranks, it only sends the tags that leave,
 * and ends with waves_arrive() once the others have been shifted and received. */
void waves_hop(struct wave_model *self, struct wave *wave);
/* Makes hops until the wave is crossing, or has none left in the slice. */
void waves_travel(struct wave_model *self, struct wave *wave);
/* Turns tags, none a hole, into source * nodes + block number. At most BATCH. */
void waves_block_ids(const struct wave_model *self, takt_node offset, const takt_node *tags,
                     size_t count, uint64_t *ids);
/* In the wave's next step. At most BATCH local indices, none a hole. */
void waves_lose(struct wave_model *self, struct wave *wave, const uint32_t *locals, size_t count,
                enum failure_kind kind);

/* records.c: only with a recorder */
double records_memory(const struct wave_model *self, uint32_t local_nodes);
bool records_start(struct wave_model *self);
void records_free(struct wave_model *self);
void records_begin_slice(struct wave_model *self);
/* After a wave was filled or moved. */
void records_find_holes(struct wave_model *self, struct wave *wave);
void records_hold(struct wave_model *self, const struct wave *wave, bool held);
void records_hop(struct wave_model *self, const struct wave *wave);
void records_end_cycle(struct wave_model *self);
/* The current cycle's row, in a column of /cycles that already reaches to the end of the window. */
uint64_t *records_row(const struct wave_model *self, uint64_t *column);
/* For a slice that was not moved by cycle, and so had no hole that could lower a peak. */
void records_count_held(struct wave_model *self);
/* The last two are collective. */
void records_merge(struct model *model);
/* Adds the whole waves to the recorder's loads, which until then hold only the corrections for
 * holes. */
void records_complete_loads(struct wave_model *self);

/* detouring.c: only with a repair */
bool detouring_start(struct wave_model *self);
void detouring_free(struct detouring *state);
/* For a wave of a lone all-to-all that has just been filled. */
void detouring_withhold(struct wave_model *self, struct wave *wave);
/* Before the wave's next step, whose hops are counted as if there were no detour. */
void detouring_hop(struct wave_model *self, const struct wave *wave);
/* The cycles after the last wave. */
void detouring_move_strays(struct wave_model *self, uint32_t most_cycles);
/* The rest is only for a recorder. The last is collective. */
struct coming_cycle *detouring_coming(const struct wave_model *self, uint32_t cycle);
void detouring_begin_slice(struct wave_model *self);
/* Ends a cycle of the simulation; one that lies before the slice is only forgotten. */
void detouring_end_cycle(struct wave_model *self, uint32_t cycle, bool in_slice);
void detouring_move_loads(struct wave_model *self);

/* tables.c */
void waves_write_schedule(const struct simulation *simulation, struct alltoall *alltoall,
                          struct store *store, bool with_waves);
void waves_describe(struct model *model, struct store *store);
void waves_write_packets(struct wave_model *self);

/* checkpoint.c */
void waves_checkpoint(struct model *model, struct snapshot *snapshot);
uint64_t waves_fingerprint(struct model *model);

#endif
