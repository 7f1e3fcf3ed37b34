/* What the files that checkpoint the router model share. */
#ifndef TAKT_ENGINE_ROUTERS_STORED_H
#define TAKT_ENGINE_ROUTERS_STORED_H

#include "engine/routers/internal.h"
#include "simulation/snapshot.h"

/* `array` has `per_router` items for each router, of which the fields that follow are saved. */
#define CHECKPOINT_ARRAY(name, array, per_router, ...)                                             \
    snapshot_node_structs(snapshot, name, (const struct field[]){__VA_ARGS__, {0}}, array,         \
                          per_router, sizeof *(array))

#define WHOLE(name, type)                                                                          \
    { name, 0, sizeof(type) }

#define NAMED(name, tag, member)                                                                   \
    { name, offsetof(struct tag, member), sizeof((struct tag *)0)->member }

/* Collective. All of the routers' channels and ports but the packets in them. */
void routers_checkpoint_channels(struct router_model *self, struct snapshot *snapshot);

#endif
