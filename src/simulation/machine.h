/* The cluster that a dry run plans for. */
#ifndef TAKT_SIMULATION_MACHINE_H
#define TAKT_SIMULATION_MACHINE_H

#include "core/basics.h"

struct machine {
    int ranks, hosts;
    /* One rank's speed in words per second. A word is the models' unit of work, about as long as
     * memcpy takes for 4 bytes in the cache. */
    double word_rate;
    double latency;   /* of a message between hosts, in seconds */
    double bandwidth; /* out of a host, in bytes per second */
};

/* Two ranks of a host meet and swap their buffers. */
#define MACHINE_HANDOVER_SECONDS 2e-6

/* On the fullest. */
static inline int machine_ranks_per_host(const struct machine *machine) {
    return (int)ceil_div((uint64_t)machine->ranks, (uint64_t)machine->hosts);
}

/* Of a few values over all ranks, by recursive doubling. */
static inline double machine_reduction_seconds(const struct machine *machine) {
    return bits_for((uint64_t)machine->hosts) * machine->latency +
           bits_for((uint64_t)machine_ranks_per_host(machine)) * MACHINE_HANDOVER_SECONDS;
}

#endif
