/* One hop of a wave: the tags that leave the rank, those that stay, and those that come in. */
#ifndef TAKT_ENGINE_WAVES_MOVER_H
#define TAKT_ENGINE_WAVES_MOVER_H

#include "engine/waves/border.h"
#include "engine/waves/rotate.h"

struct twisted_run {
    uint32_t to, from, length;
};

struct port_move {
    struct border border;
    struct rotator rotator;
    /* A twisted torus's short axis moves all tags equally far, but for those that wrap around. */
    int64_t distance;
    LIST(struct twisted_run) twisted_runs;
    takt_node *twisted_tags;  /* where those wait; NULL on other ports */
    bool twisted_singly;      /* all those runs are of one tag */
    struct shuffler shuffler; /* for any other port that is no rotation */
    /* From mover_find_tiles(). */
    bool crosses_anywhere;
    enum fusion { NOT_FUSED, FUSED_IN_TILES, FUSED_IN_SWEEPS } fusion;
};

struct mover {
    struct simulation *simulation;
    struct port_move *ports;
    takt_node *scratch;
    uint32_t tile;
};

/* Connects the simulation's exchange, and makes room so that no hop can fail. Each port must
 * permute the nodes, and move at most `waves` waves in a cycle. */
bool mover_init(struct mover *mover, struct simulation *simulation, unsigned waves,
                bool single_port);
void mover_free(struct mover *mover);
double mover_memory(const takt_network *network, uint32_t local_nodes, bool single_port);
/* The part of that which each further wave adds. */
double mover_mail_memory(const takt_network *network, uint32_t local_nodes, bool single_port);
/* Roughly how many of a rank's tags leave it in one hop. */
uint32_t mover_leaving(const takt_network *network, takt_port port, uint32_t local_nodes);

/* Collective and optional. Finds the ports that cross between any two ranks, those that keep
 * tags within each `tile` of so many local nodes, and those that can be swept. */
void mover_find_tiles(struct mover *mover);

enum { MOST_SWEPT = 8 };

/* Several hops in one sweep through the cache, on ports that turn the whole wave a little. */
void mover_sweep(const struct mover *mover, const takt_port *ports, size_t count, takt_node *tags);

static inline void mover_shift_tile(const struct mover *mover, takt_port port, takt_node *tags,
                                    uint32_t count) {
    const struct rotator *rotator = &mover->ports[port].rotator;
    rotator->kernels->rotate(rotator, tags, count, mover->scratch);
}

/* In this order, around the exchange. All ranks send and receive their waves in the same order. */
static inline void mover_send(struct mover *mover, takt_port port, const takt_node *tags) {
    border_send(&mover->ports[port].border, &mover->simulation->exchange, tags);
}

void mover_shift(struct mover *mover, takt_port port, takt_node *tags);

static inline void mover_receive(struct mover *mover, takt_port port, takt_node *tags) {
    border_receive(&mover->ports[port].border, &mover->simulation->exchange, tags);
}

/* As mover_shift(). Where that would copy the tags first, they go to any `spare` wave, and the two
 * pointers change places. */
void mover_shift_or_swap(struct mover *mover, takt_port port, takt_node **tags, takt_node **spare);

#endif
