#include "engine/waves/rows.h"

#include "network/lattice.h"

/* Fills in the sources if they are not in order. */
static struct view view_within_planes(const struct rows *rows, uint32_t slot, uint32_t *sources) {
    const struct row_layout *layout = rows->layout;
    const uint32_t in_row = slot % layout->pitch;
    const uint32_t row_step = slot % layout->plane - in_row;
    struct view view = {.rows = rows->sources, .row = layout->row, .pitch = layout->pitch};
    if (row_step > 0) {
        lattice_translate(&layout->lattice, rows->sources, row_step, rows->count, sources);
        view.rows = sources;
    }
    view.picks = in_row > 0 ? rows->picks + in_row * layout->pitch : NULL;
    return view;
}

bool rows_init(struct rows *rows, const struct row_layout *layout, const takt_network *network,
               const struct packet_index *index, uint32_t longest, takt_error *error) {
    const uint32_t count = longest / layout->pitch;
    *rows = (struct rows){layout,
                          network,
                          index,
                          count,
                          allocate(layout->row, layout->pitch * sizeof *rows->picks, error),
                          allocate(network->ports + 2U, count * sizeof *rows->sources, error),
                          .chosen = UINT64_MAX};
    if (!error_free(error))
        return false;
    for (uint32_t by = 0; by < layout->row; by++) {
        uint32_t *picks = rows->picks + by * layout->pitch;
        number_nodes(0, layout->pitch, picks);
        for (uint32_t to = 0; to < layout->row; to++)
            picks[to] = packet_index_node(index, to);
        network_translate(network, picks, packet_index_node(index, by), layout->row, picks);
        for (uint32_t to = 0; to < layout->row; to++)
            picks[to] = packet_index_slot(index, picks[to]);
    }
    for (uint32_t i = 0; i < count; i++)
        rows->sources[i] = i * layout->pitch;
    rows->in_order = view_within_planes(rows, 0, NULL);
    for (unsigned k = 0; k < layout->lattice.axis_count && rows->period <= layout->plane; k++)
        rows->period = layout->lattice.axes[k].side * layout->lattice.axes[k].stride;
    return true;
}

struct view rows_hop(const struct rows *rows, takt_port port) {
    const takt_node back = network_inverse(rows->network, takt_neighbour(rows->network, 0, port));
    return view_within_planes(rows, packet_index_slot(rows->index, back),
                              rows->sources + (port + 2U) * rows->count);
}

void rows_free(struct rows *rows) {
    free(rows->picks);
    free(rows->sources);
}

struct view *rows_read(struct rows *rows, const takt_node *table, takt_node offset, bool inverse,
                       struct node_range *slots) {
    const struct row_layout *layout = rows->layout;
    if (rows->chosen != UINT64_C(2) * offset + inverse) {
        const uint32_t slot = packet_index_slot(
            rows->index, inverse ? network_inverse(rows->network, offset) : offset);
        rows->chosen = UINT64_C(2) * offset + inverse;
        rows->read = view_within_planes(rows, slot, rows->sources + rows->count);
        rows->plane_step = slot - slot % layout->plane;
    }
    takt_node source = slots->first + rows->plane_step;
    uint32_t furthest = 0;
    if (rows->period == layout->lattice.nodes) {
        source = MIN(source, source - rows->period);
        furthest = source;
    } else {
        lattice_translate(&layout->lattice, &slots->first, rows->plane_step, 1, &source);
        furthest = MAX(slots->first % rows->period, source % rows->period);
    }
    slots->count = MIN(slots->count, rows->period - furthest);
    rows->read.values = table + source;
    return &rows->read;
}
