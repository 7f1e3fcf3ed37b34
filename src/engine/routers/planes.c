/* The bit-sliced kernel's memory, and its bundles of links. */
#include "engine/routers/planes.h"

struct sliced sliced_lay_out(const struct router_model *self, const struct sliced_kernel *kernel,
                             uint32_t routers) {
    const takt_router_design *design = &self->run.design;
    const takt_workload *workload = self->run.workload;
    const uint32_t longest = workload->same_flits ? workload->flits : workload->packet_flits;
    const uint32_t usual = workload_packet_flits(workload, MAX(longest, 1));
    const uint32_t ports = self->router_ports;
    const uint32_t packs = (uint32_t)ceil_div(ports, 1U << kernel->pack_bits);
    const uint32_t channels = packs << self->shift;
    struct sliced sliced = {
        kernel,
        1U << kernel->lane_bits,
        1U << (kernel->lane_bits + kernel->pack_bits) >> 6,
        packs,
        channels,
        .blocks = (uint32_t)ceil_div(routers, 1U << kernel->lane_bits),
        .buffer_bits = bits_for(design->buffer + 1),
        .occupancy_bits =
            bits_for(((uint64_t)packs << kernel->pack_bits) * design->vcs * design->buffer + 1),
        .length_bits = longest ? bits_for(usual) : 32,
        .length_bits_used = bits_for(usual),
        .usual_behind = usual - 1,
        .same_length = workload->same_flits && workload_packets(workload, MAX(longest, 1)) == 1,
        .shows_credits = self->run.routing->adaptive || !self->run.routing->ops->next,
        .flits.length = line_delay(self, LINE_BODIES) + 1,
        .credits.length = line_delay(self, LINE_CREDITS) + 1};
    const uint32_t sizes[PARTS] = {[FLITS] = channels * sliced.buffer_bits,
                                   [CLAIMED] = channels,
                                   [ROUTED] = channels * (design->route_delay + 1),
                                   [UNASSIGNED] = channels,
                                   [GRANTED] = channels * (design->vc_delay + 1),
                                   [CROSSING] = channels,
                                   [BEHIND] = channels * sliced.length_bits,
                                   [TARGET_VC] = channels * design->vcs,
                                   [TARGET_PORT] = channels * ports,
                                   [CREDITS] = channels * sliced.buffer_bits,
                                   [IN_WORM] = channels,
                                   [GRANT_POINTER] = packs * ports,
                                   [ACCEPT_POINTER] = packs * ports,
                                   [VC_POINTER] = channels,
                                   [CARRIED] = packs * CARRIED_BITS,
                                   [NO_BUNDLE_OUT] = packs,
                                   [NO_BUNDLE_IN] = packs,
                                   [EJECTS] = packs,
                                   [LEAVES_RANK] = packs,
                                   [OCCUPANCY] = sliced.occupancy_bits,
                                   [PEAK] = sliced.occupancy_bits,
                                   [REASSIGNED] = 1};
    for (size_t part = 0; part < PARTS; part++) {
        sliced.offsets[part] = sliced.block_planes;
        sliced.block_planes += sizes[part];
    }
    const size_t on_links = (size_t)(sliced.flits.length + sliced.credits.length) * channels;
    sliced.bytes = (sliced.blocks * (sliced.block_planes + on_links) + scratch_planes(self)) *
                   sliced.words * sizeof(uint64_t);
    return sliced;
}

static bool joins(struct bundle *bundle, struct bundle link) {
    const bool fits =
        bundle->to == link.to && bundle->rotation == link.rotation && bundle->delay == link.delay;
    bundle->lanes |= fits ? link.lanes : 0;
    return fits;
}

/* Adds a link to the bundle that it fits, of those from `first` on. */
static void bundle_link(struct router_model *self, struct first_bundles first, struct bundle link,
                        uint32_t router, struct far_port end, bool credits, takt_error *error) {
    struct sliced *sliced = self->sliced;
    const uint32_t far = router_of(self, end.channel);
    link.lanes = UINT64_C(1) << router % 64;
    link.rotation = (uint8_t)((far - router) % 64);
    if (end.rank == self->model.simulation->comm->rank) {
        link.to = bit_of(self, end.channel) / 64;
        for (size_t i = sliced->bundles.count; i-- > first.local;)
            if (joins(&sliced->bundles.items[i], link))
                return;
        (void)list_push(&sliced->bundles, link, error);
        return;
    }
    link.to = end.channel - far % 64 * self->router_channels;
    for (size_t i = sliced->far_bundles.count; i-- > first.far;)
        if (sliced->far_bundles.items[i].rank == end.rank &&
            joins(&sliced->far_bundles.items[i].links, link))
            return;
    (void)list_push(&sliced->far_bundles, ((struct far_bundle){link, end.rank, credits}), error);
}

static struct first_bundles next_bundles(const struct sliced *sliced) {
    return (struct first_bundles){sliced->bundles.count, sliced->far_bundles.count};
}

/* The flits that leave one port of a word's routers, or the credits. */
static void bundle_port(struct router_model *self, uint32_t first_router, uint32_t port,
                        bool credits, takt_error *error) {
    const struct first_bundles first = next_bundles(self->sliced);
    const uint32_t word =
        bit_in_block(self, (first_router * self->router_ports + port) << self->shift) / 64;
    struct bundle link = {
        .from = (uint16_t)(word + credits * self->sliced->channels * self->sliced->words)};
    for (uint32_t router = first_router;
         router < MIN(first_router + 64, self->model.simulation->range.count); router++) {
        const uint32_t number = router * self->router_ports + port;
        const uint32_t downstream = self->ports[number].link;
        const struct port_classes classes =
            self->classes ? self->classes[number] : (struct port_classes){0};
        const struct lane at = lane_of(self, router, port << self->shift);
        uint32_t far = credits ? upstream_of(self, number) : downstream;
        link.delay = (uint8_t)(credits ? CREDIT_DELAYS + classes.in : FLIT_DELAYS + classes.out);
        if (!credits && leads_to_terminal(self, far) && !self->ejecting) {
            far = number << self->shift;
            link.delay = EJECTION_DELAY;
            put(at, EJECTS, at.pack, 1);
        }
        if (downstream == ABSENT || leads_to_terminal(self, far) || far_end(self, far).dead) {
            put(at, credits ? NO_BUNDLE_IN : NO_BUNDLE_OUT, at.pack, 1);
            continue;
        }
        put(at, LEAVES_RANK, at.pack, !credits && far & FAR);
        bundle_link(self, first, link, router, far_end(self, far), credits, error);
    }
}

static void bundle_links(struct router_model *self, takt_error *error) {
    struct sliced *sliced = self->sliced;
    for (unsigned link_class = 0; link_class < self->model.simulation->network->link_classes;
         link_class++) {
        sliced->delays[FLIT_DELAYS + link_class] = self->timings[link_class].flit_delay;
        sliced->delays[CREDIT_DELAYS + link_class] = self->timings[link_class].credit_return;
    }
    sliced->delays[EJECTION_DELAY] = line_delay(self, LINE_DELIVERED) + self->ejection_credit_delay;
    for (uint32_t router = 0; router < self->model.simulation->range.count; router += 64) {
        for (uint32_t port = 0; port < self->router_ports; port++) {
            bundle_port(self, router, port, false, error);
            bundle_port(self, router, port, true, error);
        }
        sliced->first_bundles[router / sliced->lanes + 1] = next_bundles(sliced);
    }
}

static void place_channels(const struct router_model *self, struct sliced *sliced) {
    const unsigned pack_bits = sliced->kernel->pack_bits;
    for (uint32_t within = 0; within < self->router_channels; within++) {
        const uint32_t port = within >> self->shift;
        const uint32_t plane = (port >> pack_bits << self->shift) + within % (1U << self->shift);
        const uint32_t first = ((plane << pack_bits) + port % (1U << pack_bits)) * sliced->lanes;
        sliced->channel_lanes[within] = first;
        for (uint32_t lane = 0; lane < sliced->lanes; lane += 64)
            sliced->word_channels[(first + lane) / 64] = lane * self->router_channels + within;
    }
}

bool sliced_create(struct router_model *self, struct sliced layout) {
    takt_error error = {0};
    struct sliced *sliced = self->sliced = allocate(1, sizeof *sliced, &error);
    if (!sliced)
        return false;
    *sliced = layout;
    sliced->planes = allocate_pages(sliced->bytes, &error);
    sliced->listed = allocate((size_t)sliced->lanes * self->router_channels + LOOKAHEAD,
                              sizeof *sliced->listed, &error);
    sliced->first_bundles = allocate(sliced->blocks + 1, sizeof *sliced->first_bundles, &error);
    if (!error_free(&error))
        return false;
    const size_t slot = slot_words(self);
    sliced->flits.planes = part_of(sliced, sliced->blocks, 0, 0);
    sliced->credits.planes = sliced->flits.planes + sliced->flits.length * slot;
    sliced->scratch = sliced->credits.planes + sliced->credits.length * slot;
    place_channels(self, sliced);
    bundle_links(self, &error);
    return error_free(&error);
}

void routers_free_planes(struct router_model *self) {
    struct sliced *sliced = self->sliced;
    if (!sliced)
        return;
    release_pages(sliced->planes, sliced->bytes);
    free(sliced->listed);
    free(sliced->first_bundles);
    free(sliced->bundles.items);
    free(sliced->far_bundles.items);
    free(sliced);
    self->sliced = NULL;
}
