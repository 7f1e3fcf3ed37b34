/* For sliced_block.h: how the ports that share a plane see each other. A pack has four ports, each
 * in a quarter of a vector of AVX-512, or else one. */
#if PACKED == 1

#define IN_ANY_PORT(lanes) (lanes)
#define IN_EARLIER_PORTS(lanes) ((plane){0})
#define FROM_PORT(lanes, place) (lanes)
#define ONLY_PORT(lanes, place) (lanes)

#else

#define IN_ANY_PORT in_any_port
#define IN_EARLIER_PORTS in_earlier_ports
/* One port's lanes, in every port. */
#define FROM_PORT(lanes, place) (plane) _mm512_broadcast_i32x4(((const __m128i *)&(lanes))[place])
#define ONLY_PORT(lanes, place) ((lanes) & (plane)((plane){0, 0, 1, 1, 2, 2, 3, 3} == (place)))

KERNEL plane swap_neighbours(plane lanes) {
    return (plane)_mm512_shuffle_i64x2((__m512i)lanes, (__m512i)lanes, _MM_SHUFFLE(2, 3, 0, 1));
}

KERNEL plane swap_halves(plane lanes) {
    return (plane)_mm512_shuffle_i64x2((__m512i)lanes, (__m512i)lanes, _MM_SHUFFLE(1, 0, 3, 2));
}

KERNEL plane in_any_port(plane lanes) {
    lanes |= swap_neighbours(lanes);
    return lanes | swap_halves(lanes);
}

KERNEL plane in_earlier_ports(plane lanes) {
    const __m512i none = _mm512_setzero_si512();
    return (plane)(_mm512_alignr_epi64((__m512i)lanes, none, 6) |
                   _mm512_alignr_epi64((__m512i)lanes, none, 4) |
                   _mm512_alignr_epi64((__m512i)lanes, none, 2));
}

#endif

enum { PACK_COUNT_BITS = PACKED == 1 ? 1 : 3 };

/* In how many ports each router's lane is set. */
KERNEL void count_ports(const plane *lanes, plane count[PACK_COUNT_BITS]) {
#if PACKED == 1
    count[0] = *lanes;
#else
    const plane ones = *lanes ^ swap_neighbours(*lanes);
    const plane twos = *lanes & swap_neighbours(*lanes);
    count[0] = ones ^ swap_halves(ones);
    count[1] = (twos ^ swap_halves(twos)) | (ones & swap_halves(ones));
    count[2] = twos & swap_halves(twos);
#endif
}
