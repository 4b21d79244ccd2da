/* What commands print, and the exit statuses. */
#ifndef TGR_CLI_OUTPUT_H
#define TGR_CLI_OUTPUT_H

#include <jansson.h>
#include <stdio.h>

#include "trackgrad/group.h"

enum {
    CLI_DONE = 0,
    CLI_FAILED = 1, /* the system failed */
    CLI_USAGE = 2,  /* bad options or input */
    CLI_DIVERGED = 3,
    CLI_NOT_CONVERGED = 4,
    CLI_SIGNALLED = 128 /* plus the signal's number, as in a shell */
};

#define CLI_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))

/* fprintf for text that may hold names from a user's files. Control characters other than line
 * ends and tabs are shown as escapes, so that they cannot drive the terminal. */
void cli_print(FILE *stream, const char *format, ...) CLI_PRINTF(2);

/* One line of a summary on standard output: a name, and its value in an aligned column. */
void cli_field(const char *name, const char *format, ...) CLI_PRINTF(2);

/* A number to `digits` significant digits, with trailing zeros but no trailing point. */
typedef struct {
    char text[32];
} cli_digits;
cli_digits cli_significant(double value, int digits);

/* The characters of UTF-8 text, for aligning it: printf pads by bytes. */
int cli_text_width(const char *text);

/* Prints the notes of a result on standard error: those about its data, and then its own. */
void cli_print_notes(const json_t *result);

/* Records a failure of a command's own, as the library would. */
void cli_set_error(tgr_error *error, tgr_status status, const char *format, ...) CLI_PRINTF(3);
#define cli_fail(error, status, ...) (cli_set_error((error), (status), __VA_ARGS__), (status))
#define cli_no_memory(error) cli_fail((error), TGR_NO_MEMORY, "out of memory")

/* Returns from the calling function if `call` fails. */
#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        tgr_status failure_ = (call);                                                              \
        if (failure_ != TGR_OK)                                                                    \
            return failure_;                                                                       \
    } while (0)

/* The exit status for `status`. Prints the error's message unless that is TGR_OK. */
int cli_exit_status(tgr_status status, const tgr_error *error);

/* The same for a status that the ranks have agreed on. Only one of them prints. */
int cli_group_exit_status(const tgr_group *group, tgr_status status, const tgr_error *error);

/* Parses JSON text that the library returned, copies it to standard output if `echo`, and frees it.
 * The caller releases `*value`. */
tgr_status cli_take_json(char *text, bool echo, json_t **value, tgr_error *error);

/* A member of a JSON object: NaN, NULL or false if it is absent or of another type. */
double cli_json_number(const json_t *object, const char *key);
const char *cli_json_string(const json_t *object, const char *key);
bool cli_json_flag(const json_t *object, const char *key);

#endif
