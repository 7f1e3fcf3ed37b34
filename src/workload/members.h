/* For each barrier, a set of nodes: those that arrive at it, or those that wait for it. */
#ifndef TAKT_WORKLOAD_MEMBERS_H
#define TAKT_WORKLOAD_MEMBERS_H

#include "core/memory.h"

enum { MAX_BARRIERS = 65535, MAX_WORK = 1 << 22 };

struct member_row {
    takt_node node;
    uint32_t barrier; /* MAX_BARRIERS for every one */
    uint32_t work;    /* 0 if the file does not say */
    uint32_t line;
};

struct members {
    takt_node nodes;
    uint32_t drawn; /* the size of each random set; 0 for a file */
    uint64_t key;

    /* Of a file. */
    const char *path;
    LIST(struct member_row) rows; /* by barrier, then node */
    uint32_t barriers;            /* one more than the highest that it names */
    uint32_t most_work;
    bool all_work_given;
};

/* From "all", a number, a share such as "10%" or "file:PATH", which must outlive the sets.
 * `option` names them in messages. Collective; call members_free() even after a failure. */
bool members_open(struct members *members, const char *option, const char *spec, takt_node nodes,
                  uint64_t key, takt_error *error);
void members_free(struct members *members);

/* Refuses a file that names more barriers than these, or leaves one empty. */
bool members_check(const struct members *members, uint32_t barriers, takt_error *error);

uint32_t members_size(const struct members *members, uint32_t barrier);

/* Those from index `first` on, at most BATCH, in no particular order. */
void members_list(const struct members *members, uint32_t barrier, uint32_t first, size_t count,
                  takt_node *nodes);

/* The cycles that a file gives a member to work for, or 0. */
uint32_t members_work(const struct members *members, uint32_t barrier, takt_node node);

uint64_t members_fingerprint(const struct members *members);

#endif
