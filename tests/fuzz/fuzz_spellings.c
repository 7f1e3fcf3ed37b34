/* Options with a syntax of their own, through small runs. The first byte picks the option. */
#include "support.h"

#include <stdlib.h>

static const char *const lines[] = {
    "permute network=hypercube:4 traffic=",
    "permute network=torus:3x4 traffic=shift:",
    "permute network=hypercube:3 fail-link=",
    "permute network=hypercube:3 fail-node=",
    "permute network=hypercube:3 fail-port=",
    "fanout network=torus:3x2 fail-cables=",
    "permute network=hypercube:3 dry-run watch-packets=",
    "fanout network=hypercube:3 dry-run watch-cycles=",
    "route network=mesh:3x3 dry-run traffic=",
    "route network=mesh:3x3 dry-run load=",
    "barrier network=mesh:3x3 participants=",
    "capacity network=multiring:8 distances=",
    "capacity network=multiring:8 kind=",
    "quorum nodes=13 check=",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = size > 0 ? fuzz_text(data + 1, size - 1) : NULL;
    if (text)
        fuzz_run(fuzz_job(lines[data[0] % COUNT_OF(lines)], text));
    free(text);
    return 0;
}
