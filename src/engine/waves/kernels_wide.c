#ifdef __x86_64__
#define KERNEL __attribute__((target("avx512f")))
#define INLINED ALWAYS_INLINE KERNEL
#else
#define KERNEL
#define INLINED ALWAYS_INLINE
#endif
#define WIDTH 16
#include "engine/waves/kernel_bodies.h"

const struct kernels wide_kernels = KERNELS;
