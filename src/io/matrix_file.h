/* Square matrices in files. Each reader adds to `entries`, which the caller frees in any case. */
#ifndef TGR_IO_MATRIX_FILE_H
#define TGR_IO_MATRIX_FILE_H

#include "io/graph_table.h"

bool tgr_is_matrix_market(const tgr_graph_text *text);

/* Both triangles of a symmetric file are added. `*pattern` tells whether it has no values, in which
 * case each entry is 1. */
tgr_status tgr_read_matrix_market(tgr_graph_text *text, tgr_entries *entries, bool *pattern,
                                  tgr_error *error);

/* One row a line, perhaps with a title, a header and a first column of names. */
tgr_status tgr_read_dense_text(const tgr_graph_table *table, tgr_entries *entries,
                               tgr_error *error);

tgr_status tgr_read_npy_matrix(tgr_source *source, const char *path, tgr_entries *entries,
                               tgr_error *error);

/* A mixing matrix in any of those formats. */
tgr_status tgr_read_matrix(const char *path, const char *encoding, tgr_entries *entries,
                           tgr_error *error);

#endif
