/* Files that appear whole or not at all. A file that replaces another gets its permissions, and a
 * symbolic link stays, while the file that it leads to is replaced. */
#ifndef TGR_BASE_OUTPUT_H
#define TGR_BASE_OUTPUT_H

#include <limits.h>
#include <stdio.h>

#include "trackgrad/status.h"

typedef struct {
    FILE *file; /* write here; errors are found when the output is committed */
    char path[PATH_MAX];
    char target[PATH_MAX]; /* where the links of `path` lead */
    char draft[PATH_MAX];  /* empty once in place, and for a device or pipe, which needs none */
} tgr_output;

/* Makes a folder and its missing parents. */
tgr_status tgr_make_folder(const char *folder, tgr_error *error);

/* Starts a draft of folder/name, making the folder if need be. With no folder, `name` is a path. */
tgr_status tgr_output_open(tgr_output *output, const char *folder, const char *name,
                           tgr_error *error);

/* Puts the draft on disk and then in place. On failure an earlier file stays as it was. */
tgr_status tgr_output_commit(tgr_output *output, tgr_error *error);

/* Drops the draft. Does nothing after a commit or a failed open. */
void tgr_output_discard(tgr_output *output);

/* For files that must change together. The first call makes a `finished` file, on the file system
 * of `path`, the draft of `path`; it copies the file if `path` is a link. The second only renames
 * the draft, so a full disk cannot stop it. */
tgr_status tgr_output_adopt(tgr_output *output, const char *finished, const char *path,
                            tgr_error *error);
tgr_status tgr_output_place(tgr_output *output, tgr_error *error);

/* Both calls, for one file: a rename that keeps permissions and links. */
tgr_status tgr_move_file(const char *finished, const char *path, tgr_error *error);

/* Lets the same people use `to` as `from`, and never more. Does nothing if `from` is missing. */
void tgr_copy_permissions(const char *from, const char *to);

/* A rename survives a power cut only once the folder that holds `path` is synced. */
void tgr_sync_folder_of(const char *path);

#endif
