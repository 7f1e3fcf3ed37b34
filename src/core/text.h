/* Numbers as users type and read them. */
#ifndef TAKT_CORE_TEXT_H
#define TAKT_CORE_TEXT_H

#include "core/basics.h"
#include "core/error.h"

#include <stdio.h>
#include <string.h>

/* printf() onto the end of the string in an array, as far as it fits. */
#define text_append(array, ...)                                                                    \
    snprintf((array) + strlen(array), sizeof(array) - strlen(array), __VA_ARGS__)

/* Reads digits with an optional K, M or G (powers of 1024) and moves `*text` past them.
 * A number too big for 64 bits reads as UINT64_MAX, which every caller's limit refuses. */
bool scan_size(const char **text, uint64_t *value);

/* The same for a whole string. */
bool parse_size(const char *text, uint64_t *value);

/* Moves `*text` past `word` if it starts with it. */
bool scan_word(const char **text, const char *word);

/* Whether a file's name ends in `ending`, in any case. */
bool has_ending(const char *path, const char *ending);

/* Returned by value, so that `.text` can be an argument of printf. */
struct phrase {
    char text[40];
};

struct phrase format_bytes(double bytes);
struct phrase format_duration(double seconds);

/* A comma-separated list of names for a message, which also remembers the name that `typed`
 * most resembles. */
struct suggestions {
    const char *typed;
    const char *nearest; /* NULL if none is close */
    size_t distance;
    char names[512];
};

void suggestions_add(struct suggestions *suggestions, const char *name);

/* "did you mean 'x'?" or "choose from a, b, c", valid while `suggestions` is. */
const char *suggestions_advice(struct suggestions *suggestions);

/* The index of an option's value among `words`, which end with NULL. Otherwise refuses it: -1. */
int find_word(const char *const *words, const char *typed, const char *option, takt_error *error);

#endif
