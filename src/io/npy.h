/* NumPy's .npy format. */
#ifndef TGR_IO_NPY_H
#define TGR_IO_NPY_H

#include <stdio.h>

#include "data/table.h"
#include "io/source.h"

#define TGR_NPY_MAGIC "\x93NUMPY"

/* Reads a 2-D array of any real, integer or boolean type, in either order, as a dense table. */
tgr_status tgr_npy_parse(tgr_source *source, const char *path, tgr_precision precision,
                         tgr_table *table, tgr_error *error);

/* Writes the header of a rows × columns array. Its values follow, row after row. */
void tgr_npy_write_header(FILE *file, size_t rows, size_t columns, tgr_precision precision);

#endif
