/* Lets one rank of each host build a structure, and the host's ranks read one copy of its arrays:
 *
 *     if (sharing_begin(error))
 *         build(&x);
 *     sharing_copy(&x, sizeof x, error);
 *     sharing_move(&x.array, x.count * sizeof *x.array, error);
 *     sharing_end(error);
 *
 * These four are collective, and are called even after an error. The building is not. */
#ifndef TAKT_CORE_SHARING_H
#define TAKT_CORE_SHARING_H

#include "core/memory.h"

/* The transport, which knows the ranks. */
struct sharing {
    bool (*agree)(struct sharing *self, takt_error *error);
    bool (*begin)(struct sharing *self, takt_error *error);
    bool (*copy)(struct sharing *self, void *value, size_t bytes, takt_error *error);
    void (*move)(struct sharing *self, void **array, size_t bytes, takt_error *error);
    void (*end)(struct sharing *self, takt_error *error);
    bool (*owns)(const struct sharing *self, const void *array);
};

/* For this thread, until the next call. With NULL, every rank builds, and keeps its own arrays.
 * Returns the one that it replaces. */
struct sharing *sharing_enter(struct sharing *sharing);

/* Collective, for steps on the way to a building, which no rank may leave alone: all then have the
 * same error. */
bool sharing_agree(takt_error *error);

/* Likewise. Each rank gets zeroed bytes of its own, or all get NULL. */
void *sharing_allocate(size_t bytes, takt_error *error);

/* Returns whether this rank is to build; after an error, none is. */
bool sharing_begin(takt_error *error);

/* Gives the builder's bytes to the others, unless one of them has an error. They may be an array
 * that was moved, and that a later building has changed. */
bool sharing_copy(void *value, size_t bytes, takt_error *error);

/* For a pointer that has been copied, and came from allocate() or is NULL: points it at the host's
 * copy of the array, which only a builder may change. After an error, only the builder has an
 * array. */
void sharing_move(void *array_address, size_t bytes, takt_error *error);
#define sharing_move_list(list, error)                                                             \
    sharing_move(&(list)->items, (list)->count * sizeof *(list)->items, error)

/* Copies the pointer, and then moves its `count` items. */
#define sharing_pass(pointer, count, error)                                                        \
    (sharing_copy(pointer, sizeof *(pointer), error),                                              \
     sharing_move(pointer, (size_t)(count) * sizeof **(pointer), error))

/* All ranks then have the same error. */
bool sharing_end(takt_error *error);

/* free(), for an array that may have been moved. Not collective. */
void sharing_free(void *array);

#endif
