/* Two neighbours on one host trade buffers instead of copying them through MPI. Each writes its
 * next message into the buffer that it has just read, and whose lines its cache still holds: that
 * is several times quicker than writing over lines that the other core has. */
#ifndef TAKT_PARALLEL_HANDOFFS_H
#define TAKT_PARALLEL_HANDOFFS_H

#include "parallel/exchange.h"

/* Collective. NULL if this host has no shared memory to spare, or TAKT_SHARED_MEMORY is 0. */
struct handoffs *handoffs_open(struct exchange *exchange);
void handoffs_close(struct handoffs *handoffs);

/* Adds requests for empty messages that pass the buffers on; the end follows their completion. */
void handoffs_begin(struct handoffs *handoffs, struct exchange *exchange);
void handoffs_end(struct handoffs *handoffs);

#endif
