/* An all-to-all that repeats a list of hops, such as a checkpoint's. */
#ifndef TAKT_SCHEDULE_ALLTOALL_REPLAY_H
#define TAKT_SCHEDULE_ALLTOALL_REPLAY_H

#include "core/column.h"
#include "schedule/alltoall/alltoall.h"

/* Another schedule of the same all-to-all, from the columns offset, cycle, port and wave. NULL if
 * they hold none. Within core/sharing.h's begin and end: only the builder has columns. */
struct alltoall *alltoall_replay(const struct alltoall *planned, const column_list *columns,
                                 takt_error *error);

#endif
