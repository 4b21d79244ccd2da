/* Evaluating a trained model. */
#include <string.h>
#include <xxhash.h>

#include "comm/collectives.h"
#include "model/evaluation.h"
#include "model/model.h"
#include "options/settings.h"

static tgr_status check_data(const tgr_model *model, tgr_data *const *data, size_t count,
                             const tgr_group *group, tgr_error *error) {
    if (count == 0)
        return tgr_fail(error, TGR_INVALID, "no data was given");
    for (size_t d = 0; d < count; d++) {
        TGR_TRY(tgr_model_check_encoding(model, data[d], error));
        if (!data[d]->target || (model->shape.loss->stratified && !data[d]->time))
            return tgr_fail(
                error, TGR_INVALID,
                "the data has no labels, so there is nothing to score the predictions against");
        if (data[d]->per_rank != data[0]->per_rank)
            return tgr_fail(error, TGR_INVALID,
                            "either every data path has {rank}, or none may have it");
        if (data[d]->per_rank && !group)
            return tgr_fail(
                error, TGR_INVALID,
                "each rank has read its own rows, so give the group that they were read with");
    }
    return TGR_OK;
}

/* Each rank may have loaded a file of its own. */
static tgr_status check_same_model(const tgr_model *model, tgr_group *group, tgr_error *error) {
    if (!group)
        return TGR_OK;
    uint64_t hash = XXH3_64bits(model->stored, tgr_model_dimension(model) * sizeof(double));
    bool same = false;
    TGR_TRY(tgr_group_all_same(group, (double)(hash >> 12), &same, error));
    if (!same)
        return tgr_fail(error, TGR_INVALID,
                        "the ranks have different models: give every rank a copy of the same file");
    return TGR_OK;
}

/* What reading each data set has guessed or repaired. NULL without memory. */
static tgr_notes *notes_of(tgr_data *const *data, size_t count) {
    tgr_notes *notes = tgr_notes_new();
    for (size_t d = 0; d < count; d++) {
        const json_t *own = json_object_get(data[d]->description, "notes");
        const char *name = data[d]->site_facts->name;
        for (size_t k = 0; k < json_array_size(own); k++) {
            const char *note = json_string_value(json_array_get(own, k));
            bool named = count == 1 || data[d]->sites || data[d]->per_rank || strstr(note, name);
            tgr_note(notes, "%s%s%s", named ? "" : name, named ? "" : ": ", note);
        }
    }
    return notes;
}

tgr_status tgr_model_evaluate(const tgr_model *model, tgr_data *const *data, size_t count,
                              const tgr_options *options, struct tgr_group *group,
                              tgr_evaluation **evaluation, tgr_error *error) {
    *evaluation = NULL;
    TGR_TRY(tgr_group_agree(group, check_data(model, data, count, group, error), error));
    TGR_TRY(check_same_model(model, group, error));
    tgr_notes *notes = notes_of(data, count);
    tgr_evaluation_job job = {.shape = &model->shape,
                              .stored = model->stored,
                              .data = data,
                              .count = count,
                              .group = data[0]->per_rank ? group : NULL,
                              .threads = tgr_thread_limit(options),
                              .notes = notes};
    tgr_status status = tgr_group_agree(group, tgr_evaluate(&job, evaluation, error), error);
    tgr_notes_free(notes);
    if (status != TGR_OK) {
        tgr_evaluation_free(*evaluation);
        *evaluation = NULL;
    }
    return status;
}
