/* Spreads pieces greedily. A link offers its receiver what its sender has, oldest first, so pieces
 * travel breadth first. In each cycle a node's links take turns to claim a piece that it lacks. A
 * link that finds none takes over another's claim, if that one can find a new one: an augmenting
 * path, which makes the claims a maximum matching.
 *
 * A symmetric schedule is the same with one node, whose links offer the offsets that have been
 * reached, each moved on by a hop. An *item* is a piece, or there part << node_bits | offset. */
#include "core/progress.h"
#include "schedule/collective/fabric.h"

enum { WINDOW = 64, NODES_AHEAD = 3, USUAL_ITEMS = 8 /* of a link or node in a cycle */ };

/* A link so slow is still given this share, so that no cycle takes for ever to fill. */
#define LEAST_RATE (1.0 / 256)

struct feed {
    const uint32_t *window; /* the offers from `window_first` on */
    uint32_t window_first, window_count;
    uint32_t next;       /* offers before this one are of no more use after this cycle */
    uint32_t end;        /* of those that the sender had before this cycle */
    uint32_t start, try; /* `next` as the cycle began; where to look for a claim to take over */
    uint32_t claims;
    takt_node back; /* in a symmetric schedule, the offset that undoes its hop */
    float rate, credit;
    bool closed, visited;
};

struct claim {
    uint32_t item, feed;
};

struct flood {
    const struct fabric *fabric;
    struct collective *schedule;
    takt_error *error;
    size_t row_items, row_bits;
    uint32_t look_ahead;
    uint32_t *arrivals;        /* by node: its items, in the order in which they came */
    uint32_t *counts;          /* by node: its items */
    uint32_t *history, *ready; /* the counts before each of the last cycles; the oldest of them */
    uint64_t *has;             /* by node and item */
    struct feed *feeds;        /* by inlet */
    uint32_t *windows;
    /* Of the node whose turn it is. */
    takt_node node;
    uint64_t *own;
    LIST(struct claim) claims;
    uint32_t *claim_of; /* by item; stale unless that claim names the item */
    uint32_t *visits, visit_count;
};

/* Only symmetric schedules come here, since other windows hold all offers. */
static void slide_window(struct flood *self, struct feed *feed, uint32_t first) {
    const size_t inlet = (size_t)(feed - self->feeds);
    const uint32_t mask = (1U << self->schedule->node_bits) - 1;
    const uint32_t *items = self->arrivals + first;
    const uint32_t count = MIN(WINDOW, feed->end - first);
    uint32_t *window = self->windows + inlet * WINDOW;
    for (uint32_t i = 0; i < count; i++)
        window[i] = items[i] & mask;
    network_translate(self->schedule->request.network, window, self->fabric->inlets[inlet].from,
                      count, window);
    for (uint32_t i = 0; i < count; i++)
        window[i] |= items[i] & ~mask;
    feed->window_first = first;
    feed->window_count = count;
}

ALWAYS_INLINE uint32_t offer(struct flood *self, struct feed *feed, uint32_t index) {
    if (UNLIKELY(index - feed->window_first >= feed->window_count))
        slide_window(self, feed, index);
    return feed->window[index - feed->window_first];
}

/* Of the next few useful offers, the oldest that the fewest of the node's neighbours have. */
static uint32_t find_rarest(const struct flood *self, const struct feed *feed, uint32_t first) {
    const struct fabric *fabric = self->fabric;
    uint32_t rarest = 0;
    uint32_t fewest = UINT32_MAX;
    for (uint32_t next = first; next < MIN(feed->end, first + self->look_ahead) && fewest > 1;
         next++) {
        const uint32_t item = feed->window[next];
        if (bit_test(self->own, item))
            continue;
        uint32_t holders = 0;
        for (uint32_t i = fabric->first[self->node]; i < fabric->first[self->node + 1]; i++)
            holders += bit_test(self->has, fabric->inlets[i].from * self->row_bits + item);
        if (holders < fewest) {
            fewest = holders;
            rarest = item;
        }
    }
    return rarest;
}

ALWAYS_INLINE bool claim_new(struct flood *self, struct feed *feed) {
    uint64_t *own = self->own;
    for (uint32_t next = feed->next, end = feed->end; next < end;) {
        uint32_t item = offer(self, feed, next++);
        if (bit_test(own, item))
            continue;
        if (UNLIKELY(self->look_ahead))
            item = find_rarest(self, feed, --next);
        feed->next = next;
        bit_set(own, item);
        self->claim_of[item] = (uint32_t)self->claims.count;
        self->claims.items[self->claims.count++] =
            (struct claim){item, (uint32_t)(feed - self->feeds)};
        return true;
    }
    feed->next = feed->end;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than a node has links */
static bool take_over(struct flood *self, struct feed *feed) {
    feed->visited = true;
    self->visits[self->visit_count++] = (uint32_t)(feed - self->feeds);
    for (uint32_t left = feed->end - feed->start; left > 0; left--) {
        feed->try = (feed->try > feed->start ? feed->try : feed->end) - 1;
        const uint32_t item = offer(self, feed, feed->try);
        const uint32_t index = self->claim_of[item];
        if (index >= self->claims.count || self->claims.items[index].item != item)
            continue;
        struct feed *holder = &self->feeds[self->claims.items[index].feed];
        if (!holder->visited && !holder->closed &&
            (claim_new(self, holder) || take_over(self, holder))) {
            self->claims.items[index].feed = (uint32_t)(feed - self->feeds);
            return true;
        }
    }
    return false;
}

/* After a search that failed, no link that it met can get more in this cycle. Returns how many
 * were closed. */
static uint32_t claim_or_close(struct flood *self, struct feed *feed) {
    self->visit_count = 0;
    const bool found = take_over(self, feed);
    feed->claims += found;
    for (uint32_t i = 0; i < self->visit_count; i++) {
        self->feeds[self->visits[i]].visited = false;
        self->feeds[self->visits[i]].closed = !found;
    }
    return found ? 0 : self->visit_count;
}

static void claim_all(struct flood *self, struct feed *first, struct feed *end, uint32_t quota) {
    uint32_t open = (uint32_t)(end - first);
    for (uint32_t turn = 0; turn < quota && open > 0; turn++)
        for (struct feed *feed = first; feed < end; feed++) {
            if (feed->closed || (feed->credit += feed->rate) < 1)
                continue;
            feed->credit -= 1;
            if (claim_new(self, feed))
                feed->claims++;
            else
                open -= claim_or_close(self, feed);
        }
}

static struct transfer transfer_of(const struct flood *self, struct claim claim) {
    const struct collective *schedule = self->schedule;
    const struct inlet inlet = self->fabric->inlets[claim.feed];
    if (!schedule->symmetric)
        return (struct transfer){inlet.link, claim.item};
    takt_node node = link_node(schedule, claim.item);
    if (!self->fabric->turned)
        node = network_product(schedule->request.network, node, self->feeds[claim.feed].back);
    return (struct transfer){inlet.link | node, claim.item >> schedule->node_bits};
}

ALWAYS_INLINE void prefetch_items(const uint32_t *items) {
    __builtin_prefetch(items);
    __builtin_prefetch(items + USUAL_ITEMS);
}

/* A cycle touches more than the cache holds, so a node's data is fetched ahead of its turn. */
ALWAYS_INLINE void prefetch_node(const struct flood *self, takt_node node) {
    enum { LINE_WORDS = 8 };
    const struct fabric *fabric = self->fabric;
    const size_t words = self->row_bits / 64;
    for (uint32_t i = fabric->first[node]; i < fabric->first[node + 1]; i++)
        prefetch_items(self->feeds[i].window + self->feeds[i].next);
    prefetch_items(self->arrivals + node * self->row_items + self->counts[node]);
    for (size_t i = 0; i < words; i += LINE_WORDS)
        __builtin_prefetch(self->has + node * words + i);
}

static void serve(struct flood *self, takt_node node, uint32_t quota) {
    const struct fabric *fabric = self->fabric;
    struct feed *first = self->feeds + fabric->first[node];
    struct feed *end = self->feeds + fabric->first[node + 1];
    for (struct feed *feed = first; feed < end; feed++) {
        feed->end = self->ready[self->windows ? 0 : fabric->inlets[feed - self->feeds].from];
        feed->start = feed->try = feed->next;
        feed->claims = 0;
        feed->closed = false;
    }
    self->own = self->has + node * (self->row_bits / 64);
    self->node = node;
    self->claims.count = 0;
    claim_all(self, first, end, quota);

    /* Each link's count of claims becomes its place among the node's transfers. */
    uint32_t place = 0;
    for (struct feed *feed = first; feed < end; feed++) {
        place += feed->claims;
        feed->claims = place - feed->claims;
    }
    struct transfer *transfers = self->schedule->transfers.items + self->schedule->transfers.count;
    uint32_t *arrivals = self->arrivals + node * self->row_items + self->counts[node];
    for (size_t i = 0; i < self->claims.count; i++) {
        const struct claim claim = self->claims.items[i];
        transfers[self->feeds[claim.feed].claims++] = transfer_of(self, claim);
        arrivals[i] = claim.item;
    }
    self->counts[node] += place;
    self->schedule->transfers.count += place;
}

static void give_to_owners(struct flood *self) {
    const struct collective *schedule = self->schedule;
    for (uint32_t piece = 0; piece < collective_pieces(schedule); piece++) {
        const takt_node owner = piece_owner(schedule, piece);
        const uint32_t item = schedule->symmetric ? piece << schedule->node_bits : piece;
        self->arrivals[owner * self->row_items + self->counts[owner]++] = item;
        bit_set(self->has, owner * self->row_bits + item);
    }
}

static void open_feeds(struct flood *self) {
    const struct fabric *fabric = self->fabric;
    const uint32_t inlets = fabric->first[fabric->nodes];
    double fastest = 0;
    for (uint32_t i = 0; i < inlets; i++)
        fastest = MAX(fastest, fabric_bandwidth(fabric, fabric->inlets[i].link));
    for (uint32_t i = 0; i < inlets; i++) {
        const struct inlet inlet = fabric->inlets[i];
        struct feed *feed = &self->feeds[i];
        feed->rate = (float)MAX(fabric_bandwidth(fabric, inlet.link) / fastest, LEAST_RATE);
        if (self->windows) {
            feed->window = self->windows + (size_t)i * WINDOW;
            feed->back = network_inverse(self->schedule->request.network, inlet.from);
        } else {
            feed->window = self->arrivals + inlet.from * self->row_items;
            feed->window_count = UINT32_MAX;
        }
    }
}

static void run(struct flood *self, struct pace pace) {
    struct collective *schedule = self->schedule;
    const takt_node nodes = self->fabric->nodes;
    const size_t wanted = (size_t)schedule->parts * collective_owners(schedule);
    const size_t before = schedule->transfers.count;
    const size_t total =
        schedule->symmetric ? wanted - schedule->parts : wanted * (schedule->members - 1);
    struct progress progress = progress_begin("building the collective", (double)total);
    for (size_t cycle = 0; schedule->transfers.count < before + total; cycle++) {
        const size_t kept = pace.lag + 1;
        memcpy(self->history + cycle % kept * nodes, self->counts, nodes * sizeof *self->counts);
        self->ready = self->history + (cycle < kept ? 0 : (cycle + 1) % kept) * nodes;
        for (takt_node node = 0; node < nodes; node++) {
            if (node + NODES_AHEAD < nodes)
                prefetch_node(self, node + NODES_AHEAD);
            if (self->counts[node] < wanted)
                serve(self, node, pace.quota);
        }
        if (schedule->transfers.count > schedule->ends.items[schedule->ends.count - 1] &&
            !list_push(&schedule->ends, schedule->transfers.count, self->error))
            return;
        if (pace.quota > 1 || nodes > 1 || cycle % 256 == 0)
            progress_update(&progress, (double)(schedule->transfers.count - before));
    }
}

bool flood(const struct fabric *fabric, struct pace pace, takt_error *error) {
    struct collective *schedule = fabric->schedule;
    const size_t nodes = fabric->nodes;
    const size_t inlets = fabric->first[nodes];
    const size_t items = schedule->symmetric ? (size_t)schedule->parts << schedule->node_bits
                                             : collective_pieces(schedule);
    /* Rows are an odd number of cache lines long, so that their ends spread over the cache's sets.
     */
    const size_t row_items = (ceil_div(items, 16) | 1) * 16;
    const size_t row_words = (ceil_div(items, 512) | 1) * 8;
    const size_t arrival_bytes = nodes * row_items * sizeof(uint32_t);
    const size_t has_bytes = nodes * row_words * sizeof(uint64_t);
    struct flood self = {
        fabric,
        schedule,
        error,
        row_items,
        row_words * 64,
        pace.look_ahead,
        .arrivals = allocate_pages(arrival_bytes, error),
        .counts = allocate(nodes, sizeof(uint32_t), error),
        .history = allocate(nodes * (pace.lag + 1), sizeof(uint32_t), error),
        .has = allocate_pages(has_bytes, error),
        .feeds = allocate(inlets, sizeof(struct feed), error),
        .windows = schedule->symmetric ? allocate(inlets, WINDOW * sizeof(uint32_t), error) : NULL,
        .claims.items = allocate(items, sizeof(struct claim), error),
        .claim_of = allocate(items, sizeof(uint32_t), error),
        .visits = allocate(fabric->most_inlets, sizeof(uint32_t), error)};
    if (error_free(error)) {
        give_to_owners(&self);
        open_feeds(&self);
        run(&self, pace);
    }
    release_pages(self.arrivals, arrival_bytes);
    release_pages(self.has, has_bytes);
    void *const arrays[] = {self.counts,       self.history,  self.feeds, self.windows,
                            self.claims.items, self.claim_of, self.visits};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    return error_free(error);
}
