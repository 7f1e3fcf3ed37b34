/* The bit-sliced kernel moves a packet on as soon as it has won an output, while it is cached. It
 * joins the next router's queue, and counts there from when its head arrives. If that is no queue
 * of this rank, it waits in the output's worm. */
#include "engine/routers/allocator.h"

/* With both addresses at hand, the compiler makes no branch. */
static inline uint32_t *either_place(uint32_t condition, uint32_t *yes, uint32_t *no) {
    __asm__("" : "+r"(yes), "+r"(no));
    return condition ? yes : no;
}

IN_PASSES void routers_forward_winners(struct router_model *self, size_t count) {
    const struct channel_winners *restrict won = &self->scratch->winners;
    uint32_t **restrict queues = self->scratch->next_queues;
    struct input *inputs = self->inputs;
    struct head *heads = self->heads;
    struct worm *worms = self->worms;
    const struct port *ports = self->ports;
    const unsigned shift = self->shift;
    const uint32_t local = self->channels;
    EACH_HEAD(i, count) {
        const uint32_t output = won->outputs[i];
        const uint32_t link = ports[output >> shift].link | output % (1U << shift);
        const uint32_t stays = link < local;
        queues[i] = either_place(stays, &inputs[link & -stays].last, &worms[output].flit);
        __builtin_prefetch(queues[i]);
    }
    EACH_HEAD(i, count) {
        queue_unlink(&inputs[won->inputs[i]].last, heads, won->handles[i]);
        __builtin_prefetch(&heads[*queues[i]]);
    }
    EACH_HEAD(i, count)
        queue_append(queues[i], heads, won->handles[i]);
    for (size_t i = 0; self->model.simulation->recorder && i < count; i++)
        worms[won->outputs[i]].flit = won->handles[i];
}

void routers_forward_packet(struct router_model *self, uint32_t input) {
    struct channel_winners *won = &self->scratch->winners;
    won->inputs[0] = input;
    won->outputs[0] = output_of(self->inputs[input], input);
    won->handles[0] = self->heads[self->inputs[input].last].next;
    routers_forward_winners(self, 1);
}

static uint32_t *next_queue(const struct router_model *self, uint32_t output) {
    const uint32_t link = self->ports[output >> self->shift].link | output % (1U << self->shift);
    return link < self->channels ? &self->inputs[link].last : &self->worms[output].flit;
}

void routers_record_departures(struct router_model *self, const uint32_t *outputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t *flit = &self->worms[outputs[i]].flit;
        routers_record_hop(self, outputs[i], *flit);
        if (next_queue(self, outputs[i]) != flit)
            *flit = BODY;
    }
}

void routers_recall_packet(struct router_model *self, uint32_t input, uint32_t output) {
    const uint32_t handle = queue_pop_last(next_queue(self, output), self->heads);
    self->worms[output].flit = BODY;
    queue_prepend(&self->inputs[input].last, self->heads, handle);
}
