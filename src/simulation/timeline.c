#include "simulation/timeline.h"

#include "core/float_bits.h"
#include "core/sort.h"
#include "simulation/snapshot.h"

#include <math.h>

bool timeline_start(struct timeline *timeline) {
    const struct simulation *simulation = timeline->simulation;
    timeline->held = allocate(simulation->range.count, sizeof *timeline->held, simulation->error);
    return timeline->held != NULL;
}

void timeline_free(struct timeline *timeline) {
    for (size_t movement = 0; movement < MOVEMENTS; movement++) {
        free(timeline->logs[movement].moments.items);
        free(timeline->logs[movement].nodes.items);
    }
    free(timeline->held);
}

double timeline_memory(uint32_t local_nodes, double waiting_movements) {
    return sizeof(takt_node) * (local_nodes + waiting_movements);
}

void timeline_add(struct timeline *timeline, enum movement movement, double time,
                  const takt_node *nodes, size_t count) {
    takt_error *error = timeline->simulation->error;
    struct movement_log *log = &timeline->logs[movement];
    if (count == 0 || !list_reserve(&log->nodes, count, error) ||
        !list_reserve(&log->moments, 1, error))
        return;
    if (log->moments.count == 0 || log->moments.items[log->moments.count - 1].time != time)
        log->moments.items[log->moments.count++] = (struct moment){time, log->nodes.count, 0};
    log->moments.items[log->moments.count - 1].count += count;
    memcpy(log->nodes.items + log->nodes.count, nodes, count * sizeof *nodes);
    log->nodes.count += count;
}

static void count_moment(struct timeline *timeline, const takt_node *nodes, size_t count,
                         int32_t change) {
    const takt_node first = timeline->simulation->range.first;
    int32_t *held = timeline->held;
    int32_t peak = (int32_t)timeline->peak;
    for (size_t i = 0; i < count; i++) {
        const int32_t now = held[nodes[i] - first] += change;
        peak = MAX(peak, now);
    }
    timeline->peak = (uint64_t)peak;
}

/* The moments of a log that come before some time, with the index of each in a word's lower half.
 */
struct due_moments {
    const struct movement_log *log;
    uint64_t *room;
    const uint64_t *next, *end;
};

/* By the lower half of the times' bits, and then by the upper. */
static struct due_moments sort_due(const struct movement_log *log, double time, takt_error *error) {
    const struct moment *moments = log->moments.items;
    if (log->moments.count > UINT32_MAX)
        takt_fail(error, TAKT_BAD_INPUT, "one rank would time too many hops; use more ranks");
    uint64_t *room =
        error_free(error) ? allocate(log->moments.count, 2 * sizeof *room, error) : NULL;
    if (!room)
        return (struct due_moments){0};
    size_t count = 0;
    for (size_t i = 0; i < log->moments.count; i++) {
        room[count] = double_bits(moments[i].time) << 32 | i;
        count += moments[i].time < time;
    }
    uint64_t *keys = sort_by_bits(room, room + count, count, 32, 32);
    for (size_t i = 0; i < count; i++)
        keys[i] = double_bits(moments[(uint32_t)keys[i]].time) >> 32 << 32 | (uint32_t)keys[i];
    keys = sort_by_bits(keys, keys == room ? room + count : room, count, 32, 32);
    return (struct due_moments){log, room, keys, keys + count};
}

static double next_time(const struct due_moments *due) {
    return due->next < due->end ? due->log->moments.items[(uint32_t)*due->next].time : INFINITY;
}

/* Drops the moments before `time`, and closes the gaps that their nodes leave. */
static void compact(struct movement_log *log, double time) {
    const size_t count = log->moments.count;
    log->moments.count = log->nodes.count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct moment moment = log->moments.items[i];
        if (moment.time < time)
            continue;
        if (moment.first != log->nodes.count)
            memmove(log->nodes.items + log->nodes.count, log->nodes.items + moment.first,
                    moment.count * sizeof(takt_node));
        log->moments.items[log->moments.count++] =
            (struct moment){moment.time, log->nodes.count, moment.count};
        log->nodes.count += moment.count;
    }
}

void timeline_advance(struct timeline *timeline, double time) {
    struct due_moments due[MOVEMENTS];
    for (size_t movement = 0; movement < MOVEMENTS; movement++)
        due[movement] = sort_due(&timeline->logs[movement], time, timeline->simulation->error);
    for (;;) {
        const bool arrives = next_time(&due[ARRIVAL]) < next_time(&due[DEPARTURE]);
        struct due_moments *first = &due[arrives ? ARRIVAL : DEPARTURE];
        if (first->next == first->end)
            break;
        const struct moment moment = first->log->moments.items[(uint32_t)*first->next++];
        count_moment(timeline, first->log->nodes.items + moment.first, moment.count,
                     arrives ? 1 : -1);
    }
    for (size_t movement = 0; movement < MOVEMENTS; movement++) {
        free(due[movement].room);
        compact(&timeline->logs[movement], time);
    }
    timeline->left_waiting = timeline_waiting(timeline);
}

static void share_maxima(struct timeline *timeline) {
    double maxima[] = {timeline->completion, (double)timeline->peak};
    comm_max(timeline->simulation->comm, maxima, COUNT_OF(maxima));
    timeline->completion = maxima[0];
    timeline->peak = (uint64_t)maxima[1];
}

struct saved_movement {
    takt_node node;
    uint32_t movement;
    double time;
};

static void checkpoint_logs(struct timeline *timeline, struct snapshot *snapshot) {
    static const struct field fields[] = {FIELD(saved_movement, node),
                                          FIELD(saved_movement, movement),
                                          FIELD(saved_movement, time),
                                          {0}};
    LIST(struct saved_movement) saved = {0};
    for (uint32_t movement = 0; movement < MOVEMENTS; movement++) {
        struct movement_log *log = &timeline->logs[movement];
        if (!snapshot->saving)
            log->moments.count = log->nodes.count = 0;
        for (size_t i = 0; i < log->moments.count; i++) {
            const struct moment moment = log->moments.items[i];
            for (size_t at = moment.first; at < moment.first + moment.count; at++)
                (void)list_push(
                    &saved, ((struct saved_movement){log->nodes.items[at], movement, moment.time}),
                    timeline->simulation->error);
        }
    }
    snapshot_list(snapshot, "movements", fields, &saved);
    for (size_t i = 0; !snapshot->saving && i < saved.count; i++) {
        const struct saved_movement one = saved.items[i];
        if (one.movement < MOVEMENTS && isfinite(one.time))
            timeline_add(timeline, one.movement, one.time, &one.node, 1);
        else
            snapshot_mismatch(snapshot, "movements");
    }
    free(saved.items);
}

void timeline_checkpoint(struct timeline *timeline, struct snapshot *snapshot) {
    share_maxima(timeline);
    uint64_t completion = double_bits(timeline->completion);
    snapshot_shared(snapshot, "completion", &completion, 1);
    memcpy(&timeline->completion, &completion, sizeof completion);
    snapshot_shared(snapshot, "timed_peak", &timeline->peak, 1);
    snapshot_nodes(snapshot, "timed_held", COLUMN_I32, timeline->held, 1, 0);
    checkpoint_logs(timeline, snapshot);
}

void timeline_finish(struct timeline *timeline) {
    timeline_advance(timeline, INFINITY);
    share_maxima(timeline);
}
