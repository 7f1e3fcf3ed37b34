/* From outcomes, which come in any order and on any rank, to the rows of /packets. */
#include "engine/packets/state.h"
#include "parallel/redistribute.h"

/* What a row does not take from the traffic. */
struct ending {
    uint32_t hops;
    int32_t delivered;
};

/* One rank's rows, round after round. */
struct rows {
    const struct packet_model *model;
    uint32_t first_round, end_round, first_id;
    size_t per_round;
    uint64_t *counts; /* by round */
    struct ending *endings;
};

static struct ending *ending_of(const struct rows *rows, const struct outcome *outcome) {
    return rows->endings + (outcome->round - rows->first_round) * rows->per_round +
           (outcome->id - rows->first_id);
}

/* Keeps the outcomes of later rounds, and returns how many those are. */
static size_t fill(const struct rows rows, struct outcome *outcomes, size_t count) {
    enum { AHEAD = 32 };
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const struct outcome *outcome = &outcomes[i];
        __builtin_prefetch(outcomes + MIN(i + 8 * AHEAD, count));
        if (i + AHEAD < count && outcomes[i + AHEAD].round < rows.end_round)
            __builtin_prefetch(ending_of(&rows, &outcomes[i + AHEAD]), 1);
        if (outcome->round >= rows.end_round) {
            outcomes[kept++] = *outcome;
            continue;
        }
        *ending_of(&rows, outcome) = (struct ending){outcome->hops, outcome->delivered};
        rows.counts[outcome->round - rows.first_round]++;
    }
    return kept;
}

static void make_column(const void *context, size_t column, size_t step, size_t before,
                        size_t count, void *values) {
    enum { SOURCE, DESTINATION, HOPS, DELIVERED };
    const struct rows *rows = context;
    struct traffic *traffic = rows->model->traffic;
    for (size_t i = 0; column == HOPS && i < count; i++)
        ((uint64_t *)values)[i] = rows->endings[before + i].hops;
    for (size_t i = 0; column == DELIVERED && i < count; i++)
        ((int32_t *)values)[i] = rows->endings[before + i].delivered;
    if (column > DESTINATION)
        return;
    traffic_reseed(traffic, rows->model->seed + rows->first_round + step);
    for (size_t done = 0; done < count; done += BATCH) {
        uint32_t ids[BATCH];
        const size_t batch = MIN(BATCH, count - done);
        number_nodes(rows->first_id + (uint32_t)((before + done) % rows->per_round), batch, ids);
        (column == SOURCE ? traffic_sources : traffic_destinations)(traffic, ids, batch,
                                                                    (takt_node *)values + done);
    }
    traffic_reseed(traffic, rows->model->seed + rows->model->round);
}

static void write_rounds(struct packet_model *self, uint32_t end_round) {
    struct simulation *simulation = self->model.simulation;
    const struct node_range range = simulation->range;
    struct rows rows = {self, self->recorded_rounds, end_round,
                        .first_id = traffic_packets_before(self->traffic, range.first)};
    rows.per_round =
        traffic_packets_before(self->traffic, range.first + range.count) - rows.first_id;
    const size_t rounds = end_round - rows.first_round;
    const size_t bytes = rounds * (sizeof *rows.counts + rows.per_round * sizeof *rows.endings);
    if (bytes > self->row_room.capacity) {
        free(self->row_room.items);
        list_start_huge(&self->row_room, bytes, simulation->error);
    }
    if (self->row_room.items) {
        rows.counts = memset(self->row_room.items, 0, rounds * sizeof *rows.counts);
        rows.endings = (struct ending *)(rows.counts + rounds);
        const size_t size = sizeof(struct outcome);
        self->outcomes.count =
            size * fill(rows, (void *)self->outcomes.items, self->outcomes.count / size);
    }
    series_append_made(&simulation->recorder->packets, rows.counts, rounds, make_column, &rows);
}

void packets_record(struct model *model) {
    struct packet_model *self = (struct packet_model *)model;
    struct simulation *simulation = model->simulation;
    const uint32_t finished_rounds = simulation->cycle / self->period;
    if (self->keeps_outcomes && finished_rounds > self->recorded_rounds &&
        redistribute(simulation->comm, &simulation->partition, &self->outcomes,
                     sizeof(struct outcome), simulation->error))
        write_rounds(self, finished_rounds);
    self->recorded_rounds = finished_rounds;
}
