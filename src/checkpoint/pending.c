/* Replacing the files of several ranks together.
 *
 * A rank first writes its new file under a second name, where it is pending. It replaces the old
 * one only when all ranks have written theirs. A stamp tells which files belong together. */
#include "checkpoint/pending.h"

#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "checkpoint/checkpoint_file.h"

tgr_file_name tgr_checkpoint_name(const tgr_checkpoint *checkpoint, const char *ending) {
    tgr_file_name name;
    if (checkpoint->per_rank)
        snprintf(name.text, sizeof name.text, "checkpoint-%d.%s", tgr_group_rank(checkpoint->group),
                 ending);
    else
        snprintf(name.text, sizeof name.text, "checkpoint.%s", ending);
    return name;
}

tgr_path tgr_checkpoint_path(const tgr_checkpoint *checkpoint, const char *ending) {
    return tgr_path_in(checkpoint->folder, tgr_checkpoint_name(checkpoint, ending).text);
}

/* A number in the header of this rank's file; −1 if that is missing or damaged. */
static double peek(const tgr_checkpoint *checkpoint, const char *ending, const char *name) {
    tgr_checkpoint_file file;
    json_t *header = tgr_checkpoint_open(&file, checkpoint->folder,
                                         tgr_checkpoint_name(checkpoint, ending).text);
    double number = header ? json_number_value(json_object_get(header, name)) : -1;
    json_decref(header);
    tgr_checkpoint_close(&file, NULL);
    return number;
}

static tgr_status promote(const tgr_checkpoint *checkpoint, tgr_error *error) {
    return tgr_move_file(tgr_checkpoint_path(checkpoint, "next").text,
                         tgr_checkpoint_path(checkpoint, "bin").text, error);
}

tgr_status tgr_checkpoint_settle(const tgr_checkpoint *checkpoint, tgr_error *error) {
    if (!checkpoint->per_rank)
        return TGR_OK;
    double pending = peek(checkpoint, "next", "stamp");
    double newest = pending >= 0 ? pending : peek(checkpoint, "bin", "stamp");
    bool complete = false;
    TGR_TRY(tgr_group_all_same(checkpoint->group, newest, &complete, error));
    tgr_status status = complete && pending >= 0 ? promote(checkpoint, error) : TGR_OK;
    return tgr_group_agree(checkpoint->group, status, error);
}

tgr_held_checkpoints tgr_checkpoints_held(const char *folder) {
    tgr_checkpoint own = {.folder = folder, .per_rank = true};
    if (!folder)
        return (tgr_held_checkpoints){-1, -1};
    return (tgr_held_checkpoints){(int64_t)peek(&own, "bin", "iteration"),
                                  (int64_t)peek(&own, "next", "iteration")};
}

tgr_status tgr_checkpoints_keep(const char *folder, int64_t iteration, tgr_error *error) {
    tgr_checkpoint own = {.folder = folder, .per_rank = true};
    tgr_held_checkpoints held = tgr_checkpoints_held(folder);
    if (iteration >= 0 && held.pending == iteration)
        return promote(&own, error);
    if (iteration >= 0 && held.settled != iteration)
        return tgr_fail(error, TGR_INVALID,
                        "another site's checkpoint is of iteration %lld, which %s does not have. "
                        "Give each site the --out that it had, or any site --overwrite to start "
                        "from the beginning",
                        (long long)iteration, folder);
    unlink(tgr_checkpoint_path(&own, "next").text);
    if (iteration < 0) {
        unlink(tgr_checkpoint_path(&own, "bin").text);
        unlink(tgr_checkpoint_path(&own, "history").text);
    }
    return TGR_OK;
}
