/* One round of iSLIP that gives waiting heads their output channels. Each head asks for all the
 * free outputs that it may take, each output grants one, and each head accepts one. */
#include "engine/routers/allocator.h"

/* A head's verdict is how far its output lies after its turn, or one of these. */
enum { OUTBID = TAKT_MAX_VCS, ALL_HELD };

enum { CHOICES_SHIFT = 16 };

typedef int16_t rank_pair __attribute__((vector_size(4), aligned(2), may_alias));

static inline uint32_t aim_of(const struct head *head) {
    return head->output | (uint32_t)head->choices << CHOICES_SHIFT;
}

/* Finds the last head of each input's queue. */
ALWAYS_INLINE void read_inputs(struct router_model *self, struct contest *restrict at,
                               struct chunk chunk) {
    const struct input *inputs = self->inputs;
    const bool large = leaves_cache(self) && !chunk.sorted;
    EACH_HEAD(i, chunk.count) {
        const struct input input = inputs[at->inputs[i] = chunk.inputs[i]];
        at->handles[i] = input.last;
        at->turns[i] = (uint32_t)input.route;
        if (large) {
            __builtin_prefetch(&inputs[chunk.inputs[i + PREFETCH_AHEAD]]);
            __builtin_prefetch(&self->outputs[chunk.inputs[i]]);
        }
    }
}

/* Finds the first heads, and for those at the end of a segment their next. */
ALWAYS_INLINE void gather_heads(struct router_model *self, struct contest *restrict at,
                                struct chunk chunk) {
    const struct head *heads = self->heads;
    prefetch_burst(chunk.prefetcher, HEADS_BURST);
    size_t turning = 0;
    EACH_HEAD(i, chunk.count) {
        const uint32_t handle = at->handles[i] = heads[at->handles[i]].next;
        at->indices[turning] = (uint32_t)i;
        turning += heads[handle].run == 0;
    }
    prefetch_burst(chunk.prefetcher, HEADS_BURST);
    if (turning > 0)
        routers_compute_routes(self, at->inputs, at->handles, at->indices, turning);
    prefetch_burst(chunk.prefetcher, HEADS_BURST);
    EACH_HEAD(i, chunk.count)
        at->aims[i] = aim_of(&heads[at->handles[i]]);
}

/* At an output, a head's rank is the higher the sooner it comes after the pointer. It is 0 if the
 * output is held. */
static inline uint32_t rank_at(uint32_t status, uint32_t distance) {
    const uint32_t rank = MAX_ROUTER_CHANNELS - (distance - status) % MAX_ROUTER_CHANNELS;
    return status & HELD ? 0 : rank;
}

static inline uint32_t verdict_on(uint32_t rank, uint32_t highest, uint32_t past_turn) {
    return rank == 0 ? ALL_HELD : rank == highest ? past_turn % TAKT_MAX_VCS : OUTBID;
}

/* Puts the highest ranks at each head's two outputs in its `verdicts`. */
ALWAYS_INLINE void find_highest(int16_t *highest, struct contest *restrict at, size_t count) {
    EACH_HEAD(i, count) {
        rank_pair *noted = (rank_pair *)&highest[at->indices[i]];
        const rank_pair own = *(const rank_pair *)&at->ranks[i];
        const rank_pair higher = own > *noted;
        *noted = (own & higher) | (*noted & ~higher);
    }
    EACH_HEAD(i, count)
        memcpy(&at->verdicts[i], &highest[at->indices[i]], sizeof(rank_pair));
    EACH_HEAD(i, count)
        memset(&highest[at->indices[i]], 0, sizeof(rank_pair));
}

/* Each head asks for its first two outputs. Each output grants the highest rank, and each head
 * accepts by round robin. Two heads' choices are either the same or have none in common. */
ALWAYS_INLINE void contest_pairs(const struct router_model *self, struct contest *restrict at,
                                 size_t count, struct prefetcher *prefetcher) {
    const struct output *outputs = self->outputs;
    EACH_HEAD(i, count)
        memcpy(at->pairs[i], &outputs[at->outputs[i]], sizeof at->pairs[i]);
    EACH_LANE(i, count) {
        const uint32_t distance = at->inputs[i] - at->outputs[i];
        const uint32_t second = rank_at(output_word(&at->pairs[i][1]) >> 16, distance - 1);
        at->ranks[i] = rank_at(output_word(&at->pairs[i][0]) >> 16, distance) |
                       (at->aims[i] >> CHOICES_SHIFT > 1 ? second << 16 : 0);
        at->indices[i] = at->outputs[i] - at->bases[i];
    }
    prefetch_burst(prefetcher, HEADS_BURST);
    if (IS_LONE(count))
        at->verdicts[0] = at->ranks[0];
    else
        find_highest(self->scratch->output_ranks, at, count);
    prefetch_burst(prefetcher, HEADS_BURST);
    EACH_LANE(i, count) {
        const uint32_t first =
            verdict_on(at->ranks[i] & UINT16_MAX, at->verdicts[i] & UINT16_MAX, -at->turns[i]);
        const uint32_t second =
            verdict_on(at->ranks[i] >> 16, at->verdicts[i] >> 16, 1 - at->turns[i]);
        at->verdicts[i] = MIN(first, second);
    }
}

/* The heads with more than `skipped` choices ask for their next two. False if there are none. */
ALWAYS_INLINE bool contest_further(const struct router_model *self, struct contest *restrict at,
                                   struct chunk chunk, uint32_t skipped) {
    struct contest *restrict further = &self->scratch->further;
    size_t count = 0;
    EACH_HEAD(i, chunk.count) {
        further->handles[count] = (uint32_t)i;
        count += at->aims[i] >> CHOICES_SHIFT > skipped;
    }
    if (count == 0)
        return false;
    EACH_HEAD(k, count) {
        const uint32_t i = further->handles[k];
        further->inputs[k] = at->inputs[i];
        further->bases[k] = at->bases[i];
        further->outputs[k] = at->outputs[i] + skipped;
        further->aims[k] = at->aims[i] - (skipped << CHOICES_SHIFT);
        further->turns[k] = at->turns[i] - skipped;
    }
    contest_pairs(self, further, IS_LONE(chunk.count) ? 1 : count, NULL);
    EACH_HEAD(k, count) {
        uint32_t *verdict = &at->verdicts[further->handles[k]];
        *verdict = MIN(*verdict, further->verdicts[k]);
    }
    return true;
}

/* Finds the outputs that the heads ask for. */
ALWAYS_INLINE void open_contest(struct router_model *self, struct contest *restrict at,
                                struct chunk chunk) {
    const takt_divider by_channels = self->by_channels;
    const uint32_t channels = self->router_channels;
    gather_heads(self, at, chunk);
    find_bases(self, chunk, at->bases);
    EACH_LANE(i, chunk.count) {
        at->outputs[i] = divide(at->inputs[i], by_channels) * channels + (at->aims[i] & UINT16_MAX);
        const uint32_t passed =
            at->inputs[i] - (uint32_t)((int32_t)at->turns[i] >> 1) - at->outputs[i];
        at->turns[i] = passed < TAKT_MAX_VCS ? passed : 0;
    }
}

/* Settles the heads' `verdicts`. */
ALWAYS_INLINE void hold_contest(struct router_model *self, struct contest *restrict at,
                                struct chunk chunk) {
    prefetch_burst(chunk.prefetcher, HEADS_BURST);
    contest_pairs(self, at, chunk.count, chunk.prefetcher);
    for (uint32_t skipped = 2; skipped < self->run.design.vcs; skipped += 2)
        if (!contest_further(self, at, chunk, skipped))
            break;
    EACH_LANE(i, chunk.count)
        at->outputs[i] += (at->turns[i] + at->verdicts[i]) % TAKT_MAX_VCS;
}

/* Lists the winners, and gives them their outputs. */
ALWAYS_INLINE size_t assign_outputs(struct router_model *self, struct contest *restrict at,
                                    size_t count, struct prefetcher *prefetcher) {
    size_t winners = 0;
    EACH_HEAD(i, count) {
        at->indices[winners] = (uint32_t)i;
        winners += at->verdicts[i] < OUTBID;
    }
    prefetch_burst(prefetcher, HEADS_BURST);
    struct input *inputs = self->inputs;
    struct output *outputs = self->outputs;
    struct head *heads = self->heads;
    struct channel_winners *restrict won = &self->scratch->winners;
    EACH_HEAD(k, winners) {
        const uint32_t i = IS_LONE(count) ? 0 : at->indices[k];
        const uint32_t input = won->inputs[k] = at->inputs[i];
        const uint32_t output = won->outputs[k] = at->outputs[i];
        const uint32_t handle = won->handles[k] = at->handles[i];
        inputs[input].route = route_to(output, input);
        outputs[output].status = (uint16_t)((input - output + 1) | HELD | HEAD_IS_NEXT);
        heads[handle].run--;
    }
    prefetch_burst(prefetcher, HEADS_BURST);
    for (size_t i = 0; self->holders && i < winners; i++)
        self->holders[won->outputs[i]] = self->headers[won->handles[i]].id;
    if (self->run.routing->adaptive)
        routers_commit_routes(self, won->outputs, won->handles, winners);
    return winners;
}

IN_PASSES size_t routers_match_channels(struct router_model *self, struct chunk chunk) {
    struct contest *at = self->scratch->contests;
    chunk.prefetcher = NULL;
    read_inputs(self, at, chunk);
    open_contest(self, at, chunk);
    hold_contest(self, at, chunk);
    return assign_outputs(self, at, chunk.count, chunk.prefetcher);
}

/* The losers ask again in the next cycle, unless they are parked. */
ALWAYS_INLINE void list_losers(struct router_model *self, const struct contest *at, size_t count,
                               size_t losers, word_list *again) {
    uint32_t *end = again->items + again->count;
    const uint32_t parks_at = is_jammed(self, losers, count) ? ALL_HELD : UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        *end = at->inputs[i];
        if (UNLIKELY(at->verdicts[i] == parks_at))
            park(&self->parked_heads, at->inputs[i]);
        else
            end += at->verdicts[i] >= OUTBID;
    }
    again->count = (size_t)(end - again->items);
}

ALWAYS_INLINE void close_contest(struct router_model *self, struct contest *at, struct chunk chunk,
                                 word_list *granted, word_list *again) {
    const struct channel_winners *won = &self->scratch->winners;
    hold_contest(self, at, chunk);
    const size_t winners = assign_outputs(self, at, chunk.count, chunk.prefetcher);
    if (winners < chunk.count)
        list_losers(self, at, chunk.count, chunk.count - winners, again);
    EACH_HEAD(i, winners)
        granted->items[granted->count + i] = won->inputs[i];
    granted->count += winners;
    for (size_t i = 0; !self->single_flits && i < winners; i++)
        self->worms[won->outputs[i]].left = self->heads[won->handles[i]].flits;
}

ALWAYS_INLINE void allocate_chunk(struct router_model *self, struct chunk chunk, word_list *granted,
                                  word_list *again) {
    struct contest *at = self->scratch->contests;
    read_inputs(self, at, chunk);
    open_contest(self, at, chunk);
    close_contest(self, at, chunk, granted, again);
}

/* A chunk, and what is known of it so far. */
struct stage {
    struct chunk chunk;
    struct contest *at;
};

ALWAYS_INLINE void plan_prefetches(const struct router_model *self, struct stage read,
                                   struct stage open) {
    struct prefetcher *queue = &self->scratch->prefetcher;
    prefetch_rest(queue);
    PREFETCH_LATER(queue, self->heads, read.at->handles, 0, read.chunk.count);
    PREFETCH_LATER(queue, self->outputs, open.at->outputs, 0, open.chunk.count);
    if (!self->single_flits)
        PREFETCH_LATER(queue, self->worms, open.at->outputs, 0, open.chunk.count);
    PREFETCH_LATER(queue, self->inputs, read.chunk.inputs + 2 * CHUNK_INPUTS, 0, read.chunk.count);
}

/* Inputs lead to heads, and heads to outputs. So three chunks are under way, each a step behind the
 * next, and what one step finds is in the cache by the next. */
ALWAYS_INLINE void allocate_in_stages(struct router_model *self, struct chunk rest,
                                      word_list *granted, word_list *again) {
    struct contest *contests = self->scratch->contests;
    rest.prefetcher = &self->scratch->prefetcher;
    struct stage read = {next_chunk(self, &rest), &contests[0]};
    struct stage open = {.at = &contests[1]};
    struct stage closing = {.at = &contests[2]};
    while (read.chunk.count + open.chunk.count + closing.chunk.count > 0) {
        read_inputs(self, read.at, read.chunk);
        if (open.chunk.count > 0)
            open_contest(self, open.at, open.chunk);
        plan_prefetches(self, read, open);
        if (closing.chunk.count > 0)
            close_contest(self, closing.at, closing.chunk, granted, again);
        const struct stage next = {next_chunk(self, &rest), closing.at};
        closing = open;
        open = read;
        read = next;
    }
}

/* Whether the heads are too few for vectors to pay, and none has a rival at its router. */
static inline bool are_lone(const struct router_model *self, struct chunk all) {
    uint64_t routers = 0;
    for (size_t i = 0; all.count < LEAST_FOR_VECTORS && i < all.count; i++)
        routers |= UINT64_C(1) << router_of(self, all.inputs[i]) % 64;
    return (size_t)__builtin_popcountll(routers) == all.count;
}

IN_PASSES void routers_allocate_channels(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    struct chunk rest = take_due(self, LINE_ROUTED);
    word_list *again = delay_slot(&self->lines[LINE_ROUTED], simulation->cycle + 1);
    word_list *granted =
        delay_slot(&self->lines[LINE_GRANTED], simulation->cycle + self->run.design.vc_delay);
    if (!list_reserve(granted, rest.count, simulation->error) ||
        !list_reserve(again, rest.count, simulation->error))
        return;
    if (are_lone(self, rest)) {
        for (const uint32_t *input = rest.inputs; input < rest.inputs + rest.count; input++) {
            const uint32_t base = router_of(self, *input) * self->router_channels;
            allocate_chunk(self, (struct chunk){input, 1, .base = base}, granted, again);
        }
    } else if (leaves_cache(self)) {
        allocate_in_stages(self, rest, granted, again);
    } else {
        while (rest.count > 0)
            allocate_chunk(self, next_chunk(self, &rest), granted, again);
    }
}
