/* Waves keep their ports and enter a window in the schedule's order. Of the hops that are ready, a
 * free port takes the one that the schedule has first. Only the window's hops are stored. */
#include "schedule/alltoall/timing.h"

#include "core/heap.h"
#include "core/progress.h"
#include "schedule/alltoall/planner.h"

#include <math.h>

enum { NO_HOP = 0 }; /* the first entry of `hops` is not used */

struct hop {
    uint32_t next;      /* of the same wave, or in the free list */
    uint32_t next_wave; /* of a first hop: that of the wave that starts next */
    uint32_t turn;      /* among its sender's hops */
    takt_port port;
    bool first, last;
};

/* A port or, in a single-port schedule, the whole node. */
struct sender {
    LIST(uint64_t) ready; /* a heap of turn << 32 | hop */
    uint32_t read, sent;  /* hops so far */
    bool busy;
};

/* At equal times, a block leaves a node before another arrives. */
struct event {
    double time;
    uint32_t hop;
    bool is_arrival;
};

struct timer {
    struct alltoall *alltoall;
    takt_error *error;
    const struct hop_time *hop_times; /* by port */
    bool in_order;                    /* no hop may overtake another on its sender */

    LIST(struct hop) hops;
    uint32_t free_hop;
    uint32_t *latest;                     /* by wave id: its hop that was read last */
    uint32_t first_waiting, last_waiting; /* waves that were read, and are not in the window */
    struct sender *senders;
    LIST(struct sender *) changed; /* at the current time */
    LIST(struct event) events;
    uint32_t in_transit;
    struct alltoall_timing result;
};

static bool is_lower(const void *a, const void *b) {
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

static bool is_earlier(const void *left, const void *right) {
    const struct event *a = left;
    const struct event *b = right;
    return a->time < b->time || (a->time == b->time && a->is_arrival < b->is_arrival);
}

static struct sender *sender_of(const struct timer *self, takt_port port) {
    return &self->senders[self->alltoall->single_port ? 0 : port];
}

/* False after the schedule's last cycle. */
static bool read_cycle(struct timer *self) {
    const struct wave_hop *cycle = NULL;
    const size_t count = alltoall_next(self->alltoall, &cycle);
    if (!list_reserve(&self->hops, count, self->error))
        return false;
    struct hop *hops = self->hops.items;
    for (const struct wave_hop *read = cycle; read < cycle + count; read++) {
        const uint32_t hop = self->free_hop ? self->free_hop : (uint32_t)self->hops.count++;
        self->free_hop = self->free_hop ? hops[hop].next : NO_HOP;
        hops[hop] = (struct hop){.turn = sender_of(self, read->port)->read++,
                                 .port = read->port,
                                 .first = read->done == 0,
                                 .last = read->left == 0};
        if (read->done > 0) {
            hops[self->latest[read->wave]].next = hop;
        } else {
            *(self->first_waiting ? &hops[self->last_waiting].next_wave : &self->first_waiting) =
                hop;
            self->last_waiting = hop;
        }
        self->latest[read->wave] = hop;
    }
    return count > 0;
}

static void make_ready(struct timer *self, uint32_t hop) {
    struct sender *sender = sender_of(self, self->hops.items[hop].port);
    const uint64_t entry = (uint64_t)self->hops.items[hop].turn << 32 | hop;
    (void)(heap_push(&sender->ready, &entry, is_lower, self->error) &&
           list_push(&self->changed, sender, self->error));
}

static void start_next_wave(struct timer *self) {
    while (!self->first_waiting)
        if (!read_cycle(self))
            return;
    make_ready(self, self->first_waiting);
    self->first_waiting = self->hops.items[self->first_waiting].next_wave;
}

static void send_if_free(struct timer *self, struct sender *sender, double now) {
    if (sender->busy || sender->ready.count == 0 ||
        (self->in_order && sender->ready.items[0] >> 32 != sender->sent))
        return;
    const uint32_t hop = (uint32_t)sender->ready.items[0];
    heap_pop(&sender->ready, is_lower);
    sender->busy = true;
    sender->sent++;
    const struct event sent = {now + self->hop_times[self->hops.items[hop].port].busy, hop, false};
    (void)heap_push(&self->events, &sent, is_earlier, self->error);
}

/* The top event becomes the block's arrival. */
static void finish_sending(struct timer *self, struct event event) {
    const struct hop *hop = &self->hops.items[event.hop];
    struct sender *sender = sender_of(self, hop->port);
    sender->busy = false;
    self->in_transit -= !hop->first;
    (void)list_push(&self->changed, sender, self->error);
    const struct event arrival = {event.time + self->hop_times[hop->port].latency, event.hop, true};
    heap_replace_top(&self->events, &arrival, is_earlier);
}

static void arrive(struct timer *self, uint32_t hop) {
    heap_pop(&self->events, is_earlier);
    if (self->hops.items[hop].last) {
        start_next_wave(self);
    } else {
        while (!self->hops.items[hop].next)
            if (!read_cycle(self))
                return;
        make_ready(self, self->hops.items[hop].next);
        self->in_transit++;
        self->result.peak_transit = MAX(self->result.peak_transit, self->in_transit);
    }
    self->hops.items[hop].next = self->free_hop;
    self->free_hop = hop;
}

static void run_events(struct timer *self) {
    struct progress progress = progress_begin("timing", (double)self->alltoall->size.hops);
    uint64_t arrivals = 0;
    for (uint32_t wave = 0; wave < self->result.window; wave++)
        start_next_wave(self);
    for (double now = 0; error_free(self->error);) {
        while (self->changed.count > 0)
            send_if_free(self, self->changed.items[--self->changed.count], now);
        if (self->events.count == 0)
            return;
        now = self->result.completion = self->events.items[0].time;
        while (self->events.count > 0 && self->events.items[0].time == now) {
            const struct event event = self->events.items[0];
            if (event.is_arrival) {
                arrive(self, event.hop);
                progress_count(&progress, ++arrivals);
            } else {
                finish_sending(self, event);
            }
        }
    }
}

static struct alltoall_timing run(struct timer self, uint32_t window) {
    const takt_port ports = self.alltoall->network->ports;
    self.result.window = window;
    self.latest = allocate(self.alltoall->size.waves, sizeof *self.latest, self.error);
    self.senders = allocate(ports, sizeof *self.senders, self.error);
    alltoall_rewind(self.alltoall);
    if (self.latest && self.senders && list_push(&self.hops, (struct hop){0}, self.error))
        run_events(&self);
    for (takt_port port = 0; self.senders && port < ports; port++)
        free(self.senders[port].ready.items);
    free(self.senders);
    free(self.latest);
    free(self.hops.items);
    free(self.changed.items);
    free(self.events.items);
    return self.result;
}

struct alltoall_timing alltoall_time(struct alltoall *alltoall, const struct link_model *links,
                                     uint64_t block_bytes, takt_error *error) {
    const takt_network *network = alltoall->network;
    struct hop_time *hop_times = alltoall_prepare(alltoall, error)
                                     ? allocate(network->ports, sizeof *hop_times, error)
                                     : NULL;
    if (!hop_times)
        return (struct alltoall_timing){0};
    double least_busy = INFINITY;
    double longest_hop = 0;
    for (takt_port port = 0; port < network->ports; port++) {
        hop_times[port] = link_hop_time(links, 0, port, block_bytes);
        least_busy = MIN(least_busy, hop_times[port].busy);
        longest_hop = MAX(longest_hop, hop_times[port].busy + hop_times[port].latency);
    }
    /* The schedule's own waves keep the ports busy if a hop lasts no longer than its sending. */
    const double window = alltoall->size.waves * ceil(longest_hop / least_busy);
    struct timer timer = {.alltoall = alltoall, .error = error, .hop_times = hop_times};
    struct alltoall_timing timing = run(timer, (uint32_t)MIN(window, network->nodes - 1));
    /* Overtaking can delay an urgent hop, which outweighs the gain if latencies are short. */
    if (timing.completion > alltoall->size.cycles * longest_hop) {
        timer.in_order = true;
        timing = run(timer, MIN(alltoall->size.waves, network->nodes - 1));
    }
    free(hop_times);
    return timing;
}
