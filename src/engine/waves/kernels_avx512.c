#ifdef __x86_64__
#define KERNEL __attribute__((target("avx512f")))
#define INLINED ALWAYS_INLINE KERNEL
#define WIDTH 16
#define ROW_VECTORS 4
#include "engine/waves/kernel_bodies.h"

const struct kernels avx512_kernels = KERNELS;
#endif
