#include "simulation/timeline.h"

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

static int by_time(const void *left, const void *right) {
    const struct moment *a = left;
    const struct moment *b = right;
    return (a->time > b->time) - (a->time < b->time);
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

static double time_at(const struct movement_log *log, size_t index) {
    return index < log->moments.count ? log->moments.items[index].time : INFINITY;
}

static int by_position(const void *left, const void *right) {
    const struct moment *a = left;
    const struct moment *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

/* Drops the first `done` moments, and closes the gaps that their nodes leave. */
static void compact(struct movement_log *log, size_t done) {
    if (done > 0) {
        log->moments.count -= done;
        memmove(log->moments.items, log->moments.items + done,
                log->moments.count * sizeof(struct moment));
    }
    if (log->moments.count > 0)
        qsort(log->moments.items, log->moments.count, sizeof(struct moment), by_position);
    log->nodes.count = 0;
    for (size_t i = 0; i < log->moments.count; i++) {
        struct moment *moment = &log->moments.items[i];
        if (moment->first != log->nodes.count)
            memmove(log->nodes.items + log->nodes.count, log->nodes.items + moment->first,
                    moment->count * sizeof(takt_node));
        moment->first = log->nodes.count;
        log->nodes.count += moment->count;
    }
}

void timeline_advance(struct timeline *timeline, double time) {
    struct movement_log *logs = timeline->logs;
    for (struct movement_log *log = logs; log < logs + MOVEMENTS; log++)
        if (log->moments.count > 0)
            qsort(log->moments.items, log->moments.count, sizeof(struct moment), by_time);
    size_t next[MOVEMENTS] = {0};
    for (;;) {
        const enum movement movement =
            time_at(&logs[ARRIVAL], next[ARRIVAL]) < time_at(&logs[DEPARTURE], next[DEPARTURE])
                ? ARRIVAL
                : DEPARTURE;
        if (time_at(&logs[movement], next[movement]) >= time)
            break;
        const struct moment moment = logs[movement].moments.items[next[movement]++];
        count_moment(timeline, logs[movement].nodes.items + moment.first, moment.count,
                     movement == ARRIVAL ? 1 : -1);
    }
    for (size_t movement = 0; movement < MOVEMENTS; movement++)
        compact(&logs[movement], next[movement]);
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
    uint64_t completion = 0;
    memcpy(&completion, &timeline->completion, sizeof completion);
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
