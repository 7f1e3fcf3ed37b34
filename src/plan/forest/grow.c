/* Each cycle is a maximum matching of ports to elements that are one arc from the tree. A port
 * takes its offers in the order in which they came, so elements near the root go first. */
#include "plan/forest/grow.h"

#include <string.h>

/* During a cycle, an element that a port holds has this plus the port in place of a row. */
#define HELD (NO_ROW - MAX_PORTS)

struct offer {
    uint32_t element, parent;
};

struct queue {
    LIST(struct offer) offers;
    size_t head;
    struct offer held;
    uint32_t cycle;  /* in which it last held an offer */
    uint32_t search; /* that last came by */
};

struct growth {
    struct forest *forest;
    const struct element_set *set;
    uint32_t *rows;
    struct queue *queues;
    struct arc *arcs;
    uint32_t cycle, search;
};

static void hold(struct growth *growth, port_id port, struct offer offer) {
    growth->queues[port].held = offer;
    growth->queues[port].cycle = growth->cycle;
    growth->rows[offer.element] = HELD + port;
}

/* Takes the oldest offer that no port holds, and drops those that the tree has reached. */
static bool take_free(struct growth *growth, port_id port) {
    struct queue *queue = &growth->queues[port];
    struct offer *offers = queue->offers.items;
    for (size_t i = queue->head; i < queue->offers.count; i++) {
        uint32_t row = growth->rows[offers[i].element];
        if (row == NO_ROW) {
            hold(growth, port, offers[i]);
            return true;
        }
        if (row < HELD) {
            for (size_t k = i; k > queue->head; k--)
                offers[k] = offers[k - 1];
            queue->head++;
        }
    }
    return false;
}

/* Finds the port an element, if need be by moving other ports on to other elements. */
static bool match(struct growth *growth, port_id port) { /* NOLINT(misc-no-recursion) */
    struct queue *queue = &growth->queues[port];
    queue->search = growth->search;
    if (take_free(growth, port))
        return true;
    for (size_t i = queue->head; i < queue->offers.count; i++) {
        struct offer offer = queue->offers.items[i];
        port_id holder = (port_id)(growth->rows[offer.element] - HELD);
        if (growth->queues[holder].search != growth->search && match(growth, holder)) {
            hold(growth, port, offer);
            return true;
        }
    }
    return false;
}

static bool make_offers(struct growth *growth, uint32_t element, struct error *error) {
    size_t count = growth->set->arcs(growth->set->context, element, growth->arcs);
    for (const struct arc *arc = growth->arcs; arc < growth->arcs + count; arc++) {
        if (growth->rows[arc->element] != NO_ROW)
            continue;
        struct queue *queue = &growth->queues[arc->port];
        if (queue->offers.count == queue->offers.capacity &&
            queue->head > queue->offers.count / 2) {
            queue->offers.count -= queue->head;
            memmove(queue->offers.items, queue->offers.items + queue->head,
                    queue->offers.count * sizeof *queue->offers.items);
            queue->head = 0;
        }
        if (!list_push(&queue->offers, ((struct offer){arc->element, growth->rows[element]}),
                       error))
            return false;
    }
    return true;
}

static bool add_row(struct growth *growth, uint32_t element, struct forest_row row,
                    struct error *error) {
    growth->rows[element] = (uint32_t)growth->forest->rows.count;
    return list_push(&growth->forest->rows, row, error) && make_offers(growth, element, error);
}

static bool grow(struct growth *growth, bool suffix, struct error *error) {
    const port_id ports = growth->set->ports;
    memset(growth->rows, 0xff, growth->set->count * sizeof *growth->rows);
    if (!list_reserve(&growth->forest->rows, growth->set->count, error) ||
        !add_row(growth, 0, (struct forest_row){NO_ROW, 0, 0, suffix}, error))
        return false;
    for (size_t before = 0; before < growth->forest->rows.count;) {
        before = growth->forest->rows.count;
        growth->cycle++;
        growth->search++;
        /* What a failed search has seen stays fruitless until the matching changes. */
        for (port_id port = 0; port < ports; port++)
            growth->search += match(growth, port);
        for (port_id port = 0; port < ports; port++) {
            const struct queue *queue = &growth->queues[port];
            struct forest_row row = {queue->held.parent, growth->cycle, port, suffix};
            if (queue->cycle == growth->cycle && !add_row(growth, queue->held.element, row, error))
                return false;
        }
    }
    return true;
}

bool forest_grow(struct forest *forest, const struct element_set *set, bool suffix, uint32_t *rows,
                 struct error *error) {
    struct growth growth = {.forest = forest,
                            .set = set,
                            .rows = rows,
                            .queues = allocate(set->ports, sizeof *growth.queues, error),
                            .arcs = allocate(set->ports, sizeof *growth.arcs, error)};
    bool grown = growth.queues && growth.arcs && grow(&growth, suffix, error);
    for (port_id port = 0; growth.queues && port < set->ports; port++)
        free(growth.queues[port].offers.items);
    free(growth.queues);
    free(growth.arcs);
    return grown;
}
