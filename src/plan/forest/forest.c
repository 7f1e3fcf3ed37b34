#include "plan/forest/forest.h"

void forest_free(struct forest *forest) {
    free(forest->rows.items);
    free(forest->members.items);
    *forest = (struct forest){0};
}

bool forest_add_member(struct forest *forest, uint32_t product, uint32_t row, struct error *error) {
    if (forest->members.count > 0) {
        struct members *last = &forest->members.items[forest->members.count - 1];
        if (last->product == product && last->first_row + last->count == row) {
            last->count++;
            return true;
        }
    }
    return list_push(&forest->members, ((struct members){product, row, 1}), error);
}

void forest_set_length(struct forest *forest, uint32_t cycles) {
    for (size_t i = 0; i < forest->rows.count; i++) {
        struct forest_row *row = &forest->rows.items[i];
        if (row->suffix && row->parent != NO_ROW)
            row->cycle = cycles + 1 - row->cycle;
    }
}

node_id *forest_routes(const struct forest *forest, const struct network *network,
                       struct error *error) {
    node_id *routes = allocate(forest->rows.count, sizeof *routes, error);
    for (size_t i = 0; routes && i < forest->rows.count; i++) {
        const struct forest_row *row = &forest->rows.items[i];
        if (row->parent == NO_ROW)
            continue;
        node_id rest = routes[row->parent];
        routes[i] = row->suffix
                        ? network_product(network, network_neighbour(network, 0, row->port), rest)
                        : network_neighbour(network, rest, row->port);
    }
    return routes;
}
