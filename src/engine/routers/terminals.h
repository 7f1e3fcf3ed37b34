/* The terminals of the router model: what they send, and how it ends. */
#ifndef TAKT_ENGINE_ROUTERS_TERMINALS_H
#define TAKT_ENGINE_ROUTERS_TERMINALS_H

#include "workload/workload.h"

/* Each cycle of the calendar has several chains of sources, which are followed side by side. */
enum { SOURCE_CALENDAR = 1 << 12, CALENDAR_CHAINS = 4 };

/* A terminal as a sender. Every router has `terminals_per_node` of them, of which some may be
 * absent, and then have the source TAKT_NO_NODE. */
struct source {
    takt_message message; /* the last that the workload gave */
    uint64_t first_id; /* its terminal, shifted by 32; from a version-1 checkpoint, its first row */
    uint32_t messages, packets; /* that its ports have taken */
    uint32_t event;             /* without a message: when to poll, or TAKT_NEVER */
    bool idle;                  /* it holds no message: a port has taken the last */
};

/* One of a terminal's `injection_ports`. Its outputs follow all the routers'. */
struct terminal_port {
    uint32_t left; /* flits of the packet that it is sending */
    uint32_t vc;
};

/* The message that a terminal's port is cutting into packets. */
struct outgoing {
    takt_message message;
    uint64_t flits_left; /* in no packet yet */
    uint64_t next_id;
};

/* A message of which some packets have arrived. */
struct incoming {
    takt_node node;
    takt_terminal source;
    uint32_t sequence;
    uint32_t arrived; /* packets; 0 if the entry is free */
    uint32_t next;    /* in its hash chain or in the free list: an index plus one */
};

/* A closed loop cannot be asked again for the rows of /packets, so its messages are logged. */
struct logged_message {
    takt_node node;
    uint32_t first_packet;
    takt_message message;
};

/* In the calendar of sources, where `next` is a local source plus one. */
struct sleeper {
    uint32_t next, until;
};

struct outcome {
    takt_node node; /* of its source */
    uint32_t id;    /* the low half */
    uint32_t hops;
    int32_t delivered;
    takt_terminal source;
    uint32_t departed;
};

enum { OUTCOME_LOST = -1, OUTCOME_UNREACHABLE = -2, OUTCOME_STRANDED = -3 };

#endif
