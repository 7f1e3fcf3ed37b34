/* Which vector instructions the engines' kernels may use. Clusters mix processors, so each process
 * finds out when it starts. All choices give the same results. */
#ifndef TAKT_CORE_INSTRUCTIONS_H
#define TAKT_CORE_INSTRUCTIONS_H

/* Each includes those before it. The first processors with AVX-512 lack VBMI2, which compresses
 * bytes. */
enum instructions { PORTABLE, AVX2, AVX512, AVX512_VBMI2 };

/* The most that this processor runs. For tests, TAKT_INSTRUCTIONS lowers it to `portable`, `avx2`
 * or `avx512`. */
extern enum instructions usable_instructions;

#endif
