#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

bool takt_fail(takt_error *error, enum takt_status status, const char *format, ...) {
    if (!error_free(error))
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
    return false;
}

bool error_adopt(takt_error *error, const takt_error *held) {
    return error_free(held) || takt_fail(error, held->status, "%s", held->message);
}
