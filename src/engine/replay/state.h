/* A replayed rank's state, shared by the files of this folder. Checkpoints hold these structs. */
#ifndef TAKT_ENGINE_REPLAY_STATE_H
#define TAKT_ENGINE_REPLAY_STATE_H

#include "engine/replay/replay.h"

#define NONE UINT32_MAX

/* In place of a count of dependencies. */
#define ENDED UINT32_MAX
#define STARTED (ENDED - 1)   /* it needs one more thing to end */
#define NEEDS_TWO (ENDED - 2) /* a long send, to leave and to be matched */

struct operation_state {
    uint32_t waits; /* dependencies that are not met yet */
    uint32_t next;  /* in its queue, plus one */
    uint32_t mark;  /* a receive's turn, or a send's message */
};

/* Both are an index plus one, and `first` is 0 in an empty queue. */
struct queue {
    uint32_t first, last;
};

/* What happens at one time does so in this order. */
enum phase { PHASE_RELEASE, PHASE_START, PHASE_RECEIVE, PHASE_READY };

enum { PHASE_SHIFT = 30 };

/* An order after all others: that in which a waiting receive tries its cpu. */
#define LAST_ORDER UINT32_MAX

struct timer {
    uint64_t time;
    uint32_t order; /* the phase, and below it the turn, or a ready operation's number */
    uint32_t operation;
};

struct cpu {
    uint64_t free_at;
    uint64_t cause; /* the moment that leads up to that */
};

/* A message crosses the network in chunks, so that it is matched while it still flows and holds up
 * no acknowledgement for long. It is known by its first chunk's sequence number. */
struct transfer {
    uint64_t flits_left;
    uint32_t operation; /* NONE for an acknowledgement */
    uint32_t chunk;     /* the sequence number of the one that a port is sending, or NONE */
};

/* A rank's dealings with another one. */
struct peer {
    takt_terminal terminal;       /* plus one, so that 0 is a free entry */
    uint32_t sent, received;      /* chunks */
    struct queue posted, inbound; /* of receives, and of messages */
};

/* A message that is not yet both whole and matched. */
struct inbound {
    takt_terminal source;
    uint32_t tag, message;
    uint32_t next;    /* in its peer's queue */
    uint32_t receive; /* that matched it, or NONE */
    uint16_t whole, wants_answer;
};

/* A chunk that has overtaken another, or an acknowledgement that waits for a port. */
struct chunk {
    uint64_t tag;
    takt_terminal terminal;
    uint32_t sequence;
};

/* A moment's cause is another moment of its rank, one of the peer's, or none. */
#define NO_CAUSE UINT64_MAX
#define REMOTE_CAUSE (UINT64_MAX - 1)

/* For the timeline. There is one for each operation of each iteration. */
struct record {
    uint64_t times[2], causes[2]; /* of its start and its end */
    takt_terminal peer;
    uint32_t message;
};

struct rank_counters {
    uint64_t now, last_moment;   /* the second of an iteration that has ended */
    uint64_t spent[ACTIVITIES];  /* up to `now`, or to the end of the last operation */
    uint32_t computing, sending; /* operations that do so now */
    uint32_t iteration, unfinished;
    uint32_t turn;                          /* counts reservations of cpus, and posted receives */
    uint32_t first_unmatched, open_inbound; /* of `inbound` */
    uint32_t first_answer;
    uint32_t next_root;     /* the operations without dependencies are ready from this one on */
    struct queue wildcards; /* posted receives from any source */
    struct queue sends;     /* that wait for a port */
    struct queue unmatched; /* long sends that have begun to leave */
};

struct rank {
    struct rank_counters is;
    const struct program *program;
    struct operation_state *states;
    struct cpu *cpus;
    struct queue *receiving;   /* by cpu: receives that wait for it, and that a send may overtake */
    LIST(struct timer) timers; /* a heap */
    LIST(struct transfer) transfers; /* one for each busy port */
    LIST(struct peer) peers;         /* a hash table, whose capacity is a power of two */
    LIST(struct inbound) inbound;    /* in the order of arrival; emptied when none is open */
    LIST(struct chunk) early, answers;
    struct record *records;
};

struct arrival {
    struct rank *rank;
    uint64_t time;
    struct chunk chunk;
};

enum { DEFERRED_ARRIVALS = 32 };

/* A workload's `data`. */
struct executor {
    const struct replay *replay;
    takt_error *error;
    uint64_t overhead;
    uint32_t count;
    struct arrival deferred[DEFERRED_ARRIVALS]; /* a ring */
    uint32_t first_deferred, end_deferred;
    struct arena arena;  /* for the ranks' cpus, states, peers and records */
    struct rank ranks[]; /* by local terminal */
};

static inline struct rank *rank_on(const takt_workload *workload, takt_terminal terminal) {
    return &((struct executor *)workload->data)->ranks[terminal - workload->first_terminal];
}

static inline void queue_push(struct rank *rank, struct queue *queue, uint32_t operation) {
    rank->states[operation].next = 0;
    *(queue->first ? &rank->states[queue->last - 1].next : &queue->first) = operation + 1;
    queue->last = operation + 1;
}

/* `before` is the entry ahead of the operation, or 0. */
static inline void queue_remove(struct rank *rank, struct queue *queue, uint32_t before,
                                uint32_t operation) {
    *(before ? &rank->states[before - 1].next : &queue->first) = rank->states[operation].next;
    if (queue->last == operation + 1)
        queue->last = before;
}

/* Of the current iteration. */
static inline uint64_t record_number(const struct rank *rank, uint32_t operation) {
    return (uint64_t)rank->is.iteration * rank->program->count + operation;
}

/* The end of its last operation or, if it cannot finish, the last thing that happened to it. */
static inline uint64_t rank_end(const struct rank *rank) {
    return rank->is.spent[COMPUTING] + rank->is.spent[SENDING] + rank->is.spent[WAITING];
}

/* Then nothing that the rank does can reach the network before one of its chunks has left. */
static inline bool all_ports_are_busy(const struct executor *executor, const struct rank *rank) {
    uint32_t busy = 0;
    for (size_t i = 0; i < rank->transfers.count; i++)
        busy += rank->transfers.items[i].chunk != NONE;
    return busy == executor->replay->injection_ports;
}

/* executor.c */
void rank_begin_iteration(struct executor *executor, struct rank *rank, uint64_t cause);
/* Does all that falls due up to `time`, and moves the rank's clock there. */
void rank_advance(struct executor *executor, struct rank *rank, uint64_t time);
/* A receive has its whole message. It is `late` if that came after the receive's start. */
void rank_receive(struct executor *executor, struct rank *rank, uint32_t operation, bool late);
/* A send has left, or has been matched. */
void rank_send_progresses(struct executor *executor, struct rank *rank, uint32_t operation);

/* messages.c */
bool rank_make_peers(struct executor *executor, struct rank *rank, size_t capacity);
void rank_post(struct executor *executor, struct rank *rank, uint32_t operation);
bool rank_next_chunk(struct executor *executor, struct rank *rank, uint32_t packet_flits,
                     takt_message *message);
void rank_chunk_left(struct executor *executor, struct rank *rank, uint32_t sequence);
/* It may be deferred while all the rank's ports are busy. */
void executor_add_arrival(struct executor *executor, struct arrival arrival);
void executor_take_deferred(struct executor *executor);

/* checkpoint.c */
size_t replay_save(takt_workload *workload, takt_terminal terminal, void *bytes, size_t room);
bool replay_restore(takt_workload *workload, takt_terminal terminal, const void *bytes,
                    size_t size);

#endif
