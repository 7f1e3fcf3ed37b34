#include "engine/routers/planes.h"

#ifdef __x86_64__
#define LANES 256
#define PACKED 1
#include "engine/routers/sliced_avx512.h"

const struct sliced_kernel sliced_256 = {8, 0, 1.2, move};
#endif
