/* The router model in a checkpoint. Handles and local numbers mean nothing in another partition,
 * so packets and pending events are saved as items, each with its router and its channel there. */
#include "engine/routers/stored.h"

/* Where an item is, if not on one of the delay lines. The last two are only read: releases up to
 * 0.3.0 wrote them for inputs that ask again in the next cycle. */
enum { IN_QUEUE = 16, AT_OUTPUT, WAITING, MOVING };

struct item {
    takt_node node;
    uint32_t where;
    uint32_t channel; /* within the router; its terminals' outputs follow its own */
    uint32_t cycle;
    uint32_t flit; /* a head stands for the packet that follows */
    struct head head;
    struct header header;
    struct envelope envelope;
};

typedef LIST(struct item) item_list;

static const struct field item_fields[] = {
    FIELD(item, node),
    FIELD(item, where),
    FIELD(item, channel),
    FIELD(item, cycle),
    FIELD(item, flit),
    FIELD(item, head.flits),
    FIELD(item, head.run),
    FIELD(item, head.output),
    FIELD(item, head.choices),
    FIELD(item, head.flags),
    FIELD(item, header.id),
    NAMED("header.route_state.destination", item, head.route_state.destination),
    NAMED("header.route_state.via", item, head.route_state.via),
    NAMED("header.route_state.state", item, head.route_state.state),
    FIELD(item, header.source),
    FIELD(item, header.created),
    FIELD(item, header.departed),
    NAMED("header.hops", item, head.hops),
    FIELD(item, envelope.tag),
    FIELD(item, envelope.message_flits),
    NAMED("envelope.destination", item, header.destination),
    FIELD(item, envelope.sequence),
    {0}};

/* Of one router's terminals. */
static uint32_t terminal_outputs(const struct router_model *self) {
    return self->terminal_ports << self->shift;
}

static bool holds_pairs(uint32_t line) {
    return line == LINE_HEADS || line == LINE_DELIVERED;
}

static void save_item(struct router_model *self, item_list *items, uint32_t where, uint32_t channel,
                      uint32_t cycle, uint32_t flit) {
    const struct simulation *simulation = self->model.simulation;
    const bool of_source = channel >= self->channels;
    const uint32_t router =
        of_source ? (channel - self->channels) / terminal_outputs(self) : router_of(self, channel);
    const uint32_t within =
        of_source ? self->router_channels + (channel - self->channels) % terminal_outputs(self)
                  : channel % self->router_channels;
    struct item item = {simulation->range.first + router, where, within, cycle, .flit = flit};
    if (is_head(flit)) {
        item.head = self->heads[flit];
        item.header = self->headers[flit];
        item.envelope = self->has_envelopes ? self->envelopes[flit] : item.envelope;
    }
    (void)list_push(items, item, simulation->error);
}

static void save_items(struct router_model *self, item_list *items) {
    const uint32_t now = self->model.simulation->cycle;
    wake_all_routers(self);
    for (uint32_t channel = 0; channel < self->channels; channel++) {
        const struct input input = self->inputs[channel];
        uint32_t handle = NO_PACKET;
        if (holds_output_for_head(self, channel)) {
            handle = queue_after(input.last, self->heads, handle);
            save_item(self, items, AT_OUTPUT, output_of(input, channel), now, handle);
        }
        while ((handle = queue_after(input.last, self->heads, handle)))
            save_item(self, items, IN_QUEUE, channel, now, handle);
        if (self->worms[channel].flit != BODY)
            save_item(self, items, AT_OUTPUT, channel, now, self->worms[channel].flit);
    }
    for (uint32_t line = 0; line < LINES; line++)
        for (uint32_t cycle = now + 1; cycle < now + self->lines[line].length; cycle++) {
            const word_list *slot = delay_slot(&self->lines[line], cycle);
            for (size_t i = 0; i < slot->count; i += 1 + holds_pairs(line))
                save_item(self, items, line, slot->items[i], cycle,
                          holds_pairs(line) ? slot->items[i + 1] : BODY);
        }
}

/* A head none of whose flits has left is still in the buffer, in front of the others. */
static void restore_at_output(struct router_model *self, uint32_t output, uint32_t flit) {
    if (!is_head(flit) ||
        (!self->single_flits && self->worms[output].left < self->heads[flit].flits)) {
        self->worms[output].flit = flit;
        return;
    }
    const uint32_t within = output % self->router_channels;
    const uint32_t input = (within + self->outputs[output].status - 1) & channel_mask(self);
    uint32_t *last = &self->inputs[output - within + input].last;
    const uint32_t end = *last ? *last : flit;
    queue_append(last, self->heads, flit);
    *last = end;
    self->outputs[output].status |= HEAD_IS_NEXT;
}

static uint32_t restore_packet(struct router_model *self, const struct item *item) {
    const uint32_t handle = packet_allocate(self);
    self->heads[handle] = item->head;
    self->heads[handle].next = handle;
    self->headers[handle] = item->header;
    /* Earlier releases stored the destination terminal only where it could differ from its node. */
    if (network_has_a_terminal_per_node(self->model.simulation->network))
        self->headers[handle].destination = item->head.route_state.destination;
    if (self->has_envelopes)
        self->envelopes[handle] = item->envelope;
    return handle;
}

static void restore_item(struct router_model *self, const struct item *item) {
    const uint32_t router = item->node - self->model.simulation->range.first;
    const uint32_t channel = item->channel < self->router_channels
                                 ? router * self->router_channels + item->channel
                                 : self->channels + router * terminal_outputs(self) +
                                       item->channel - self->router_channels;
    const uint32_t flit = is_head(item->flit) ? restore_packet(self, item) : item->flit;
    self->early_until = self->model.simulation->cycle + self->longest_flit_delay;
    self->has_voids |= flit == VOID;
    if (item->where == IN_QUEUE)
        queue_append(&self->inputs[channel].last, self->heads, flit);
    else if (item->where == AT_OUTPUT)
        restore_at_output(self, channel, flit);
    else if (item->where == WAITING || item->where == MOVING)
        enqueue(self, item->where == WAITING ? LINE_ROUTED : LINE_GRANTED,
                self->model.simulation->cycle + 1, channel);
    else if (holds_pairs(item->where))
        enqueue_pair(self, item->where, item->cycle, channel, flit);
    else
        enqueue(self, item->where, item->cycle, channel);
}

#define MESSAGE_FIELDS(tag_)                                                                       \
    FIELD(tag_, message.source), FIELD(tag_, message.destination), FIELD(tag_, message.sequence),  \
        FIELD(tag_, message.created), FIELD(tag_, message.flits), FIELD(tag_, message.tag)

static void checkpoint_terminals(struct router_model *self, struct snapshot *snapshot) {
    static const struct field outcome_fields[] = {FIELD(outcome, node),
                                                  FIELD(outcome, id),
                                                  FIELD(outcome, hops),
                                                  FIELD(outcome, delivered),
                                                  FIELD(outcome, source),
                                                  FIELD(outcome, departed),
                                                  {0}};
    static const struct field incoming_fields[] = {FIELD(incoming, node),
                                                   FIELD(incoming, source),
                                                   FIELD(incoming, sequence),
                                                   FIELD(incoming, arrived),
                                                   {0}};
    const size_t ports = self->terminal_ports;
    snapshot_structs(snapshot, "packet_ends", outcome_fields, &self->outcomes,
                     sizeof(struct outcome));
    CHECKPOINT_ARRAY("sources", self->sources, self->router_sources, MESSAGE_FIELDS(source),
                     FIELD(source, first_id), FIELD(source, messages), FIELD(source, packets),
                     FIELD(source, event), FIELD(source, idle));
    CHECKPOINT_ARRAY("injectors", self->injectors, ports, FIELD(terminal_port, left),
                     FIELD(terminal_port, vc));
    CHECKPOINT_ARRAY("source_credits", self->outputs + self->channels, terminal_outputs(self),
                     NAMED("out", output, credits_out));
    if (self->has_envelopes) {
        CHECKPOINT_ARRAY("outgoing", self->outgoing, ports, MESSAGE_FIELDS(outgoing),
                         FIELD(outgoing, flits_left), FIELD(outgoing, next_id));
        snapshot_list(snapshot, "incoming", incoming_fields, &self->incoming);
    }
    if (self->ejecting)
        CHECKPOINT_ARRAY("ejecting", self->ejecting, ports, WHOLE("flits", uint64_t));
    if (self->has_slow_links)
        CHECKPOINT_ARRAY("source_free_at", self->free_at + port_count(self), ports,
                         WHOLE("time", uint64_t));
    if (!self->run.workload->open_loop)
        routers_checkpoint_workload(self, snapshot);
}

static void rebuild(struct router_model *self, const item_list *items) {
    for (uint32_t index = 0; self->run.workload->open_loop && index < self->source_count; index++)
        self->sources[index].event = TAKT_NEVER;
    routers_plan_sources(self);
    routers_link_incoming(self);
    for (size_t i = 0; i < items->count; i++)
        restore_item(self, &items->items[i]);
}

/* Version 1 kept no samples. A run that was still warming up needs none; a later one cannot be
 * shown to have settled. */
static void migrate_window(struct router_model *self) {
    const uint32_t cycle = self->model.simulation->cycle;
    if (self->run.load == 0 || self->status != STATUS_OK)
        return;
    self->status = cycle < self->run.warmup ? STATUS_MEASURING : STATUS_UNSETTLED;
    self->model.next_check = cycle + 1;
}

enum { VERSION_1_WORDS = 3 };

static void checkpoint_progress(struct router_model *self, struct snapshot *snapshot, bool old) {
    struct model *model = &self->model;
    struct router_run *run = &self->run;
    uint64_t progress[] = {model->cycles, model->next_check,  self->status,     run->warmup,
                           run->window,   self->sample_count, model->idle_until};
    snapshot_shared(snapshot, "progress", progress, old ? VERSION_1_WORDS : COUNT_OF(progress));
    model->cycles = (uint32_t)progress[0];
    model->next_check = (uint32_t)progress[1];
    self->status = (enum status)progress[2];
    run->warmup = (uint32_t)progress[3];
    run->window = (uint32_t)progress[4];
    self->sample_count = progress[5];
    model->idle_until = (uint32_t)MIN(progress[6], model->next_check - 1);
    if (old) {
        migrate_window(self);
        return;
    }
    if (self->status > STATUS_MEASURING ||
        (self->status == STATUS_MEASURING && self->sample_count > SLICES))
        snapshot_mismatch(snapshot, "progress");
    snapshot_shared(snapshot, "samples", (uint64_t *)self->samples,
                    sizeof self->samples / (sizeof(uint64_t)));
    snapshot_sums(snapshot, "latency_sum", &self->latency_sum, 1);
    if (run->load > 0 && self->status != STATUS_MEASURING)
        run->workload->last_cycle = routers_load_end(model);
}

void routers_checkpoint(struct model *model, struct snapshot *snapshot) {
    static const struct field batch_fields[] = {
        FIELD(batch, packets), FIELD(batch, latency),
        FIELD(batch, hops),    FIELD(batch, flits),
        FIELD(batch, timed),   FIELD(batch, network_latency),
        FIELD(batch, buckets), {0}};
    struct router_model *self = (struct router_model *)model;
    const bool old = !snapshot->saving && snapshot_length(snapshot, "progress") == VERSION_1_WORDS;
    routers_use_lists(self);
    if (snapshot->saving) {
        routers_exchange(self);
        routers_share_samples(self);
    }
    checkpoint_progress(self, snapshot, old);
    snapshot_maxima(snapshot, "maxima", self->maxima, old ? LONGEST_IN_NETWORK : MAXIMA);
    snapshot_sums(snapshot, "sums", self->sums, SUMS);
    snapshot_struct_sums(snapshot, "batches", batch_fields, self->batches, BATCHES,
                         sizeof *self->batches);
    checkpoint_terminals(self, snapshot);
    routers_checkpoint_channels(self, snapshot);

    item_list items = {0};
    if (snapshot->saving)
        save_items(self, &items);
    snapshot_list(snapshot, "items", item_fields, &items);
    if (!snapshot->saving && error_free(model->simulation->error))
        rebuild(self, &items);
    free(items.items);
    if (!snapshot->saving && comm_agree(model->simulation->comm, model->simulation->error))
        routers_share_rows(self);
}
