#include "engine/lanes/rotate.h"

#include "core/memory.h"
#include "engine/lanes/vector.h"

#include <string.h>

enum { GROUP = 4 * WIDTH };

/* Short periods would spend more on calling memmove() than on moving. */
static bool slides(struct rotation rotation) {
    return rotation.period <= LANE_MARGIN &&
           MIN(rotation.shift, rotation.period - rotation.shift) <= GROUP;
}

bool rotator_init(struct rotator *rotator, struct rotation rotation, struct error *error) {
    *rotator = (struct rotator){rotation, NULL};
    if (!slides(rotation))
        return true;
    rotator->wraps = allocate(rotation.period + GROUP, sizeof *rotator->wraps, error);
    for (uint32_t place = 0; rotator->wraps && place < rotation.period + GROUP; place++)
        rotator->wraps[place] = place % rotation.period < rotation.shift ? UINT32_MAX : 0;
    return rotator->wraps != NULL;
}

/* For `count` consecutive places of one period. The tags that go up and those that wrap around
 * pass each other, so the shorter run steps aside. */
static void rotate_period(struct rotation rotation, node_id *tags, uint32_t count,
                          node_id *scratch) {
    const uint32_t up = rotation.shift;
    const uint32_t down = rotation.period - up;
    const size_t rising = (count > up ? count - up : 0) * sizeof *tags;
    const size_t falling = (count > down ? count - down : 0) * sizeof *tags;
    if (falling <= rising) {
        if (falling > 0)
            memcpy(scratch, tags + down, falling);
        if (rising > 0)
            memmove(tags + up, tags, rising);
        memcpy(tags, scratch, falling);
    } else {
        memcpy(scratch, tags, rising);
        memmove(tags, tags + down, falling);
        if (rising > 0)
            memcpy(tags + up, scratch, rising);
    }
}

ALWAYS_INLINE void swap_halves(node_id *tags, size_t count, size_t half) {
    for (size_t i = 0, place = 0, left = half; i < count / 2; i += WIDTH) {
        const vector low = VECTOR_AT(tags + place);
        VECTOR_AT(tags + place) = VECTOR_AT(tags + place + half);
        VECTOR_AT(tags + place + half) = low;
        left -= WIDTH;
        place += left ? WIDTH : WIDTH + half;
        left = left ? left : half;
    }
}

ALWAYS_INLINE void permute_vectors(struct rotation rotation, node_id *tags, size_t count) {
    const vector places = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint32_t inside = rotation.period - 1;
    const vector from = (places & ~inside) | ((places - rotation.shift) & inside);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i += WIDTH)
        VECTOR_AT(tags + i) = VECTOR_PERMUTE(VECTOR_AT(tags + i), from);
}

ALWAYS_INLINE void gather_group(vector group[4], const node_id *at, const uint32_t *wraps,
                                struct rotation rotation) {
    const node_id *below = at - rotation.shift;
    const node_id *above = below + rotation.period;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        group[i] = VECTOR_CHOOSE(VECTOR_FROM(wraps + i * WIDTH), VECTOR_FROM(above + i * WIDTH),
                                 VECTOR_FROM(below + i * WIDTH));
}

ALWAYS_INLINE void store_group(node_id *at, const vector group[4]) {
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        VECTOR_AT(at + i * WIDTH) = group[i];
}

/* Each place takes one of two shifted tags. We walk so that the nearer of the two lies behind,
 * and store one group late, so every tag is read before it is overwritten. The ragged end is
 * gathered first and stored last. */
ALWAYS_INLINE void slide(const struct rotator *rotator, node_id *tags, size_t count) {
    const struct rotation rotation = rotator->rotation;
    const uint32_t *wraps = rotator->wraps;
    const bool upward = rotation.shift <= GROUP;
    const size_t groups = count / GROUP;
    const ptrdiff_t stride = upward ? GROUP : -GROUP;
    const uint32_t turn =
        upward ? GROUP % rotation.period : rotation.period - GROUP % rotation.period;
    vector ragged[4];
    vector waiting[4];
    vector fresh[4];
    gather_group(ragged, tags + count - GROUP, wraps + (count - GROUP) % rotation.period, rotation);
    const size_t start = upward ? 0 : (groups - 1) * GROUP;
    node_id *at = tags + start;
    uint32_t phase = (uint32_t)(start % rotation.period);
    gather_group(waiting, at, wraps + phase, rotation);
    for (size_t group = 1; group < groups; group++, at += stride) {
        phase += turn;
        phase -= phase >= rotation.period ? rotation.period : 0;
        gather_group(fresh, at + stride, wraps + phase, rotation);
        store_group(at, waiting);
        store_group((node_id *)waiting, fresh);
    }
    store_group(at, waiting);
    store_group(tags + count - GROUP, ragged);
}

VECTORISED static void rotate_whole_periods(const struct rotator *rotator, node_id *tags,
                                            size_t count, node_id *scratch) {
    const struct rotation rotation = rotator->rotation;
    if (WIDTH % rotation.period == 0 && count % WIDTH == 0)
        permute_vectors(rotation, tags, count);
    else if (rotation.period == 2 * rotation.shift && rotation.shift % WIDTH == 0)
        swap_halves(tags, count, rotation.shift);
    else if (rotator->wraps && count >= GROUP)
        slide(rotator, tags, count);
    else
        for (size_t first = 0; first < count; first += rotation.period)
            rotate_period(rotation, tags + first, rotation.period, scratch);
}

void rotator_apply(const struct rotator *rotator, struct block block, node_id *tags,
                   node_id *scratch) {
    const struct rotation rotation = rotator->rotation;
    const uint32_t phase = block.first % rotation.period;
    const uint32_t head = phase ? MIN(rotation.period - phase, block.count) : 0;
    const uint32_t tail = (block.count - head) % rotation.period;
    rotate_period(rotation, tags, head, scratch);
    rotate_whole_periods(rotator, tags + head, block.count - head - tail, scratch);
    rotate_period(rotation, tags + block.count - tail, tail, scratch);
}
