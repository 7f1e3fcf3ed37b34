/* A status with its message. Functions return false or NULL and leave the reason here. */
#ifndef TAKT_CORE_ERROR_H
#define TAKT_CORE_ERROR_H

#include <stdbool.h>
#include <takt/status.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

struct error {
    enum takt_status status;
    char message[1024];
};

/* The first error stays, since later ones are usually its consequences. */
void error_set(struct error *error, enum takt_status status, const char *format, ...)
    PRINTF_LIKE(3);

static inline bool error_free(const struct error *error) {
    return error->status == TAKT_OK;
}

static inline bool error_raised(void) {
    return false;
}

/* Both yield false, for `return refuse(...)`. A message names the cause, then the remedy. */
#define refuse(error, ...) (error_set(error, TAKT_BAD_INPUT, __VA_ARGS__), error_raised())
#define machine_failure(error, ...) (error_set(error, TAKT_MACHINE, __VA_ARGS__), error_raised())

#endif
