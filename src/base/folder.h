/* An output folder. It holds one result, which is a set of files, and is written by one run at a
 * time:
 *
 *     tgr_folder_claim(path, &use, &folder, error);    before the work, to fail early
 *     tgr_folder_begin(folder, &drafts, error);          then write the files into `drafts`
 *     tgr_folder_finish(folder, status, error);          they replace the earlier result
 *     tgr_folder_release(folder);
 *
 * Checkpoints are written straight into the claimed folder. Files of other names are left alone. */
#ifndef TGR_BASE_FOLDER_H
#define TGR_BASE_FOLDER_H

#include "base/folder_contents.h"
#include "base/paths.h"

typedef struct tgr_folder tgr_folder;

typedef struct {
    tgr_result_kind kind;
    const tgr_paths *inputs; /* the files that the run read; may be NULL */
    bool overwrite;          /* a checkpoint, or a result of another kind, may be replaced */
    bool resume;
    bool could_resume; /* the option --resume is open to the user, and was not given */
    int rank;          /* only rank 0 writes the result */
    bool per_rank;     /* each rank has a checkpoint of its own */
    bool writes_checkpoints;
} tgr_folder_use;

/* Makes and locks the folder, unless this rank will not write there. Refuses one that is in use, or
 * in which the run would destroy an input, a checkpoint that it does not resume, or a result of
 * another kind. A refusal changes no file. */
tgr_status tgr_folder_claim(const char *path, const tgr_folder_use *use, tgr_folder **folder,
                            tgr_error *error);
void tgr_folder_release(tgr_folder *folder);

/* The folder `unfinished` within `path`, for a result that must not replace a better one. */
tgr_status tgr_folder_claim_aside(const char *path, const tgr_folder_use *use, tgr_folder **folder,
                                  tgr_error *error);

/* Whether the folder was claimed, and is the one that `path` leads to. */
bool tgr_folder_is(const tgr_folder *folder, const char *path);

/* Starts a result. `*drafts` is an empty private folder, or NULL on a rank other than 0. */
tgr_status tgr_folder_begin(tgr_folder *folder, const char **drafts, tgr_error *error);

/* If `status` is TGR_OK, the drafts replace the earlier result. Otherwise, or if they cannot all be
 * written, they are dropped and the earlier result stays whole. Returns the first failure.
 * `folder` may be NULL after a failure. */
tgr_status tgr_folder_finish(tgr_folder *folder, tgr_status status, tgr_error *error);

#endif
