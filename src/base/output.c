/* Files that appear whole or not at all: write a draft, sync it, rename it. */
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"

tgr_status tgr_make_folder(const char *folder, tgr_error *error) {
    char path[PATH_MAX];
    if (!*folder || snprintf(path, sizeof path, "%s/", folder) >= (int)sizeof path)
        return tgr_fail(error, TGR_INVALID, "the output folder's name is empty or too long");
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return tgr_fail(error, TGR_SYSTEM, "cannot make the folder %s: %s", path,
                            strerror(errno));
        *slash = '/';
    }
    if (access(path, W_OK) != 0)
        return tgr_fail(error, TGR_SYSTEM, "cannot write into %s: %s", folder, strerror(errno));
    return TGR_OK;
}

static tgr_status give_up(tgr_output *output, tgr_error *error) {
    tgr_set_error(error, TGR_SYSTEM, "cannot write %s: %s", output->path, strerror(errno));
    tgr_output_discard(output);
    return TGR_SYSTEM;
}

/* Unlike realpath, this also follows a link to a file that does not exist yet. */
static bool follow_links(char path[PATH_MAX]) {
    enum { MOST_LINKS = 40 };
    for (int links = 0; links < MOST_LINKS; links++) {
        char next[PATH_MAX];
        ssize_t length = readlink(path, next, sizeof next);
        if (length < 0)
            return true;
        const char *slash = *next == '/' ? NULL : strrchr(path, '/');
        size_t kept = slash ? (size_t)(slash + 1 - path) : 0;
        if (kept + (size_t)length >= PATH_MAX)
            break;
        memcpy(path + kept, next, (size_t)length);
        path[kept + (size_t)length] = '\0';
    }
    errno = ELOOP;
    return false;
}

void tgr_copy_permissions(const char *from, const char *to) {
    static const char access_list[] = "system.posix_acl_access";
    struct stat model;
    if (stat(from, &model) != 0)
        return;
    bool same_group =
        chown(to, model.st_uid, model.st_gid) == 0 || chown(to, (uid_t)-1, model.st_gid) == 0;
    char entries[4096];
    ssize_t size = getxattr(from, access_list, entries, sizeof entries);
    if (size > 0)
        setxattr(to, access_list, entries, (size_t)size, 0);
    chmod(to, model.st_mode & (same_group ? 0777 : 0707));
}

static bool open_draft(tgr_output *output) {
    struct stat earlier;
    bool replaces = stat(output->path, &earlier) == 0;
    if (!replaces && errno != ENOENT)
        return false;
    if (replaces && !S_ISREG(earlier.st_mode)) {
        output->file = fopen(output->path, "wbe");
        return output->file != NULL;
    }
    memcpy(output->target, output->path, PATH_MAX);
    if (!follow_links(output->target))
        return false;
    if (snprintf(output->draft, PATH_MAX, "%s.%d.draft", output->target, gettid()) >= PATH_MAX) {
        *output->draft = '\0';
        errno = ENAMETOOLONG;
        return false;
    }
    unlink(output->draft); /* of a killed process that had the same id */
    int file = open(output->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
    if (file < 0)
        return false;
    tgr_copy_permissions(output->target, output->draft);
    output->file = fdopen(file, "wb");
    if (!output->file)
        close(file);
    return output->file != NULL;
}

tgr_status tgr_output_open(tgr_output *output, const char *folder, const char *name,
                           tgr_error *error) {
    *output = (tgr_output){0};
    if (folder)
        TGR_TRY(tgr_make_folder(folder, error));
    if (snprintf(output->path, PATH_MAX, "%s%s%s", folder ? folder : "", folder ? "/" : "", name) >=
        PATH_MAX)
        return tgr_fail(error, TGR_INVALID, "the path of %.200s is too long", name);
    return open_draft(output) ? TGR_OK : give_up(output, error);
}

/* Puts the draft on disk, and closes it. */
static tgr_status finish(tgr_output *output, tgr_error *error) {
    FILE *file = output->file;
    if (fflush(file) != 0 || ferror(file) || (*output->draft && fsync(fileno(file)) != 0))
        return give_up(output, error);
    fclose(file);
    output->file = NULL;
    return TGR_OK;
}

tgr_status tgr_output_place(tgr_output *output, tgr_error *error) {
    if (*output->draft && rename(output->draft, output->target) != 0)
        return tgr_fail(error, TGR_SYSTEM, "cannot write %s: %s", output->path, strerror(errno));
    *output->draft = '\0';
    return TGR_OK;
}

void tgr_sync_folder_of(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

tgr_status tgr_output_commit(tgr_output *output, tgr_error *error) {
    TGR_TRY(finish(output, error));
    tgr_status status = tgr_output_place(output, error);
    tgr_output_discard(output);
    tgr_sync_folder_of(output->target);
    return status;
}

void tgr_output_discard(tgr_output *output) {
    if (output->file)
        fclose(output->file);
    if (*output->draft)
        unlink(output->draft);
    output->file = NULL;
    *output->draft = '\0';
}

static tgr_status copy_into(tgr_output *output, const char *finished, tgr_error *error) {
    FILE *file = fopen(finished, "rbe");
    if (!file)
        return give_up(output, error);
    char block[32 << 10];
    for (size_t got = 0; !ferror(output->file) && (got = fread(block, 1, sizeof block, file));)
        fwrite(block, 1, got, output->file);
    tgr_status status = ferror(file) ? give_up(output, error) : finish(output, error);
    fclose(file);
    return status;
}

tgr_status tgr_output_adopt(tgr_output *output, const char *finished, const char *path,
                            tgr_error *error) {
    struct stat earlier;
    if (lstat(path, &earlier) == 0 && !S_ISREG(earlier.st_mode)) {
        TGR_TRY(tgr_output_open(output, NULL, path, error));
        return copy_into(output, finished, error);
    }
    output->file = NULL;
    snprintf(output->path, PATH_MAX, "%s", path);
    snprintf(output->target, PATH_MAX, "%s", path);
    snprintf(output->draft, PATH_MAX, "%s", finished);
    tgr_copy_permissions(output->target, output->draft);
    return TGR_OK;
}

tgr_status tgr_move_file(const char *finished, const char *path, tgr_error *error) {
    tgr_output output;
    TGR_TRY(tgr_output_adopt(&output, finished, path, error));
    TGR_TRY(tgr_output_place(&output, error));
    unlink(finished); /* if it was copied */
    return TGR_OK;
}
