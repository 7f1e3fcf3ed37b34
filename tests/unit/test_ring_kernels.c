/* Each set of kernels for the slotted rings, against plain loops. */
#include "engine/rings/kernels.h"
#include "support/testing.h"

enum { GROUPS = 11, SLOTS = GROUPS * GROUP, FIRST = 1000, NODES = 3001, RINGS = 3 };

static void check_slots(const struct ring_kernels *kernels, uint64_t rarity) {
    uint32_t before[SLOTS];
    uint32_t slots[SLOTS];
    uint8_t flags[SLOTS];
    for (uint32_t i = 0; i < SLOTS; i++) {
        const uint64_t draw = hash_pair(1, rarity, i) % rarity;
        before[i] = slots[i] = draw == 0 ? FIRST + i : draw == 1 ? EMPTY : FIRST + i + 1;
        flags[i] = (uint8_t)(1U << hash_pair(2, rarity, i) % 9);
    }
    uint64_t arrived[GROUPS];
    uint64_t vacant[GROUPS];
    kernels->unload(slots, FIRST, GROUPS, arrived, vacant);
    kernels->keep_flagged(flags, GROUPS, vacant);
    struct bit_span span = {vacant, vacant + GROUPS, 7};
    struct local_batch listed = {0};
    size_t taken = 0;
    for (uint32_t i = 0; i < SLOTS; i++) {
        assert_int_equal(bit_test(arrived, i), before[i] == FIRST + i);
        assert_int_equal(slots[i], before[i] == FIRST + i ? EMPTY : before[i]);
        if (slots[i] != EMPTY || !flags[i])
            continue;
        if (taken == listed.count) {
            assert_true(kernels->list(&span, &listed));
            taken = 0;
        }
        assert_int_equal(listed.items[taken++], 7 + i);
    }
    assert_int_equal(taken, listed.count);
    assert_false(kernels->list(&span, &listed));
}

static void slots_are_unloaded_and_listed(void **state) {
    (void)state;
    const struct ring_kernels kernels = ring_kernels_best();
    for (uint64_t rarity = 1; rarity < 1000; rarity *= 3)
        check_slots(&kernels, rarity);
}

static void check_hashes(const struct ring_kernels *kernels, const sampler *choices, size_t count) {
    const uint64_t key = random_key(count, STREAM_TRAFFIC);
    uint32_t made[SLOTS];
    struct local_batch locals = {.count = count};
    for (uint32_t i = 0; i < count; i++) {
        locals.items[i] = 2 * i + 1;
        made[locals.items[i]] = UINT32_MAX - 9 - i;
    }
    struct packet_batch batch;
    kernels->draw(&(struct sources){choices, key, FIRST, NODES, made}, &locals, &batch);
    struct digest expected = {0};
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t node = FIRST + locals.items[i];
        const uint32_t serial = UINT32_MAX - 9 - i;
        uint32_t ring = 0;
        const uint32_t offset = sampler_draw(choices, hash_pair(key, node, serial), &ring);
        assert_int_equal(batch.rings[i], ring);
        assert_int_equal(batch.words[DESTINATION][i], (node + offset) % NODES);
        assert_int_equal(batch.words[SERIAL][i], serial);
        assert_int_equal(made[locals.items[i]], serial + 1);
        expected = digest_add(expected, hash_pair(key, node << 32 | 2, 77));
    }
    const struct digest digest = kernels->digest(key, FIRST, &locals, 2, 77);
    assert_memory_equal(&digest, &expected, sizeof digest);
}

static void check_draws(double (*share_of)(double offset)) {
    static double traffic[NODES];
    static double shares[NODES * RINGS];
    for (size_t offset = 1; offset < NODES; offset++) {
        traffic[offset] = share_of((double)offset);
        shares[offset * RINGS + offset % RINGS] = 1;
    }
    takt_error error = {0};
    sampler choices = {0};
    assert_true(sampler_build(&choices, traffic, shares, NODES, RINGS, &error));
    const struct ring_kernels kernels = ring_kernels_best();
    for (size_t count = 1; count <= BATCH; count += 5)
        check_hashes(&kernels, &choices, count);
    free(choices.items);
}

static double rising(double offset) {
    return 2 * offset / NODES / (NODES - 1);
}

/* Most of these draws end at a summary. */
static double falling(double offset) {
    return NODES / (NODES - 1.0) / offset / (offset + 1);
}

static void draws_and_digests_follow_the_hash(void **state) {
    (void)state;
    check_draws(rising);
    check_draws(falling);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_are_unloaded_and_listed),
        cmocka_unit_test(draws_and_digests_follow_the_hash),
    };
    return run_with_each_instruction_set(tests, COUNT_OF(tests));
}
