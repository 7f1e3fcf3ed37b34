/* Chooses the algorithm and the size of the pieces, and puts the phases together. */
#include "core/random.h"
#include "core/sharing.h"
#include "core/text.h"
#include "schedule/collective/fabric.h"

#include <math.h>

enum algorithm { BEST, TREE, BREADTH_FIRST, FIRST_RIVAL };

/* The rivals come in the order of `enum rival`. */
const char *const collective_algorithms[] = {
    "best", "tree", "breadth-first", "ring", "bucket", "halving-doubling", "swing", NULL};

enum {
    MOST_NODES = 16384, /* of a schedule that lists every chunk */
    MOST_LAG = 8,
    LOOK_AHEAD = 64,
    MOST_PARTS = 64,      /* of a chunk, but for a broadcast's */
    CHEAP_CELLS = 1 << 22 /* chunks are cut only as far as that keeps to so many cells */
};

/* What a further candidate, finer parts or larger messages would have to save, to be worth it. */
#define SLACK 0.02
#define BROADCAST_SLACK 0.05

struct candidate {
    enum algorithm algorithm;
    uint32_t parts;
    struct pace pace;
};

static enum algorithm find_algorithm(const char *name, takt_error *error) {
    const int index = find_word(collective_algorithms, name, "algorithm", error);
    return index < 0 ? BEST : (enum algorithm)index;
}

bool collective_is_stretched(const struct collective_request *request) {
    return request->kind != BROADCAST && request->network->nodes > MOST_NODES &&
           network_is_cayley(request->network) && dead_links_are_scattered(request->dead);
}

static struct collective outline(const struct collective_request *request,
                                 enum algorithm algorithm) {
    const struct collective_request healthy = {request->kind, request->network,
                                               .links = request->links, .bytes = request->bytes};
    request = collective_is_stretched(request) ? &healthy : request;
    const takt_network *network = request->network;
    const takt_node members = request->reach ? request->reach->largest_size : network->nodes;
    const bool symmetric = network_is_cayley(network) && members == network->nodes &&
                           !dead_links_are_scattered(request->dead) && algorithm < FIRST_RIVAL &&
                           request->kind != BROADCAST;
    struct collective self = {
        *request,           collective_algorithms[algorithm == BEST ? TREE : algorithm],
        symmetric,          .node_bits = bits_for(network->nodes),
        .members = members, .chunks = symmetric || request->kind == BROADCAST ? 1 : network->nodes,
        .parts = 1};
    if (request->links && algorithm >= FIRST_RIVAL)
        self.parts = rival_parts(&self, (enum rival)(algorithm - FIRST_RIVAL));
    return self;
}

static bool check_size(const struct collective *self, takt_error *error) {
    const takt_network *network = self->request.network;
    if (self->chunks > MOST_NODES)
        return refuse(
            error,
            "%s has more than %d nodes, where a collective needs a Cayley graph that failed ports "
            "leave connected, and the algorithm 'best', 'tree' or 'breadth-first'",
            network->name, MOST_NODES);
    return ((uint64_t)network->ports << self->node_bits) <= UINT32_MAX ||
           refuse(error, "%s has too many links for a collective, which takes up to 2^32",
                  network->name);
}

/* One snake through a grid needs few relays, and so do rings along a torus's axes. */
static bool relays_much(const struct collective *self, enum algorithm algorithm) {
    const takt_network *network = self->request.network;
    if (algorithm == FIRST_RIVAL + RING || algorithm == FIRST_RIVAL + BUCKET)
        return network->axis_count == 0 ||
               (algorithm == FIRST_RIVAL + BUCKET && !network_is_cayley(network));
    return algorithm >= FIRST_RIVAL;
}

static double mean_hops(const struct collective *self, enum algorithm algorithm) {
    return algorithm < FIRST_RIVAL ? 1
                                   : rival_mean_hops(self, (enum rival)(algorithm - FIRST_RIVAL));
}

static struct footprint footprint_of(const struct collective *self, enum algorithm algorithm) {
    const takt_network *network = self->request.network;
    const double hops = mean_hops(self, algorithm);
    const double cells = (double)collective_cells(self);
    const double links = self->symmetric ? 0 : (double)network->nodes * network->ports;
    /* A transfer has a leg as well if any is relayed, which a sample may miss. */
    const double transfer_bytes = hops > 1 ? 12 : algorithm >= FIRST_RIVAL ? 10 : 8;
    const double kept = cells * collective_phases(self) * hops * transfer_bytes + links * 4;
    /* Relays need the distances, and doubling lays out most of its transfers at once. */
    const double building = (self->symmetric ? 8 : 4) + (hops > 1 ? 4.0 / self->parts : 0) +
                            (algorithm >= FIRST_RIVAL + HALVING_DOUBLING ? 10 * hops : 0);
    return (struct footprint){kept, kept + cells * MAX(building, self->request.links ? 8 : 0) +
                                        links * 64};
}

struct footprint collective_footprint(const struct collective_request *request,
                                      const char *algorithm) {
    takt_error ignored = {0};
    const enum algorithm chosen = find_algorithm(algorithm, &ignored);
    const struct collective self = outline(request, chosen);
    return check_size(&self, &ignored) ? footprint_of(&self, chosen) : (struct footprint){0};
}

static bool tabulate_links(struct collective *self, takt_error *error) {
    const takt_network *network = self->request.network;
    self->far = allocate(collective_channels(self), sizeof *self->far, error);
    for (takt_port port = 0; self->far && port < network->ports; port++) {
        takt_node *far = self->far + ((size_t)port << self->node_bits);
        number_nodes(0, network->nodes, far);
        takt_step(network, port, far, network->nodes, far);
    }
    return self->far != NULL;
}

#define REVERSE(type, items, count)                                                                \
    for (size_t low = 0, high = (count); low + 1 < high; low++, high--) {                          \
        const type swapped = (items)[low];                                                         \
        (items)[low] = (items)[high - 1];                                                          \
        (items)[high - 1] = swapped;                                                               \
    }

static void run_backwards(struct collective *self) {
    REVERSE(struct transfer, self->transfers.items, self->transfers.count)
    REVERSE(uint32_t, self->legs.items, self->legs.count)
    REVERSE(size_t, self->ends.items, self->ends.count)
    for (size_t i = 0; i < self->ends.count; i++)
        self->ends.items[i] = self->transfers.count - self->ends.items[i];
    for (size_t i = 0; i < self->legs.count; i++)
        if ((self->legs.items[i] ^ self->legs.items[i] >> 1) & 1)
            self->legs.items[i] ^= FROM_RELAY | TO_RELAY;
    self->reducing_cycles = (uint32_t)self->ends.count - 1;
}

/* Empties the lists. Huge pages are quicker to fill, but must be copied if the list grows. */
static bool make_room(struct collective *self, enum algorithm algorithm, takt_error *error) {
    size_t count =
        collective_deliveries(self, self->members) / (self->symmetric ? self->members : 1);
    count += algorithm >= FIRST_RIVAL ? count / 8 : 0;
    self->transfers.count = self->ends.count = self->legs.count = self->journeys = 0;
    if (count > self->transfers.capacity && !relays_much(self, algorithm)) {
        free(self->transfers.items);
        self->transfers.items = allocate_huge(count * sizeof(struct transfer), error);
        self->transfers.capacity = self->transfers.items ? count : 0;
    }
    return error_free(error) && list_push(&self->ends, 0, error);
}

static bool build(struct collective *self, const struct fabric *fabrics, struct candidate candidate,
                  takt_error *error) {
    self->algorithm = collective_algorithms[candidate.algorithm];
    self->parts = candidate.parts;
    /* A tree does other work while a piece is on a detour. */
    if (self->stretch > 0 && self->transit > 0 && candidate.algorithm == TREE)
        candidate.pace.lag = MAX(candidate.pace.lag, (self->transit - 1) / self->stretch);
    if (!make_room(self, candidate.algorithm, error))
        return false;
    for (const struct fabric *fabric = fabrics; fabric < fabrics + collective_phases(self);
         fabric++) {
        if (!(self->request.kind == BROADCAST ? spread_over_disjoint_trees(fabric, error)
              : candidate.algorithm >= FIRST_RIVAL
                  ? rival_spread(fabric, (enum rival)(candidate.algorithm - FIRST_RIVAL), error)
                  : flood(fabric, candidate.pace, error)))
            return false;
        if (fabric->turned)
            run_backwards(self);
    }
    self->cycles = (uint32_t)self->ends.count - 1;
    self->hops = (double)self->transfers.count * (self->symmetric ? self->members : 1);
    if (self->request.links)
        self->completion_ns = (self->stretch ? stretched_time : collective_time)(self, error);
    return error_free(error);
}

/* Each of a piece's `depth` hops may leave a link idle for one piece's time, so finer parts help
 * where a link carries few. A broadcast's parts each pay a header. */
static uint32_t finest_parts(const struct collective *self, uint32_t depth, uint32_t inlets) {
    const double chunk_bytes = (double)self->request.bytes / collective_owners(self);
    const double idle = (double)depth * inlets / collective_owners(self);
    const double cells = (double)collective_cells(self);
    const double header = (double)MAX(self->request.links->header_bytes, 1);
    const double parts = self->request.kind == BROADCAST
                             ? MIN(MIN(idle / BROADCAST_SLACK, sqrt(idle * chunk_bytes / header)),
                                   4 * CHEAP_CELLS / cells)
                             : MIN(MIN(ceil(idle / SLACK), MOST_PARTS), CHEAP_CELLS / cells);
    return (uint32_t)MAX(MIN(parts, chunk_bytes), 1);
}

/* Messages are long enough to make their headers cheap. Cycles then stand for a link's time, and a
 * piece is passed on in the cycle in which it would have arrived. */
static struct pace pace_for(const struct collective *self, uint32_t parts) {
    const struct link_model *links = self->request.links;
    const double piece_bytes = (double)self->request.bytes / collective_owners(self) / parts;
    double bandwidth = 0;
    double latency = INFINITY;
    for (unsigned i = 0; i < links->network->link_classes; i++) {
        bandwidth = MAX(bandwidth, links->bandwidth[i]);
        latency = MIN(latency, links->latency[i]);
    }
    const double in_flight = latency * bandwidth / piece_bytes;
    const double for_header = (double)links->header_bytes / SLACK / piece_bytes;
    const double quota = MAX(ceil(MAX(for_header, in_flight / MOST_LAG)), 1);
    return (struct pace){(uint32_t)MIN(quota, 0x1p31), .lag = (uint32_t)(in_flight / quota)};
}

static size_t list_candidates(const struct collective *self, enum algorithm algorithm,
                              uint32_t depth, uint32_t inlets, struct candidate *candidates) {
    if (!self->request.links || algorithm >= FIRST_RIVAL) {
        *candidates =
            (struct candidate){algorithm == BEST ? TREE : algorithm, self->parts, {.quota = 1}};
        return 1;
    }
    if (self->request.kind == BROADCAST) {
        *candidates = (struct candidate){TREE, finest_parts(self, depth, inlets), {.quota = 1}};
        return 1;
    }
    size_t count = 0;
    for (uint32_t parts = finest_parts(self, depth, inlets);; parts = 1) {
        if (algorithm != BREADTH_FIRST)
            candidates[count++] = (struct candidate){TREE, parts, pace_for(self, parts)};
        if (algorithm != TREE)
            candidates[count++] = (struct candidate){BREADTH_FIRST, parts, {.quota = WHOLE_LEVELS}};
        if (parts == 1)
            return count;
    }
}

/* The last resort is the first candidate again, with a look ahead. */
static size_t add_careful(const struct collective *self, struct candidate *candidates,
                          size_t count) {
    if (self->symmetric || self->request.kind == BROADCAST || candidates->algorithm != TREE)
        return count;
    candidates[count] = *candidates;
    candidates[count].pace.look_ahead = LOOK_AHEAD;
    return count + 1;
}

static double length_of(const struct collective *self) {
    return self->request.links ? self->completion_ns : self->cycles;
}

static void build_quickest(struct collective *self, const struct fabric *fabrics,
                           const struct candidate *candidates, size_t count, takt_error *error) {
    const double enough = self->request.links ? self->bound_ns * (1 + SLACK) : self->lower_bound;
    size_t quickest = 0;
    double least = INFINITY;
    size_t tried = 0;
    for (; tried < count && least > enough; tried++) {
        if (!build(self, fabrics, candidates[tried], error))
            return;
        if (length_of(self) < least) {
            least = length_of(self);
            quickest = tried;
        }
    }
    if (quickest + 1 != tried)
        build(self, fabrics, candidates[quickest], error);
}

static void estimate(struct collective *self, struct candidate candidate, uint32_t depth,
                     uint32_t inlets) {
    const uint32_t phases = collective_phases(self);
    const bool rival = candidate.algorithm >= FIRST_RIVAL;
    uint64_t cycles = ceil_div((uint64_t)self->lower_bound * self->parts, candidate.pace.quota);
    if (self->request.kind == BROADCAST)
        cycles = ceil_div(self->parts, inlets) + 2 * (uint64_t)depth;
    else if (rival && (!self->request.links || candidate.algorithm == FIRST_RIVAL + RING))
        cycles = (uint64_t)phases * (self->members - 1);
    else if (rival)
        cycles = 2 * (uint64_t)phases * depth;
    self->estimated = true;
    self->cycles = (uint32_t)MAX(cycles, (uint64_t)phases * depth);
    self->cycles *= MAX(self->stretch, 1);
    self->hops = (double)phases * self->parts * collective_owners(self) * (self->members - 1) *
                 mean_hops(self, candidate.algorithm);
}

bool collective_build(struct collective *self, const struct collective_request *request,
                      const char *algorithm, takt_error *error) {
    const enum algorithm chosen = find_algorithm(algorithm, error);
    *self = outline(request, chosen);
    if (!error_free(error) || !check_size(self, error) ||
        (!self->symmetric && !tabulate_links(self, error)))
        return false;
    struct fabric fabrics[2] = {0};
    uint32_t depth = 0;
    for (unsigned phase = 0; phase < collective_phases(self); phase++) {
        const bool reduces = request->kind == REDUCE_SCATTER || phase + 1 < collective_phases(self);
        if (fabric_open(&fabrics[phase], self, reduces, error))
            depth = fabric_add_bounds(&fabrics[phase], error);
    }
    if (collective_is_stretched(request) && error_free(error)) {
        struct collective_request faulty = *request;
        faulty.never_overlaps |= request->links && chosen == BREADTH_FIRST;
        plan_stretch(self, &faulty, depth, error);
    }
    struct candidate candidates[5];
    const size_t count = list_candidates(self, chosen, depth, fabrics->most_inlets, candidates);
    self->parts = candidates->parts;
    const double nanoseconds = (double)(count * collective_phases(self) * collective_cells(self)) *
                               (60 + 4 * fabrics->most_inlets);
    if (dry_run_forgoes(nanoseconds, footprint_of(self, chosen)) ||
        (self->stretch && !self->detoured))
        estimate(self, *candidates, depth, MAX(fabrics->most_inlets, 1));
    else if (error_free(error))
        build_quickest(self, fabrics, candidates, add_careful(self, candidates, count), error);
    /* A message of any size takes one cycle. */
    if (request->links && request->kind != BROADCAST)
        self->lower_bound = collective_phases(self) * depth;
    fabric_free(&fabrics[0]);
    fabric_free(&fabrics[1]);
    return error_free(error) &&
           (self->estimated ||
            (collective_prove(self, error) && (!self->stretch || stretch_cycles(self, error))));
}

uint64_t collective_hash(const struct collective *self) {
    return XXH3_64bits_withSeed(self->transfers.items,
                                self->transfers.count * sizeof(struct transfer), self->cycles);
}

void collective_share(struct collective *self, const struct collective_request *request,
                      takt_error *error) {
    int chosen = self->algorithm ? (int)find_algorithm(self->algorithm, error) : 0;
    if (!sharing_copy(&chosen, sizeof chosen, error) || !sharing_copy(self, sizeof *self, error))
        return;
    self->request = outline(request, BEST).request;
    self->algorithm = collective_algorithms[chosen];
    sharing_move(&self->far, collective_channels(self) * sizeof *self->far, error);
    sharing_move(&self->detoured, request->network->ports * sizeof *self->detoured, error);
    sharing_move_list(&self->transfers, error);
    sharing_move_list(&self->ends, error);
    sharing_move_list(&self->legs, error);
}

void collective_free(struct collective *self) {
    sharing_free(self->far);
    sharing_free(self->detoured);
    sharing_free(self->transfers.items);
    sharing_free(self->ends.items);
    sharing_free(self->legs.items);
}
