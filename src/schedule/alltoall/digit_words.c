#include "schedule/alltoall/digit_words.h"

/* The longest ring turns fastest, so that every digit runs through its values between two carries.
 * Other digits go from the top down, which spreads the numbers that a multiring lacks evenly. */
static uint32_t wheel_rank(const takt_digit *digit) {
    return digit->wiring == TAKT_DIGIT_COMPLETE ? 0 : digit->side;
}

static void order_wheels(struct digit_words *words) {
    const takt_digit *digits = words->network->digits;
    for (unsigned d = 0; d < words->network->digit_count; d++) {
        unsigned w = d;
        for (; w > 0 && wheel_rank(&digits[words->wheel_digits[w - 1]]) <= wheel_rank(&digits[d]);
             w--)
            words->wheel_digits[w] = words->wheel_digits[w - 1];
        words->wheel_digits[w] = d;
    }
}

/* A phase is the sum of its own wheel and all faster ones, so each step changes every digit and no
 * number comes twice. A wheel with fewer positions than the digit has values moves it in strides.
 */
static void fill_turns(struct digit_words *words, unsigned own_wheel) {
    const takt_network *network = words->network;
    const unsigned d = words->wheel_digits[own_wheel];
    const uint32_t side = network->digits[d].side;
    uint32_t wrapped = 0;
    for (unsigned w = 0; w < network->digit_count; w++) {
        uint32_t positions = network->digits[words->wheel_digits[w]].side;
        uint32_t stride = w <= own_wheel ? MAX(1, side / positions) : 0;
        words->turns[w][d] = (side + stride - wrapped) % side;
        wrapped = (wrapped + stride * (positions - 1)) % side;
    }
}

void digit_words_start(struct digit_words *words, const takt_network *network) {
    *words = (struct digit_words){.network = network, .odometer.left = network->nodes - 1};
    order_wheels(words);
    for (unsigned w = 0; w < network->digit_count; w++) {
        const takt_digit *digit = &network->digits[w];
        fill_turns(words, w);
        words->sides[w] = digit->side;
        words->strides[w] = digit->stride;
        words->first_ports[w] = digit->first_port;
        words->has_rings |= digit->wiring != TAKT_DIGIT_COMPLETE;
    }
}

static const uint32_t *turn_wheels(struct digit_words *words) {
    unsigned w = 0;
    while (++words->odometer.wheels[w] == words->network->digits[words->wheel_digits[w]].side)
        words->odometer.wheels[w++] = 0;
    return words->turns[w];
}

/* 0, top, 1, top - 1, ...: short and long offsets in turn. */
static uint32_t zigzag(uint32_t index, uint32_t top) {
    return index % 2 ? top - index / 2 : index / 2;
}

/* Phase 0 is offset 0, and phase 1 the half-way offset if there is one. The others come in opposite
 * pairs. */
static uint32_t two_way_hops(struct digit_words *words, unsigned d, bool *down) {
    const uint32_t side = words->network->digits[d].side;
    const uint32_t phase = words->odometer.phases[d];
    const uint32_t unpaired = 2 - side % 2;
    if (phase >= unpaired) {
        *down = (phase - unpaired) % 2;
        return 1 + zigzag((phase - unpaired) / 2, (side - 1) / 2 - 1);
    }
    *down = words->half_way_down[d];
    words->half_way_down[d] ^= phase == 1;
    return phase * (side / 2);
}

/* Corrects a digit that was filled in as if it were complete. */
static inline void go_round_ring(struct digit_words *words, unsigned d, struct digit_word *word) {
    const takt_digit *digit = &words->network->digits[d];
    bool down = false;
    const uint32_t hops = digit->wiring == TAKT_DIGIT_ONE_WAY
                              ? zigzag(words->odometer.phases[d], digit->side - 1)
                              : two_way_hops(words, d, &down);
    word->offset +=
        ((down && hops ? digit->side - hops : hops) - words->odometer.phases[d]) * digit->stride;
    word->length += hops - word->hops[d];
    word->hops[d] = hops;
    word->ports[d] = hops ? digit->first_port + down : words->network->ports;
}

VECTORISED void digit_words_next(struct digit_words *restrict words,
                                 struct digit_word *restrict word) {
    const takt_network *network = words->network;
    const uint32_t no_port = network->ports;
    do {
        const uint32_t *turns = turn_wheels(words);
        takt_node offset = 0;
        uint32_t length = 0;
        for (unsigned d = 0; d < DIGIT_LANES; d++) {
            const uint32_t sum = words->odometer.phases[d] + turns[d];
            const uint32_t phase = words->odometer.phases[d] = MIN(sum, sum - words->sides[d]);
            const uint32_t port = words->first_ports[d] + phase - 1;
            offset += phase * words->strides[d];
            length += word->hops[d] = phase != 0;
            word->ports[d] = phase ? port : no_port;
        }
        word->offset = offset;
        word->length = length;
        for (unsigned d = 0; words->has_rings && d < network->digit_count; d++)
            if (network->digits[d].wiring != TAKT_DIGIT_COMPLETE)
                go_round_ring(words, d, word);
    } while (word->offset >= network->nodes);
    words->odometer.left--;
}

static uint64_t sum_up_to(uint64_t last) {
    return last * (last + 1) / 2;
}

/* How many numbers below `nodes` have this value in this digit. */
static uint64_t offsets_with(uint64_t nodes, const takt_digit *digit, uint64_t value) {
    const uint64_t period = (uint64_t)digit->stride * digit->side;
    const uint64_t first = value * digit->stride;
    return nodes / period * digit->stride + MIN(MAX(nodes % period, first) - first, digit->stride);
}

/* Returns the most hops that the digit takes. */
static uint32_t measure_digit(takt_node nodes, const takt_digit *digit, uint64_t *loads) {
    const uint64_t rings = nodes / digit->side;
    if (digit->wiring == TAKT_DIGIT_COMPLETE) {
        for (takt_port port = 0; port < digit->ports; port++)
            loads[port] = offsets_with(nodes, digit, port + 1U);
        return 1;
    }
    if (digit->wiring == TAKT_DIGIT_ONE_WAY) {
        loads[0] = rings * sum_up_to(digit->side - 1);
        return digit->side - 1;
    }
    const uint64_t half_way = digit->side % 2 ? 0 : digit->side / 2;
    const uint64_t paired = rings * sum_up_to((digit->side - 1) / 2);
    loads[0] = paired + half_way * ceil_div(rings, 2);
    loads[1] = paired + half_way * (rings / 2);
    return digit->side / 2;
}

uint32_t digit_words_measure(const takt_network *network, uint64_t *port_loads) {
    uint32_t longest = 0;
    uint64_t all_ones = 0;
    for (unsigned d = 0; d < network->digit_count; d++) {
        const takt_digit *digit = &network->digits[d];
        longest += measure_digit(network->nodes, digit, port_loads + digit->first_port);
        all_ones += digit->stride;
    }
    /* A multiring may end before the first number that has no zero digit. */
    return longest - (all_ones >= network->nodes);
}
