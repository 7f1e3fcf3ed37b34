/* The router model's state, shared by the files of this folder. */
#ifndef TAKT_ENGINE_ROUTERS_STATE_H
#define TAKT_ENGINE_ROUTERS_STATE_H

#include "engine/routers/agenda.h"
#include "engine/routers/buffers.h"
#include "engine/routers/latencies.h"
#include "engine/routers/packets.h"
#include "engine/routers/routers.h"
#include "engine/routers/terminals.h"
#include "parallel/hosts.h"
#include "simulation/observer.h"

/* With more than CACHED_CHANNELS, a rank's routers leave the cache between cycles. */
enum { PREFETCH_AHEAD = 24, CACHED_CHANNELS = 1 << 17 };

/* Checkpoints store the next four by position: only append. */
enum line {
    LINE_BODIES,    /* inputs */
    LINE_HEADS,     /* pairs of input and flit, which may also be VOID */
    LINE_CREDITS,   /* outputs */
    LINE_ROUTED,    /* inputs that may then ask for an output */
    LINE_GRANTED,   /* inputs that may then ask for the switch */
    LINE_DELIVERED, /* pairs of output and packet */
    LINES
};

enum sum { SUM_BEGUN, SUM_ENDED, SUM_UNREACHABLE, SUM_FLIT_HOPS, SUMS };

enum maximum {
    LAST_MOVE,
    LONGEST_IN_SLICE,
    BUSY_UNTIL,
    LONGEST_LATENCY,
    LONGEST_IN_NETWORK,
    MAXIMA
};

/* A run under a load is measuring until it has its verdict. */
enum status {
    STATUS_OK = TAKT_RUN_OK,
    STATUS_SATURATED = TAKT_RUN_SATURATED,
    STATUS_DEADLOCK = TAKT_RUN_DEADLOCK,
    STATUS_UNSETTLED = TAKT_RUN_UNSETTLED,
    STATUS_STALLED = TAKT_RUN_STALLED,
    STATUS_MEASURING
};

/* The whole network at the end of a slice of the measured cycles. */
struct sample {
    uint64_t arrived, latency; /* of all packets since cycle 0 */
    uint64_t backlog;          /* packets that are created and have not ended */
    uint64_t longest;          /* latency in the slice, or wait at a source */
};

/* One rank's parts of the latest samples. They are added up only when they are needed. */
enum { PART_ARRIVED, PART_LATENCY, PART_UNDER_WAY, PART_AGES, SAMPLE_SUMS };
struct sample_parts {
    uint64_t sums[SLICES + 1][SAMPLE_SUMS], longest[SLICES + 1];
    size_t count;
};

enum kernel_rule { BY_COST, ALWAYS_LISTED, ALWAYS_SLICED, ALTERNATING };

struct router_model {
    struct model model;
    struct router_run run;
    uint64_t routes_key;

    unsigned shift, channel_bits; /* that number a port's channels, and a router's */
    uint32_t router_ports, router_channels;
    takt_divider by_channels, by_sources;
    uint32_t channels;                       /* on this rank; the terminals' outputs follow them */
    uint32_t router_sources, terminal_ports; /* of one router */
    uint32_t source_count;                   /* on this rank */
    /* These two are those of link class 0. */
    uint32_t flit_delay;    /* from winning the switch to the next buffer */
    uint32_t credit_return; /* from winning the switch until the credit can be used */
    struct link_timing timings[TAKT_MAX_LINK_CLASSES + 1];
    uint32_t terminal_delay;        /* of a flit on a terminal's link */
    uint32_t ejection_credit_delay; /* from a flit's arrival at its terminal */
    uint32_t shortest_flit_delay, longest_flit_delay, longest_credit_return;
    bool may_deadlock;
    bool mixed_delays, has_slow_links;
    uint32_t lookahead; /* cycles between exchanges: nothing sent in them is due before the next */
    uint32_t hop_limit; /* past which a routing is taken to go round in circles */
    struct vc_range class_vcs[TAKT_MAX_VCS + 1], adaptive_vcs; /* the last class is for ejection */

    struct input *inputs;
    struct output *outputs; /* the terminals' follow the routers' */
    struct worm *worms;     /* by output */
    bool single_flits;      /* no packet has more */
    struct port *ports;
    uint32_t *upstreams; /* by port: the first output that feeds it; NULL where that is its link */
    uint32_t *carried;   /* by port: flits in the measured cycles; see flits_carried() */
    struct source *sources;
    struct terminal_port *injectors;
    uint64_t
        *ejecting; /* with several injection ports: the flits routed to each, and not yet out */
    /* By port, and then by terminal port: the first with mixed delays or slow links, and the
     * second with slow links. It is when the link is free, in cycles << PERIOD_BITS. */
    struct port_classes *classes;
    uint64_t *free_at;
    struct sleeper *sleepers;
    LIST(uint64_t) events; /* a heap of cycle << 32 | source; stale unless the source agrees */
    struct occupancy *occupancy;
    LIST(struct far_port) far_ports;
    uint64_t *holders; /* with faults: the id of the packet that holds each output */
    uint32_t next_death;
    bool has_voids; /* a worm may have been cut, whose rest only the listed kernel can move */

    struct head *heads;
    struct header *headers;
    /* Without envelopes, a message is one packet, a terminal has one port, all links have the
     * full rate, and no callback hears of messages. */
    bool has_envelopes;
    struct envelope *envelopes;
    struct outgoing *outgoing; /* by terminal port */
    LIST(struct incoming) incoming;
    uint32_t *chains, chain_mask, free_incoming; /* the hash table of `incoming` */
    size_t pool_size; /* reserved for full buffers, and touched only as far as needed */
    uint32_t pool_used, free_packet;

    struct delay_line lines[LINES];
    struct active_set sending; /* of sources */
    word_list members;         /* of `sending` */
    struct active_set sorter;  /* of inputs; empty except in sort_indices() */
    /* Inputs that wait for an output or for a credit, and sources that do. */
    struct parked parked_heads, parked_flits, parked_sources;
    /* The bit-sliced kernel puts packets in their next queue before their heads arrive. So after
     * it, or after a restore, a queue may hold such packets until this cycle. */
    uint32_t early_until;
    uint32_t calendar[SOURCE_CALENDAR + 1][CALENDAR_CHAINS];
    struct scratch *scratch;

    /* While the bit-sliced kernel runs, its planes replace `occupancy`, the ports' pointers, and
     * all counts of flits and credits. */
    struct sliced *sliced;
    enum kernel_rule kernel_rule;
    double likely_moves; /* flits through a switch in a cycle, at the busiest */
    size_t moves;        /* through all switches, in this cycle */
    /* If all packets start at once: the body flits that each switch likely has yet to move. Heads
     * cost much the same in either kernel. */
    double batch_moves;
    double sliced_cost, forgone; /* of a cycle; what the other kernel would have saved of late */

    uint64_t sums[SUMS], maxima[MAXIMA];
    uint64_t open_sources;   /* that hold a message or wait for an event */
    uint64_t uncut_messages; /* that ports have taken, and whose last packet has not begun */
    enum status status;

    double crossing;     /* as in a path_estimate */
    double free_flowing; /* packets that would be under way if none had to wait */
    uint32_t settling, cycle_cap;
    struct batch *batches;
    uint64_t latency_sum; /* of all arrivals */
    struct sample samples[SLICES + 1];
    uint64_t sample_count; /* with those in `sample_parts` */
    struct sample_parts sample_parts;

    /* From routers_count_packets(). */
    uint64_t messages, packets, offered_flits; /* on all ranks; the flits in the measured cycles */
    uint64_t *first_rows;             /* in /packets, of each local source and of the next */
    struct host_memory rows_less_ids; /* only to log hops: a word for each terminal */
    bool keeps_outcomes;
    byte_list outcomes;
    LIST(struct logged_message) log;
};

static inline bool leaves_cache(const struct router_model *self) {
    return self->channels > CACHED_CHANNELS;
}

/* Of this rank's routers. The terminals' ports are numbered on from there. */
static inline uint32_t port_count(const struct router_model *self) {
    return self->channels >> self->shift;
}

static inline uint32_t router_of(const struct router_model *self, uint32_t channel) {
    return divide(channel, self->by_channels);
}

/* The inputs of the channel's router that were parked from this line are due again. */
static inline void wake_router(struct router_model *self, enum line line, uint32_t channel,
                               uint32_t cycle) {
    unpark(line == LINE_ROUTED ? &self->parked_heads : &self->parked_flits,
           router_of(self, channel) * self->router_channels, self->router_channels,
           delay_slot(&self->lines[line], cycle), self->model.simulation->error);
}

/* Between cycles. */
static inline void wake_all_routers(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const uint32_t next = simulation->cycle + 1;
    unpark(&self->parked_heads, 0, self->channels, delay_slot(&self->lines[LINE_ROUTED], next),
           simulation->error);
    unpark(&self->parked_flits, 0, self->channels, delay_slot(&self->lines[LINE_GRANTED], next),
           simulation->error);
}

/* Of a terminal of this rank. */
static inline uint32_t source_of(const struct router_model *self, takt_terminal terminal) {
    const struct simulation *simulation = self->model.simulation;
    const takt_node node = takt_terminal_node(simulation->network, terminal);
    return (node - simulation->range.first) * self->router_sources + terminal -
           takt_first_terminal(simulation->network, node);
}

static inline takt_node node_of(const struct router_model *self, takt_terminal terminal) {
    const takt_network *network = self->model.simulation->network;
    return network->first_terminals ? takt_terminal_node(network, terminal)
                                    : divide(terminal, self->by_sources);
}

/* The terminal port whose flits come out of `port`, which is not one of the network's. */
static inline uint32_t terminal_port_at(const struct router_model *self, uint32_t port) {
    return port - (port / self->router_ports + 1) * (self->router_ports - self->terminal_ports);
}

static inline uint32_t flit_delay_into(const struct router_model *self, uint32_t input) {
    return self->mixed_delays ? self->timings[self->classes[input >> self->shift].in].flit_delay
                              : self->flit_delay;
}

static inline uint32_t credit_return_to(const struct router_model *self, uint32_t output) {
    return self->mixed_delays
               ? self->timings[self->classes[output >> self->shift].out].credit_return
               : self->credit_return;
}

/* The most cycles that anything spends on the line. */
static inline uint32_t line_delay(const struct router_model *self, enum line line) {
    const takt_router_design *design = &self->run.design;
    const uint32_t ejection = design->switch_delay + self->terminal_delay;
    const uint32_t delays[LINES] = {
        [LINE_BODIES] = self->longest_flit_delay,
        [LINE_HEADS] = self->longest_flit_delay,
        [LINE_CREDITS] = MAX(self->longest_credit_return, ejection + self->ejection_credit_delay),
        [LINE_ROUTED] = design->route_delay + 1,
        [LINE_GRANTED] = MAX(design->vc_delay, 1),
        [LINE_DELIVERED] = ejection};
    return delays[line];
}

static inline bool meets_dead_links(const struct router_model *self) {
    const struct faults *faults = &self->model.simulation->faults;
    return faults->links >
           (faults->known && self->run.routing->avoids_faults ? faults->known->count : 0);
}

/* These two are only for runs with slow links. */
static inline bool link_is_free(const struct router_model *self, uint32_t port) {
    return self->free_at[port] >> PERIOD_BITS <= self->model.simulation->cycle;
}

static inline void occupy_link(struct router_model *self, uint32_t port) {
    const uint64_t now = (uint64_t)self->model.simulation->cycle << PERIOD_BITS;
    self->free_at[port] =
        MAX(self->free_at[port], now) + self->timings[self->classes[port].out].period;
}

static inline bool leads_to_terminal(const struct router_model *self, uint32_t link) {
    return link >= self->channels && link < FAR;
}

/* Whether the first head of the input's queue has won an output. Not for the bit-sliced kernel. */
static inline bool holds_output_for_head(const struct router_model *self, uint32_t channel) {
    const struct input input = self->inputs[channel];
    return has_output(input) && self->outputs[output_of(input, channel)].status & HEAD_IS_NEXT;
}

static inline uint32_t upstream_of(const struct router_model *self, uint32_t port) {
    return self->upstreams ? self->upstreams[port] : self->ports[port].link;
}

static inline uint32_t channel_mask(const struct router_model *self) {
    return (1U << self->channel_bits) - 1;
}

static inline uint32_t flits_carried(const struct router_model *self, size_t port) {
    return self->carried[port] + ((uint32_t)self->ports[port].grant_pointer >> self->channel_bits);
}

/* `word` is the port's `grant_pointer`, whose count may have grown too large for it. */
static inline void set_grant_pointer(struct router_model *self, struct port *port, uint32_t word) {
    port->grant_pointer = (uint16_t)word;
    if (UNLIKELY(word > UINT16_MAX))
        self->carried[port - self->ports] += (UINT16_MAX + 1U) >> self->channel_bits;
}

static inline takt_channel channel_named(const struct router_model *self, uint32_t channel) {
    const uint32_t within = channel % self->router_channels;
    return (takt_channel){self->model.simulation->range.first + router_of(self, channel),
                          (takt_port)(within >> self->shift),
                          (uint16_t)(within & ((1U << self->shift) - 1))};
}

static inline bool is_measured(const struct router_run *run, uint32_t cycle) {
    return run->load == 0 || cycle - run->warmup - 1 < run->window;
}

/* Sources that have fallen behind are cut off, since their backlog could take any time to send. */
static inline bool sources_stopped(const struct router_model *self, uint32_t cycle) {
    const uint64_t load_end = self->run.workload->last_cycle;
    return (self->status == STATUS_SATURATED && cycle > load_end) ||
           (self->status == STATUS_UNSETTLED &&
            cycle > 2 * load_end + (uint64_t)(WINDOW_CROSSINGS * self->crossing));
}

/* The run cannot end within so many cycles, so the ranks need not ask each other. */
static inline void routers_expect_work(struct router_model *self, uint64_t cycles) {
    self->maxima[BUSY_UNTIL] =
        MAX(self->maxima[BUSY_UNTIL], self->model.simulation->cycle + cycles);
}

/* Its head, with a `next` of this handle, and its header are the caller's to fill. */
static inline uint32_t packet_allocate(struct router_model *self) {
    const uint32_t handle = self->free_packet ? self->free_packet : ++self->pool_used;
    self->free_packet = self->free_packet ? self->heads[handle].next : NO_PACKET;
    return handle;
}

static inline void packet_free(struct router_model *self, uint32_t handle) {
    self->heads[handle].next = self->free_packet;
    self->free_packet = handle;
}

static inline struct packet packet_take(struct router_model *self, uint32_t handle) {
    const struct packet packet = {self->heads[handle], self->headers[handle]};
    packet_free(self, handle);
    return packet;
}

static inline struct far_port far_end(const struct router_model *self, uint32_t channel) {
    if (!(channel & FAR))
        return (struct far_port){self->model.simulation->comm->rank, channel, false};
    struct far_port far = self->far_ports.items[(channel & ~FAR) >> self->shift];
    far.channel += channel & ((1U << self->shift) - 1);
    return far;
}

static inline void enqueue(struct router_model *self, enum line line, uint32_t cycle,
                           uint32_t word) {
    word_list *slot = delay_slot(&self->lines[line], cycle);
    (void)list_push(slot, word, self->model.simulation->error);
}

static inline void enqueue_pair(struct router_model *self, enum line line, uint32_t cycle,
                                uint32_t channel, uint32_t flit) {
    word_list *slot = delay_slot(&self->lines[line], cycle);
    if (!list_reserve(slot, 2, self->model.simulation->error))
        return;
    slot->items[slot->count++] = channel;
    slot->items[slot->count++] = flit;
}

static inline void enqueue_flit(struct router_model *self, uint32_t cycle, uint32_t input,
                                uint32_t flit) {
    if (flit == BODY)
        enqueue(self, LINE_BODIES, cycle, input);
    else
        enqueue_pair(self, LINE_HEADS, cycle, input, flit);
}

#endif
