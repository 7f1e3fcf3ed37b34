#define KERNEL
#define INLINED ALWAYS_INLINE
#include "engine/waves/kernel_bodies.h"

const struct kernels portable_kernels = KERNELS;
