#include "parallel/exchange.h"

#include "core/clock.h"
#include "parallel/shared_memory.h"

/* A message travels in pieces, of which the last is not full. */
#define PIECE ((size_t)4 << 20)

/* So that no cycle needs to allocate: requests for each buffer's last piece or its handoff, and
 * for 1 TiB of full pieces. Those that are never used take no memory. */
enum { REQUESTS_PER_MAILBOX = 2, MOST_FULL_PIECES = 1 << 18, TAG = 0 };

bool exchange_connect(struct exchange *exchange, struct peer_buffers *side, int rank,
                      takt_error *error) {
    if (!side->index_of_rank)
        side->index_of_rank = allocate((size_t)exchange->comm->ranks, sizeof(int), error);
    if (!side->index_of_rank)
        return false;
    if (side->index_of_rank[rank])
        return true;
    if (!list_push(&side->list, (struct peer_buffer){.rank = rank}, error))
        return false;
    side->index_of_rank[rank] = (int)side->list.count;
    /* For all ranks at once, since growing the list could copy, and so touch, all of it. */
    const size_t buffers = 2 * (size_t)exchange->comm->ranks;
    return list_reserve(&exchange->requests, buffers * REQUESTS_PER_MAILBOX + MOST_FULL_PIECES,
                        error);
}

static void free_side(struct peer_buffers *side) {
    for (size_t i = 0; i < side->list.count; i++)
        if (!side->list.items[i].handed)
            free(side->list.items[i].bytes.items);
    free(side->list.items);
    free(side->index_of_rank);
}

void exchange_open(struct exchange *exchange) {
    if (!exchange->opened && exchange->sizes_known && exchange->comm->ranks > 1)
        exchange->shared_memory = shared_memory_open(exchange);
    exchange->opened = true;
}

void exchange_free(struct exchange *exchange) {
    shared_memory_close(exchange->shared_memory);
    free_side(&exchange->outgoing);
    free_side(&exchange->incoming);
    free(exchange->requests.items);
}

static void post(struct exchange *exchange, const struct peer_buffer *box, bool sending) {
    MPI_Comm communicator = exchange->comm->communicator;
    for (size_t done = 0; !box->handed && done <= box->bytes.count; done += PIECE) {
        void *piece = done ? box->bytes.items + done : box->bytes.items;
        int size = (int)MIN(PIECE, box->bytes.count - done);
        MPI_Request *request = &exchange->requests.items[exchange->requests.count++];
        if (sending)
            MPI_Isend(piece, size, MPI_BYTE, box->rank, TAG, communicator, request);
        else
            MPI_Irecv(piece, size, MPI_BYTE, box->rank, TAG, communicator, request);
    }
}

void exchange_begin(struct exchange *exchange) {
    if (exchange->shared_memory)
        shared_memory_begin(exchange->shared_memory, exchange);
    for (size_t i = 0; exchange->sizes_known && i < exchange->incoming.list.count; i++)
        if (exchange->incoming.list.items[i].due)
            post(exchange, &exchange->incoming.list.items[i], false);
    for (size_t i = 0; i < exchange->outgoing.list.count; i++) {
        const struct peer_buffer *box = &exchange->outgoing.list.items[i];
        if (box->due) {
            post(exchange, box, true);
            exchange->bytes_sent += box->bytes.count;
            exchange->messages++;
        }
    }
}

/* Out of memory, we must still take the whole message, or its sender would wait for ever. The inbox
 * is then left empty. */
static void receive_any_size(MPI_Comm communicator, struct peer_buffer *box, takt_error *error) {
    static unsigned char discarded[PIECE];
    bool fits = true;
    for (int size = (int)PIECE; size == (int)PIECE;) {
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        MPI_Mprobe(box->rank, TAG, communicator, &message, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        fits = fits && list_reserve(&box->bytes, (size_t)size + 1, error);
        MPI_Mrecv(fits ? box->bytes.items + box->bytes.count : discarded, size, MPI_BYTE, &message,
                  MPI_STATUS_IGNORE);
        box->bytes.count = fits ? box->bytes.count + (size_t)size : 0;
    }
}

void exchange_end(struct exchange *exchange, takt_error *error) {
    if (exchange->comm->ranks == 1)
        return;
    double started = clock_seconds();
    for (size_t i = 0; !exchange->sizes_known && i < exchange->incoming.list.count; i++)
        if (exchange->incoming.list.items[i].due)
            receive_any_size(exchange->comm->communicator, &exchange->incoming.list.items[i],
                             error);
    /* One by one, since GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short. */
    for (size_t i = 0; i < exchange->requests.count; i++)
        MPI_Wait(&exchange->requests.items[i], MPI_STATUS_IGNORE);
    exchange->requests.count = 0;
    if (exchange->shared_memory)
        shared_memory_end(exchange->shared_memory);
    exchange->waiting_seconds += clock_seconds() - started;
}

static void clear_side(struct peer_buffers *side) {
    for (size_t i = 0; i < side->list.count; i++) {
        side->list.items[i].due = false;
        side->list.items[i].bytes.count = 0;
        side->list.items[i].taken = 0;
    }
}

void exchange_clear(struct exchange *exchange) {
    clear_side(&exchange->outgoing);
    clear_side(&exchange->incoming);
}
