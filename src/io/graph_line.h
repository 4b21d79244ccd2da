/* Cutting a line of a graph or matrix file into fields. The text is never changed. */
#ifndef TGR_IO_GRAPH_LINE_H
#define TGR_IO_GRAPH_LINE_H

#include "trackgrad/status.h"

/* How a file's lines are written. Every line is cut by the same rule. */
typedef struct {
    char separator;  /* ' ' stands for any run of blanks */
    bool bracketed;  /* lines are printed rows, such as "(0, 1)," */
    bool colon_head; /* a colon may end the first field, as in "7: 8 9" */
} tgr_graph_dialect;

typedef struct {
    const char *at, *end; /* what is left of the line */
    const char *next;     /* the start of the line after it */
    size_t fields;        /* taken so far */
    bool has_attributes;  /* it ended at a `{...}` */
    bool bad_quote;       /* a quoted field does not end where it should */
    bool spans_lines;     /* set this to let a quoted field hold line breaks */
    size_t breaks;        /* that such fields held */
} tgr_line;

typedef struct {
    const char *text;
    size_t length;
    bool quoted; /* then each quote within it is still doubled */
} tgr_line_field;

/* The line that starts at `start`, in a text that ends in a NUL. */
tgr_line tgr_line_at(const char *start);

bool tgr_line_is_blank(const tgr_line *line);
bool tgr_line_is_comment(const tgr_line *line);

/* Drops the brackets around a printed row, and says whether it is one. */
bool tgr_line_unwrap(tgr_line *line);

/* The next field, without blanks or quotes around it. A tuple such as "(0, 1)" is one field.
 * Returns false at the end of the line, at a comment, or at the attributes. */
bool tgr_line_next_field(tgr_line *line, const tgr_graph_dialect *dialect, tgr_line_field *field);

#endif
