/* The bits of floating-point numbers. Those of numbers that are not negative compare as they do. */
#ifndef TAKT_CORE_FLOAT_BITS_H
#define TAKT_CORE_FLOAT_BITS_H

#include <stdint.h>
#include <string.h>

static inline uint32_t float_bits(float number) {
    uint32_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static inline uint64_t double_bits(double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

#endif
