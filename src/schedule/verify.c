/* Two packets meet on a link only if their offsets share a slot. If the offsets also share the part
 * before the slot, the packets have one source; if they share the rest, one destination. Neither
 * happens in a permutation, and any other pair can be made to meet.
 *
 * The rest is measured to the node that the offset names, and not to where its hops end, so the
 * test stays exact for offsets whose hops end at the wrong node. */
#include "schedule/verify.h"

#include "schedule/forest/forest.h"
#include "schedule/hypercycles/hypercycles.h"
#include "schedule/table_schedule.h"
#include "schedule/verify_words.h"
#include "schedule/walk.h"

#include <string.h>

struct slot_visit {
    takt_node offset, prefix, rest;
    uint32_t index; /* of the hop in its offset */
};

/* If a slot's offsets pairwise share their prefix or their rest, then all share the same one of the
 * two, so two offsets are enough to test any further one. After a conflict, they are the
 * conflicting pair. */
struct slot_use {
    struct slot_visit visits[2];
    unsigned char count;
    bool conflict;
};

struct check {
    const struct schedule *schedule;
    struct verdict *verdict;
    struct slot_use *uses;
    takt_node stripe;
};

const char *flaw_name(enum flaw_kind kind) {
    static const char *const names[] = {"conflict", "wrong-destination", "missing-route",
                                        "double-hop", "dead-link"};
    return names[kind];
}

struct flaw *verdict_add(struct verdict *verdict, enum flaw_kind kind) {
    return verdict->counts[kind]++ < FLAWS_LISTED ? &verdict->flaws[verdict->listed++] : NULL;
}

/* NULL once the kind's list is full. */
static struct flaw *count_flaw(struct check *check, enum flaw_kind kind, takt_node offset,
                               slot_id slot) {
    uint64_t earlier = check->verdict->counts[kind]++;
    if (earlier >= FLAWS_LISTED)
        return NULL;
    struct flaw *flaw = &check->verdict->flaws[(size_t)kind * FLAWS_LISTED + earlier];
    *flaw = (struct flaw){.kind = kind, .offset_count = 1, .offsets = {offset}};
    if (slot != NO_SLOT)
        flaw->slot = check->schedule->slots[slot];
    return flaw;
}

static bool can_meet(const struct slot_visit *a, const struct slot_visit *b) {
    return a->prefix != b->prefix && a->rest != b->rest;
}

static void add_visit(struct slot_use *use, struct slot_visit slot_visit) {
    struct slot_visit *known = use->visits;
    if (use->count < 2) {
        known[use->count++] = slot_visit;
        use->conflict = use->count == 2 && can_meet(&known[0], &known[1]);
    } else if (can_meet(&known[0], &slot_visit) || can_meet(&known[1], &slot_visit)) {
        known[can_meet(&known[0], &slot_visit)] = slot_visit;
        use->conflict = true;
    }
}

static void check_slot(struct check *check, const struct hop_batch *hop_batch) {
    struct slot_use *use = &check->uses[hop_batch->slot];
    takt_node rests[BATCH];
    network_offset(check->schedule->network, hop_batch->from, hop_batch->offsets, hop_batch->count,
                   rests);
    for (size_t i = 0; i < hop_batch->count && !use->conflict; i++)
        add_visit(use, (struct slot_visit){hop_batch->offsets[i], hop_batch->from[i], rests[i],
                                           hop_batch->index});
}

static void note_wrong_end(struct check *check, const struct hop_batch *hop_batch, size_t i) {
    if (!in_even_stripe(hop_batch->offsets[i], check->stripe))
        return;
    enum flaw_kind kind = hop_batch->slot == NO_SLOT ? FLAW_MISSING_ROUTE : FLAW_WRONG_DESTINATION;
    struct flaw *flaw = count_flaw(check, kind, hop_batch->offsets[i], hop_batch->slot);
    if (!flaw)
        return;
    flaw->nodes[0] = hop_batch->to[i];
    flaw->line_count =
        table_schedule_lines(check->schedule, hop_batch->offsets[i], 0, flaw->lines, FLAW_LINES);
}

static void note_double_hop(struct check *check, const struct hop_batch *hop_batch, size_t i) {
    struct flaw *flaw =
        count_flaw(check, FLAW_DOUBLE_HOP, hop_batch->offsets[i], hop_batch->next_slots[i]);
    if (flaw)
        flaw->line_count = table_schedule_lines(check->schedule, hop_batch->offsets[i],
                                                hop_batch->index, flaw->lines, 2);
    hop_batch->next_slots[i] = NO_SLOT;
}

static void check_hops(void *context, const struct hop_batch *hop_batch) {
    struct check *check = context;
    const struct slot *slots = check->schedule->slots;
    uint32_t cycle = 0;
    if (hop_batch->slot != NO_SLOT) {
        cycle = slots[hop_batch->slot].cycle;
        check->verdict->hops += hop_batch->count;
        check_slot(check, hop_batch);
    }
    for (size_t i = 0; i < hop_batch->count; i++)
        if (hop_batch->next_slots[i] == NO_SLOT) {
            if (UNLIKELY(hop_batch->to[i] != hop_batch->offsets[i]))
                note_wrong_end(check, hop_batch, i);
        } else if (UNLIKELY(slots[hop_batch->next_slots[i]].cycle <= cycle)) {
            note_double_hop(check, hop_batch, i);
        }
}

static void note_conflict(struct check *check, slot_id slot) {
    const struct slot_visit *pair = check->uses[slot].visits;
    struct flaw *flaw = count_flaw(check, FLAW_CONFLICT, 0, slot);
    if (!flaw)
        return;
    flaw->offset_count = 2;
    for (unsigned i = 0; i < 2; i++) {
        const struct slot_visit *slot_visit = &pair[i ^ (pair[0].offset > pair[1].offset)];
        flaw->offsets[i] = slot_visit->offset;
        flaw->nodes[i] = slot_visit->prefix;
        flaw->line_count +=
            table_schedule_lines(check->schedule, slot_visit->offset, slot_visit->index,
                                 flaw->lines + flaw->line_count, 1);
    }
}

static int compare_offsets(const void *left, const void *right) {
    takt_node a = ((const struct flaw *)left)->offsets[0];
    takt_node b = ((const struct flaw *)right)->offsets[0];
    return (a > b) - (a < b);
}

static void join_lists(struct verdict *verdict) {
    for (size_t kind = 0; kind < FLAW_KINDS; kind++) {
        struct flaw *list = verdict->flaws + kind * FLAWS_LISTED;
        size_t count = MIN(verdict->counts[kind], FLAWS_LISTED);
        if (kind != FLAW_CONFLICT)
            qsort(list, count, sizeof *list, compare_offsets);
        memmove(verdict->flaws + verdict->listed, list, count * sizeof *list);
        verdict->listed += count;
    }
}

bool verify_offsets(struct schedule *schedule, takt_node stripe, struct verdict *verdict,
                    takt_error *error) {
    static const struct walk_visitor visitor = {.hop_batch = check_hops};
    struct check check = {schedule, verdict,
                          allocate(schedule->slot_count, sizeof *check.uses, error), stripe};
    if (check.uses && schedule_walk(schedule, &visitor, &check, error)) {
        for (slot_id slot = 0; slot < schedule->slot_count; slot++)
            if (check.uses[slot].conflict)
                note_conflict(&check, slot);
        join_lists(verdict);
    }
    free(check.uses);
    return error_free(error);
}

bool verify_schedule(struct schedule *schedule, struct verdict *verdict, takt_error *error) {
    const double hops = schedule->mean_hops * schedule->network->nodes;
    if (hops > MAX_VERIFIED_HOPS)
        return refuse(error,
                      "the schedule for %s has %.3g hops, and the limit for the exact test is %g; "
                      "choose a smaller network",
                      schedule->network->name, hops, MAX_VERIFIED_HOPS);
    *verdict = (struct verdict){0};
    if (as_hypercycles(schedule))
        return as_hypercycles(schedule)->prove(schedule, verdict, error);
    return network_is_cayley(schedule->network)
               ? verify_offsets(schedule, 0, verdict, error)
               : verify_words(schedule, &(struct word_colours){.count = 1}, verdict, error);
}

takt_node counterexample_destination(const struct counterexample *counterexample,
                                     takt_node source) {
    takt_node node = source;
    for (unsigned i = 0; i < 2; i++) {
        const takt_node *swap = counterexample->swaps[i];
        if (node == swap[0] || node == swap[1])
            node = swap[node == swap[0]];
    }
    return node;
}

struct counterexample counterexample_for(const takt_network *network, const struct flaw *flaw) {
    struct counterexample example = {.packets = flaw->offset_count};
    if (flaw->kind == FLAW_CONFLICT)
        example.sources[1] =
            network_product(network, flaw->nodes[0], network_inverse(network, flaw->nodes[1]));
    /* Swapping destinations keeps it a permutation, whichever of the four nodes coincide. */
    for (unsigned i = 0; i < example.packets; i++) {
        example.destinations[i] = network_product(network, example.sources[i], flaw->offsets[i]);
        takt_node so_far = counterexample_destination(&example, example.sources[i]);
        example.swaps[i][0] = so_far;
        example.swaps[i][1] = example.destinations[i];
    }
    return example;
}
