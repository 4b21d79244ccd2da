/* What stands above the edges of a list: titles and a header. */
#ifndef TGR_IO_EDGE_HEADING_H
#define TGR_IO_EDGE_HEADING_H

#include "base/notes.h"
#include "io/graph_table.h"

typedef struct {
    size_t first;    /* the row below the headings */
    size_t from, to; /* the columns of an edge's ends */
    size_t width;    /* the columns that a header names, if it chose the two above; else 0 */
} tgr_edge_heading;

/* With `trusting`, a row that looks like the others is an edge even if it shares no node with them.
 * Otherwise such a first row is refused, since it may be a header. */
tgr_status tgr_find_edge_heading(const tgr_graph_table *table, bool trusting, tgr_notes *notes,
                                 tgr_edge_heading *heading, tgr_error *error);

/* Whether a row repeats the last heading, as in files that were joined. */
bool tgr_repeats_heading(const tgr_graph_table *table, const tgr_edge_heading *heading, size_t row);

/* Whether one of a row's first two fields is also among those of another row. */
bool tgr_row_touches_others(const tgr_graph_table *table, size_t row);

#endif
