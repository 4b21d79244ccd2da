/* The names of a checkpoint's files, and replacing those of several ranks together. */
#ifndef TGR_CHECKPOINT_PENDING_H
#define TGR_CHECKPOINT_PENDING_H

#include "base/paths.h"
#include "checkpoint/checkpoint.h"

/* This rank's file with an ending: "bin" for the checkpoint, "next" for a pending one, or
 * "history". */
typedef struct {
    char text[48];
} tgr_file_name;
tgr_file_name tgr_checkpoint_name(const tgr_checkpoint *checkpoint, const char *ending);
tgr_path tgr_checkpoint_path(const tgr_checkpoint *checkpoint, const char *ending);

/* Puts the pending files in place if every rank has its new file, under either name. This also
 * completes a change that a kill cut short. A shared file is never pending. Collective. */
tgr_status tgr_checkpoint_settle(const tgr_checkpoint *checkpoint, tgr_error *error);

#endif
