/* The kernels that hash, for vectors of any width. kernels_x86.c includes this once for each, and
 * defines: TARGET, NAMED(), `longs`, LANE_NUMBERS, and the intrinsics PRODUCT_OF_LOW_HALVES, WIDEN
 * and SHUFFLE. */

/* hash_pair() in each lane, up to its avalanche: the steps of XXH3 for 16 bytes. All three
 * arguments are below 2^32, and the first two make one word. They come apart, so that a constant
 * one costs nothing. */
TARGET ALWAYS_INLINE longs NAMED(hash_pairs)(uint64_t key, longs top, longs bottom, longs second) {
    const uint8_t *secret = XXH3_kSecret;
    const uint64_t a_key = (XXH_readLE64(secret + 24) ^ XXH_readLE64(secret + 32)) + key;
    const uint64_t b_key = (XXH_readLE64(secret + 40) ^ XXH_readLE64(secret + 48)) - key;
    const longs a_top = top ^ a_key >> 32, a_bottom = bottom ^ (uint32_t)a_key;
    const longs b_top = (longs){0} + (b_key >> 32), b = second ^ b_key;
    const longs least = PRODUCT_OF_LOW_HALVES(a_bottom, b);
    const longs lower = PRODUCT_OF_LOW_HALVES(a_top, b) + (least >> 32);
    const longs upper = PRODUCT_OF_LOW_HALVES(a_bottom, b_top) + (lower & UINT32_MAX);
    const longs high = PRODUCT_OF_LOW_HALVES(a_top, b_top) + (lower >> 32) + (upper >> 32);
    const longs low = upper << 32 | (least & UINT32_MAX);
    const longs reversal = 0x0001020304050607 + (LANE_NUMBERS & 1) * 0x0808080808080808;
    return 16 + SHUFFLE(a_top << 32 | a_bottom, reversal) + b + (high ^ low);
}

/* The rest of the hash. Its steps wait for each other, so two short loops beat a long one. */
TARGET ALWAYS_INLINE longs NAMED(avalanche)(longs hash) {
    hash = (hash ^ hash >> 37) * UINT64_C(0x165667919E3779F9);
    return hash ^ hash >> 32;
}

/* As draw_packet(), in passes whose steps overlap. The lanes past the end are never used. */
TARGET static void NAMED(draw)(const struct sources *sources, const struct local_batch *locals,
                               struct packet_batch *batch) {
    enum { STEP = sizeof(longs) / sizeof(uint64_t) };
    const struct sources own = *sources;
    const sampler choices = *own.choices;
    const size_t count = locals->count;
    if (count < FEWEST_DRAWN || sampler_entries(&choices) > UINT32_MAX) {
        draw_packets(sources, locals, batch);
        return;
    }
    uint32_t *restrict serials = batch->words[SERIAL];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        serials[i] = own.made[locals->items[i]]++;
    const longs size = (longs){0} + choices.count;
    union {
        longs vectors[BATCH / STEP];
        struct {
            uint32_t fraction, index;
        } each[BATCH];
    } draws;
    for (size_t i = 0; i < count; i += STEP)
        draws.vectors[i / STEP] = NAMED(hash_pairs)(
            own.key, (longs){0}, WIDEN(locals->items + i) + own.first_node, WIDEN(serials + i));
    for (size_t i = 0; i < count; i += STEP) {
        const longs hash = NAMED(avalanche)(draws.vectors[i / STEP]);
        draws.vectors[i / STEP] =
            PRODUCT_OF_LOW_HALVES(hash >> 32, size) + (PRODUCT_OF_LOW_HALVES(hash, size) >> 32);
    }
    const size_t uncached = choices.count > CACHED_CHOICES ? count : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < uncached; i++) {
        const uint32_t summary = (uint32_t)choices.count + draws.each[i].index / SUMMARISED;
        draws.each[i].index = either(draws.each[i].fraction > choices.items[summary].threshold,
                                     summary, draws.each[i].index);
        __builtin_prefetch(&choices.items[draws.each[i].index]);
    }
    uint32_t *restrict destinations = batch->words[DESTINATION];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const struct choice *choice = &choices.items[draws.each[i].index];
        const bool second = draws.each[i].fraction >= choice->threshold;
        batch->rings[i] = choice->rings[second];
        destinations[i] = choice->offsets[second];
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t beyond = own.first_node + locals->items[i] + destinations[i];
        destinations[i] = MIN(beyond, beyond - own.nodes);
    }
}

TARGET static struct digest NAMED(digest)(uint64_t key, takt_node first_node,
                                          const struct local_batch *locals, takt_port ring,
                                          uint32_t cycle) {
    enum { STEP = sizeof(longs) / sizeof(uint64_t) };
    longs low = {0};
    longs high = {0};
    longs mixed[BATCH / STEP];
    for (size_t i = 0; i < locals->count; i += STEP)
        mixed[i / STEP] = NAMED(hash_pairs)(key, WIDEN(locals->items + i) + first_node,
                                            (longs){0} + ring, (longs){0} + cycle);
    for (size_t i = 0; i < locals->count; i += STEP) {
        const longs counted = -((LANE_NUMBERS + (i - locals->count)) >> 63);
        const longs hashes = NAMED(avalanche)(mixed[i / STEP]) & counted;
        low += hashes;
        high += hashes >> 32;
    }
    struct digest sum = {0};
    for (size_t lane = 0; lane < STEP; lane++)
        sum = (struct digest){sum.low + low[lane], sum.high + high[lane]};
    return sum;
}

#undef TARGET
#undef NAMED
#undef longs
#undef LANE_NUMBERS
#undef PRODUCT_OF_LOW_HALVES
#undef WIDEN
#undef SHUFFLE
