#include "parallel/handoffs.h"

#include <string.h>
#include <sys/statvfs.h>

enum { TAG = 1, PAGE = 4096 };

struct handoff {
    int rank, rank_on_host;
    struct mailbox *boxes[2]; /* out and in; either may be NULL */
    unsigned char *held, *given;
    uint64_t offsets[2]; /* of our buffer in our part of the window, and of theirs in theirs */
    bool trading;
};

struct handoffs {
    MPI_Comm host;
    MPI_Win window;
    LIST(struct handoff) list;
    uint64_t bytes;
};

static struct mailbox *find_box(const struct mailboxes *side, int rank) {
    return side->index_of_rank && side->index_of_rank[rank] ? mailbox_of(side, rank) : NULL;
}

static void consider(struct handoffs *handoffs, const struct exchange *exchange,
                     struct handoff handoff, struct error *error) {
    handoff.boxes[0] = find_box(&exchange->outgoing, handoff.rank);
    handoff.boxes[1] = find_box(&exchange->incoming, handoff.rank);
    size_t room = 0;
    for (size_t i = 0; i < 2; i++) {
        if (handoff.boxes[i] && handoff.boxes[i]->room == 0)
            return;
        room = MAX(room, handoff.boxes[i] ? handoff.boxes[i]->room : 0);
    }
    handoff.offsets[0] = handoffs->bytes;
    if (room > 0 && list_push(&handoffs->list, handoff, error))
        handoffs->bytes += ceil_div(room, PAGE) * PAGE;
}

static void find_partners(struct handoffs *handoffs, const struct exchange *exchange,
                          struct error *error) {
    MPI_Group host = MPI_GROUP_NULL;
    MPI_Group team = MPI_GROUP_NULL;
    int size = 0;
    MPI_Comm_group(handoffs->host, &host);
    MPI_Comm_group(exchange->team->communicator, &team);
    MPI_Group_size(host, &size);
    for (int rank_on_host = 0; rank_on_host < size; rank_on_host++) {
        struct handoff handoff = {.rank_on_host = rank_on_host};
        MPI_Group_translate_ranks(host, 1, &rank_on_host, team, &handoff.rank);
        consider(handoffs, exchange, handoff, error);
    }
    MPI_Group_free(&host);
    MPI_Group_free(&team);
}

static bool true_on_all(MPI_Comm host, int here) {
    MPI_Allreduce(MPI_IN_PLACE, &here, 1, MPI_INT, MPI_LAND, host);
    return here;
}

/* Containers often have a tiny /dev/shm, and touching more than it holds kills a process. */
static bool open_window(struct handoffs *handoffs, bool able) {
    const char *setting = getenv("TAKT_SHARED_MEMORY");
    uint64_t bytes = handoffs->bytes;
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_UINT64_T, MPI_SUM, handoffs->host);
    struct statvfs disk;
    able = able && bytes > 0 && !(setting && strcmp(setting, "0") == 0) &&
           statvfs("/dev/shm", &disk) == 0 && bytes < disk.f_bavail * disk.f_frsize / 4;
    if (!true_on_all(handoffs->host, able))
        return false;
    void *base = NULL;
    MPI_Comm_set_errhandler(handoffs->host, MPI_ERRORS_RETURN);
    const int result = MPI_Win_allocate_shared((MPI_Aint)handoffs->bytes + PAGE, 1, MPI_INFO_NULL,
                                               handoffs->host, (void *)&base, &handoffs->window);
    return true_on_all(handoffs->host, result == MPI_SUCCESS);
}

/* Mappings start on a page, so all ranks round a part's start alike. */
static unsigned char *buffer_at(const struct handoffs *handoffs, int rank_on_host,
                                uint64_t offset) {
    MPI_Aint size = 0;
    int unit = 0;
    unsigned char *base = NULL;
    MPI_Win_shared_query(handoffs->window, rank_on_host, &size, &unit, (void *)&base);
    return base + -(uintptr_t)base % PAGE + offset;
}

static void point_boxes(const struct handoff *handoff) {
    for (size_t i = 0; i < 2; i++)
        if (handoff->boxes[i])
            handoff->boxes[i]->bytes.items = handoff->held;
}

/* All go through their partners in rising order, so the blocking calls cannot form a cycle. */
static void take_over_boxes(struct handoffs *handoffs) {
    int me = 0;
    MPI_Comm_rank(handoffs->host, &me);
    for (size_t index = 0; index < handoffs->list.count; index++) {
        struct handoff *handoff = &handoffs->list.items[index];
        const int partner = handoff->rank_on_host;
        MPI_Sendrecv(&handoff->offsets[0], 1, MPI_UINT64_T, partner, TAG, &handoff->offsets[1], 1,
                     MPI_UINT64_T, partner, TAG, handoffs->host, MPI_STATUS_IGNORE);
        handoff->held = buffer_at(handoffs, me, handoff->offsets[0]);
        handoff->given = buffer_at(handoffs, partner, handoff->offsets[1]);
        for (size_t i = 0; i < 2; i++)
            if (handoff->boxes[i]) {
                free(handoff->boxes[i]->bytes.items);
                handoff->boxes[i]->handed = true;
            }
        point_boxes(handoff);
    }
}

struct handoffs *handoffs_open(struct exchange *exchange) {
    struct error ignored = {0}; /* messages work without us */
    struct handoffs found = {0};
    struct handoffs *handoffs = allocate(1, sizeof *handoffs, &ignored);
    MPI_Comm_split_type(exchange->team->communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                        &found.host);
    find_partners(&found, exchange, &ignored);
    if (open_window(&found, error_free(&ignored)) && handoffs) {
        *handoffs = found;
        MPI_Win_lock_all(MPI_MODE_NOCHECK, handoffs->window);
        take_over_boxes(handoffs);
        return handoffs;
    }
    MPI_Comm_free(&found.host);
    free(found.list.items);
    free(handoffs);
    return NULL;
}

void handoffs_close(struct handoffs *handoffs) {
    if (!handoffs)
        return;
    MPI_Win_unlock_all(handoffs->window);
    MPI_Win_free(&handoffs->window);
    MPI_Comm_free(&handoffs->host);
    free(handoffs->list.items);
    free(handoffs);
}

void handoffs_begin(struct handoffs *handoffs, struct exchange *exchange) {
    MPI_Win_sync(handoffs->window);
    for (size_t index = 0; index < handoffs->list.count; index++) {
        struct handoff *handoff = &handoffs->list.items[index];
        handoff->trading = (handoff->boxes[0] && handoff->boxes[0]->due) ||
                           (handoff->boxes[1] && handoff->boxes[1]->due);
        if (!handoff->trading)
            continue;
        MPI_Request *pair = exchange->requests.items + exchange->requests.count;
        exchange->requests.count += 2;
        MPI_Irecv(NULL, 0, MPI_BYTE, handoff->rank, TAG, exchange->team->communicator, &pair[0]);
        MPI_Isend(NULL, 0, MPI_BYTE, handoff->rank, TAG, exchange->team->communicator, &pair[1]);
    }
}

void handoffs_end(struct handoffs *handoffs) {
    MPI_Win_sync(handoffs->window);
    for (size_t index = 0; index < handoffs->list.count; index++) {
        struct handoff *handoff = &handoffs->list.items[index];
        if (!handoff->trading)
            continue;
        unsigned char *received = handoff->given;
        handoff->given = handoff->held;
        handoff->held = received;
        point_boxes(handoff);
    }
}
