/* Streams the nodes' state between the ranks and a checkpoint file. */
#ifndef TGR_CHECKPOINT_CHECKPOINT_ROWS_H
#define TGR_CHECKPOINT_CHECKPOINT_ROWS_H

#include "checkpoint/checkpoint_file.h"

/* Whether this rank has a file: every rank with per-rank data, and otherwise rank 0. */
static inline bool tgr_checkpoint_has_file(const tgr_checkpoint *checkpoint) {
    return checkpoint->per_rank || tgr_group_rank(checkpoint->group) == 0;
}

/* Writes or reads the rows, by ascending node and then by variable, so that a shared file does not
 * depend on where the nodes ran. A failure of the file stays in `file`. Collective. */
tgr_status tgr_checkpoint_stream_rows(const tgr_checkpoint *checkpoint, tgr_checkpoint_file *file,
                                      bool writing, tgr_error *error);

#endif
