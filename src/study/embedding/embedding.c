#include "study/embedding/embedding.h"

#include "core/csv_writer.h"
#include "core/progress.h"

#define MAX_HOPS 4e9

static bool check_memory(const takt_network *host, double bytes, takt_error *error) {
    return memory_check(bytes, "an embedding in", host->name, "smaller networks", error);
}

static bool measure_edges(struct embedding *embedding, takt_error *error) {
    count_list *dilations = &embedding->dilations;
    embedding->lengths = allocate(embedding->edges.count, sizeof *embedding->lengths, error);
    struct progress progress = progress_begin("measuring edges", (double)embedding->edges.count);
    for (size_t i = 0; error_free(error) && i < embedding->edges.count; i++) {
        progress_count(&progress, i);
        const struct guest_link edge = embedding->edges.items[i];
        const uint32_t length =
            metric_aim(embedding->metric, guest_place(embedding->guest, edge.from),
                       guest_place(embedding->guest, edge.to));
        embedding->lengths[i] = length;
        embedding->hops += length;
        if ((double)embedding->hops > MAX_HOPS || length > MAX_DISTANCE)
            return refuse(error,
                          "the paths of %s in %s are past the limit of %.0f hops in all or %u in "
                          "one; choose smaller networks, or a mapping that keeps neighbours closer",
                          embedding->guest->network->name, embedding->host.network->name, MAX_HOPS,
                          MAX_DISTANCE);
        while (dilations->count <= length)
            if (!list_push(dilations, 0, error))
                return false;
        dilations->items[length]++;
    }
    return error_free(error);
}

bool embedding_find(struct embedding *embedding, const struct guest *guest,
                    const takt_network *host, takt_error *error) {
    enum { BYTES_PER_EDGE = sizeof(struct guest_link) + sizeof(uint32_t), CUT_BYTES = 24 };
    const double bytes = host->nodes * ((double)host->ports * sizeof(struct host_link) +
                                        METRIC_BYTES_PER_NODE + CUT_BYTES) +
                         (double)guest->network->nodes * guest->network->ports * BYTES_PER_EDGE;
    *embedding = (struct embedding){.guest = guest};
    return check_memory(host, bytes, error) &&
           host_open(&embedding->host, host, guest->network, error) &&
           (embedding->metric = metric_open(host, error)) &&
           guest_links(guest, embedding->host.undirected, &embedding->edges, error) &&
           measure_edges(embedding, error) &&
           check_memory(host, (double)embedding->hops * sizeof(takt_port), error) &&
           (embedding->ports = allocate(embedding->hops, sizeof *embedding->ports, error)) &&
           embedding_bound(embedding, error) && embedding_choose_paths(embedding, error);
}

void embedding_free(struct embedding *embedding) {
    host_free(&embedding->host);
    metric_free(embedding->metric);
    free(embedding->edges.items);
    free(embedding->lengths);
    free(embedding->ports);
    free(embedding->dilations.items);
}

bool embedding_write_paths(const struct embedding *embedding, struct output *output,
                           takt_error *error) {
    const takt_network *host = embedding->host.network;
    const double row_bytes = 4 * csv_mean_width(host->nodes) + csv_mean_width(host->ports);
    struct csv_writer writer;
    if (!csv_begin(&writer, output, "guest_from,guest_to,node,port,next", ',',
                   (double)embedding->hops * row_bytes, error))
        return false;
    const takt_port *port = embedding->ports;
    for (size_t i = 0; i < embedding->edges.count && csv_is_sound(&writer); i++) {
        const struct guest_link edge = embedding->edges.items[i];
        takt_node node = guest_place(embedding->guest, edge.from);
        for (uint32_t hop = 0; hop < embedding->lengths[i]; hop++, port++) {
            const takt_node next = host_links_of(&embedding->host, node)[*port].to;
            const uint32_t row[] = {edge.from, edge.to, node, *port, next};
            csv_row(&writer, row, COUNT_OF(row));
            node = next;
        }
    }
    csv_flush(&writer);
    return true;
}
