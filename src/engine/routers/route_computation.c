/* Route computation: which outputs a head may take, once it has come to the end of a segment. */
#include "engine/routers/allocator.h"

/* Fewer heads than this are quicker one by one than in vectors. */
enum { LEAST_TURNING = 5 };

/* A packet leaves by its terminal's port with the fewest flits to go. */
static uint32_t emptiest_port(struct router_model *self, uint32_t router, uint32_t terminal,
                              uint32_t flits) {
    uint64_t *ejecting = &self->ejecting[(size_t)router * self->terminal_ports];
    const uint32_t first = terminal * self->run.design.injection_ports;
    uint32_t best = first;
    for (uint32_t port = first + 1; port < first + self->run.design.injection_ports; port++)
        best = ejecting[port] < ejecting[best] ? port : best;
    ejecting[best] += flits;
    return best;
}

static inline bool segment_exists(const struct router_model *self, takt_segment segment) {
    return (segment.port < self->router_ports - self->terminal_ports) &
           (segment.vc_class < self->run.routing->vc_classes);
}

/* For a routing that offers choices: shows it the credits of each, and takes the one selected. */
static takt_segment select_segment(const struct router_model *self, takt_node node,
                                   takt_route_state *route_state) {
    const takt_routing *routing = self->run.routing;
    const uint32_t router = node - self->model.simulation->range.first;
    takt_choice choices[TAKT_MAX_CHOICES];
    const size_t count = routing_choices(routing, node, *route_state, choices);
    for (takt_choice *choice = choices; choice < choices + count; choice++) {
        if (choice->segment.hops == 0 || !segment_exists(self, choice->segment)) {
            routing_refuse_segment(routing, node, choice->segment, self->model.simulation->error);
            return (takt_segment){0};
        }
        const struct output *outputs =
            &self->outputs[(router * self->router_ports + choice->segment.port) << self->shift];
        const struct vc_range own = self->class_vcs[choice->segment.vc_class % TAKT_MAX_VCS];
        choice->credits = own.count * self->run.design.buffer;
        choice->credits_out = 0;
        for (uint32_t vc = 0; vc < self->run.design.vcs; vc++) {
            choice->credits_out += outputs[vc].credits_out;
            choice->credits -= vc - own.first < own.count ? outputs[vc].credits_out : 0;
        }
    }
    if (count == 0)
        return (takt_segment){0};
    const takt_choice *selected = &choices[routing_select(routing, node, choices, count)];
    *route_state = selected->route_state;
    return selected->segment;
}

/* The heads `handles[i]`, at the routers of `channels[i]`, for each of the indices i. */
ALWAYS_INLINE void gather(const struct router_model *self, struct turning *restrict at,
                          const uint32_t *channels, const uint32_t *handles,
                          const uint32_t *indices, size_t count, bool for_segment) {
    const struct head *heads = self->heads;
    const takt_divider by_channels = self->by_channels;
    const takt_node first = self->model.simulation->range.first;
    at->batch.count = count;
    EACH_HEAD(k, count) {
        const uint32_t handle = at->handles[k] = handles[indices[k]];
        at->batch.nodes[k] = channels[indices[k]];
        at->batch.destinations[k] = heads[handle].route_state.destination;
        at->flits[k] = heads[handle].flits;
        if (!for_segment)
            continue;
        at->batch.states[k] = heads[handle].route_state.state;
        at->hops[k] = heads[handle].hops;
    }
    EACH_LANE(k, count)
        at->batch.nodes[k] = first + divide(at->batch.nodes[k], by_channels);
}

/* A new `state` is left in the batch. Without `commits`, the rest of a route state stays too. */
ALWAYS_INLINE void ask_routing(struct router_model *self, struct turning *restrict at, size_t count,
                               bool commits) {
    const takt_routing *routing = self->run.routing;
    struct route_batch *batch = &at->batch;
    struct head *heads = self->heads;
    if (routing->batch_ops && !IS_LONE(count)) {
        routing->batch_ops->next(routing, batch);
        return;
    }
    for (size_t k = 0; k < count; k++) {
        takt_route_state copy;
        takt_route_state *state = &heads[at->handles[k]].route_state;
        state = commits ? state : (copy = *state, &copy);
        const takt_segment segment = routing->ops->next
                                         ? routing->ops->next(routing, batch->nodes[k], state)
                                         : select_segment(self, batch->nodes[k], state);
        put_segment(batch, k, (struct lane_segment){segment.hops, segment.port, segment.vc_class});
        batch->states[k] = state->state;
    }
}

/* The run stops after this cycle, until when such a packet counts as having arrived. */
__attribute__((cold)) static void refuse_segments(const struct router_model *self,
                                                  struct turning *at) {
    struct route_batch *batch = &at->batch;
    takt_error *error = self->model.simulation->error;
    for (size_t k = 0; k < batch->count; k++) {
        const takt_segment segment = segment_of(
            (struct lane_segment){batch->hops[k], batch->ports[k], batch->vc_classes[k]});
        if (segment.hops > 0 && !segment_exists(self, segment))
            routing_refuse_segment(self->run.routing, batch->nodes[k], segment, error);
        else if (segment.hops > 0 && (uint64_t)at->hops[k] + segment.hops > self->hop_limit)
            takt_fail(error, TAKT_BAD_INPUT,
                      "%s routing takes a packet at node %u past %u hops; every path must end",
                      self->run.routing->ops->name, batch->nodes[k], self->hop_limit);
        else
            continue;
        batch->hops[k] = 0;
    }
}

ALWAYS_INLINE void check_segments(const struct router_model *self, struct turning *restrict at,
                                  size_t count) {
    const struct route_batch *batch = &at->batch;
    const uint32_t ports = self->router_ports - self->terminal_ports;
    const uint32_t vc_classes = self->run.routing->vc_classes;
    const uint32_t limit = self->hop_limit;
    uint32_t wrong = 0;
    EACH_LANE(k, count)
        wrong |= (uint32_t)(((uint32_t)k < (uint32_t)count) & (batch->hops[k] > 0) &
                            ((batch->ports[k] >= ports) | (batch->vc_classes[k] >= vc_classes) |
                             (batch->hops[k] > limit - MIN(at->hops[k], limit))));
    if (wrong)
        refuse_segments(self, at);
}

/* Which of its router's terminal ports each head takes, if it has arrived. At a node that is not
 * its destination a packet takes the first terminal, and is lost. */
static void find_terminal_ports(struct router_model *self, struct turning *restrict at) {
    const struct simulation *simulation = self->model.simulation;
    struct route_batch *batch = &at->batch;
    uint32_t arrived[BATCH];
    size_t count = 0;
    EACH_HEAD(k, batch->count) {
        arrived[count] = (uint32_t)k;
        count += batch->hops[k] == 0;
    }
    EACH_HEAD(i, count) {
        const uint32_t k = arrived[i];
        const uint32_t terminal = self->headers[at->handles[k]].destination -
                                  takt_first_terminal(simulation->network, batch->nodes[k]);
        batch->ports[k] = terminal < self->router_sources ? terminal : 0;
        if (self->ejecting)
            batch->ports[k] = emptiest_port(self, batch->nodes[k] - simulation->range.first,
                                            batch->ports[k], at->flits[k]);
    }
}

/* Turns the segments' ports into their first outputs, or without hops into their terminals'. */
ALWAYS_INLINE void find_outputs(struct router_model *self, struct turning *restrict at,
                                size_t count) {
    struct route_batch *batch = &at->batch;
    const uint32_t link_ports = self->router_ports - self->terminal_ports;
    const uint32_t has_choice = self->terminal_ports > 1;
    const unsigned shift = self->shift;
    if (has_choice)
        find_terminal_ports(self, at);
    EACH_LANE(k, count) {
        const uint32_t goes_on = batch->hops[k] > 0;
        const uint32_t port = batch->ports[k];
        batch->ports[k] = either(goes_on, port, link_ports + (port & -has_choice)) << shift;
        batch->vc_classes[k] = either(goes_on, batch->vc_classes[k] % TAKT_MAX_VCS, TAKT_MAX_VCS);
    }
}

static inline void aim(const struct router_model *self, struct head *head,
                       const struct route_batch *batch, size_t k) {
    const struct vc_range vcs = self->class_vcs[batch->vc_classes[k]];
    head->output = (uint16_t)(batch->ports[k] + vcs.first);
    head->choices = vcs.count;
}

/* The run cannot end before these packets could arrive, unless a fault ends it earlier. Where they
 * may deadlock, asking sooner finds that sooner. */
ALWAYS_INLINE void expect_arrivals(struct router_model *self, const struct turning *at,
                                   size_t count) {
    const takt_router_design *design = &self->run.design;
    const bool arrives =
        self->may_deadlock ? !self->model.simulation->faults.links : !self->holders;
    const uint32_t per_hop =
        arrives ? design->route_delay + design->vc_delay + self->shortest_flit_delay : 0;
    const uint32_t with_flits = self->may_deadlock ? 0 : UINT32_MAX;
    uint64_t longest = 0;
    EACH_LANE(k, count) {
        const uint32_t real = -(uint32_t)((uint32_t)k < (uint32_t)count);
        longest = MAX(longest, (uint64_t)(at->batch.hops[k] & real) * per_hop +
                                   ((at->flits[k] - 1) & with_flits & real));
    }
    routers_expect_work(self,
                        longest + (arrives ? design->vc_delay + design->switch_delay + 1 : 0));
}

/* `won` is 1 if the heads have won their first outputs already. */
ALWAYS_INLINE void begin(struct router_model *self, struct turning *restrict at,
                         const uint32_t *channels, const uint32_t *handles, const uint32_t *indices,
                         size_t count, uint32_t won) {
    struct prefetcher *prefetcher = IS_LONE(count) ? NULL : &self->scratch->prefetcher;
    gather(self, at, channels, handles, indices, count, true);
    prefetch_burst(prefetcher, HEADS_BURST);
    ask_routing(self, at, count, true);
    prefetch_burst(prefetcher, HEADS_BURST);
    check_segments(self, at, count);
    find_outputs(self, at, count);
    expect_arrivals(self, at, count);
    EACH_LANE(k, count) {
        at->hops[k] += at->batch.hops[k];
        at->batch.hops[k] = MAX(at->batch.hops[k], 1) - won;
    }
    prefetch_burst(prefetcher, HEADS_BURST);
    struct head *heads = self->heads;
    EACH_HEAD(k, count) {
        struct head *head = &heads[at->handles[k]];
        head->run = at->batch.hops[k];
        head->route_state.state = at->batch.states[k];
        head->hops = at->hops[k];
        aim(self, head, &at->batch, k);
    }
}

IN_PASSES static void begin_many(struct router_model *self, const uint32_t *channels,
                                 const uint32_t *handles, const uint32_t *indices, size_t count,
                                 uint32_t won) {
    begin(self, &self->scratch->turning, channels, handles, indices, count, won);
}

static void begin_segments(struct router_model *self, const uint32_t *channels,
                           const uint32_t *handles, const uint32_t *indices, size_t count,
                           uint32_t won) {
    for (size_t done = 0; count < LEAST_TURNING && done < count; done++) {
        struct turning lone;
        begin(self, &lone, channels, handles, indices + done, 1, won);
    }
    for (size_t done = 0; count >= LEAST_TURNING && done < count; done += BATCH)
        begin_many(self, channels, handles, indices + done, MIN(BATCH, count - done), won);
}

/* A packet may queue behind another in an adaptive channel only if all of it fits: else it could
 * be held there with no way to its escape. The emptiest such channel wins. Returns how many heads
 * have found none, which it lists in `failed`. */
ALWAYS_INLINE size_t aim_adaptively(struct router_model *self, struct turning *restrict at,
                                    uint32_t *restrict failed) {
    struct route_batch *batch = &at->batch;
    const uint32_t buffer = self->run.design.buffer;
    const uint32_t first = self->model.simulation->range.first;
    const uint32_t channels = self->router_channels;
    uint32_t best[BATCH]; /* credits that are out << 16 | output */
    uint32_t bases[BATCH];
    struct output *seen = at->seen;
    uint64_t wanted = 0;
    EACH_HEAD(k, batch->count)
        wanted |= batch->closer[k];
    wanted &= UINT64_MAX >> (64 - MAX(MIN(self->router_ports - self->terminal_ports, 64), 1));
    EACH_LANE(k, batch->count) {
        best[k] = (buffer - MIN(at->flits[k], buffer)) << 16 | UINT16_MAX;
        bases[k] = (batch->nodes[k] - first) * channels;
    }
    for (; wanted; wanted &= wanted - 1)
        for (uint32_t vc = self->adaptive_vcs.first; vc < self->run.design.vcs; vc++) {
            const uint32_t port = (uint32_t)__builtin_ctzll(wanted);
            const uint32_t number = (port << self->shift) + vc;
            const struct output *outputs = self->outputs + number;
            EACH_HEAD(k, batch->count)
                seen[k] = outputs[bases[k]];
            EACH_LANE(k, batch->count) {
                const uint32_t word = output_word(&seen[k]);
                const uint32_t barred = ((uint32_t)(batch->closer[k] >> port) & 1) - 1;
                best[k] = MIN(best[k], word << 16 | number | barred | -(word >> 31));
            }
        }
    size_t count = 0;
    struct head *heads = self->heads;
    EACH_HEAD(k, batch->count) {
        heads[at->handles[k]].output = (uint16_t)best[k];
        heads[at->handles[k]].choices = 1;
        failed[count] = (uint32_t)k;
        count += (uint16_t)best[k] == UINT16_MAX;
    }
    return count;
}

/* Leaves the heads that still adapt in the batch, and their indices in `adaptive`. Lists the others
 * in order, and returns how many they are. They are few, so the last heads fill their places. */
ALWAYS_INLINE size_t keep_adaptive(struct router_model *self, struct turning *restrict at,
                                   uint32_t *restrict adaptive, uint32_t *restrict others) {
    struct route_batch *batch = &at->batch;
    struct head *heads = self->heads;
    size_t count = 0;
    EACH_HEAD(k, batch->count) {
        others[count] = (uint32_t)k;
        count += (batch->nodes[k] == batch->destinations[k]) |
                 !(heads[at->handles[k]].flags & HEAD_ADAPTIVE);
    }
    for (size_t i = count; i-- > 0;) {
        const size_t k = others[i];
        const size_t last = --batch->count;
        heads[at->handles[k]].flags &= (uint8_t)~HEAD_ADAPTIVE;
        others[i] = adaptive[k];
        adaptive[k] = adaptive[last];
        at->handles[k] = at->handles[last];
        at->flits[k] = at->flits[last];
        batch->nodes[k] = batch->nodes[last];
        batch->destinations[k] = batch->destinations[last];
    }
    return count;
}

/* An adaptive head chooses anew in each cycle, until it has won an escape channel. */
IN_PASSES static void adapt(struct router_model *self, const uint32_t *inputs,
                            const uint32_t *handles, const uint32_t *indices, size_t count) {
    struct turning *restrict at = &self->scratch->turning;
    uint32_t adaptive[BATCH];
    uint32_t others[BATCH];
    uint32_t failed[BATCH];
    struct head *heads = self->heads;
    memcpy(adaptive, indices, count * sizeof *indices);
    gather(self, at, inputs, handles, indices, count, false);
    const size_t other_count = keep_adaptive(self, at, adaptive, others);
    routing_find_closer(self->run.routing, &at->batch);
    const size_t escaping = aim_adaptively(self, at, failed);
    EACH_HEAD(k, escaping)
        failed[k] = adaptive[failed[k]];
    gather(self, at, inputs, handles, failed, escaping, true);
    ask_routing(self, at, escaping, false);
    check_segments(self, at, escaping);
    find_outputs(self, at, escaping);
    EACH_HEAD(k, escaping)
        aim(self, &heads[at->handles[k]], &at->batch, k);
    begin_segments(self, inputs, handles, others, other_count, 0);
}

void routers_compute_routes(struct router_model *self, const uint32_t *inputs,
                            const uint32_t *handles, const uint32_t *indices, size_t count) {
    if (!self->run.routing->adaptive)
        begin_segments(self, inputs, handles, indices, count, 0);
    else
        for (size_t done = 0; done < count; done += BATCH)
            adapt(self, inputs, handles, indices + done, MIN(BATCH, count - done));
}

void routers_commit_routes(struct router_model *self, const uint32_t *outputs,
                           const uint32_t *handles, size_t count) {
    uint32_t *const escaped = self->scratch->escaped;
    struct head *heads = self->heads;
    const uint32_t vc_mask = (1U << self->shift) - 1;
    const uint32_t first_adaptive = self->adaptive_vcs.first;
    size_t escapes = 0;
    for (size_t i = 0; i < count; i++) {
        struct head *head = &heads[handles[i]];
        const uint32_t flags = head->flags;
        const uint32_t adapts = flags / HEAD_ADAPTIVE % 2;
        const uint32_t hops = adapts & ((outputs[i] & vc_mask) >= first_adaptive);
        head->run += hops;
        head->hops += hops;
        head->flags = (uint8_t)(flags - (adapts - hops) * HEAD_ADAPTIVE);
        escaped[escapes] = (uint32_t)i;
        escapes += adapts - hops;
    }
    begin_segments(self, outputs, handles, escaped, escapes, 1);
}
