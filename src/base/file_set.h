/* Replacing one set of files in a folder by another. */
#ifndef TGR_BASE_FILE_SET_H
#define TGR_BASE_FILE_SET_H

#include "base/paths.h"

/* Says whether a file of the folder belongs to the earlier set. */
typedef bool tgr_membership(const void *context, const char *name);

/* Moves the files of `drafts`, which lies within `folder`, into `folder`, and removes what else
 * `is_earlier` claims. If a file cannot be written, nothing changes.
 *
 * No call renames several files at once. So the earlier files go before any new one comes, except
 * the one called `main`, which is swapped in between. Whenever the process is killed, the folder
 * thus has files of only one set, and always a `main` if it had one. */
tgr_status tgr_replace_set(const char *folder, const char *drafts, const char *main,
                           tgr_membership *is_earlier, const void *context, tgr_error *error);

/* Removes a folder of drafts, if it exists. */
void tgr_remove_drafts(const char *drafts);

#endif
