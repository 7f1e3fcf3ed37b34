/* Schedules that take a fixed number of cycles under every permutation, but in which a packet's
 * slots depend on its *colour*. Nodes are grouped into banks of k. By Kőnig's theorem, k colours
 * can give each bank's packets different colours, both those that it sends and those that it
 * receives. A slot of one colour can then serve a whole bank. */
#ifndef TAKT_SCHEDULE_HYPERCYCLES_HYPERCYCLES_H
#define TAKT_SCHEDULE_HYPERCYCLES_HYPERCYCLES_H

#include "schedule/verify.h"
#include "workload/traffic.h"

#define HYPERCYCLES_METHOD "hypercycles"
#define PAIRED_FORM "paired-trees"

/* One rank of each host colours the whole permutation. */
enum { MAX_HYPERCYCLE_NODES = 1 << 20 };

/* Whether the method "best" should take them if they are shorter. */
bool hypercycles_are_worth_trying(const takt_network *network);

/* Collective. Refuses a network that has none. */
struct schedule *hypercycles_build(const takt_network *network, takt_error *error);

/* From the columns of PAIRED_FORM, which are those of a forest. They need not be trusted. */
struct schedule *hypercycles_import(const takt_network *network, const column_list *columns,
                                    takt_error *error);

/* This and then the schedule's `enter_round` must precede the first packet. `traffic` is a
 * permutation, and must outlive the schedule. */
bool hypercycles_serve(struct schedule *schedule, const struct traffic *traffic, takt_error *error);

/* What the two kinds share. Each kind's `ops` take hypercycles_start(). */
struct hypercycles {
    struct schedule schedule;
    uint32_t colours;
    takt_node strides[2]; /* between the nodes of a bank of sources; of destinations */
    void (*start_coloured)(const struct schedule *schedule, const struct departures *departures,
                           const uint8_t *colours, schedule_cursor *cursors, slot_id *first_slots);
    /* As verify_schedule(), for all colourings; the verdict is zeroed. */
    bool (*prove)(struct schedule *schedule, struct verdict *verdict, takt_error *error);
    struct round_colours *current;
};

/* NULL for a schedule of any other kind. */
const struct hypercycles *as_hypercycles(const struct schedule *schedule);

void hypercycles_start(const struct schedule *schedule, const struct departures *departures,
                       schedule_cursor *cursors, slot_id *first_slots);
void hypercycles_release(struct hypercycles *self);

/* paired.c. Takes over `inner`, a forest for the offsets to even levels; NULL after an error. */
struct schedule *paired_schedule(struct schedule *inner, takt_node level_size, takt_error *error);

/* coloured_otis.c */
struct schedule *coloured_otis_schedule(const takt_network *network, takt_error *error);

#endif
