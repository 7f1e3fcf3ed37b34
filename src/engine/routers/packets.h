/* Packets in the routers. Only a packet's head carries anything, so it alone is stored. */
#ifndef TAKT_ENGINE_ROUTERS_PACKETS_H
#define TAKT_ENGINE_ROUTERS_PACKETS_H

#include "core/lanes.h"

#include <takt/routing.h>

/* A flit is one word: BODY, or the handle of the packet that it heads. VOID fills up a cut worm. */
enum { BODY = 0, NO_PACKET = 0 };
#define VOID UINT32_MAX

static inline bool is_head(uint32_t flit) {
    return flit != BODY && flit != VOID;
}

/* What routers read of a packet: half a line of the cache. */
struct head {
    uint32_t next; /* in its queue, or in the free list */
    uint32_t flits;
    uint32_t run;    /* channels still to win on this segment */
    uint16_t output; /* the first that it may take, counted within the router */
    uint8_t choices;
    uint8_t flags;
    takt_route_state route_state;
    uint32_t hops; /* up to the end of this segment */
};

enum { HEAD_CUT = 1, HEAD_ADAPTIVE = 2 };

/* What only its ends read. */
struct header {
    uint64_t id;
    takt_terminal source;
    uint32_t created;
    uint32_t departed; /* the cycle in which its head left the source; 0 if unknown */
    takt_terminal destination;
};

struct packet {
    struct head head;
    struct header header;
};

/* What a packet carries of its message, in runs that need more than its header. */
struct envelope {
    uint64_t tag, message_flits;
    uint32_t sequence;
};

/* A queue of heads is a ring, known by its last member, so that it takes one word. A head in no
 * queue is a ring of its own. The head NO_PACKET is there to be read, which is quicker than a
 * branch. */

static inline void queue_append(uint32_t *last, struct head *heads, uint32_t handle) {
    const uint32_t before = *last;
    const uint32_t first = either(before != NO_PACKET, heads[before].next, handle);
    heads[either(before != NO_PACKET, before, handle)].next = *last = handle;
    heads[handle].next = first;
}

static inline void queue_prepend(uint32_t *last, struct head *heads, uint32_t handle) {
    const uint32_t end = *last ? *last : handle;
    queue_append(last, heads, handle);
    *last = end;
}

/* Takes the first head out, which must then be appended to a queue. */
static inline void queue_unlink(uint32_t *last, struct head *heads, uint32_t first) {
    const uint32_t end = *last;
    heads[end].next = heads[first].next;
    *last = end & -(uint32_t)(first != end);
}

static inline uint32_t queue_pop(uint32_t *last, struct head *heads) {
    const uint32_t first = heads[*last].next;
    queue_unlink(last, heads, first);
    heads[first].next = first;
    return first;
}

static inline uint32_t queue_pop_last(uint32_t *last, struct head *heads) {
    const uint32_t handle = *last;
    while (heads[*last].next != handle)
        *last = heads[*last].next;
    return queue_pop(last, heads);
}

/* Steps from NO_PACKET through the queue, and then back to NO_PACKET. */
static inline uint32_t queue_after(uint32_t last, const struct head *heads, uint32_t handle) {
    return handle == last ? NO_PACKET : heads[handle ? handle : last].next;
}

#endif
