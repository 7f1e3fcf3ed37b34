#include "engine/waves/rows.h"

#include "network/lattice.h"

static size_t picks_in_row(const struct row_layout *layout) {
    return layout->turns ? 1 : layout->pitch;
}

/* Fills in the sources if they are not in order. */
static struct view view_within_planes(const struct rows *rows, uint32_t slot, uint32_t *sources) {
    const struct row_layout *layout = rows->layout;
    const uint32_t in_row = slot % layout->pitch;
    const uint32_t row_step = slot % layout->plane - in_row;
    struct view view = {
        .rows = rows->sources, .row = layout->row, .pitch = layout->pitch, .turns = layout->turns};
    if (row_step > 0) {
        lattice_translate(&layout->lattice, rows->sources, row_step, rows->count, sources);
        view.rows = sources;
    }
    view.picks = in_row > 0 ? rows->picks + in_row * picks_in_row(layout) : NULL;
    return view;
}

bool rows_init(struct rows *rows, const struct row_layout *layout, const takt_network *network,
               const struct packet_index *index, uint32_t longest, takt_error *error) {
    const uint32_t count = longest / layout->pitch;
    *rows = (struct rows){layout,
                          network,
                          index,
                          count,
                          allocate(layout->row, picks_in_row(layout) * sizeof *rows->picks, error),
                          allocate(network->ports + 2U, count * sizeof *rows->sources, error),
                          .chosen = UINT64_MAX};
    if (!error_free(error))
        return false;
    number_nodes(0, layout->row, rows->picks);
    for (uint32_t by = 0; !layout->turns && by < layout->row; by++) {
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
    while (rows->plane_axes < layout->lattice.axis_count &&
           layout->lattice.axes[rows->plane_axes].stride < layout->plane)
        rows->plane_axes++;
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
        for (unsigned k = rows->plane_axes; k < layout->lattice.axis_count; k++)
            rows->amounts[k] = takt_coordinate(&layout->lattice, slot, k);
    }
    takt_node source = slots->first + rows->plane_step;
    for (uint32_t k = rows->plane_axes, rest = slots->first / layout->plane;
         k < layout->lattice.axis_count; k++) {
        const takt_axis *axis = &layout->lattice.axes[k];
        const uint32_t above = divide(rest, axis->by_side);
        const uint32_t place = rest - above * axis->side;
        const uint32_t wrap = place + rows->amounts[k] >= axis->side ? axis->side : 0;
        source -= wrap * axis->stride;
        if (k == rows->plane_axes)
            slots->count =
                MIN(slots->count,
                    (axis->side - MAX(place, place + rows->amounts[k] - wrap)) * axis->stride);
        rest = above;
    }
    rows->read.values = table + source;
    return &rows->read;
}
