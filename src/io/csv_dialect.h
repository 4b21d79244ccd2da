/* How a table was saved as text: its separator, and where its header and rows are. */
#ifndef TGR_IO_CSV_DIALECT_H
#define TGR_IO_CSV_DIALECT_H

#include "io/csv_cell.h"
#include "io/data_readers.h"

typedef struct {
    char separator;
    size_t width;
    size_t needed; /* the cells that a row must have; the others were empty in the first rows */
    bool header;
    bool row_names; /* the header has no cell for the first column, as R writes it */
    bool *numeric;  /* per column: the first rows have more numbers than words there */
} tgr_csv_dialect;

/* Judges by the first rows, and leaves the window at the header or else above the first row. The
 * caller frees `numeric`, also after a failure. */
tgr_status tgr_csv_sniff(tgr_text_window *window, const tgr_recipe *recipe, tgr_part *part,
                         tgr_csv_dialect *dialect, tgr_error *error);

#endif
