#include "engine/rings/sampler.h"

/* Tops up each light choice from a heavy one, which may become light in turn. `stack` holds the
 * light ones at its start and the heavy ones at its end. */
static void pair_up(sampler *choices, double *masses, uint32_t *stack) {
    size_t light = 0;
    size_t heavy = choices->count;
    for (uint32_t i = 0; i < choices->count; i++) {
        masses[i] *= (double)choices->count;
        stack[masses[i] < 1 ? light++ : --heavy] = i;
    }
    while (light > 0 && heavy < choices->count) {
        const uint32_t taker = stack[--light];
        const uint32_t giver = stack[heavy];
        choices->items[taker].threshold = (uint32_t)(masses[taker] * 0x1p32);
        choices->items[taker].offsets[1] = choices->items[giver].offsets[0];
        choices->items[taker].rings[1] = choices->items[giver].rings[0];
        masses[giver] -= 1 - masses[taker];
        if (masses[giver] < 1)
            stack[light++] = stack[heavy++];
    }
}

static void summarise(sampler *choices) {
    for (size_t i = 0; i < choices->count; i++) {
        const struct choice *choice = &choices->items[i];
        struct choice *summary = &choices->items[choices->count + i / SUMMARISED];
        if (i % SUMMARISED == 0)
            *summary = *choice;
        const bool agrees =
            choice->offsets[1] == summary->offsets[1] && choice->rings[1] == summary->rings[1];
        summary->threshold = agrees ? MAX(summary->threshold, choice->threshold) : UINT32_MAX;
    }
}

bool sampler_build(sampler *choices, const double *traffic, const double *shares, uint32_t nodes,
                   takt_port rings, takt_error *error) {
    LIST(double) masses = {0};
    for (uint32_t offset = 1; offset < nodes && error_free(error); offset++)
        for (takt_port ring = 0; ring < rings; ring++) {
            const double mass = traffic[offset] * shares[(size_t)offset * rings + ring];
            const struct choice choice = {0, {offset, offset}, {ring, ring}};
            if (mass > 0x1p-64 && list_push(&masses, mass, error))
                list_push(choices, choice, error);
        }
    uint32_t *stack = allocate(masses.count, sizeof *stack, error);
    if (error_free(error) && masses.items &&
        list_reserve(choices, sampler_entries(choices) - choices->count, error)) {
        pair_up(choices, masses.items, stack);
        summarise(choices);
    }
    free(stack);
    free(masses.items);
    return error_free(error);
}
