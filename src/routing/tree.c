/* One spanning tree that all packets share, as in Ethernet: up until the destination lies below,
 * then down. Where links lead only one way, the way up is a second tree with the same root.
 * Each strongly connected component has its own trees. */
#include "routing/components.h"

struct member {
    takt_node parent;     /* on the way down */
    uint32_t order, size; /* its subtree is those with an order in [order, order + size) */
    takt_port down, up;   /* the parent's port to it, and its own towards the root */
};

struct tree {
    struct components parts;
    struct member *members;
};

static bool lies_below(const struct tree *self, takt_node top, takt_node node) {
    return self->members[node].order - self->members[top].order < self->members[top].size;
}

static takt_segment next(const takt_routing *routing, takt_node node,
                         takt_route_state *route_state) {
    const struct tree *self = routing->data;
    takt_node target = route_state->destination;
    if (node == target)
        return (takt_segment){0};
    if (!same_component(&self->parts, node, target)) {
        const struct exit *exit = exit_towards(&self->parts, node, target);
        if (exit->node == node)
            return (takt_segment){1, exit->port, 0};
        target = exit->node;
    }
    if (!lies_below(self, node, target))
        return (takt_segment){1, self->members[node].up, 0};
    const takt_node *far = links_from(&self->parts.links, node);
    while (*far == TAKT_NO_NODE || *far == node || self->members[*far].parent != node ||
           !lies_below(self, *far, target))
        far++;
    return (takt_segment){1, self->members[*far].down, (uint16_t)(routing->vc_classes - 1)};
}

static bool reaches(const takt_routing *routing, takt_node source, takt_node destination) {
    return components_lead(&((const struct tree *)routing->data)->parts, source, destination);
}

static void release(takt_routing *routing) {
    struct tree *self = routing->data;
    components_free(&self->parts);
    sharing_free(self->members);
}

/* Puts the root's component in `queue`, parents before their children. Returns its size. */
static size_t grow_down(struct tree *self, takt_node root, takt_node *queue) {
    size_t count = 1;
    queue[0] = self->members[root].parent = root;
    for (size_t done = 0; done < count; done++)
        for (takt_port port = 0; port < self->parts.links.ports; port++) {
            const takt_node child = links_from(&self->parts.links, queue[done])[port];
            if (!same_component(&self->parts, root, child) ||
                self->members[child].parent != TAKT_NO_NODE)
                continue;
            self->members[child].parent = queue[done];
            self->members[child].down = port;
            queue[count++] = child;
        }
    return count;
}

/* A node's way up leads to the first in the components' order that it has a link to. */
static void grow_up(struct tree *self) {
    const struct links *links = &self->parts.links;
    for (takt_node i = 0; i < links->nodes; i++) {
        const takt_node node = self->parts.order[i];
        for (size_t k = links->first_sender[node]; k < links->first_sender[node + 1]; k++) {
            const takt_node sender = links->senders[k];
            if (self->members[sender].up == TAKT_NO_PORT &&
                same_component(&self->parts, node, sender))
                self->members[sender].up = links_port_to(links, sender, node);
        }
    }
}

static void number_subtrees(struct member *members, const takt_node *queue, size_t count,
                            uint32_t first_order) {
    /* Children first, `order` is for now the offset within the parent's subtree. */
    for (size_t i = count; i-- > 1;) {
        struct member *member = &members[queue[i]];
        member->size++;
        member->order = members[member->parent].size + 1;
        members[member->parent].size += member->size;
    }
    members[queue[0]].size++;
    members[queue[0]].order = first_order;
    for (size_t i = 1; i < count; i++)
        members[queue[i]].order += members[members[queue[i]].parent].order;
}

static bool reverse_links(struct tree *self, const takt_node *queue, size_t count) {
    const struct links *links = &self->parts.links;
    for (size_t i = 1; i < count; i++)
        if (links_port_to(links, queue[i], self->members[queue[i]].parent) == TAKT_NO_PORT)
            return false;
    for (size_t i = 1; i < count; i++)
        self->members[queue[i]].up = links_port_to(links, queue[i], self->members[queue[i]].parent);
    return true;
}

static void grow_trees(takt_routing *routing, struct tree *self) {
    const takt_node nodes = routing->network->nodes;
    for (takt_node node = 0; node < nodes; node++)
        self->members[node] = (struct member){TAKT_NO_NODE, .up = TAKT_NO_PORT};
    grow_up(self);
    for (takt_node ordered = 0; ordered < nodes;) {
        takt_node *component = self->parts.order + ordered;
        const size_t count = grow_down(self, *component, component);
        number_subtrees(self->members, component, count, ordered);
        if (!reverse_links(self, component, count))
            routing->vc_classes = 2;
        ordered += (takt_node)count;
    }
}

static bool open_tree(takt_routing *routing, const char *argument, takt_error *error) {
    (void)argument;
    const takt_node nodes = routing->network->nodes;
    const double bytes = (double)nodes * sizeof(struct member);
    const double all = bytes + components_bytes(routing->network);
    if (dry_run_forgoes(4 * all, (struct footprint){all, all}))
        return open_stand_in(routing, FOR_TREE, error);
    struct tree *self = routing->data = sharing_allocate(sizeof *self, error);
    if (!self)
        return false;
    routing->avoids_faults = true;
    if (sharing_begin(error) && components_find(&self->parts, routing, bytes, error) &&
        (self->members = allocate(nodes, sizeof *self->members, error)))
        grow_trees(routing, self);
    components_share(&self->parts, routing, error);
    sharing_pass(&self->members, nodes, error);
    return sharing_end(error);
}

const takt_routing_ops tree_routing = {"tree", .open = open_tree, .next = next, .reaches = reaches,
                                       .release = release};
