/* The older rows of a run's history, in a file beside its checkpoint that only grows. So the cost
 * of a checkpoint does not grow with the run. The checkpoint says how much of the file it owns. */
#ifndef TGR_CHECKPOINT_HISTORY_FILE_H
#define TGR_CHECKPOINT_HISTORY_FILE_H

#include "checkpoint/checkpoint.h"

/* Both are whole numbers, as a checkpoint stores them. It starts as zeros. */
typedef struct {
    double rows;
    double checksum; /* of each row in turn, seeded by the one before */
} tgr_history_file;

/* Adds rows of `columns` numbers after those that `file` counts, and syncs them. Collective. */
tgr_status tgr_history_file_append(const tgr_checkpoint *checkpoint, tgr_history_file *file,
                                   const double *rows, size_t count, size_t columns,
                                   tgr_error *error);

/* Gives every rank the rows that `file` counts, to free. `*rows` is NULL if any rank's file is
 * missing or damaged. Collective. */
tgr_status tgr_history_file_read(const tgr_checkpoint *checkpoint, const tgr_history_file *file,
                                 size_t columns, double **rows, tgr_error *error);

#endif
