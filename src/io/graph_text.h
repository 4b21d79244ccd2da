/* What the readers of graphs and matrices share: a file's text, and what its fields mean. */
#ifndef TGR_IO_GRAPH_TEXT_H
#define TGR_IO_GRAPH_TEXT_H

#include "base/error.h"
#include "io/source.h"
#include "network/matrix.h"

enum { TGR_MOST_GRAPH_BYTES = 256 << 20, TGR_MOST_ID_BYTES = 1000 };

/* A whole file in memory, as UTF-8. Readers may write into it. */
typedef struct {
    const char *path;
    char *bytes;
    char *rest;  /* what is still unread, up to a NUL */
    size_t line; /* of what was read last, from 1 */
} tgr_graph_text;

/* Refuses the file, naming it and the line. */
#define tgr_refuse_line(text, error, format, ...)                                                  \
    tgr_fail((error), TGR_INVALID, "%s, line %zu: " format, (text)->path, (text)->line,            \
             ##__VA_ARGS__)

/* Refuses a count of nodes that is past the limit, or far past what `edges` edges can touch. A few
 * bytes could otherwise cost a gigabyte. */
tgr_status tgr_check_node_count(const tgr_graph_text *text, int64_t nodes, int64_t edges,
                                tgr_error *error);

/* The caller frees text->bytes, also on failure. */
tgr_status tgr_graph_text_read(tgr_source *source, const char *path, const char *encoding,
                               tgr_graph_text *text, tgr_error *error);

/* Whether the text starts with a spreadsheet's error value, such as #REF! or #N/A. */
bool tgr_is_error_value(const char *text);

bool tgr_is_digits(const char *field);

/* Whether a field is a finite number: with a decimal point or comma, or a fraction such as 1/3. */
bool tgr_field_number(const char *field, double *value);

/* Whether a field is a whole number, perhaps written as 3.0e+00. */
bool tgr_field_integer(const char *field, int64_t *value);

#endif
