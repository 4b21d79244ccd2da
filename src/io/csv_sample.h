/* The first rows of a table, split at the separator that suits them. */
#ifndef TGR_IO_CSV_SAMPLE_H
#define TGR_IO_CSV_SAMPLE_H

#include "data/cell.h"
#include "io/csv_cell.h"

enum { TGR_SAMPLE_ROWS = 100 };

typedef struct {
    char *start;
    size_t line;
    size_t cells, filled;
    size_t width;  /* up to its last filled cell */
    char *comment; /* the text of a comment on the line before, or NULL */
} tgr_csv_row;

typedef struct {
    char separator;
    const char *end;
    tgr_csv_row rows[TGR_SAMPLE_ROWS];
    size_t count;
    size_t usual_cells, agreeing; /* the commonest number of cells, and the rows that have it */
    size_t width;                 /* the largest among those rows */
} tgr_csv_sample;

/* Widens the window until it shows enough rows to judge by, and chooses the separator. */
tgr_status tgr_csv_take_sample(tgr_text_window *window, tgr_csv_sample *s, tgr_error *error);

/* The cell or the row at `*at`, which moves past it. `*line` counts the lines. */
tgr_csv_cell tgr_csv_next_trimmed(const tgr_csv_sample *s, char **at);
tgr_csv_row tgr_csv_measure_row(const tgr_csv_sample *s, char **at, size_t *line);

/* TGR_CELL_NUMBER, TGR_CELL_WORD or TGR_CELL_MISSING. A date is a word, since it can name a column.
 */
tgr_cell_kind tgr_csv_classify(tgr_csv_cell cell, double *value);

#endif
