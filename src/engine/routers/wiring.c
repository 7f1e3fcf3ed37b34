/* Which output feeds which input, and the mail for links that join two ranks. In a Cayley graph a
 * link enters at the port that it left by; elsewhere, at the port of the link that leads back. */
#include "engine/routers/state.h"

#include <string.h>

/* Mail is a channel, with this bit for a credit; else a flit follows, and after a head its packet.
 */
#define CREDIT (1U << 31)

/* The first channel of a port, as this rank numbers it. */
static uint32_t channel_at(struct router_model *self, node_id node, port_id port) {
    struct simulation *simulation = self->model.simulation;
    struct exchange *exchange = &simulation->exchange;
    const int rank = partition_owner(&simulation->partition, node);
    const uint32_t router = node - partition_block(&simulation->partition, rank).first;
    const struct far_port far = {rank, (router * self->router_ports + port) << self->shift};
    if (rank == simulation->team->rank)
        return far.channel;
    if (exchange_connect(exchange, &exchange->outgoing, rank, simulation->error) &&
        exchange_connect(exchange, &exchange->incoming, rank, simulation->error))
        (void)list_push(&self->far_ports, far, simulation->error);
    return REMOTE | (uint32_t)(self->far_ports.count - 1) << self->shift;
}

/* Of parallel links, the k-th out is paired with the k-th back. */
static void find_ports_back(const struct network *network, port_id port, const node_id *nodes,
                            const node_id *far, size_t count, port_id *back) {
    uint32_t skip[BATCH] = {0};
    node_id ends[BATCH];
    for (port_id other = 0; other < port; other++) {
        network_step(network, other, nodes, count, ends);
        for (size_t i = 0; i < count; i++)
            skip[i] += ends[i] == far[i];
    }
    for (port_id other = 0; other < network->ports; other++) {
        network_step(network, other, far, count, ends);
        for (size_t i = 0; i < count; i++)
            if (ends[i] == nodes[i] && skip[i]-- == 0)
                back[i] = other;
    }
}

static void wire_port(struct router_model *self, node_id first, size_t count, port_id port) {
    const struct simulation *simulation = self->model.simulation;
    const struct network *network = simulation->network;
    const bool cayley = network_is_cayley(network);
    node_id nodes[BATCH];
    node_id far[BATCH];
    node_id senders[BATCH];
    port_id back[BATCH] = {0};
    number_nodes(first, count, nodes);
    network_step(network, port, nodes, count, far);
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        self->ports[(nodes[i] - simulation->block.first) * self->router_ports + port].downstream =
            ABSENT;
        nodes[present] = nodes[i];
        far[present] = far[i];
        present += far[i] != NO_NODE;
    }
    if (cayley)
        network_step_back(network, port, nodes, present, senders);
    else if (present > 0)
        find_ports_back(network, port, nodes, far, present, back);
    for (size_t i = 0; i < present; i++) {
        const uint32_t number = (nodes[i] - simulation->block.first) * self->router_ports + port;
        struct port *own = &self->ports[number];
        own->downstream = channel_at(self, far[i], cayley ? port : back[i]);
        own->upstream = cayley ? channel_at(self, senders[i], port) : own->downstream;
        for (uint32_t vc = 0; own->downstream & REMOTE && vc < self->run.design.vcs; vc++)
            self->outputs[(number << self->shift) + vc].flags |= OUTPUT_REMOTE;
    }
}

void routers_wire(struct router_model *self) {
    const struct simulation *simulation = self->model.simulation;
    const struct block block = simulation->block;
    for (uint32_t done = 0; done < block.count; done += BATCH)
        for (port_id port = 0; port < simulation->network->ports; port++)
            wire_port(self, block.first + done, MIN(BATCH, block.count - done), port);
    for (uint32_t router = 0; router < block.count; router++) {
        const uint32_t own = (router + 1) * self->router_ports - 1;
        self->ports[own].upstream = self->channels + (router << self->shift);
        for (uint32_t vc = 0; vc < self->run.design.vcs; vc++)
            self->outputs[(own << self->shift) + vc].flags = OUTPUT_EJECTS;
    }
}

/* Makes room for the longest letter, and turns `channel` into the receiver's number for it. */
static byte_list *outbox_for(struct router_model *self, uint32_t *channel) {
    struct simulation *simulation = self->model.simulation;
    const struct far_port far = self->far_ports.items[(*channel & ~REMOTE) >> self->shift];
    byte_list *bytes = &mailbox_of(&simulation->exchange.outgoing, far.rank)->bytes;
    *channel = far.channel + (*channel & ((1U << self->shift) - 1));
    return list_reserve(bytes, 8 + sizeof(struct packet), simulation->error) ? bytes : NULL;
}

static void put(byte_list *bytes, const void *value, size_t size) {
    memcpy(bytes->items + bytes->count, value, size);
    bytes->count += size;
}

static void get(struct mailbox *box, void *value, size_t size) {
    memcpy(value, box->bytes.items + box->taken, size);
    box->taken += size;
}

void routers_mail_flit(struct router_model *self, uint32_t input, uint32_t flit) {
    byte_list *bytes = outbox_for(self, &input);
    if (!bytes)
        return;
    put(bytes, &input, sizeof input);
    put(bytes, &flit, sizeof flit);
    if (flit != BODY && flit != VOID) {
        const struct packet packet = packet_take(self, flit);
        put(bytes, &packet, sizeof packet);
    }
}

void routers_mail_credit(struct router_model *self, uint32_t output) {
    byte_list *bytes = outbox_for(self, &output);
    output |= CREDIT;
    if (bytes)
        put(bytes, &output, sizeof output);
}

static void read_mail(struct router_model *self, struct mailbox *box) {
    struct simulation *simulation = self->model.simulation;
    word_list *flits = delay_slot(&self->lines[LINE_FLITS], simulation->cycle + self->flit_delay);
    word_list *credits =
        delay_slot(&self->lines[LINE_CREDITS], simulation->cycle + self->credit_return);
    if (!list_reserve(flits, box->bytes.count / 4, simulation->error) ||
        !list_reserve(credits, box->bytes.count / 4, simulation->error))
        return;
    while (box->taken < box->bytes.count) {
        uint32_t channel = 0;
        uint32_t flit = BODY;
        get(box, &channel, sizeof channel);
        if (channel & CREDIT) {
            credits->items[credits->count++] = channel & ~CREDIT;
            continue;
        }
        get(box, &flit, sizeof flit);
        if (flit != BODY && flit != VOID) {
            struct packet packet;
            get(box, &packet, sizeof packet);
            flit = packet_create(self, &packet);
        }
        flits->items[flits->count++] = channel;
        flits->items[flits->count++] = flit;
    }
}

void routers_absorb(struct model *model) {
    struct mailboxes *incoming = &model->simulation->exchange.incoming;
    for (size_t i = 0; i < incoming->list.count && error_free(model->simulation->error); i++)
        read_mail((struct router_model *)model, &incoming->list.items[i]);
}
