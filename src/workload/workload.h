/* What the library adds to <takt/workload.h>. Only opening is collective. */
#ifndef TAKT_WORKLOAD_WORKLOAD_H
#define TAKT_WORKLOAD_WORKLOAD_H

#include "core/memory.h"
#include "network/network.h"

#include <takt/workload.h>

/* `workload` has its first part filled in. Call workload_close() even if this fails; the workload
 * may then be opened again. */
bool workload_open(takt_workload *workload, const char *argument);
void workload_close(takt_workload *workload);

/* In each cycle up to `last_cycle`, each terminal may then create a message. */
void workload_set_load(takt_workload *workload, double load, uint32_t last_cycle);

/* The load at which the busiest terminal sends about a flit in every cycle. */
static inline double workload_full_load(const takt_workload *workload) {
    return 1 / MAX(workload->top_share, 1);
}

/* Refuses a load at which some terminal would create more than one message in a cycle. */
bool workload_check_load(const takt_workload *workload, double load);

/* Replaces `message`, which is its source's previous one, by that with `sequence`; false if there
 * is none at `cycle`. For the first, pass a zeroed message with only its source set. */
bool workload_poll(takt_workload *workload, uint32_t sequence, uint32_t cycle,
                   takt_message *message);

/* The same, but quicker, for up to BATCH sources of an open loop. */
void workload_poll_batch(takt_workload *workload, const uint32_t *sequences,
                         takt_message *const *messages, size_t count, bool *has_one);

/* A message is cut into full packets, and a last one with the rest. */
static inline uint64_t workload_packets(const takt_workload *workload, uint64_t message_flits) {
    return workload->packet_flits ? (message_flits - 1) / workload->packet_flits + 1 : 1;
}

/* The length of the next packet, where `flits_left` of a message are in no packet yet. */
static inline uint32_t workload_packet_flits(const takt_workload *workload, uint64_t flits_left) {
    const uint64_t most = workload->packet_flits ? workload->packet_flits : flits_left;
    return (uint32_t)MIN(flits_left, most) + workload->header_flits;
}

/* For estimates: a message drawn at random, which may be none, and how many there are to draw. */
bool workload_sample(const takt_workload *workload, uint32_t draw, takt_message *message);
double workload_size(const takt_workload *workload);

#endif
