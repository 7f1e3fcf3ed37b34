/* The routers' channels and ports in a checkpoint, where no two values share a field. */
#include "engine/routers/stored.h"

/* A channel as an input and as an output. */
struct stored_channel {
    uint32_t input_pointer;
    uint32_t left; /* flits of the packet that holds the output; 0 if it is free */
    uint16_t flits;
    uint16_t route; /* 0, or MAX_ROUTER_CHANNELS + the output that it feeds - this channel */
    uint16_t credits_out, output_pointer;
};

struct stored_port {
    uint32_t carried;
    uint16_t grant_pointer, accept_pointer;
};

static struct stored_channel store_channel(const struct router_model *self, uint32_t channel) {
    const struct input input = self->inputs[channel];
    const struct output output = self->outputs[channel];
    const uint32_t ahead = output_of(input, channel) - channel;
    const uint32_t left = self->single_flits ? 1 : self->worms[channel].left;
    return (struct stored_channel){
        ahead + 1,          output.status & HELD ? left : 0,
        input.flits,        has_output(input) ? (uint16_t)(MAX_ROUTER_CHANNELS + ahead) : 0,
        output.credits_out, output.status % MAX_ROUTER_CHANNELS};
}

static void restore_channel(struct router_model *self, uint32_t channel,
                            struct stored_channel stored) {
    self->inputs[channel] = (struct input){
        NO_PACKET, stored.flits, (int16_t)(route_to(stored.input_pointer - 1, 0) - !stored.route)};
    self->outputs[channel] =
        (struct output){stored.credits_out, (uint16_t)(stored.output_pointer % MAX_ROUTER_CHANNELS +
                                                       (stored.left ? HELD : 0))};
    if (stored.left && !self->single_flits)
        self->worms[channel].left = stored.left;
}

static void checkpoint_channels(struct router_model *self, struct snapshot *snapshot,
                                struct stored_channel *stored) {
    const size_t channels = self->router_channels;
    for (uint32_t channel = 0; snapshot->saving && channel < self->channels; channel++)
        stored[channel] = store_channel(self, channel);
    CHECKPOINT_ARRAY("inputs", stored, channels, FIELD(stored_channel, flits),
                     FIELD(stored_channel, route));
    CHECKPOINT_ARRAY("queues", stored, channels, NAMED("pointer", stored_channel, input_pointer));
    CHECKPOINT_ARRAY("outputs", stored, channels, FIELD(stored_channel, left));
    CHECKPOINT_ARRAY("credits", stored, channels, NAMED("out", stored_channel, credits_out));
    CHECKPOINT_ARRAY("output_pointers", stored, channels,
                     NAMED("pointer", stored_channel, output_pointer));
    for (uint32_t channel = 0; !snapshot->saving && channel < self->channels; channel++)
        restore_channel(self, channel, stored[channel]);
}

static void checkpoint_ports(struct router_model *self, struct snapshot *snapshot,
                             struct stored_port *stored) {
    const uint32_t count = port_count(self);
    const uint16_t mask = (uint16_t)channel_mask(self);
    struct port *ports = self->ports;
    for (uint32_t port = 0; snapshot->saving && port < count; port++)
        stored[port] =
            (struct stored_port){flits_carried(self, port), ports[port].grant_pointer & mask,
                                 ports[port].accept_pointer};
    CHECKPOINT_ARRAY("ports", stored, self->router_ports, FIELD(stored_port, carried),
                     FIELD(stored_port, grant_pointer), FIELD(stored_port, accept_pointer));
    for (uint32_t port = 0; !snapshot->saving && port < count; port++) {
        self->carried[port] = stored[port].carried;
        ports[port].grant_pointer = stored[port].grant_pointer & mask;
        ports[port].accept_pointer = stored[port].accept_pointer;
    }
}

void routers_checkpoint_channels(struct router_model *self, struct snapshot *snapshot) {
    struct simulation *simulation = self->model.simulation;
    void *stored = allocate(self->channels, sizeof(struct stored_channel), simulation->error);
    if (comm_agree(simulation->comm, simulation->error) && stored) {
        checkpoint_channels(self, snapshot, stored);
        checkpoint_ports(self, snapshot, stored);
    }
    free(stored);
    CHECKPOINT_ARRAY("occupancy", self->occupancy, 1, FIELD(occupancy, flits),
                     FIELD(occupancy, peak));
    if (self->has_slow_links)
        CHECKPOINT_ARRAY("free_at", self->free_at, self->router_ports, WHOLE("time", uint64_t));
    if (self->holders)
        CHECKPOINT_ARRAY("holders", self->holders, self->router_channels,
                         WHOLE("packet", uint64_t));
}
