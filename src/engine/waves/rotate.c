#include "engine/waves/rotate.h"

#include "core/memory.h"

enum { PICK_BYTES = sizeof(uint32_t) * PICKED_ROUNDS * WIDEST * WIDEST };

bool rotator_init(struct rotator *rotator, const struct kernels *kernels, takt_rotation rotation,
                  takt_error *error) {
    const uint32_t width = kernels->width;
    const uint32_t positions = PICKED_ROUNDS * rotation.period * width;
    *rotator =
        (struct rotator){kernels, rotation, common_factor(rotation.period, rotation.shift), NULL};
    if (rotation.period > width)
        return true;
    rotator->picks = allocate_pages(PICK_BYTES, error);
    for (uint32_t to = 0; rotator->picks && to < positions; to++) {
        const bool wraps = to % rotation.period < rotation.shift;
        const uint32_t from = to - rotation.shift + (wraps ? rotation.period : 0);
        rotator->picks[to] = from % width + (from / width == to / width ? 0 : width);
    }
    return rotator->picks != NULL;
}

void rotator_free(struct rotator *rotator) {
    release_pages(rotator->picks, PICK_BYTES);
}

void rotator_apply(const struct rotator *rotator, struct node_range range, takt_node *tags,
                   takt_node *scratch) {
    const uint32_t period = rotator->rotation.period;
    const uint32_t phase = range.first % period;
    const uint32_t head = phase ? MIN(period - phase, range.count) : 0;
    const uint32_t tail = (range.count - head) % period;
    if (head > 0)
        rotator->kernels->rotate(rotator, tags, head, scratch);
    rotator->kernels->rotate(rotator, tags + head, range.count - head - tail, scratch);
    if (tail > 0)
        rotator->kernels->rotate(rotator, tags + range.count - tail, tail, scratch);
}
