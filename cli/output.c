/* What commands print, and the exit statuses. */
#include "output.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>

#include "progress.h"

static void print_escaped(FILE *stream, const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        return;
    cli_progress_clear();
    const unsigned char *start = (const unsigned char *)text, *at = start;
    for (; *at; at++) {
        bool c0 = (*at < 0x20 && *at != '\n' && *at != '\t') || *at == 0x7f;
        bool c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0; /* U+0080 to U+009F */
        if (c0 || c1) {
            fwrite(start, 1, at - start, stream);
            at += c1;
            fprintf(stream, "\\x%02x", *at);
            start = at + 1;
        }
    }
    fwrite(start, 1, at - start, stream);
    free(text);
}

void cli_print(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stream, format, arguments);
    va_end(arguments);
}

void cli_field(const char *name, const char *format, ...) {
    cli_print(stdout, "%-15s ", name);
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stdout, format, arguments);
    va_end(arguments);
    putchar('\n');
}

cli_digits cli_significant(double value, int digits) {
    cli_digits number;
    int length = snprintf(number.text, sizeof number.text, "%#.*g", digits, value);
    if (number.text[length - 1] == '.')
        number.text[length - 1] = '\0';
    return number;
}

int cli_text_width(const char *text) {
    int count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80; /* not a continuation byte of UTF-8 */
    return count;
}

static void print_own_notes(const json_t *object) {
    const json_t *notes = json_object_get(object, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        cli_print(stderr, "note: %s\n", json_string_value(json_array_get(notes, i)));
}

void cli_print_notes(const json_t *result) {
    fflush(stdout);
    print_own_notes(json_object_get(result, "data"));
    print_own_notes(result);
}

void cli_set_error(tgr_error *error, tgr_status status, const char *format, ...) {
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

int cli_group_exit_status(const tgr_group *group, tgr_status status, const tgr_error *error) {
    if (status == TGR_OK)
        return CLI_DONE;
    if (tgr_group_speaks(group))
        cli_print(stderr, "trackgrad: %s\n", error->message);
    else if (tgr_group_withheld(group))
        cli_print(stderr, "%s\n", error->message);
    return status == TGR_INVALID ? CLI_USAGE : CLI_FAILED;
}

int cli_exit_status(tgr_status status, const tgr_error *error) {
    return cli_group_exit_status(NULL, status, error);
}

tgr_status cli_take_json(char *text, bool echo, json_t **value, tgr_error *error) {
    *value = json_loads(text, 0, NULL);
    cli_progress_clear();
    if (*value && echo)
        puts(text);
    tgr_text_free(text);
    return *value ? TGR_OK : cli_no_memory(error);
}

double cli_json_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *cli_json_string(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

bool cli_json_flag(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}
