#include "schedule/slot_times.h"

#include "core/sharing.h"
#include "schedule/walk.h"

#include <math.h>

/* Ranks time fewer slots sooner than they could agree on who does. */
enum { FEWEST_SHARED_SLOTS = 1 << 14 };

struct search {
    const struct schedule *schedule;
    slot_id *predecessors;
    uint64_t *handovers; /* if set, these are sought instead */
};

/* Returns whether a packet can go on; a user's table may give it two hops in one cycle. */
static bool note_successor(const struct search *search, slot_id slot, slot_id next) {
    const struct schedule *schedule = search->schedule;
    if (next == NO_SLOT || schedule->slots[next].cycle <= schedule->slots[slot].cycle)
        return false;
    if (search->handovers) {
        bit_set(search->handovers, (uint64_t)slot * schedule->slot_count + next);
        return true;
    }
    slot_id *last =
        &search->predecessors[(size_t)next * schedule->network->ports + schedule->slots[slot].port];
    *last = MAX(*last, slot + 1);
    return true;
}

static void note_batch(void *context, const struct hop_batch *batch) {
    for (size_t i = 0; batch->slot != NO_SLOT && i < batch->count; i++)
        if (!note_successor(context, batch->slot, batch->next_slots[i]))
            batch->next_slots[i] = NO_SLOT;
}

static void note_words(const struct search *search, takt_error *error) {
    const struct schedule *schedule = search->schedule;
    slot_id *word = allocate(schedule->cycles, sizeof *word, error);
    for (takt_node node = 0; word && node < schedule->network->nodes; node++)
        for (size_t i = schedule->word_for(schedule, node, word); i > 1; i--)
            note_successor(search, word[i - 2], word[i - 1]);
    free(word);
}

static void note_all(struct schedule *schedule, struct search *search, takt_error *error) {
    if (schedule->word_for)
        note_words(search, error);
    else
        schedule_walk(schedule, &(struct walk_visitor){.hop_batch = note_batch}, search, error);
}

uint64_t *schedule_handovers(struct schedule *schedule, takt_error *error) {
    const size_t words = ceil_div((uint64_t)schedule->slot_count * schedule->slot_count, 64);
    struct search search = {schedule, .handovers = allocate(words, sizeof(uint64_t), error)};
    if (search.handovers)
        note_all(schedule, &search, error);
    return search.handovers;
}

slot_id *schedule_predecessors(struct schedule *schedule, takt_error *error) {
    struct search search = {
        schedule, .predecessors = allocate(schedule->slot_count,
                                           schedule->network->ports * sizeof(slot_id), error)};
    if (!search.predecessors)
        return NULL;
    if (schedule->find_predecessors)
        schedule->find_predecessors(schedule, search.predecessors, error);
    else
        note_all(schedule, &search, error);
    return search.predecessors;
}

/* A slot lasts as long as its port's slowest link. */
static struct hop_time slowest_hop(const struct link_model *links, takt_port port,
                                   uint64_t payload_bytes) {
    const takt_network *network = links->network;
    if (network_is_cayley(network) || network->link_classes == 1)
        return link_hop_time(links, 0, port, payload_bytes);
    struct hop_time slowest = {0};
    for (takt_node node = 0; node < network->nodes; node++)
        if (takt_neighbour(network, node, port) != TAKT_NO_NODE) {
            const struct hop_time time = link_hop_time(links, node, port, payload_bytes);
            slowest =
                (struct hop_time){MAX(slowest.busy, time.busy), MAX(slowest.latency, time.latency)};
        }
    return slowest;
}

static void time_round(struct slot_times *times) {
    const struct schedule *schedule = times->schedule;
    const size_t ports = schedule->network->ports;
    times->first_start = schedule->slot_count > 0 ? INFINITY : 0;
    for (slot_id slot = 0; slot < schedule->slot_count; slot++) {
        const takt_port port = schedule->slots[slot].port;
        const slot_id *predecessors = times->predecessors + slot * ports;
        double start = times->port_free[port];
        for (size_t i = 0; i < ports; i++)
            if (predecessors[i])
                start = MAX(start, times->slots[predecessors[i] - 1].arrival);
        const double sent = times->port_free[port] = start + times->hop_times[port].busy;
        times->slots[slot] =
            (struct slot_time){start, sent, sent + times->hop_times[port].latency, start};
        times->first_start = MIN(times->first_start, start);
    }
    times->first_free = INFINITY;
    double horizon = INFINITY;
    for (slot_id slot = schedule->slot_count; slot-- > 0;) {
        horizon = times->slots[slot].horizon = MIN(horizon, times->slots[slot].start);
        times->first_free = MIN(times->first_free, times->port_free[schedule->slots[slot].port]);
    }
}

static bool end_round(struct slot_times *times, takt_error *error) {
    sharing_copy(&times->first_start, sizeof times->first_start, error);
    sharing_copy(&times->first_free, sizeof times->first_free, error);
    return sharing_end(error);
}

bool slot_times_init(struct slot_times *times, struct schedule *schedule, bool repeats,
                     const struct link_model *links, uint64_t payload_bytes, takt_error *error) {
    const takt_port ports = schedule->network->ports;
    *times = (struct slot_times){.schedule = schedule,
                                 .shared = !repeats || schedule->slot_count >= FEWEST_SHARED_SLOTS,
                                 .rounds = 1,
                                 .hop_times = allocate(ports, sizeof *times->hop_times, error),
                                 .port_free = allocate(ports, sizeof *times->port_free, error)};
    for (takt_port port = 0; times->hop_times && port < ports; port++)
        times->hop_times[port] = slowest_hop(links, port, payload_bytes);
    if (sharing_begin(error))
        times->predecessors = schedule_predecessors(schedule, error);
    if (!times->shared)
        sharing_pass(&times->predecessors, (size_t)schedule->slot_count * ports, error);
    if (times->predecessors && times->hop_times &&
        (times->slots = allocate(schedule->slot_count, sizeof *times->slots, error)))
        time_round(times);
    if (!repeats) {
        free(times->predecessors);
        times->predecessors = NULL;
    }
    if (times->shared)
        sharing_pass(&times->slots, schedule->slot_count, error);
    return end_round(times, error);
}

void slot_times_free(struct slot_times *times) {
    sharing_free(times->predecessors);
    free(times->hop_times);
    free(times->port_free);
    sharing_free(times->slots);
}

double slot_times_memory(const struct schedule *schedule) {
    return (double)schedule->slot_count *
           (double)(sizeof(struct slot_time) + schedule->network->ports * sizeof(slot_id));
}

void slot_times_next_round(struct slot_times *times, takt_error *error) {
    times->rounds++;
    if (!times->shared) {
        time_round(times);
        return;
    }
    if (sharing_begin(error))
        time_round(times);
    sharing_copy(times->slots, times->schedule->slot_count * sizeof *times->slots, error);
    end_round(times, error);
}
