/* Scoring a run's model, and ranking its coefficients. */
#include "solver/assessment.h"

#include "base/json.h"
#include "base/score_fields.h"
#include "base/text.h"
#include "model/evaluation.h"

tgr_status tgr_score_rows(const tgr_assignment *job, const double *user, tgr_data *data,
                          tgr_evaluation **scores, tgr_error *error) {
    /* Pooling would show each site's scores, so a site of a study scores its own rows. */
    bool alone = tgr_group_is_study(job->host.group);
    tgr_notes *notes = alone ? tgr_notes_new() : NULL;
    tgr_note(notes, "These scores are of this site's rows alone.");
    tgr_evaluation_job rows = {.shape = &job->risk->user_shape,
                               .stored = user,
                               .data = &data,
                               .count = 1,
                               .group = data && data->per_rank && !alone ? job->host.group : NULL,
                               .threads = job->host.threads,
                               .notes = notes};
    tgr_status status = data ? tgr_evaluate(&rows, scores, error) : TGR_OK;
    tgr_notes_free(notes);
    if (status == TGR_INVALID)
        tgr_note(job->notes, "There are no scores, since a prediction overflows.");
    return tgr_group_agree(job->host.group, status == TGR_INVALID ? TGR_OK : status, error);
}

tgr_status tgr_assess(const tgr_assignment *job, const double *user, tgr_assessment *assessment,
                      tgr_error *error) {
    if (job->risk->user_shape.layers == 1 && !job->settings->inference)
        TGR_TRY(tgr_group_allocated(job->host.group, tgr_rank_terms(job, user, &assessment->terms),
                                    error));
    if (job->test)
        TGR_TRY(tgr_score_rows(job, user, job->test, &assessment->test, error));
    for (size_t k = 0; assessment->test && k < assessment->test->note_count; k++)
        tgr_note(job->notes, "Test set: %s", assessment->test->notes[k]);
    return TGR_OK;
}

void tgr_assessment_release(tgr_assessment *assessment) {
    tgr_evaluation_free(assessment->test);
    tgr_largest_terms_release(&assessment->terms);
}

static json_t *terms_json(const tgr_largest_terms *terms) {
    json_t *list = json_array();
    for (const tgr_ranked_term *term = terms->at; term < terms->at + terms->count; term++)
        json_array_append_new(list,
                              json_pack("{s:s, s:s*, s:o, s:o}", "term", term->term, "class",
                                        term->label, "estimate", tgr_json_number(term->estimate),
                                        "deviation", tgr_json_number(term->deviation)));
    return list;
}

static json_t *cross_validation_json(const tgr_cross_validation *found) {
    json_t *path = json_array();
    for (const tgr_path_point *point = found->path; point < found->path + found->count; point++)
        json_array_append_new(path, json_pack("{s:f, s:o, s:o}", "penalty", point->penalty, "loss",
                                              tgr_json_number(point->loss), "std_error",
                                              tgr_json_number(point->std_error)));
    const tgr_path_point *best = &found->path[found->chosen];
    return json_pack("{s:s, s:I, s:f, s:f, s:o}", "option", found->option, "folds",
                     (json_int_t)found->folds, "penalty", best->penalty, "loss", best->loss, "path",
                     path);
}

void tgr_describe_assessment(const tgr_assignment *job, const tgr_assessment *assessment,
                             json_t *summary) {
    const tgr_evaluation *test = assessment->test;
    tgr_known_scores known = test ? tgr_scores_known_in(test) : (tgr_known_scores){0};
    for (size_t k = 0; k < known.count; k++) {
        const tgr_score_field *field = known.fields[k];
        char key[64];
        tgr_format(key, sizeof key, "test_%s", field->key);
        if (field->role == TGR_SCORE_IS_QUALITY)
            json_object_set_new(summary, key, tgr_json_number(tgr_score_at(&test->overall, field)));
    }
    if (test)
        json_object_set_new(summary, "test", tgr_evaluation_json(test));
    if (assessment->terms.count > 0)
        json_object_set_new(summary, "largest_coefficients", terms_json(&assessment->terms));
    if (job->penalty_choice.found.count > 0)
        json_object_set_new(summary, "cross_validation",
                            cross_validation_json(&job->penalty_choice.found));
}
