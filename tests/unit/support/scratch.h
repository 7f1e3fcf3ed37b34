#ifndef TAKT_TESTS_SCRATCH_H
#define TAKT_TESTS_SCRATCH_H

#include <stddef.h>

/* The path of a file in memory that holds these bytes, valid until the next call. */
const char *scratch_bytes(const void *bytes, size_t count);
const char *scratch_text(const char *text);

#endif
