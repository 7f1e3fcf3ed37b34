#define KERNEL
#define INLINED ALWAYS_INLINE
#define ROW_VECTORS 1
#include "engine/waves/kernel_bodies.h"

const struct kernels portable_kernels = KERNELS;
