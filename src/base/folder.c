/* An output folder: who may write there, and how one result replaces another. */
#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file_set.h"
#include "base/memory.h"
#include "base/output.h"

typedef struct {
    char name[NAME_MAX + 1];
    struct stat seen;
} old_file;

struct tgr_folder {
    char *path;
    tgr_folder_use use;
    tgr_paths inputs;
    int lock; /* −1 if this rank does not write */
    tgr_path lock_path, drafts;
    old_file *checkpoint; /* the files of a checkpoint that the run does not resume */
    size_t checkpoint_count, checkpoint_capacity;
};

/* The lock is on a file, because NFS does not share locks on folders between hosts. It ends with
 * the process, so a file that a killed run left behind holds nobody up. */
static tgr_status lock(tgr_folder *folder, tgr_error *error) {
    char name[48];
    snprintf(name, sizeof name, ".trackgrad-lock-%d", folder->use.rank);
    folder->lock_path = tgr_path_in(folder->path, name);
    const char *path = folder->lock_path.text;
    for (;;) {
        int file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (file < 0)
            return tgr_fail(error, TGR_SYSTEM, "cannot write %s: %s", path, strerror(errno));
        /* Any other failure means a file system without locks, which must stay usable. */
        if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            close(file);
            return tgr_fail(
                error, TGR_INVALID,
                "another run is using the folder %s. Wait for it, or give another --out",
                folder->path);
        }
        struct stat held, named;
        if (fstat(file, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino) {
            folder->lock = file;
            return TGR_OK;
        }
        close(file); /* its holder has just removed it */
    }
}

static tgr_status protect_input(const tgr_folder *folder, const char *name, tgr_error *error) {
    tgr_path path = tgr_path_in(folder->path, name);
    if (tgr_may_write(folder->use.kind, name) && tgr_paths_include(&folder->inputs, path.text))
        return tgr_fail(error, TGR_INVALID,
                        "%s is an input, and the results would overwrite it. Give another --out",
                        path.text);
    return TGR_OK;
}

static tgr_status protect_checkpoint(tgr_folder *folder, const char *name, tgr_error *error) {
    const tgr_folder_use *use = &folder->use;
    tgr_checkpoint_part part = tgr_checkpoint_part_of(name);
    /* A resume tells by itself which rank's file is missing. */
    bool judged = use->resume && use->per_rank && part == TGR_RANK_STATE;
    old_file file = {0};
    if (part == TGR_NO_CHECKPOINT || judged ||
        stat(tgr_path_in(folder->path, name).text, &file.seen))
        return TGR_OK;
    if (!use->overwrite && part != TGR_CHECKPOINT_HISTORY)
        return tgr_fail(error, TGR_INVALID,
                        "%s/%s is a checkpoint that this run does not resume. Give %s--overwrite "
                        "to replace it, or another --out",
                        folder->path, name, use->could_resume ? "--resume to go on from it, " : "");
    if (!tgr_reserve(&folder->checkpoint, &folder->checkpoint_capacity,
                     folder->checkpoint_count + 1, sizeof file))
        return tgr_no_memory(error);
    snprintf(file.name, sizeof file.name, "%s", name);
    folder->checkpoint[folder->checkpoint_count++] = file;
    return TGR_OK;
}

static tgr_status protect_result(const tgr_folder *folder, tgr_error *error) {
    tgr_stored_result earlier = tgr_find_result(folder->path, folder->use.kind);
    bool foreign = earlier.report && earlier.kind != folder->use.kind;
    free(earlier.report);
    if (!foreign || folder->use.overwrite)
        return TGR_OK;
    return tgr_fail(error, TGR_INVALID,
                    "%s holds %s and the other files of 'trackgrad %s'. Give another --out, or "
                    "--overwrite to delete them",
                    folder->path, tgr_first_file(folder->path, earlier.kind),
                    tgr_command_of(earlier.kind));
}

static tgr_status take(tgr_folder *folder, tgr_error *error) {
    const tgr_folder_use *use = &folder->use;
    if (use->rank == 0 || (use->per_rank && use->writes_checkpoints)) {
        TGR_TRY(tgr_make_folder(folder->path, error));
        TGR_TRY(lock(folder, error));
    }
    tgr_listing present;
    tgr_status status = tgr_list_folder(folder->path, &present, error);
    if (folder->lock < 0) /* the folder may be on another host */
        status = TGR_OK;
    for (size_t k = 0; k < present.count && status == TGR_OK; k++)
        status = protect_input(folder, present.entries[k]->d_name, error);
    bool has_own = use->rank == 0 || use->per_rank;
    bool resumes = use->resume && tgr_holds_checkpoint(folder->path, use->per_rank, use->rank);
    for (size_t k = 0; k < present.count && status == TGR_OK && has_own && !resumes; k++)
        status = protect_checkpoint(folder, present.entries[k]->d_name, error);
    tgr_listing_release(&present);
    return status == TGR_OK && use->rank == 0 ? protect_result(folder, error) : status;
}

tgr_status tgr_folder_claim(const char *path, const tgr_folder_use *use, tgr_folder **folder,
                            tgr_error *error) {
    *folder = NULL;
    if (strlen(path) > PATH_MAX - 2 * NAME_MAX)
        return tgr_fail(error, TGR_INVALID, "the output folder's name is too long");
    tgr_folder *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    made->path = strdup(path);
    made->use = *use;
    made->lock = -1;
    made->drafts = tgr_path_in(path, ".trackgrad-drafts");
    if (use->inputs)
        tgr_paths_extend(&made->inputs, use->inputs);
    tgr_status status =
        made->path && !made->inputs.incomplete ? take(made, error) : tgr_no_memory(error);
    if (status == TGR_OK)
        *folder = made;
    else
        tgr_folder_release(made);
    return status;
}

tgr_status tgr_folder_claim_aside(const char *path, const tgr_folder_use *use, tgr_folder **folder,
                                  tgr_error *error) {
    tgr_folder_use plain = {.kind = use->kind, .inputs = use->inputs, .rank = use->rank};
    return tgr_folder_claim(tgr_path_in(path, "unfinished").text, &plain, folder, error);
}

void tgr_folder_release(tgr_folder *folder) {
    if (!folder)
        return;
    if (folder->lock >= 0) {
        unlink(folder->lock_path.text);
        close(folder->lock);
    }
    tgr_paths_release(&folder->inputs);
    free(folder->checkpoint);
    free(folder->path);
    free(folder);
}

bool tgr_folder_is(const tgr_folder *folder, const char *path) {
    return folder && (strcmp(folder->path, path) == 0 || tgr_same_file(folder->path, path));
}

tgr_status tgr_folder_begin(tgr_folder *folder, const char **drafts, tgr_error *error) {
    *drafts = folder->use.rank == 0 ? folder->drafts.text : NULL;
    if (!*drafts)
        return TGR_OK;
    tgr_remove_drafts(*drafts); /* of a run that was killed */
    TGR_TRY(tgr_make_folder(folder->path, error));
    if (mkdir(*drafts, 0700) != 0)
        return tgr_fail(error, TGR_SYSTEM, "cannot write into %s: %s", folder->path,
                        strerror(errno));
    return TGR_OK;
}

typedef struct {
    const tgr_folder *folder;
    tgr_stored_result earlier;
} replacement;

static bool is_replaced(const void *context, const char *name) {
    const replacement *change = context;
    return tgr_result_includes(&change->earlier, name) &&
           !tgr_paths_include(&change->folder->inputs,
                              tgr_path_in(change->folder->path, name).text);
}

/* Those files that the run has not written anew. */
static void remove_old_checkpoint(tgr_folder *folder) {
    for (size_t k = 0; k < folder->checkpoint_count; k++) {
        const struct stat *seen = &folder->checkpoint[k].seen;
        tgr_path path = tgr_path_in(folder->path, folder->checkpoint[k].name);
        struct stat now;
        if (stat(path.text, &now) == 0 && now.st_ino == seen->st_ino &&
            now.st_mtim.tv_sec == seen->st_mtim.tv_sec &&
            now.st_mtim.tv_nsec == seen->st_mtim.tv_nsec)
            unlink(path.text);
    }
    folder->checkpoint_count = 0;
}

tgr_status tgr_folder_finish(tgr_folder *folder, tgr_status status, tgr_error *error) {
    if (!folder)
        return status;
    if (folder->use.rank == 0) {
        replacement change = {folder, tgr_find_result(folder->path, folder->use.kind)};
        const char *drafts = folder->drafts.text;
        if (status == TGR_OK)
            status = tgr_replace_set(folder->path, drafts, tgr_first_file(drafts, folder->use.kind),
                                     is_replaced, &change, error);
        free(change.earlier.report);
        tgr_remove_drafts(drafts);
    }
    if (status == TGR_OK)
        remove_old_checkpoint(folder);
    return status;
}
