/* The bytes of one checkpoint file. docs/checkpoints.md describes the format. */
#ifndef TGR_CHECKPOINT_CHECKPOINT_FILE_H
#define TGR_CHECKPOINT_CHECKPOINT_FILE_H

#include <xxhash.h>

#include "base/output.h"
#include "checkpoint/checkpoint.h"

/* A file that is being written or read in order. Its first failure is kept and later calls do
 * nothing, so that a rank can go on serving the others and report at the end. */
typedef struct {
    tgr_output output; /* its `file` and `path` serve reading too */
    XXH3_state_t *hash;
    int version;     /* of a file that is read */
    uint64_t unread; /* bytes */
    tgr_error failure;
} tgr_checkpoint_file;

/* Starts a draft with its header, after removing the drafts that killed runs left. */
void tgr_checkpoint_create(tgr_checkpoint_file *file, const char *folder, const char *name,
                           const json_t *header);
void tgr_checkpoint_put(tgr_checkpoint_file *file, const void *data, size_t bytes);

/* Adds the checksum and puts the draft in place, or drops it if anything failed. */
tgr_status tgr_checkpoint_commit(tgr_checkpoint_file *file, tgr_error *error);

/* Returns the header, to release. NULL without a failure means that there is no such file. */
json_t *tgr_checkpoint_open(tgr_checkpoint_file *file, const char *folder, const char *name);
void tgr_checkpoint_get(tgr_checkpoint_file *file, void *data, size_t bytes);

/* Records that the file is damaged, unless it has failed already. */
void tgr_checkpoint_damaged(tgr_checkpoint_file *file, const char *how);

/* Checks the checksum, once everything before it has been read. */
void tgr_checkpoint_verify(tgr_checkpoint_file *file);
tgr_status tgr_checkpoint_close(tgr_checkpoint_file *file, tgr_error *error);

static inline bool tgr_checkpoint_failed(const tgr_checkpoint_file *file) {
    return file->failure.status != TGR_OK;
}

#endif
