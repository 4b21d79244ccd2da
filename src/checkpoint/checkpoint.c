/* What a checkpoint holds, and how the ranks write and read one together.
 *
 * With shared data there is one file, on rank 0. With per-rank data each rank has its own, and
 * checkpoint/pending.h replaces those together. */
#include "checkpoint/checkpoint.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "checkpoint/checkpoint_rows.h"
#include "checkpoint/pending.h"

/* What the rows' meaning depends on. A rank's own file also depends on which nodes it runs. */
static json_t *describe_layout(const tgr_checkpoint *checkpoint) {
    uint64_t placement = 0;
    for (int32_t k = 0; checkpoint->per_rank && k < checkpoint->local_count; k++)
        placement += XXH3_64bits(&checkpoint->local_node[k], sizeof(int32_t));
    return json_pack("{s:i, s:i, s:i, s:I, s:I}", "ranks",
                     checkpoint->per_rank ? tgr_group_size(checkpoint->group) : 0, "nodes",
                     checkpoint->nodes, "variables", checkpoint->variables, "row_bytes",
                     (json_int_t)checkpoint->row_bytes, "placement", (json_int_t)(placement >> 12));
}

static json_t *make_header(const tgr_checkpoint *checkpoint, int64_t iteration, double stamp,
                           const tgr_section *sections, size_t count) {
    json_t *sizes = json_object();
    for (size_t k = 0; k < count; k++)
        if (json_object_set_new(sizes, sections[k].name,
                                json_integer((json_int_t)sections[k].count)) != 0) {
            json_decref(sizes);
            return NULL;
        }
    return json_pack("{s:I, s:I, s:O, s:o, s:o}", "iteration", (json_int_t)iteration, "stamp",
                     (json_int_t)stamp, "identity", checkpoint->identity, "layout",
                     describe_layout(checkpoint), "sections", sizes);
}

/* A number below 2⁵² that no other set of per-rank files has. */
static tgr_status draw_stamp(const tgr_checkpoint *checkpoint, double *stamp, tgr_error *error) {
    uint64_t bits = 0;
    if (!checkpoint->per_rank)
        return TGR_OK;
    if (tgr_group_rank(checkpoint->group) == 0 && getrandom(&bits, sizeof bits, 0) < 0)
        return tgr_fail(error, TGR_SYSTEM,
                        "cannot draw the random number that marks a set of checkpoints: %s",
                        strerror(errno));
    *stamp = (double)(bits >> 12);
    return tgr_group_broadcast(checkpoint->group, stamp, sizeof *stamp, error);
}

tgr_status tgr_checkpoint_write(const tgr_checkpoint *checkpoint, int64_t iteration,
                                const tgr_section *sections, size_t count, tgr_error *error) {
    double stamp = 0;
    TGR_TRY(tgr_checkpoint_settle(checkpoint, error));
    TGR_TRY(draw_stamp(checkpoint, &stamp, error));
    bool has_file = tgr_checkpoint_has_file(checkpoint);
    tgr_checkpoint_file file = {0};
    if (has_file) {
        json_t *header = make_header(checkpoint, iteration, stamp, sections, count);
        tgr_checkpoint_create(
            &file, checkpoint->folder,
            tgr_checkpoint_name(checkpoint, checkpoint->per_rank ? "next" : "bin").text, header);
        json_decref(header);
        tgr_copy_permissions(tgr_checkpoint_path(checkpoint, "bin").text,
                             file.output.draft); /* a pending file is as private as the last */
        for (size_t k = 0; k < count; k++)
            tgr_checkpoint_put(&file, sections[k].values, sections[k].count * sizeof(double));
    }
    tgr_checkpoint_stream_rows(checkpoint, &file, true, &file.failure);
    tgr_status status =
        has_file ? tgr_checkpoint_commit(&file, error) : tgr_checkpoint_close(&file, error);
    TGR_TRY(tgr_group_agree(checkpoint->group, status, error));
    return checkpoint->lagging ? TGR_OK : tgr_checkpoint_settle(checkpoint, error);
}

static void require_same(tgr_checkpoint_file *file, json_t *then, json_t *now) {
    const char *name = tgr_checkpoint_failed(file) ? NULL : tgr_json_difference(now, then);
    if (!name)
        return;
    char *old = json_dumps(json_object_get(then, name), JSON_ENCODE_ANY);
    char *new = json_dumps(json_object_get(now, name), JSON_ENCODE_ANY);
    tgr_set_error(&file->failure, TGR_INVALID,
                  "cannot resume from %s: %s was %.200s, and is now %.200s. Use the same data and "
                  "settings, or start again with --overwrite and no --resume",
                  file->output.path, name, old ? old : "not set", new ? new : "not set");
    free(old);
    free(new);
}

/* Reads every section in the file's order, and keeps those that the caller named. */
static void read_sections(tgr_checkpoint_file *file, json_t *sizes, tgr_section *sections,
                          size_t count) {
    const char *name = NULL;
    json_t *size = NULL;
    json_object_foreach(sizes, name, size) {
        size_t length = (size_t)json_integer_value(size);
        if (length > file->unread / sizeof(double))
            tgr_checkpoint_damaged(file, "it is cut short");
        if (tgr_checkpoint_failed(file))
            return;
        double *values = tgr_zeros(length, sizeof *values);
        if (!values)
            (void)tgr_no_memory(&file->failure);
        tgr_checkpoint_get(file, values, length * sizeof *values);
        for (size_t k = 0; k < count && values; k++)
            if (strcmp(sections[k].name, name) == 0) {
                sections[k] = (tgr_section){sections[k].name, values, length};
                values = NULL;
            }
        free(values);
    }
}

/* Reads all that comes before the rows. Leaves the iteration and the stamp in `found`. */
static void read_front(const tgr_checkpoint *checkpoint, tgr_checkpoint_file *file,
                       tgr_section *sections, size_t count, double found[2]) {
    json_t *header =
        tgr_checkpoint_open(file, checkpoint->folder, tgr_checkpoint_name(checkpoint, "bin").text);
    if (!header)
        return;
    json_int_t iteration = 0;
    json_t *identity = NULL, *layout = NULL, *sizes = NULL, *expected = describe_layout(checkpoint);
    if (json_unpack(header, "{s:I, s:o, s:o, s:o}", "iteration", &iteration, "identity", &identity,
                    "layout", &layout, "sections", &sizes) != 0 ||
        iteration < 0 || iteration > (json_int_t)1 << 53)
        tgr_checkpoint_damaged(file, "its header is incomplete");
    if (!expected)
        (void)tgr_no_memory(&file->failure);
    json_object_del(identity, "--categorical"); /* version 1 lists it beside the hash of the data */
    require_same(file, identity, checkpoint->identity);
    require_same(file, layout, expected);
    read_sections(file, sizes, sections, count);
    found[0] = (double)iteration;
    found[1] = json_number_value(json_object_get(header, "stamp"));
    json_decref(expected);
    json_decref(header);
}

/* Refuses per-rank files that were not written together. `newest` is the maximum of `found`. */
static tgr_status check_together(const tgr_checkpoint_file *file, const double found[2],
                                 const double newest[2], tgr_error *error) {
    if (found[0] < 0)
        return tgr_fail(error, TGR_INVALID,
                        "cannot resume: other ranks have a checkpoint, but %s is missing. Each "
                        "rank needs the folder that it wrote",
                        file->output.path);
    if (found[0] != newest[0] || found[1] != newest[1])
        return tgr_fail(
            error, TGR_INVALID,
            "cannot resume: %s, at iteration %.0f, was not written together with the "
            "other ranks' checkpoints. Give each rank the folder that it wrote in the same run",
            file->output.path, found[0]);
    return TGR_OK;
}

/* Gives the other ranks rank 0's sections. */
static tgr_status share_sections(tgr_group *group, tgr_section *sections, size_t count,
                                 tgr_error *error) {
    for (tgr_section *section = sections; group && section < sections + count; section++) {
        char *all = NULL;
        size_t *offsets = NULL;
        TGR_TRY(tgr_group_allgather(group, section->values, section->count * sizeof(double), &all,
                                    &offsets, error));
        free(section->values);
        section->values = (double *)all;
        section->count = offsets[1] / sizeof(double);
        free(offsets);
    }
    return TGR_OK;
}

/* Every failure, of any rank, ends up in `file`. */
static tgr_status read_all(const tgr_checkpoint *checkpoint, tgr_checkpoint_file *file,
                           int64_t *iteration, tgr_section *sections, size_t count) {
    tgr_group *group = checkpoint->group;
    tgr_error *error = &file->failure;
    bool has_file = tgr_checkpoint_has_file(checkpoint);
    double found[2] = {-1, -1};
    TGR_TRY(tgr_checkpoint_settle(checkpoint, error));
    if (has_file)
        read_front(checkpoint, file, sections, count, found);
    TGR_TRY(tgr_group_agree(group, error->status, error));
    double newest[2] = {found[0], found[1]};
    TGR_TRY(tgr_group_max(group, newest, 2, error));
    if (newest[0] < 0)
        return TGR_OK;
    if (checkpoint->per_rank)
        TGR_TRY(tgr_group_agree(group, check_together(file, found, newest, error), error));
    else
        TGR_TRY(share_sections(group, sections, count, error));
    TGR_TRY(tgr_checkpoint_stream_rows(checkpoint, file, false, error));
    if (has_file)
        tgr_checkpoint_verify(file);
    TGR_TRY(tgr_group_agree(group, error->status, error));
    *iteration = (int64_t)newest[0];
    return TGR_OK;
}

tgr_status tgr_checkpoint_version(const tgr_checkpoint *checkpoint, int *version,
                                  tgr_error *error) {
    double found = 0;
    TGR_TRY(tgr_checkpoint_settle(checkpoint, error));
    if (tgr_checkpoint_has_file(checkpoint)) {
        tgr_checkpoint_file file;
        json_t *header = tgr_checkpoint_open(&file, checkpoint->folder,
                                             tgr_checkpoint_name(checkpoint, "bin").text);
        found = header ? file.version : 0;
        json_decref(header);
        tgr_checkpoint_close(&file, NULL);
    }
    TGR_TRY(tgr_group_max(checkpoint->group, &found, 1, error));
    *version = (int)found;
    return TGR_OK;
}

tgr_status tgr_checkpoint_read(const tgr_checkpoint *checkpoint, int64_t *iteration,
                               tgr_section *sections, size_t count, tgr_error *error) {
    *iteration = -1;
    for (size_t k = 0; k < count; k++)
        sections[k] = (tgr_section){.name = sections[k].name};
    tgr_checkpoint_file file = {0};
    if (read_all(checkpoint, &file, iteration, sections, count) != TGR_OK)
        for (size_t k = 0; k < count; k++) {
            free(sections[k].values);
            sections[k] = (tgr_section){.name = sections[k].name};
        }
    return tgr_checkpoint_close(&file, error);
}
