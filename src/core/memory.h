/* Checked allocation, growing lists, and what memory the machine can still give. */
#ifndef TAKT_CORE_MEMORY_H
#define TAKT_CORE_MEMORY_H

#include "core/basics.h"
#include "core/error.h"

#include <stdlib.h>
#include <string.h>

/* Zeroed, and released with free(). Pages cost nothing until they are touched. */
void *allocate(size_t count, size_t size, takt_error *error);

enum { HUGE_PAGE = 2 << 20 };

/* As allocate(), on huge pages as far as they fit, for an array that is accessed at random. */
void *allocate_huge(size_t bytes, takt_error *error);

/* For big arrays that hot loops go through: zeroed, page-aligned, on huge pages where the
 * system has them. Released with release_pages() and the same size. */
void *allocate_pages(size_t bytes, takt_error *error);
/* The same without asking for huge pages, for room that is mostly never touched. calloc() would
 * clear all of it when a process asks for the second time. */
void *allocate_sparse(size_t bytes, takt_error *error);
void release_pages(void *pages, size_t bytes);

/* Zeroes memory that is this process's own, and gives its whole pages back until they are touched.
 */
void memory_clear(void *start, size_t bytes);

/* A list starts zeroed and ends with free(list.items). */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

bool list_grow(void *items_address, size_t *capacity, size_t needed, size_t size,
               takt_error *error);

/* Makes room for `extra` more items. */
#define list_reserve(list, extra, error)                                                           \
    ((list)->count + (extra) <= (list)->capacity ||                                                \
     list_grow(&(list)->items, &(list)->capacity, (list)->count + (extra), sizeof *(list)->items,  \
               error))

/* Gives an empty list room on huge pages, which are much quicker to fill for the first time. */
#define list_start_huge(list, room, error)                                                         \
    ((list)->items = allocate_huge((room) * sizeof *(list)->items, error),                         \
     (list)->capacity = (list)->items ? (room) : 0)

#define list_push(list, item, error)                                                               \
    (list_reserve(list, 1, error) && ((list)->items[(list)->count++] = (item), true))

typedef LIST(unsigned char) byte_list;

/* Inline, so that a record of a known size is copied without a call. */
static inline bool bytes_append(byte_list *list, const void *bytes, size_t count,
                                takt_error *error) {
    if (count == 0)
        return true;
    if (!list_reserve(list, count, error))
        return false;
    memcpy(list->items + list->count, bytes, count);
    list->count += count;
    return true;
}

/* Bytes that the processes of this job may still take on this host, all together: the least
 * that is left of the host's memory and of any control group's limit. */
uint64_t memory_available_on_host(void);

/* The same, from the folders proc and sys under `root`. */
uint64_t memory_available_under(const char *root);

/* Bytes that this process may still take under its own limits (ulimit -v). */
uint64_t memory_available_to_process(void);

/* Fails unless this process can take `bytes` more for a `task` such as "planning for" a `subject`.
 */
bool memory_check(double bytes, const char *task, const char *subject, const char *remedy,
                  takt_error *error);

/* Resident bytes of this process: now, and at most so far. */
uint64_t memory_rss(void);
uint64_t memory_peak_rss(void);

#endif
