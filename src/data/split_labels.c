/* A split for a caller who has the rows, and gives only their labels. */
#include "trackgrad/split.h"

#include <math.h>

#include "base/error.h"
#include "data/split.h"
#include "options/settings.h"

static bool is_label(double label, size_t classes) {
    return classes == 0 ? isfinite(label)
                        : label >= 0 && label < (double)classes && label == floor(label);
}

tgr_status tgr_split_labels(const double *labels, size_t rows, size_t classes, int32_t nodes,
                            const tgr_options *options, int32_t *owner, tgr_error *error) {
    if (classes > INT32_MAX)
        return tgr_fail(error, TGR_INVALID, "a split takes at most %d classes", INT32_MAX);
    for (size_t row = 0; labels && row < rows; row++)
        if (!is_label(labels[row], classes))
            return tgr_fail(error, TGR_INVALID, "the label at index %zu is not %s", row,
                            classes ? "the index of a class" : "a finite number");

    const tgr_settings *settings = tgr_settings_of(options);
    tgr_data data = {.table.rows = rows, .target = (double *)labels, .classes = classes};
    tgr_shards shards;
    TGR_TRY(tgr_split(&data, settings->split, nodes, (uint64_t)settings->seed, &shards, error));
    for (int32_t node = 0; node < nodes; node++)
        for (size_t k = shards.first[node]; k < shards.first[node + 1]; k++)
            owner[shards.row[k]] = node;
    tgr_shards_release(&shards);
    return TGR_OK;
}
