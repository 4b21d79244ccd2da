/* The lines of a table that are not rows: comments, empty lines and a footer. */
#ifndef TGR_IO_CSV_LINES_H
#define TGR_IO_CSV_LINES_H

#include "io/csv_dialect.h"

/* A footer is sought within this many bytes of a file's end. */
enum { TGR_FOOTER_BYTES = 8 << 10 };

/* Whether a line that starts with '#' is a comment. It is a row if it fits the table. */
bool tgr_csv_is_remark(const tgr_csv_dialect *dialect, char *line, const char *end);

/* The line at which the text below the table starts, or `end`. `at` is the start of a row, and
 * `end` that of the file. */
const char *tgr_csv_find_footer(const tgr_csv_dialect *dialect, char *at, const char *end);

#endif
