/* What the files of this folder share. */
#ifndef TAKT_ROUTING_BUILTIN_H
#define TAKT_ROUTING_BUILTIN_H

#include "core/dry_run.h"
#include "core/memory.h"
#include "routing/routing.h"

extern const takt_routing_ops dimension_routing, honeycomb_routing, tree_routing, learned_routing,
    valiant_routing, ugal_routing, adaptive_routing, detour_routing, file_routing,
    unbalanced_routing;

/* For an odd number of channels, of which the first class gets more. The paths stay, and other
 * routings than `dimension` are left alone. */
void dimension_favour_first_class(takt_routing *routing);

takt_routing *routing_open_with(const takt_routing *request, const takt_routing_ops *ops,
                                const char *argument, takt_error *error);

/* What `valiant` asks of its base, which each half of a path uses with half the channels. */
static inline takt_routing request_for_halves(takt_routing request) {
    request.vcs = request.vcs == 1 ? 1 : request.vcs / 2;
    return request;
}

static inline takt_routing request_for_escape(takt_routing request) {
    request.needs_closer = true;
    return request;
}

/* The classes that the request's channels allow; `adaptive` keeps one channel for itself. */
static inline uint32_t most_classes(const takt_routing *routing) {
    return (routing->vcs ? routing->vcs : TAKT_MAX_VCS) - routing->needs_closer;
}

/* The network's default, round the known faults. */
takt_routing *default_routing(takt_routing request, takt_error *error);

/* Both take over `base`, which is NULL after an error. */
bool open_valiant_on(takt_routing *routing, takt_routing *base, takt_error *error);
bool open_adaptive_on(takt_routing *routing, takt_routing *base, takt_error *error);

/* `shortest` is opened in one of three ways: by one search of a Cayley graph, by a formula, or by a
 * search for each destination. If it is `balanced`, ties are settled by the links' loads. */
bool open_shortest_routing(takt_routing *routing, bool balanced, takt_error *error);
bool cayley_hops_commute(const takt_network *network);
bool open_cayley_routing(takt_routing *routing, bool balanced, takt_error *error);
bool formula_applies(const takt_network *network);
bool open_formula_routing(takt_routing *routing, takt_error *error);
double table_routing_steps(const takt_network *network);
double table_routing_nanoseconds(const takt_network *network);
/* Whether the table is small enough to be chosen where there is another way. */
bool table_routing_fits(const takt_network *network);
bool open_table_routing(takt_routing *routing, bool balanced, takt_error *error);

/* For a dry run that forgoes the tables of one of these. */
enum stand_in { FOR_CAYLEY, FOR_TABLE, FOR_LEARNED, FOR_TREE };
bool open_stand_in(takt_routing *routing, enum stand_in kind, takt_error *error);

/* The routings of the indirect networks, which avoid no faults. */
enum fat_tree_routing { FAT_TREE_MINIMAL, FAT_TREE_VALIANT, FAT_TREE_ADAPTIVE };
bool open_fat_tree_routing(takt_routing *routing, enum fat_tree_routing which, takt_error *error);
bool open_dragonfly_routing(takt_routing *routing, takt_error *error);

/* The classes of any path on any graph. Give the nodes distinct heights: rising links cannot form a
 * cycle, nor can falling ones, so it is enough to change classes where a path turns from falling to
 * rising. */
static inline takt_segment valley_segment(takt_route_state *route_state, uint32_t height,
                                          takt_port port, uint32_t far_height) {
    const uint32_t valleys =
        route_state->state / 2 + (route_state->state % 2 && far_height > height);
    route_state->state = 2 * valleys + (far_height < height);
    return (takt_segment){1, port, (uint16_t)valleys};
}

#endif
