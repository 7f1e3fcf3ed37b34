#include "engine/routers/planes.h"

#ifdef __x86_64__
#define LANES 128
#define PACKED 4
#include "engine/routers/sliced_avx512.h"

const struct sliced_kernel sliced_128 = {7, 2, 3.0, move};
#endif
