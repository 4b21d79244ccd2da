/* Reporting failure through the caller's tgr_error. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void tgr_set_error(tgr_error *error, tgr_status status, const char *format, ...) {
    if (!error)
        return;
    char message[sizeof error->message]; /* the arguments may include the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    snprintf(error->message, sizeof error->message, "%s", message);
    error->status = status;
}
