/* A guest network's neighbour exchange, as traffic on its host. */
#include "core/random.h"
#include "core/sharing.h"
#include "workload/generator.h"
#include "workload/guest.h"

struct neighbours {
    uint32_t first, count;
};

struct exchange_rule {
    struct neighbours *of_host_node;
    takt_node *destinations;
    bool batch;
};

/* Under a load a node goes round its neighbours. */
static takt_node destination(const void *context, takt_node source, uint32_t index) {
    const struct exchange_rule *rule = context;
    const struct neighbours own = rule->of_host_node[source];
    if (own.count == 0 || (rule->batch && index >= own.count))
        return TAKT_NO_NODE;
    return rule->destinations[own.first + index % own.count];
}

static void release(void *context) {
    struct exchange_rule *rule = context;
    sharing_free(rule->of_host_node);
    sharing_free(rule->destinations);
    free(rule);
}

static void take_links(struct pattern_rule *pattern, const struct guest *guest,
                       const guest_link_list *links) {
    const struct exchange_rule *rule = pattern->context;
    for (uint32_t i = 0; i < links->count; i++) {
        const takt_node source = guest_place(guest, links->items[i].from);
        struct neighbours *own = &rule->of_host_node[source];
        if (own->count++ == 0)
            own->first = i;
        rule->destinations[i] = guest_place(guest, links->items[i].to);
        pattern->each = MAX(pattern->each, own->count);
        pattern->fingerprint = hash_pair(pattern->fingerprint, source, rule->destinations[i]);
    }
}

/* Returns the number of links. */
static size_t list_guest(struct generator *generator, const char *spec, takt_error *error) {
    struct exchange_rule *rule = generator->rule.context;
    struct guest guest;
    guest_link_list links = {0};
    if (guest_open(&guest, spec, generator->workload->context, &generator->terminals, error) &&
        ((uint64_t)guest.network->nodes * guest.network->ports <= INT32_MAX ||
         refuse(error, "the guest %s is past the limit of 2^31 links; choose a smaller one",
                guest.network->name)) &&
        guest_links(&guest, false, &links, error)) {
        rule->of_host_node =
            allocate(generator->terminals.nodes, sizeof *rule->of_host_node, error);
        rule->destinations = allocate(links.count, sizeof *rule->destinations, error);
        if (error_free(error))
            take_links(&generator->rule, &guest, &links);
    }
    free(links.items);
    guest_free(&guest);
    return links.count;
}

static bool open_guest(takt_workload *workload, const char *spec, takt_error *error) {
    struct generator *generator = generator_new(workload);
    struct exchange_rule *rule = generator ? allocate(1, sizeof *rule, error) : NULL;
    if (rule)
        generator->rule = (struct pattern_rule){destination, .context = rule, .release = release};
    size_t links = sharing_begin(error) && rule ? list_guest(generator, spec, error) : 0;
    if (sharing_copy(&links, sizeof links, error) && rule) {
        rule->batch = !workload->steady;
        sharing_pass(&rule->of_host_node, generator->terminals.nodes, error);
        sharing_pass(&rule->destinations, links, error);
        sharing_copy(&generator->rule.each, sizeof generator->rule.each, error);
        sharing_copy(&generator->rule.fingerprint, sizeof generator->rule.fingerprint, error);
        generator_take_rule(generator, generator->rule);
    }
    return sharing_end(error);
}

const takt_workload_ops guest_workload = {"neighbours", .open = open_guest, GENERATOR_OPS};
