/* Data sets from files: which file each rank opens, and which reader it needs. */
#include "io/data_file.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "data/build.h"
#include "io/data_readers.h"
#include "io/foreign.h"
#include "io/index_base.h"
#include "io/npy.h"
#include "options/settings.h"

static const char rank_mark[] = "{rank}";

static tgr_status expand_rank(const char *pattern, int rank, char *path, tgr_error *error) {
    size_t used = 0;
    for (const char *at = pattern; used < PATH_MAX;) {
        const char *mark = strstr(at, rank_mark);
        if (!mark) {
            used += (size_t)snprintf(path + used, PATH_MAX - used, "%s", at);
            break;
        }
        used +=
            (size_t)snprintf(path + used, PATH_MAX - used, "%.*s%d", (int)(mark - at), at, rank);
        at = mark + strlen(rank_mark);
    }
    return used < PATH_MAX ? TGR_OK : tgr_fail(error, TGR_INVALID, "a data path is too long");
}

/* Whether the name ends in that extension, or has it before one such as ".gz". */
static bool has_extension(const char *path, const char *extension) {
    const char *name = strrchr(path, '/');
    for (const char *dot = strchr(name ? name : path, '.'); dot; dot = strchr(dot + 1, '.'))
        if (tgr_same_name(dot + 1, strcspn(dot + 1, "."), extension))
            return true;
    return false;
}

static tgr_status read_text(tgr_source *source, const tgr_recipe *recipe, tgr_part *part,
                            tgr_error *error) {
    tgr_text_window window;
    const char *name = part->name;
    tgr_status status =
        tgr_window_open(&window, source, name, tgr_settings_of(recipe->options)->encoding, error);
    if (status == TGR_OK) {
        bool libsvm = has_extension(name, "svm") || has_extension(name, "libsvm") ||
                      (!has_extension(name, "csv") && !has_extension(name, "tsv") &&
                       tgr_looks_like_libsvm(&window));
        status = libsvm ? tgr_libsvm_read(&window, tgr_settings_of(recipe->options), part, error)
                        : tgr_csv_read(&window, recipe, part, error);
    }
    tgr_window_release(&window);
    return status;
}

/* An array is a table without a header. */
static tgr_status read_npy(tgr_source *source, tgr_part *part, tgr_error *error) {
    tgr_table table;
    TGR_TRY(tgr_npy_parse(source, part->name, TGR_F64, &table, error));
    part->format = "npy";
    part->finite_only = true;
    part->cells = table.values;
    TGR_TRY(tgr_part_set_width(part, table.columns, '.', error));
    part->rows = table.rows;
    for (size_t r = 0; r < part->rows; r++)
        for (size_t c = 0; c < part->width; c++)
            if (isnan(*tgr_part_cell(part, r, c)))
                tgr_part_put_number(part, r, c, NAN);
    return TGR_OK;
}

static tgr_status read_source(tgr_source *source, const tgr_recipe *recipe, tgr_part *part,
                              tgr_error *error) {
    if (tgr_source_starts_with(source, TGR_NPY_MAGIC))
        return read_npy(source, part, error);
    TGR_TRY(tgr_refuse_foreign_data(source, part->name, error));
    return read_text(source, recipe, part, error);
}

static tgr_status read_part(const char *path, const tgr_recipe *recipe, tgr_part *part,
                            tgr_error *error) {
    TGR_TRY(tgr_part_start(part, path, NULL, error));
    struct stat info;
    if (stat(path, &info) == 0 && S_ISDIR(info.st_mode))
        return tgr_mnist_read(path, recipe->like && tgr_mnist_has_test(path),
                              tgr_settings_of(recipe->options)->precision, part, error);
    tgr_source *source = NULL;
    TGR_TRY(tgr_source_open(path, &source, error));
    tgr_status status = read_source(source, recipe, part, error);
    tgr_source_close(source);
    return status;
}

/* `*with_test` tells whether every path is a folder that brings a test set. */
static tgr_status read_parts(const char *const *paths, int rank, tgr_recipe *recipe,
                             tgr_paths *files, bool *with_test, tgr_error *error) {
    if (recipe->count == 0)
        return tgr_fail(error, TGR_INVALID, "no data file was given");
    recipe->parts = tgr_zeros(recipe->count, sizeof *recipe->parts);
    if (!recipe->parts)
        return tgr_no_memory(error);
    *with_test = true;
    for (size_t p = 0; p < recipe->count; p++) {
        char path[PATH_MAX];
        TGR_TRY(expand_rank(paths[p], rank, path, error));
        TGR_TRY(read_part(path, recipe, &recipe->parts[p], error));
        tgr_paths_add(files, path);
        *with_test = *with_test && recipe->parts[p].pixels && tgr_mnist_has_test(path);
    }
    return TGR_OK;
}

static tgr_status read_files(const char *const *paths, tgr_recipe recipe, tgr_group *group,
                             bool *with_test, tgr_data **data, tgr_error *error) {
    /* Whether any path on any rank lacks the mark, and whether any has it. */
    double marked[2] = {0};
    for (size_t p = 0; p < recipe.count; p++)
        marked[strstr(paths[p], rank_mark) != NULL] = 1;
    *data = NULL;
    bool study = tgr_group_is_study(group); /* there each site has files of its own */
    TGR_TRY(tgr_group_max(study ? NULL : group, marked, TGR_LENGTH(marked), error));
    if (marked[0] > 0 && marked[1] > 0)
        return tgr_fail(error, TGR_INVALID,
                        "either every data path must have %s in it, or none of them", rank_mark);
    recipe.rank_mark = marked[1] > 0;
    recipe.group = study || (marked[1] > 0 && tgr_group_size(group) > 1) ? group : NULL;
    tgr_paths files = {0};
    tgr_status status = read_parts(paths, tgr_group_rank(group), &recipe, &files, with_test, error);
    status = tgr_group_agree(group, status, error);
    if (status == TGR_OK)
        status = tgr_group_agree(group, tgr_settle_index_base(&recipe, error), error);
    if (recipe.parts && marked[1] > 0 && !recipe.group)
        tgr_note(recipe.parts[0].notes,
                 "There is only one rank, so %s stands for 0 alone. To use other sites too, "
                 "run under mpirun or list their files.",
                 rank_mark);
    if (status == TGR_OK) {
        status = tgr_data_build(&recipe, data, error);
        if (!recipe.group)
            status = tgr_group_agree(group, status, error);
    }
    if (status == TGR_OK)
        tgr_paths_extend(&(*data)->files, &files);
    tgr_paths_release(&files);
    tgr_parts_free(recipe.parts, recipe.count);
    if (status != TGR_OK) {
        tgr_data_free(*data);
        *data = NULL;
    }
    return status;
}

tgr_status tgr_data_read(const char *const *paths, size_t count, const tgr_options *options,
                         struct tgr_group *group, tgr_data **data, tgr_error *error) {
    tgr_recipe recipe = {.count = count, .options = options, .need_labels = true};
    bool with_test = false;
    TGR_TRY(read_files(paths, recipe, group, &with_test, data, error));
    double any_without = !with_test || tgr_group_is_study(group);
    tgr_status status =
        tgr_group_max(tgr_group_is_study(group) ? NULL : group, &any_without, 1, error);
    recipe.like = (*data)->encoding;
    if (status == TGR_OK && any_without == 0)
        status = read_files(paths, recipe, group, &with_test, &(*data)->test, error);
    if (status != TGR_OK) {
        tgr_data_free(*data);
        *data = NULL;
    }
    return status;
}

static tgr_status read_one(const char *path, const tgr_encoding *encoding,
                           const tgr_options *options, bool need_labels, tgr_group *group,
                           tgr_data **data, tgr_error *error) {
    tgr_recipe recipe = {
        .count = 1, .options = options, .like = encoding, .need_labels = need_labels};
    bool with_test = false;
    return read_files(&path, recipe, group, &with_test, data, error);
}

tgr_status tgr_data_read_test(const char *path, const tgr_encoding *encoding,
                              const tgr_options *options, struct tgr_group *group, tgr_data **data,
                              tgr_error *error) {
    return read_one(path, encoding, options, true, group, data, error);
}

tgr_status tgr_data_read_like(const char *path, const tgr_encoding *encoding,
                              const tgr_options *options, bool need_labels, tgr_data **data,
                              tgr_error *error) {
    return read_one(path, encoding, options, need_labels, NULL, data, error);
}
