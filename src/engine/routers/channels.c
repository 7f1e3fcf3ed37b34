/* One round of iSLIP that gives waiting heads their output channels. It settles two of each head's
 * choices at a time. */
#include "engine/routers/allocator.h"

/* A head's verdict is how far its output lies after its turn, or one of these. */
enum { OUTBID = TAKT_MAX_VCS, ALL_HELD };

enum { CHOICES_SHIFT = 16 };

typedef int16_t rank_pair __attribute__((vector_size(4), aligned(2), may_alias));

static inline uint32_t aim_of(const struct head *head) {
    return head->output | (uint32_t)head->choices << CHOICES_SHIFT;
}

/* Finds the heads, and for those at the end of a segment their next. */
ALWAYS_INLINE void gather_heads(struct router_model *self, struct contest *restrict at,
                                struct chunk chunk) {
    const struct input *inputs = self->inputs;
    const struct output *outputs = self->outputs;
    const struct head *heads = self->heads;
    for (size_t i = 0; !self->sliced && self->channels > CACHED_CHANNELS && i < chunk.count; i++) {
        __builtin_prefetch(&inputs[chunk_later(chunk, i)]);
        __builtin_prefetch(&outputs[chunk_later(chunk, i)]);
        __builtin_prefetch(&heads[inputs[chunk.inputs[i]].last]);
        __builtin_prefetch(&self->headers[inputs[chunk.inputs[i]].last].hops);
    }
    EACH_HEAD(i, chunk.count) {
        const struct input input = inputs[at->inputs[i] = chunk.inputs[i]];
        at->handles[i] = input.last;
        at->turns[i] = (uint32_t)input.route;
    }
    EACH_HEAD(i, chunk.count)
        at->handles[i] = heads[at->handles[i]].next;
    size_t turning = 0;
    EACH_HEAD(i, chunk.count) {
        const struct head *head = &heads[at->handles[i]];
        at->aims[i] = aim_of(head);
        at->indices[turning] = (uint32_t)i;
        turning += head->run == 0;
    }
    if (turning == 0)
        return;
    routers_compute_routes(self, at->inputs, at->handles, at->indices, turning);
    EACH_LISTED(i, at->indices, turning, chunk.count)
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
                                 size_t count) {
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
    if (count == 1)
        at->verdicts[0] = at->ranks[0];
    else
        find_highest(self->scratch->output_ranks, at, count);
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
    struct contest *restrict further = &self->scratch->second;
    size_t count = 0;
    EACH_HEAD(i, chunk.count) {
        further->handles[count] = (uint32_t)i;
        count += at->aims[i] >> CHOICES_SHIFT > skipped;
    }
    EACH_HEAD(k, count) {
        const uint32_t i = further->handles[k];
        further->inputs[k] = at->inputs[i];
        further->bases[k] = at->bases[i];
        further->outputs[k] = at->outputs[i] + skipped;
        further->aims[k] = at->aims[i] - (skipped << CHOICES_SHIFT);
        further->turns[k] = at->turns[i] - skipped;
    }
    contest_pairs(self, further, count);
    EACH_HEAD(k, count) {
        uint32_t *verdict = &at->verdicts[further->handles[k]];
        *verdict = MIN(*verdict, further->verdicts[k]);
    }
    return count > 0;
}

/* Lists the winners, and gives them their outputs. */
ALWAYS_INLINE size_t assign_outputs(struct router_model *self, struct contest *restrict at,
                                    size_t count) {
    EACH_LANE(i, count)
        at->outputs[i] += (at->turns[i] + at->verdicts[i]) % TAKT_MAX_VCS;
    size_t winners = 0;
    EACH_HEAD(i, count) {
        at->indices[winners] = (uint32_t)i;
        winners += at->verdicts[i] < OUTBID;
    }
    struct input *inputs = self->inputs;
    struct output *outputs = self->outputs;
    struct head *heads = self->heads;
    struct contest *restrict won = winners_of(self);
    EACH_HEAD(k, winners) {
        const uint32_t i = IS_LONE(count) ? 0 : at->indices[k];
        const uint32_t input = won->inputs[k] = at->inputs[i];
        const uint32_t output = won->outputs[k] = at->outputs[i];
        const uint32_t handle = won->handles[k] = at->handles[i];
        inputs[input].route = route_to(output, input);
        outputs[output].status = (uint16_t)((input - output + 1) | HELD | HEAD_IS_NEXT);
        heads[handle].run--;
    }
    return winners;
}

ALWAYS_INLINE size_t match(struct router_model *self, struct chunk chunk) {
    struct contest *restrict at = &self->scratch->first;
    const takt_divider by_channels = self->by_channels;
    const uint32_t channels = self->router_channels;
    gather_heads(self, at, chunk);
    EACH_LANE(i, chunk.count) {
        at->outputs[i] = divide(at->inputs[i], by_channels) * channels + (at->aims[i] & UINT16_MAX);
        const uint32_t passed =
            at->inputs[i] - (uint32_t)((int32_t)at->turns[i] >> 1) - at->outputs[i];
        at->turns[i] = passed < TAKT_MAX_VCS ? passed : 0;
    }
    contest_pairs(self, at, chunk.count);
    for (uint32_t skipped = 2; skipped < self->run.design.vcs; skipped += 2)
        if (!contest_further(self, at, chunk, skipped))
            break;
    if (!self->sliced && should_park(self->model.simulation->cycle)) {
        for (size_t i = 0; i < chunk.count; i++)
            at->ranks[i] = at->verdicts[i] != ALL_HELD;
        park_if_jammed(self, chunk, at->ranks, &self->waiting);
    }
    return assign_outputs(self, at, chunk.count);
}

IN_PASSES static size_t match_many(struct router_model *self, struct chunk chunk) {
    return match(self, chunk);
}

ALWAYS_INLINE size_t match_and_commit(struct router_model *self, struct chunk chunk) {
    const size_t winners = IS_LONE(chunk.count) ? match(self, chunk) : match_many(self, chunk);
    if (self->run.routing->adaptive)
        routers_commit_routes(self, winners_of(self)->outputs, winners_of(self)->handles, winners);
    return winners;
}

size_t routers_match_channels(struct router_model *self, struct chunk chunk) {
    return match_and_commit(self, chunk);
}

ALWAYS_INLINE void allocate_chunk(struct router_model *self, struct chunk chunk,
                                  word_list *granted) {
    const struct contest *won = winners_of(self);
    if (chunk.count > 1)
        find_bases(self, &self->scratch->first, chunk);
    const size_t winners = match_and_commit(self, chunk);
    const struct active_set waiting = self->waiting;
    for (size_t i = 0; i < winners; i++)
        active_remove_if(&waiting, granted->items[granted->count + i] = won->inputs[i], true);
    granted->count += winners;
    for (size_t i = 0; !self->single_flits && i < winners; i++)
        self->worms[won->outputs[i]].left = self->heads[won->handles[i]].flits;
    for (size_t i = 0; self->holders && i < winners; i++)
        self->holders[won->outputs[i]] = self->headers[won->handles[i]].id;
}

void routers_allocate_channels(struct router_model *self) {
    struct simulation *simulation = self->model.simulation;
    active_list(&self->waiting, &self->members, simulation->error);
    if (self->members.count == 0)
        return;
    word_list *granted =
        delay_slot(&self->lines[LINE_GRANTED], simulation->cycle + self->run.design.vc_delay);
    if (!list_reserve(granted, self->members.count, simulation->error))
        return;
    if (members_are_lone(self))
        for (size_t i = 0; i < self->members.count; i++)
            allocate_chunk(self, (struct chunk){self->members.items + i, 1, 0}, granted);
    else
        for (struct chunk chunk = {0}; chunk_advance(self, &chunk);)
            allocate_chunk(self, chunk, granted);
}
