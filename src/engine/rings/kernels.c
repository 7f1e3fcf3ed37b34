#include "engine/rings/kernels.h"

#include "engine/waves/vector.h"

static void unload(uint32_t *slots, takt_node first_node, size_t groups, uint64_t *arrived,
                   uint64_t *vacant) {
    enum { HALF = GROUP / 2 };
    const vector lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    const vector odd = -(lanes & 1);
    vector nodes = lanes + first_node;
    for (size_t group = 0; group < groups; group++) {
        uint64_t all_arrived = 0;
        uint64_t all_empty = 0;
#pragma GCC unroll 2
        for (uint32_t half = 0; half < GROUP; half += HALF, slots += HALF) {
            vector here = {0};
            vector empty = {0};
#pragma GCC unroll 4
            for (uint32_t i = 0; i < HALF; i += WIDTH) {
                const vector destinations = VECTOR_FROM(slots + i);
                const vector bits = (vector){1, 2, 4, 8, 16, 32, 64, 128} << i;
                const vector at_end = (vector)(destinations == nodes);
                VECTOR_AT(slots + i) = destinations | at_end;
                here |= at_end & bits;
                nodes += WIDTH;
                empty |= (vector)(destinations == EMPTY) & bits;
            }
            /* Even lanes gather the bits of `here`, and odd ones those of `empty`. */
            vector both = VECTOR_CHOOSE(odd, empty, here) |
                          VECTOR_PERMUTE(VECTOR_CHOOSE(odd, here, empty), lanes ^ 1);
            both |= VECTOR_PERMUTE(both, lanes ^ 2);
            both |= VECTOR_PERMUTE(both, lanes ^ 4);
            all_arrived |= (uint64_t)both[0] << half;
            all_empty |= (uint64_t)both[1] << half;
        }
        arrived[group] = all_arrived;
        vacant[group] = all_arrived | all_empty;
    }
}

typedef uint16_t shorts __attribute__((vector_size(WIDTH * sizeof(uint16_t))));

/* For each byte, the numbers of its set bits, and how many those are. */
static struct {
    shorts numbers[256];
    uint8_t counts[256];
} set_bits;

__attribute__((constructor)) static void list_set_bits(void) {
    for (unsigned byte = 0; byte < 256; byte++)
        for (uint8_t bit = 0; bit < WIDTH; bit++)
            if (byte >> bit & 1)
                set_bits.numbers[byte][set_bits.counts[byte]++] = bit;
}

/* A loop over the bits would end where no processor can foresee it. Most of what this writes is
 * overwritten, so the numbers are short until the end. */
VECTORISED static bool list(struct bit_span *span, struct local_batch *locals) {
    const struct bit_span whole = *span;
    const uint64_t *word = whole.words;
    uint16_t places[BATCH];
    size_t count = 0;
    for (; word < whole.end && count <= BATCH - GROUP; word++) {
        if (*word == 0)
            continue;
        shorts first = (shorts){0} + (uint16_t)((word - whole.words) * GROUP);
#pragma GCC unroll 8
        for (uint32_t i = 0; i < GROUP; i += WIDTH, first += WIDTH) {
            const uint8_t byte = (uint8_t)(*word >> i);
            const shorts numbers = set_bits.numbers[byte] + first;
            memcpy(places + count, &numbers, sizeof numbers);
            count += set_bits.counts[byte];
        }
    }
    for (size_t i = 0; i < ceil_div(count, 16) * 16; i++)
        locals->items[i] = whole.first + places[i];
    *span =
        (struct bit_span){word, whole.end, whole.first + (uint32_t)(word - whole.words) * GROUP};
    locals->count = count;
    return count > 0;
}

static void keep_flagged(const uint8_t *flags, size_t groups, uint64_t *bits) {
    for (size_t group = 0; group < groups; group++, flags += GROUP) {
        uint64_t flagged = 0;
        for (unsigned i = 0; bits[group] && i < GROUP; i += 8) {
            const uint64_t low_bits = UINT64_C(0x7F7F7F7F7F7F7F7F);
            const uint64_t bytes = XXH_readLE64(flags + i);
            /* The sum carries any bit of a byte to its top, and the product gathers those. */
            const uint64_t tops = (((bytes & low_bits) + low_bits) | bytes) & ~low_bits;
            flagged |= (tops >> 7) * UINT64_C(0x0102040810204080) >> 56 << i;
        }
        bits[group] &= flagged;
    }
}

void draw_packets(const struct sources *sources, const struct local_batch *locals,
                  struct packet_batch *batch) {
    const struct sources own = *sources;
    for (size_t i = 0; i < locals->count; i++)
        draw_packet(&own, locals->items[i], batch, i);
}

static struct digest digest(uint64_t key, takt_node first_node, const struct local_batch *locals,
                            takt_port ring, uint32_t cycle) {
    struct digest sum = {0};
    for (size_t i = 0; i < locals->count; i++)
        sum = digest_add(
            sum, hash_pair(key, (uint64_t)(first_node + locals->items[i]) << 32 | ring, cycle));
    return sum;
}

struct ring_kernels ring_kernels_best(void) {
    struct ring_kernels kernels = {unload, keep_flagged, list, draw_packets, digest};
    ring_kernels_upgrade(&kernels);
    return kernels;
}
