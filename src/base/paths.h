/* Paths, and lists of files. */
#ifndef TGR_BASE_PATHS_H
#define TGR_BASE_PATHS_H

#include <dirent.h>
#include <limits.h>

#include "trackgrad/status.h"

/* folder/name, cut short at PATH_MAX. Use as `tgr_path_in(folder, name).text`. */
typedef struct {
    char text[PATH_MAX];
} tgr_path;
tgr_path tgr_path_in(const char *folder, const char *name);

/* The names in a folder, in order. A folder that does not exist has none. */
typedef struct {
    struct dirent **entries;
    size_t count;
} tgr_listing;
tgr_status tgr_list_folder(const char *folder, tgr_listing *listing, tgr_error *error);
void tgr_listing_release(tgr_listing *listing);

/* Files that something was read from. All zeros is an empty list. The paths are absolute, so they
 * outlast a change of directory. */
typedef struct {
    char **items;
    size_t count, capacity;
    bool incomplete; /* memory ran out, which whoever relies on the list must report */
} tgr_paths;

/* Does nothing if `path` is NULL or names no file. */
void tgr_paths_add(tgr_paths *paths, const char *path);
void tgr_paths_extend(tgr_paths *paths, const tgr_paths *more);
void tgr_paths_release(tgr_paths *paths);

/* Whether two paths lead to one file, through any links. */
bool tgr_same_file(const char *one, const char *other);
bool tgr_paths_include(const tgr_paths *paths, const char *path);

#endif
