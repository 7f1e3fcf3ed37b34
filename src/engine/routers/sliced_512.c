#include "engine/routers/planes.h"

#ifdef __x86_64__
#define LANES 512
#define PACKED 1
#include "engine/routers/sliced_avx512.h"

const struct sliced_kernel sliced_512 = {9, 0, 2.0, move};
#endif
