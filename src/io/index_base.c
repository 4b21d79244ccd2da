/* Whether the indices of LIBSVM files count from 0 or from 1. A file that has the index 0 counts
 * from 0. One that lacks it may count from 1, or merely never use its first feature. */
#include "io/index_base.h"

#include "base/memory.h"
#include "comm/collectives.h"
#include "data/encoding.h"
#include "options/settings.h"

#define HOW_TO_SETTLE                                                                              \
    "Give --index-base 0 if all files count from 0, or --index-base each if only those with an "   \
    "index 0 do"

static bool is_libsvm(const tgr_part *part) {
    return part->least_index >= 0;
}

static int base_of(const tgr_part *part, tgr_index_base_setting rule, int usual) {
    if (rule == TGR_BASE_AUTO)
        return usual;
    return rule == TGR_BASE_EACH ? part->least_index : rule == TGR_BASE_ONE;
}

static tgr_status refuse_zero(const tgr_part *part, const char *why, tgr_error *error) {
    const tgr_table *matrix = &part->matrix;
    size_t row = 0;
    while (matrix->first[row] == matrix->first[row + 1] || matrix->column[matrix->first[row]] != 0)
        row++;
    return tgr_part_fail(part, row, error, "index 0, but %s", why);
}

/* One more than a file's largest index. In private data, only an index that --min-count rows use
 * counts, since the result goes to the other ranks. */
static tgr_status width_to_tell(const tgr_recipe *recipe, const tgr_part *part, size_t *width,
                                tgr_error *error) {
    const tgr_table *matrix = &part->matrix;
    *width = matrix->columns;
    if (!tgr_is_private(recipe))
        return TGR_OK;
    size_t *rows = tgr_zeros(matrix->columns, sizeof *rows);
    if (!rows)
        return tgr_no_memory(error);
    size_t min_count = (size_t)tgr_settings_of(recipe->options)->min_count;
    *width = 1;
    for (size_t e = 0, entries = tgr_table_start(matrix, matrix->rows); e < entries; e++)
        if (tgr_table_get(matrix, e) != 0 && ++rows[matrix->column[e]] == min_count)
            *width = TGR_MAX(*width, (size_t)matrix->column[e] + 1);
    free(rows);
    return TGR_OK;
}

/* The largest such width among this rank's files that count from 0; 0 if there are none. */
static tgr_status zero_based_width(const tgr_recipe *recipe, tgr_index_base_setting rule,
                                   double *width, tgr_error *error) {
    for (const tgr_part *part = recipe->parts; part < recipe->parts + recipe->count; part++) {
        size_t own = 0;
        if (is_libsvm(part) && base_of(part, rule, part->least_index) == 0)
            TGR_TRY(width_to_tell(recipe, part, &own, error));
        *width = fmax(*width, (double)own);
    }
    return TGR_OK;
}

/* For a file without an index 0, beside data of `width` features that counts from 0. If its last
 * index is also one past theirs, the whole file looks shifted. */
static tgr_status judge_missing_zero(const tgr_recipe *recipe, tgr_part *part, size_t width,
                                     tgr_error *error) {
    size_t own = 0;
    TGR_TRY(width_to_tell(recipe, part, &own, error));
    bool shifted = own == width + 1, training = !recipe->like;
    if (shifted && training)
        return tgr_fail(error, TGR_INVALID,
                        "%s has the indices 1 to %zu, but other files have 0 to %zu, so their "
                        "bases may differ. " HOW_TO_SETTLE,
                        part->name, width, width - 1);
    if (shifted || training)
        tgr_note(part->notes,
                 "%s has no index 0, but was read with base 0 like the %s. If it counts from 1, "
                 "give --index-base each.",
                 part->name, training ? "other files" : "training data");
    return TGR_OK;
}

static void renumber(tgr_part *part, int from, int to) {
    tgr_table *matrix = &part->matrix;
    size_t entries = tgr_table_start(matrix, matrix->rows);
    for (size_t e = 0; from != to && e < entries; e++)
        matrix->column[e] += to - from;
    matrix->columns = TGR_MAX(matrix->columns + (size_t)to - (size_t)from, (size_t)to);
    part->least_index = to;
}

tgr_status tgr_settle_index_base(const tgr_recipe *recipe, tgr_error *error) {
    tgr_index_base_setting rule = tgr_settings_of(recipe->options)->index_base;
    tgr_part *end = recipe->parts + recipe->count;
    double width = 0;
    TGR_TRY(tgr_group_agree(recipe->group, zero_based_width(recipe, rule, &width, error), error));
    /* The sites of a study save this round for other formats. */
    bool skipped = tgr_group_is_study(recipe->group) && !is_libsvm(recipe->parts);
    if (!skipped)
        tgr_study_expect(recipe->group, "LIBSVM");
    tgr_study_subject(recipe->group, "The number of features, if the file counts them from 0");
    TGR_TRY(tgr_group_max(skipped ? NULL : recipe->group, &width, 1, error));
    if (!(width <= TGR_MAX_FEATURES))
        return tgr_study_damaged(error);
    const tgr_encoding *like = recipe->like && recipe->like->index_base >= 0 ? recipe->like : NULL;
    int common = like ? like->index_base : width == 0;

    for (tgr_part *part = recipe->parts; part < end; part++) {
        if (!is_libsvm(part))
            continue;
        int own = base_of(part, rule, common);
        if (own > part->least_index)
            return refuse_zero(part,
                               rule == TGR_BASE_ONE
                                   ? "--index-base is 1"
                                   : "the training data was read with base 1. Train with "
                                     "--index-base 0 if both count from 0, or give --index-base "
                                     "each if only this file does",
                               error);
        if (own < part->least_index && rule == TGR_BASE_AUTO)
            TGR_TRY(judge_missing_zero(recipe, part, like ? like->features : (size_t)width, error));
        renumber(part, own, common);
    }
    return TGR_OK;
}
