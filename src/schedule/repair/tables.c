/* A repair as three tables. */
#include "schedule/repair/repair.h"

enum { SLOT_CYCLE, SLOT_PORT, SLOT_START, GUEST, HOST, LINK_NODE, LINK_PORT, HOP_DELAY, HOP_PORT };

const struct column_spec repair_column_specs[REPAIR_COLUMNS] = {
    {"repair/slots/cycle", COLUMN_I32, "The cycle of a slot in the healthy schedule"},
    {"repair/slots/port", COLUMN_I32, "Its port"},
    {"repair/slots/start", COLUMN_I32, "Its cycle in the repaired schedule"},
    {"repair/stand_ins/node", COLUMN_I32, "A node outside the largest strong component"},
    {"repair/stand_ins/stand_in", COLUMN_I32, "The node that forwards in its place"},
    {"repair/detours/node", COLUMN_I32, "The node of a link that has a detour"},
    {"repair/detours/port", COLUMN_I32, "The port of that link"},
    {"repair/detours/hop_delay", COLUMN_I32,
     "A hop of the detour: its cycle less the slot's start"},
    {"repair/detours/hop_port", COLUMN_I32, "The port of that hop; -1 in a detour without hops"}};

static size_t first_of_table(size_t column) {
    if (column >= LINK_NODE)
        return LINK_NODE;
    return column >= GUEST ? GUEST : SLOT_CYCLE;
}

bool repair_export(const struct repair *repair, const struct schedule *healthy,
                   column_list *columns, takt_error *error) {
    const struct detours *detours = &repair->detours;
    size_t rows[REPAIR_COLUMNS] = {[SLOT_CYCLE] = healthy->slot_count};
    for (takt_node node = 0; detours->hosts && node < healthy->network->nodes; node++)
        rows[GUEST] += detours->hosts[node] != node;
    for (size_t i = 0; i < detours->list.count; i++)
        rows[LINK_NODE] += MAX(detours->list.items[i].hop_count, 1);
    uint32_t *out[REPAIR_COLUMNS];
    for (size_t i = 0; i < REPAIR_COLUMNS; i++)
        out[i] = columns_add(columns, &repair_column_specs[i], rows[first_of_table(i)], error);
    if (!error_free(error))
        return false;
    for (slot_id slot = 0; slot < healthy->slot_count; slot++) {
        *out[SLOT_CYCLE]++ = healthy->slots[slot].cycle;
        *out[SLOT_PORT]++ = healthy->slots[slot].port;
        *out[SLOT_START]++ = repair->starts[slot];
    }
    for (takt_node node = 0; detours->hosts && node < healthy->network->nodes; node++)
        if (detours->hosts[node] != node) {
            *out[GUEST]++ = node;
            *out[HOST]++ = detours->hosts[node];
        }
    for (size_t i = 0; i < detours->list.count; i++) {
        const struct detour detour = detours->list.items[i];
        for (uint32_t hop = 0; hop < MAX(detour.hop_count, 1); hop++) {
            const size_t at = detour.first_hop + hop;
            *out[LINK_NODE]++ = detour.node;
            *out[LINK_PORT]++ = detour.port;
            *out[HOP_DELAY]++ = detour.hop_count ? detours->hops.items[at].delay : 0;
            *out[HOP_PORT]++ = detour.hop_count ? detours->hops.items[at].port : UINT32_MAX;
        }
    }
    return true;
}

static bool check_column(const struct column *columns, size_t index, int64_t least, int64_t most,
                         takt_error *error) {
    const struct column *column = &columns[index];
    const int32_t *values = column->values;
    if (column->rows != columns[first_of_table(index)].rows)
        return refuse(error, "the column '%s' differs in length from its table; write it anew",
                      column->spec->name);
    for (size_t row = 0; row < column->rows; row++)
        if (values[row] < least || values[row] > most)
            return refuse(error, "row %zu of '%s' is %d, outside %lld to %lld; write it anew", row,
                          column->spec->name, values[row], (long long)least, (long long)most);
    return true;
}

static bool import_starts(struct repair *repair, const struct schedule *healthy,
                          const struct column *columns, takt_error *error) {
    const uint32_t *cycles = columns[SLOT_CYCLE].values;
    const uint32_t *ports = columns[SLOT_PORT].values;
    bool same = columns[SLOT_CYCLE].rows == healthy->slot_count;
    for (slot_id slot = 0; same && slot < healthy->slot_count; slot++)
        same =
            cycles[slot] == healthy->slots[slot].cycle && ports[slot] == healthy->slots[slot].port;
    if (!same)
        return refuse(error, "'repair/slots' lists other slots than the schedule has, as in the "
                             "trace of a group permutation; write it with 'takt schedule'");
    if ((repair->starts = allocate(healthy->slot_count, sizeof *repair->starts, error)))
        memcpy(repair->starts, columns[SLOT_START].values, healthy->slot_count * sizeof(uint32_t));
    return error_free(error);
}

bool repair_import(struct repair *repair, const struct schedule *healthy,
                   const struct column *columns, takt_error *error) {
    const int64_t last_node = healthy->network->nodes - 1;
    const int64_t last_port = healthy->network->ports - 1;
    const int64_t ranges[REPAIR_COLUMNS][2] = {{1, MAX_CYCLES}, {0, last_port},  {1, MAX_CYCLES},
                                               {0, last_node},  {0, last_node},  {0, last_node},
                                               {0, last_port},  {0, MAX_CYCLES}, {-1, last_port}};
    struct detours *detours = &repair->detours;
    *repair = (struct repair){0};
    const uint32_t *in[REPAIR_COLUMNS];
    for (size_t i = 0; i < REPAIR_COLUMNS; i++) {
        if (!check_column(columns, i, ranges[i][0], ranges[i][1], error))
            return false;
        in[i] = columns[i].values;
    }
    if (!import_starts(repair, healthy, columns, error) ||
        !(detours->hosts = allocate(healthy->network->nodes, sizeof(takt_node), error)))
        return false;
    number_nodes(0, healthy->network->nodes, detours->hosts);
    for (size_t row = 0; row < columns[GUEST].rows; row++)
        detours->hosts[in[GUEST][row]] = in[HOST][row];
    for (size_t row = 0; row < columns[LINK_NODE].rows; row++) {
        const struct detour detour = {in[LINK_NODE][row], (takt_port)in[LINK_PORT][row],
                                      (uint32_t)detours->hops.count, 0};
        const bool goes_on = row > 0 && in[LINK_NODE][row - 1] == detour.node &&
                             in[LINK_PORT][row - 1] == detour.port;
        if (!goes_on && !list_push(&detours->list, detour, error))
            return false;
        const struct detour_hop hop = {in[HOP_DELAY][row], (takt_port)in[HOP_PORT][row]};
        if (in[HOP_PORT][row] != UINT32_MAX && list_push(&detours->hops, hop, error))
            detours->list.items[detours->list.count - 1].hop_count++;
    }
    return error_free(error);
}
