#include "core/instructions.h"

#include <stdlib.h>
#include <string.h>

enum instructions usable_instructions = PORTABLE;

#ifdef __x86_64__
__attribute__((constructor)) static void choose_instructions(void) {
    __builtin_cpu_init();
    usable_instructions = !__builtin_cpu_supports("avx2")          ? PORTABLE
                          : !__builtin_cpu_supports("avx512vl")    ? AVX2
                          : !__builtin_cpu_supports("avx512vbmi2") ? AVX512
                                                                   : AVX512_VBMI2;
    static const char *const names[AVX512_VBMI2] = {"portable", "avx2", "avx512"};
    const char *limit = getenv("TAKT_INSTRUCTIONS");
    for (enum instructions fewer = PORTABLE; limit && fewer < usable_instructions; fewer++)
        if (strcmp(limit, names[fewer]) == 0)
            usable_instructions = fewer;
}
#endif
