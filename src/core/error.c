#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_set(struct error *error, enum takt_status status, const char *format, ...) {
    if (!error_free(error))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}
