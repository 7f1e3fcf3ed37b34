#include "engine/routers/planes.h"

#define KERNEL ALWAYS_INLINE
#define LANES 256
#define PACKED 1

typedef uint64_t plane __attribute__((vector_size(LANES / 8)));

KERNEL uint64_t filled_words(const plane *lanes) {
    uint64_t filled = 0;
    for (size_t word = 0; word < LANES / 64; word++)
        filled |= (uint64_t)((*lanes)[word] != 0) << word;
    return filled;
}

#define list_lanes(word, first, step, out) list_word(word, first, step, UNROLLED, out)

#include "engine/routers/sliced_body.h"

VECTORISED static void move_cloned(struct router_model *self) {
    move_sliced(self);
}

static void move(struct router_model *self) {
    move_cloned(self);
}

const struct sliced_kernel sliced_portable = {8, 0, 1.3, move};
