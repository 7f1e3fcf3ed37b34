#ifdef __x86_64__
#define KERNEL __attribute__((target("avx2")))
#define INLINED ALWAYS_INLINE KERNEL
#define ROW_VECTORS 2
#include "engine/waves/kernel_bodies.h"

const struct kernels avx2_kernels = KERNELS;
#endif
