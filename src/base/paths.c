/* Paths, and lists of files. */
#include "base/paths.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"

tgr_path tgr_path_in(const char *folder, const char *name) {
    tgr_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static int is_no_dot(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

tgr_status tgr_list_folder(const char *folder, tgr_listing *listing, tgr_error *error) {
    *listing = (tgr_listing){0};
    int count = scandir(folder, &listing->entries, is_no_dot, versionsort);
    if (count < 0 && errno != ENOENT)
        return tgr_fail(error, TGR_SYSTEM, "cannot read the folder %s: %s", folder,
                        strerror(errno));
    listing->count = (size_t)TGR_MAX(count, 0);
    return TGR_OK;
}

void tgr_listing_release(tgr_listing *listing) {
    for (size_t k = 0; k < listing->count; k++)
        free(listing->entries[k]);
    free(listing->entries);
    *listing = (tgr_listing){0};
}

void tgr_paths_add(tgr_paths *paths, const char *path) {
    char *absolute = path ? realpath(path, NULL) : NULL;
    if (!absolute) {
        paths->incomplete |= path && errno == ENOMEM;
    } else if (tgr_reserve(&paths->items, &paths->capacity, paths->count + 1, sizeof(char *))) {
        paths->items[paths->count++] = absolute;
    } else {
        paths->incomplete = true;
        free(absolute);
    }
}

void tgr_paths_extend(tgr_paths *paths, const tgr_paths *more) {
    for (size_t k = 0; k < more->count; k++)
        tgr_paths_add(paths, more->items[k]);
    paths->incomplete |= more->incomplete;
}

void tgr_paths_release(tgr_paths *paths) {
    for (size_t k = 0; k < paths->count; k++)
        free(paths->items[k]);
    free(paths->items);
    *paths = (tgr_paths){0};
}

bool tgr_same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool tgr_paths_include(const tgr_paths *paths, const char *path) {
    for (size_t k = 0; k < paths->count; k++)
        if (tgr_same_file(paths->items[k], path))
            return true;
    return false;
}
