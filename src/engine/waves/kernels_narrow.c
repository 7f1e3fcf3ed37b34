#define KERNEL VECTORISED
#define INLINED ALWAYS_INLINE
#include "engine/waves/kernel_bodies.h"

const struct kernels narrow_kernels = KERNELS;
