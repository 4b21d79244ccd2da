/* Checkpoints: versioned, checksummed and atomic. */
#ifndef TGR_CHECKPOINT_CHECKPOINT_H
#define TGR_CHECKPOINT_CHECKPOINT_H

#include <jansson.h>

#include "comm/collectives.h"

enum { TGR_CHECKPOINT_VERSION = 2 };

/* Named numbers of the solver's, which are the same on every rank. */
typedef struct {
    const char *name;
    double *values;
    size_t count;
} tgr_section;

/* Where a checkpoint lies, and how to reach the nodes' state that it holds. */
typedef struct {
    const char *folder;
    tgr_group *group;
    bool per_rank; /* the data is per rank, so no file system is shared */
    bool lagging;  /* for a site of a study: the new file stays pending until the next is written */
    json_t *identity; /* names to strings: all that must not change between writing and reading */
    int32_t nodes, local_count;
    const int32_t *local_node; /* the numbers of this rank's nodes */
    int variables;
    size_t row_bytes;
    void *(*row)(void *context, int variable, int32_t local_index);
    void *context;
} tgr_checkpoint;

/* Collective. A failure or a kill at any moment leaves the earlier checkpoint readable. */
tgr_status tgr_checkpoint_write(const tgr_checkpoint *checkpoint, int64_t iteration,
                                const tgr_section *sections, size_t count, tgr_error *error);

/* The sites of a study write their checkpoints without waiting for each other. But all take part in
 * a sum between one checkpoint and the next, so no site is more than one ahead. Each keeps its last
 * two, and so all have one in common.
 *
 * The iterations of the two in a site's folder, which may be NULL; −1 for one that is missing. */
typedef struct {
    int64_t settled, pending;
} tgr_held_checkpoints;
tgr_held_checkpoints tgr_checkpoints_held(const char *folder);

/* Removes all of them but that of `iteration`, which may be −1. Fails if that one is missing. */
tgr_status tgr_checkpoints_keep(const char *folder, int64_t iteration, tgr_error *error);

/* The format version of the checkpoint in the folder; 0 if there is none that can be read.
 * Collective. */
tgr_status tgr_checkpoint_version(const tgr_checkpoint *checkpoint, int *version, tgr_error *error);

/* Fills the rows, and the `values` (to free) and `count` of each section that the caller named.
 * One that the file lacks has a count of 0.
 * `*iteration` is −1 if the folder holds no checkpoint. A corrupt one, or one whose identity
 * differs, is refused with the reason. Collective. */
tgr_status tgr_checkpoint_read(const tgr_checkpoint *checkpoint, int64_t *iteration,
                               tgr_section *sections, size_t count, tgr_error *error);

#endif
