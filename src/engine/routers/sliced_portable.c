#include "engine/routers/planes.h"

#define KERNEL ALWAYS_INLINE
#define LANES 256

typedef uint64_t plane __attribute__((vector_size(LANES / 8)));

KERNEL bool any_lane(const plane *lanes) {
    uint64_t any = 0;
    for (size_t word = 0; word < LANES / 64; word++)
        any |= (*lanes)[word];
    return any != 0;
}

#define list_lanes(word, first, step, out) list_word(word, first, step, UNROLLED, out)

#include "engine/routers/sliced_body.h"

VECTORISED static void move_cloned(struct router_model *self) {
    move_sliced(self);
}

static void move(struct router_model *self) {
    move_cloned(self);
}

const struct sliced_kernel sliced_portable = {8, 1.3, move};
