/* A status with its message. Functions return false or NULL and leave the reason here. */
#ifndef TAKT_CORE_ERROR_H
#define TAKT_CORE_ERROR_H

#include <stdbool.h>
#include <takt/status.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

static inline bool error_free(const takt_error *error) {
    return error->status == TAKT_OK;
}

/* Raises an error that was kept apart. True if there was none. */
bool error_adopt(takt_error *error, const takt_error *held);

/* Unlike takt_fail(), this shows the analyser its value. */
static inline bool error_raised(void) {
    return false;
}

/* Both yield false, for `return refuse(...)`. A message names the cause, then the remedy. */
#define refuse(error, ...) (takt_fail(error, TAKT_BAD_INPUT, __VA_ARGS__), error_raised())
#define machine_failure(error, ...) (takt_fail(error, TAKT_MACHINE, __VA_ARGS__), error_raised())

#endif
