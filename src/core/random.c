/* The bijection is a Feistel network on the next power of two. Values past the size are sent
 * through it again until they fit. */
#include "core/random.h"

#include "core/lanes.h"

#include <string.h>

struct bijection bijection_for(uint64_t size, uint64_t key) {
    unsigned bits = MAX(bits_for(size), 2);
    /* Narrow halves mix slowly. */
    struct bijection bijection = {.size = size,
                                  .low_bits = bits / 2,
                                  .high_bits = bits - bits / 2,
                                  .rounds = bits < 12 ? BIJECTION_ROUNDS : 4};
    for (unsigned round = 0; round < BIJECTION_ROUNDS; round++)
        bijection.keys[round] = (uint32_t)hash_pair(key, round, 0);
    /* A Feistel network alone makes only even permutations. */
    bijection.offset = hash_pair(key, 0, 1) >> (64 - bits);
    return bijection;
}

/* The top `bits` bits of a keyed multiply-shift hash. */
ALWAYS_INLINE uint32_t scramble(uint32_t half, uint32_t key, unsigned bits) {
    uint32_t mixed = (half ^ key) * 0x85EBCA77U;
    return ((mixed ^ (mixed >> 15)) * 0xC2B2AE3DU) >> (32 - bits);
}

ALWAYS_INLINE void two_rounds(const struct bijection *bijection, unsigned round, uint32_t *low,
                              uint32_t *high) {
    *high ^= scramble(*low, bijection->keys[round], bijection->high_bits);
    *low ^= scramble(*high, bijection->keys[round + 1], bijection->low_bits);
}

uint64_t bijection_at(const struct bijection *bijection, uint64_t index) {
    const uint64_t mask = (UINT64_C(1) << (bijection->low_bits + bijection->high_bits)) - 1;
    do {
        index = (index + bijection->offset) & mask;
        uint32_t low = (uint32_t)(index & (mask >> bijection->high_bits));
        uint32_t high = (uint32_t)(index >> bijection->low_bits);
        for (unsigned round = 0; round < bijection->rounds; round += 2)
            two_rounds(bijection, round, &low, &high);
        index = (uint64_t)high << bijection->low_bits | low;
    } while (index >= bijection->size);
    return index;
}

/* Returns whether any value has left the range. */
IN_PASSES static bool shuffle_all(const struct bijection *shared, uint32_t *values, size_t count) {
    const struct bijection bijection = *shared;
    const uint32_t mask = (1U << (bijection.low_bits + bijection.high_bits)) - 1;
    for (size_t i = 0; i < count; i++)
        values[i] = (values[i] + (uint32_t)bijection.offset) & mask;
    for (unsigned round = 0; round < bijection.rounds; round += 2)
        for (size_t i = 0; i < count; i++) {
            uint32_t low = values[i] & (mask >> bijection.high_bits);
            uint32_t high = values[i] >> bijection.low_bits;
            two_rounds(&bijection, round, &low, &high);
            values[i] = high << bijection.low_bits | low;
        }
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, values[i]);
    return highest >= bijection.size;
}

void bijection_map(const struct bijection *bijection, const uint32_t *indices, size_t count,
                   uint32_t *out) {
    for (size_t first = 0; first < count; first += BATCH) {
        uint32_t values[BATCH];
        uint32_t positions[BATCH];
        size_t pending = MIN(BATCH, count - first);
        memcpy(values, indices + first, pending * sizeof *values);
        if (!shuffle_all(bijection, values, pending)) {
            memcpy(out + first, values, pending * sizeof *values);
            continue;
        }
        for (uint32_t i = 0; i < BATCH; i++)
            positions[i] = i;
        for (; pending > 0; shuffle_all(bijection, values, pending)) {
            size_t outside = 0;
            for (size_t i = 0; i < pending; i++) {
                uint32_t value = values[i];
                out[first + positions[i]] = value;
                values[outside] = value;
                positions[outside] = positions[i];
                outside += value >= bijection->size;
            }
            pending = outside;
        }
    }
}
