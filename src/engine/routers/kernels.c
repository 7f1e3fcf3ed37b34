/* Which kernel moves the flits. One lists the channels that have work, and pays for each flit. The
 * bit-sliced one pays for each router. Their results are the same, so each rank chooses for itself,
 * and changes once that would have saved more than it costs. */
#include "core/instructions.h"
#include "engine/routers/planes.h"

/* Rough costs in nanoseconds, of which only the ratios matter. */
#define LISTED_FLIT 13.0
#define BUNDLE_CHANNEL 0.5
#define CHANGE_CHANNEL 12.0
#define CHANGE_SET_UP 2e5

/* An ebbing batch keeps its planes until they have cost so many changes of the kernel. */
#define CHANGES_WORTH_WAITING 4

/* Long links take a bit for each channel and cycle. */
enum { MOST_BYTES_PER_CHANNEL = 48, ALWAYS_AFFORDABLE = 32 << 20, ALTERNATION = 7 };

static bool is_named(const char *kernel) {
    const char *named = getenv("TAKT_ROUTER_KERNEL");
    return named && strcmp(named, kernel) == 0;
}

static struct sliced lay_out(const struct router_model *self, uint32_t routers) {
#ifdef __x86_64__
    /* Several ejection ports are given out in the order of the inputs, which packs would upset. */
    const bool packs = routers <= 128 && self->run.design.injection_ports == 1;
    const struct sliced_kernel *wide = routers > 256 ? &sliced_512 : &sliced_256;
    if (usable_instructions >= AVX512_VBMI2)
        return sliced_lay_out(self, packs ? &sliced_128 : wide, routers);
#endif
    return sliced_lay_out(self, &sliced_portable, routers);
}

static double sliced_cost(const struct router_model *self, const struct sliced *sliced) {
    const double ports = self->router_ports;
    const double vcs = self->run.design.vcs;
    const double planes =
        sliced->packs * (ports * (4 + vcs * vcs / 2) +
                         vcs * (12 + 2 * sliced->buffer_bits + sliced->length_bits_used) + 20);
    return sliced->blocks * planes * sliced->kernel->plane_cost +
           (double)(sliced->bundles.count + sliced->far_bundles.count) * vcs * BUNDLE_CHANNEL;
}

double routers_plane_bytes(const struct router_model *self, uint32_t routers) {
    if (self->router_ports > MOST_SLICED_PORTS || self->run.design.vcs > MOST_SLICED_VCS ||
        self->router_channels > MOST_SLICED_CHANNELS || self->has_slow_links || is_named("listed"))
        return 0;
    const struct sliced sliced = lay_out(self, routers);
    const double bytes = (double)sliced.bytes;
    const bool pays = self->likely_moves * routers * LISTED_FLIT > sliced_cost(self, &sliced) ||
                      is_named("sliced") || is_named("alternating");
    return pays && bytes <= ALWAYS_AFFORDABLE +
                                (double)routers * self->router_channels * MOST_BYTES_PER_CHANNEL
               ? bytes
               : 0;
}

void routers_plan_kernels(struct router_model *self) {
    const uint32_t routers = self->model.simulation->range.count;
    const struct sliced sliced = lay_out(self, routers);
    self->sliced_cost = sliced_cost(self, &sliced);
    self->kernel_rule = routers_plane_bytes(self, routers) == 0 ? ALWAYS_LISTED
                        : is_named("alternating")               ? ALTERNATING
                        : is_named("sliced")                    ? ALWAYS_SLICED
                                                                : BY_COST;
}

void routers_use_lists(struct router_model *self) {
    if (self->sliced)
        sliced_return_state(self);
    routers_free_planes(self);
}

/* Whether the output's link has died under a worm, or void flits pass through it. */
static bool carries_voids(const struct router_model *self, uint32_t output) {
    const uint32_t link = self->ports[output >> self->shift].link;
    const bool is_dead = link & FAR && link != ABSENT && far_end(self, link).dead;
    const bool head_has_left = (self->outputs[output].status & (HELD | HEAD_IS_NEXT)) == HELD;
    return head_has_left &&
           (self->worms[output].flit == VOID || (is_dead && self->worms[output].flit == BODY));
}

static bool finds_voids(const struct router_model *self) {
    const struct delay_line *line = &self->lines[LINE_HEADS];
    bool found = false;
    for (const word_list *pairs = line->slots; pairs < line->slots + line->length; pairs++)
        for (size_t i = 1; i < pairs->count; i += 2)
            found |= pairs->items[i] == VOID;
    for (uint32_t output = 0; output < self->channels && !found; output++)
        found = carries_voids(self, output);
    return found;
}

static void use_planes(struct router_model *self) {
    if (!sliced_create(self, lay_out(self, self->model.simulation->range.count))) {
        routers_free_planes(self);
        self->kernel_rule = ALWAYS_LISTED;
        return;
    }
    self->sliced_cost = sliced_cost(self, self->sliced);
    sliced_take_state(self);
}

static bool should_change(struct router_model *self) {
    if (self->kernel_rule == ALTERNATING)
        return (self->model.simulation->cycle + (uint32_t)self->model.simulation->comm->rank) %
                   ALTERNATION ==
               0;
    if (self->kernel_rule != BY_COST)
        return self->kernel_rule == ALWAYS_SLICED && !self->sliced;
    const double saving = (double)self->moves * LISTED_FLIT - self->sliced_cost;
    self->forgone = MAX(self->forgone + (self->sliced ? -saving : saving), 0);
    const double change = CHANGE_SET_UP + CHANGE_CHANNEL * self->channels;
    if (self->batch_moves == 0)
        return self->forgone > change;
    /* A batch's work is known beforehand, and once it ebbs the end is mostly near. */
    const double routers = self->model.simulation->range.count;
    self->batch_moves -= MIN((double)self->moves / routers, self->batch_moves / 2);
    if (self->sliced)
        return self->forgone > CHANGES_WORTH_WAITING * change;
    return self->forgone > change ||
           saving * self->batch_moves * routers > change * (double)self->moves;
}

/* A death changes the wiring, and may cut worms. */
static bool needs_lists(const struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    return self->has_voids ||
           (simulation->faults.ports && self->next_death <= simulation->cycle + 1);
}

void routers_choose_kernel(struct router_model *self) {
    if (should_change(self) || (self->sliced && needs_lists(self))) {
        self->forgone = 0;
        self->has_voids = self->has_voids && finds_voids(self);
        if (self->sliced)
            routers_use_lists(self);
        else if (!needs_lists(self))
            use_planes(self);
    }
    self->moves = 0;
}
