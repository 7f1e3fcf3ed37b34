#include "schedule/cayley/cayley.h"

#include "network/lattice.h"
#include "schedule/cayley/retime.h"
#include "schedule/cayley/search.h"
#include "schedule/cayley/shorten.h"
#include "schedule/forest/bounds.h"

enum { BYTES_PER_NODE = 64, LONG_SEARCH = 24, SMALL_NETWORK = 8192 };

static bool check_size(const takt_network *network, takt_error *error) {
    if (network->nodes > MAX_SEARCHED_NODES)
        return refuse(error,
                      "%s has %u nodes, and the limit for searching a schedule is %u; choose a "
                      "smaller network, or a hypercube, multiring or torus with all its ports",
                      network->name, network->nodes, MAX_SEARCHED_NODES);
    return planner_check_memory(network, (double)BYTES_PER_NODE * network->nodes, "", error);
}

/* NULL if it finds nothing shorter than `to_beat`. */
static struct schedule *search_schedule(struct workspace *workspace, enum freedom freedom,
                                        uint32_t to_beat) {
    struct sketch sketch = {0};
    struct sketch single = {0};
    const uint32_t one_tree = (uint32_t)ceil_div(workspace->network->nodes - 1, workspace->ports);
    const unsigned effort = freedom == DETOURS ? LONG_SEARCH : 1;
    const bool found = freedom != ONE_SIDED && search_sketch(workspace, effort, to_beat, &sketch);
    /* Where hops commute, the cosets tile so well that single hops have little to gain. */
    if (found && workspace->network->axis_count == 0 &&
        workspace->network->nodes <= MAX_SHORTENED_NODES)
        shorten_sketch(workspace, effort, &sketch);
    /* One tree has shortest paths, so it wins a tie. */
    const uint32_t longest = found ? sketch_cycles(&sketch) : to_beat - 1;
    const bool one_sided =
        error_free(workspace->error) && one_tree <= longest && (freedom != TWO_SIDED || !found) &&
        sketch_one_sided(workspace, &single) && sketch_cycles(&single) <= longest;
    struct schedule *schedule = (found || one_sided) && error_free(workspace->error)
                                    ? sketch_schedule(workspace, one_sided ? &single : &sketch)
                                    : NULL;
    sketch_free(&sketch);
    sketch_free(&single);
    return schedule;
}

/* Whether to skip the search. On a large network it beats the digit schedule only by using steps
 * that the digits lack, and never gets below 1.65 times slot_bound(). */
static bool beyond_search(const struct schedule *by_digits) {
    const takt_network *network = by_digits->network;
    const bool same_steps =
        digit_paths_are_shortest(network) || network->digits[0].wiring == TAKT_DIGIT_TWO_WAY;
    return network->nodes > SMALL_NETWORK &&
           (same_steps || by_digits->cycles < 1.65 * slot_bound(network));
}

struct schedule *cayley_schedule(const takt_network *network, enum freedom freedom,
                                 takt_error *error) {
    const bool has_digits = digits_survive(network);
    if (has_digits && network->nodes > MAX_SEARCHED_NODES && !network_failed_ports(network))
        return digits_schedule(network, freedom, error);
    if (!check_size(network, error))
        return NULL;
    struct schedule *by_digits = has_digits && freedom != ONE_SIDED
                                     ? retimed_digits_schedule(network, freedom, error)
                                     : NULL;
    if (!error_free(error) || (by_digits && freedom != DETOURS && beyond_search(by_digits)))
        return by_digits;
    struct workspace workspace;
    struct schedule *searched =
        workspace_open(&workspace, network, error)
            ? search_schedule(&workspace, freedom, by_digits ? by_digits->cycles : MAX_CYCLES)
            : NULL;
    workspace_close(&workspace);
    if (!searched && error_free(error))
        return by_digits;
    schedule_free(by_digits);
    return searched;
}

struct schedule *cayley_striped_schedule(const takt_network *network, takt_node stripe,
                                         takt_error *error) {
    enum { QUICKLY_SEARCHED = 1 << 16, THOROUGH_SEARCH = 8 };
    const unsigned effort = network->nodes <= QUICKLY_SEARCHED ? THOROUGH_SEARCH : 1;
    struct workspace workspace;
    struct sketch sketch = {0};
    struct schedule *schedule = NULL;
    if (workspace_open(&workspace, network, error)) {
        workspace.stripe = stripe;
        if (search_sketch(&workspace, effort, MAX_CYCLES, &sketch))
            schedule = sketch_schedule(&workspace, &sketch);
    }
    if (!schedule)
        refuse(error, "the search found no trees on %s; use --method two-sided", network->name);
    sketch_free(&sketch);
    workspace_close(&workspace);
    return schedule;
}
