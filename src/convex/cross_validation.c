/* Cross-validation. Each fold in turn is held out, while the other rows are fitted along the whole
 * path. The rows stay on their nodes, so that only the sums of Newton's method travel. */
#include "convex/cross_validation.h"

#include <math.h>

#include "base/memory.h"
#include "data/folds.h"

/* A loss that falls by this share in the last step of the path has not levelled off. */
static const double STILL_FALLING = 0.01;

typedef struct {
    double weight; /* of the held-out rows; 0 if there are none */
    double loss[TGR_PATH_LENGTH];
} fold_result;

typedef struct {
    const tgr_path_problem *problem;
    const tgr_shards *shards;
    size_t nodes;  /* in `shards` */
    int32_t *fold; /* per row */
    tgr_shards part;
    double penalties[TGR_PATH_LENGTH];
    size_t folds;
    fold_result *results;
    bool gathered, converged;
} validation;

static tgr_status count_earlier_sites(const validation *v, size_t *earlier, tgr_error *error) {
    tgr_group *group = v->problem->host->group;
    size_t own = tgr_site_count(v->problem->data), *offsets = NULL;
    char *all = NULL;
    if (tgr_group_is_study(group)) { /* each rank is one site */
        *earlier = (size_t)tgr_group_rank(group);
        return TGR_OK;
    }
    TGR_TRY(tgr_group_allgather(group, &own, sizeof own, &all, &offsets, error));
    for (int rank = 0; rank < tgr_group_rank(group); rank++)
        *earlier += ((const size_t *)all)[rank];
    free(all);
    free(offsets);
    return TGR_OK;
}

/* Deals the rows, and learns which folds have any. */
static tgr_status deal_rows(validation *v, tgr_error *error) {
    const tgr_data *data = v->problem->data;
    tgr_group *group = v->problem->host->group;
    tgr_fold_rule rule = {.folds = v->folds,
                          .seed = v->problem->host->seed,
                          .classes =
                              v->problem->spec.shape.loss->counts_events ? 2 : data->classes};
    if (data->per_rank)
        TGR_TRY(count_earlier_sites(v, &rule.first_site, error));
    TGR_TRY(
        tgr_group_agree(group, tgr_deal_folds(data, &rule, v->fold, &v->gathered, error), error));
    TGR_TRY(tgr_keep_lone_classes(data, &rule, v->problem->spec.site_features > 0,
                                  data->per_rank ? group : NULL, v->fold, error));
    double *found = tgr_zeros(v->folds + 1, sizeof(double));
    tgr_status status = tgr_group_allocated(group, found, error);
    if (status == TGR_OK) {
        for (size_t r = 0; r < data->table.rows; r++)
            if (v->fold[r] != TGR_NEVER_HELD_OUT)
                found[v->fold[r]] = 1;
        found[v->folds] = v->gathered;
        tgr_count_sums(v->problem->host, 2, (double)(v->folds + 1 + 2 * rule.classes));
        tgr_study_subject(group, "Which folds have rows");
        status = tgr_group_sum(group, found, v->folds + 1, error);
        v->gathered = found[v->folds] > 0;
        for (size_t k = 0; k < v->folds; k++)
            v->results[k].weight = found[k] > 0;
    }
    free(found);
    return status;
}

/* Each node's rows of that fold, or of all others. */
static const tgr_shards *select_rows(validation *v, size_t fold, bool inside) {
    size_t count = 0;
    for (size_t node = 0; node < v->nodes; v->part.first[++node] = count)
        for (size_t at = v->shards->first[node]; at < v->shards->first[node + 1]; at++)
            if ((v->fold[v->shards->row[at]] == (int32_t)fold) == inside)
                v->part.row[count++] = v->shards->row[at];
    return &v->part;
}

/* A partial likelihood compares each row with all that are at risk, and a fold alone has too few of
 * those. So there a fold's loss is what it adds to that of the other rows, as Verweij and van
 * Houwelingen define it, and `scored` is all rows. */
static tgr_status follow_path(validation *v, size_t fold, tgr_path_fitter *path, tgr_risk **scored,
                              tgr_error *error) {
    bool by_difference = v->problem->spec.shape.loss->stratified;
    TGR_TRY(tgr_path_start(path, v->problem, select_rows(v, fold, false), v->penalties[0], error));
    TGR_TRY(tgr_plain_risk_new(v->problem, by_difference ? v->shards : select_rows(v, fold, true),
                               scored, error));
    double all = (*scored)->total_weight, fitted = by_difference ? path->risk->total_weight : 0;
    double *loss = v->results[fold].loss;
    v->results[fold].weight = all - fitted;
    for (size_t k = 0; k < TGR_PATH_LENGTH; k++) {
        TGR_TRY(tgr_path_fit(path, v->penalties[k], error));
        TGR_TRY(tgr_path_loss_on(path, *scored, &loss[k], error));
        if (by_difference)
            loss[k] = (all * loss[k] - fitted * path->loss) / (all - fitted);
        v->converged &= path->converged;
    }
    return TGR_OK;
}

static tgr_status hold_out(validation *v, size_t fold, tgr_error *error) {
    tgr_path_fitter path = {0};
    tgr_risk *scored = NULL;
    tgr_status status = follow_path(v, fold, &path, &scored, error);
    tgr_objective_free((tgr_objective *)scored);
    tgr_path_release(&path);
    return status;
}

static tgr_path_point pool_folds(const validation *v, size_t k, size_t used) {
    double weight = 0, mean = 0, variance = 0;
    for (const fold_result *fold = v->results; fold < v->results + v->folds; fold++) {
        weight += fold->weight;
        mean += fold->weight * fold->loss[k];
    }
    mean /= weight;
    for (const fold_result *fold = v->results; fold < v->results + v->folds; fold++)
        variance += fold->weight / weight * (fold->loss[k] - mean) * (fold->loss[k] - mean);
    return (tgr_path_point){v->penalties[k], mean, sqrt(variance / (double)(used - 1))};
}

static tgr_status validate(validation *v, tgr_path_point *path, tgr_cross_validation *result,
                           tgr_error *error) {
    TGR_TRY(deal_rows(v, error));
    for (size_t fold = 0; fold < v->folds; fold++)
        result->folds += v->results[fold].weight > 0;
    if (result->folds < 2 && v->problem->data->min_count == 1)
        return tgr_fail(
            error, TGR_INVALID,
            "too few rows share a class or a site to be dealt into folds: give a number for --%s",
            result->option);
    if (result->folds < 2)
        return tgr_fail(error, TGR_INVALID,
                        "the rows cannot be dealt into folds that keep to --min-count %zu: give "
                        "fewer --folds, a number for --%s, or a lower --min-count",
                        v->problem->data->min_count, result->option);
    TGR_TRY(tgr_choose_penalties(v->problem, v->shards, v->penalties, error));
    for (size_t fold = 0; fold < v->folds; fold++)
        if (v->results[fold].weight > 0)
            TGR_TRY(hold_out(v, fold, error));
    result->count = TGR_PATH_LENGTH;
    for (size_t k = 0; k < TGR_PATH_LENGTH; k++) { /* of equal losses, the larger penalty wins */
        path[k] = pool_folds(v, k, result->folds);
        if (path[k].loss < path[result->chosen].loss || isnan(path[result->chosen].loss))
            result->chosen = k;
    }
    if (!isfinite(path[result->chosen].loss))
        return tgr_fail(error, TGR_INVALID,
                        "the held-out loss overflows under every penalty: look for enormous cells");
    return TGR_OK;
}

static void add_notes(const validation *v, const tgr_cross_validation *result, tgr_notes *notes) {
    if (v->gathered)
        tgr_note(notes,
                 "Rows that a fold would set apart in a group of fewer than --min-count %zu were "
                 "kept in one fold of their site, so the folds are uneven.",
                 v->problem->data->min_count);
    if (!v->converged)
        tgr_note(notes, "Some fits of the cross-validation stopped short of their optimum.");
    const tgr_path_point *last = &result->path[result->count - 1];
    if (result->chosen == result->count - 1 && last[0].loss < (1 - STILL_FALLING) * last[-1].loss)
        tgr_note(notes,
                 "Cross-validation chose the smallest --%s that it tried, where the held-out loss "
                 "was still falling.",
                 result->option);
    if (result->chosen == 0)
        tgr_note(notes,
                 "Cross-validation chose the largest --%s that it tried: the features hardly "
                 "predict the held-out rows, or one enormous cell decides the loss.",
                 result->option);
}

tgr_status tgr_cross_validate(const tgr_path_problem *problem, const tgr_shards *shards,
                              size_t folds, tgr_path_point *path, tgr_cross_validation *result,
                              tgr_notes *notes, tgr_error *error) {
    const tgr_host *host = problem->host;
    size_t rows = problem->data->table.rows;
    size_t nodes = (size_t)(problem->data->per_rank ? host->local_count : host->nodes);
    validation v = {
        .problem = problem,
        .shards = shards,
        .nodes = nodes,
        .fold = tgr_aligned(rows, sizeof(int32_t)),
        .part = {tgr_zeros(nodes + 1, sizeof(size_t)), tgr_aligned(rows, sizeof(size_t))},

        .folds = folds,
        .results = tgr_zeros(folds, sizeof(fold_result)),
        .converged = true};
    *result = (tgr_cross_validation){.option = problem->varies_l1 ? "l1" : "l2", .path = path};
    tgr_status status =
        tgr_group_allocated(host->group, v.fold && v.part.first && v.part.row && v.results, error);
    if (status == TGR_OK)
        status = validate(&v, path, result, error);
    if (status == TGR_OK)
        add_notes(&v, result, notes);
    tgr_shards_release(&v.part);
    free(v.fold);
    free(v.results);
    return status;
}
