/* Telling which files of a folder are a result or a checkpoint. No index is kept: the names and the
 * report say it, also in a folder that was copied in part or written by an earlier version. */
#ifndef TGR_BASE_FOLDER_CONTENTS_H
#define TGR_BASE_FOLDER_CONTENTS_H

#include "trackgrad/status.h"

typedef enum { TGR_BY_TRAIN, TGR_BY_COMPARE, TGR_BY_NETWORK, TGR_BY_REPRODUCE } tgr_result_kind;

const char *tgr_command_of(tgr_result_kind kind);

/* The most valuable file of that kind that the folder holds, the report apart; or NULL. */
const char *tgr_first_file(const char *folder, tgr_result_kind kind);

/* Whether a run of that kind may replace or remove a file of this name. */
bool tgr_may_write(tgr_result_kind kind, const char *name);

typedef struct {
    tgr_result_kind kind;
    char *report; /* its text, to free; NULL if there is no result */
} tgr_stored_result;

/* Where the files leave the kind open, it is `expected`. */
tgr_stored_result tgr_find_result(const char *folder, tgr_result_kind expected);
bool tgr_result_includes(const tgr_stored_result *result, const char *name);

typedef enum {
    TGR_NO_CHECKPOINT,
    TGR_SHARED_STATE,
    TGR_RANK_STATE,
    TGR_CHECKPOINT_HISTORY /* of no use without its state */
} tgr_checkpoint_part;

tgr_checkpoint_part tgr_checkpoint_part_of(const char *name);
bool tgr_holds_checkpoint(const char *folder, bool per_rank, int rank);

#endif
