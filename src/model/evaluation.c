/* An evaluation: each site's sums and bands, gathered in the order of the sites and then pooled. So
 * several files in one process give the same bits as one file on each rank. */
#include "model/evaluation.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/notes.h"
#include "comm/collectives.h"
#include "data/split.h"
#include "model/score.h"
#include "model/site_scores.h"

/* An AUC takes a sort of all rows for each class. */
enum { MOST_RANKED_CLASSES = 100 };

typedef struct {
    tgr_evaluation shown;
    tgr_scores *sites;
    char *names; /* the sites', each ended by a 0 */
    tgr_roc_point roc[TGR_MOST_ROC_POINTS];
    tgr_notes *notes;
} owned_evaluation;

/* One data set under the model. */
typedef struct {
    double *scores, *probabilities;
    tgr_shards sites;
} scored_data;

typedef struct {
    const tgr_evaluation_job *job;
    tgr_score_kind kind;
    size_t classes, min_count;
    scored_data *scored;
    tgr_site_rows *own; /* this process's sites */
    size_t own_count, own_rows;
    size_t withheld; /* sites that are missing from some ranking */
    owned_evaluation *result;
} evaluator;

static tgr_status score_rows(const evaluator *e, const tgr_data *data, scored_data *scored,
                             tgr_error *error) {
    const tgr_shape *shape = e->job->shape;
    size_t rows = data->table.rows, outputs = shape->width[shape->layers], overflow = 0;
    scored->scores = tgr_aligned(rows, outputs * sizeof(double));
    scored->probabilities = e->classes ? tgr_aligned(rows, e->classes * sizeof(double)) : NULL;
    if (!scored->scores || (e->classes && !scored->probabilities))
        return tgr_no_memory(error);
    TGR_TRY(tgr_shape_predict(shape, e->job->stored, &data->table, TGR_PREDICT_SCORES,
                              e->job->threads, scored->scores, &overflow, error));
    if (overflow < rows)
        return tgr_fail(
            error, TGR_INVALID,
            "%s: the prediction for row %zu overflows: look for enormous values in that row",
            data->site_facts[data->site ? data->site[overflow] : 0].name, overflow + 1);
    for (size_t r = 0; e->classes && r < rows; r++)
        shape->loss->probabilities(scored->scores + r * outputs, outputs,
                                   scored->probabilities + r * e->classes);
    return tgr_split_by_site(data, &scored->sites, error);
}

static tgr_status list_own_sites(evaluator *e, tgr_error *error) {
    const tgr_evaluation_job *job = e->job;
    size_t count = 0;
    for (size_t d = 0; d < job->count; d++)
        count += tgr_site_count(job->data[d]);
    e->scored = tgr_zeros(job->count, sizeof *e->scored);
    e->own = tgr_zeros(count, sizeof *e->own);
    if (!e->scored || !e->own)
        return tgr_no_memory(error);
    for (size_t d = 0; d < job->count; d++) {
        const tgr_data *data = job->data[d];
        scored_data *scored = &e->scored[d];
        TGR_TRY(score_rows(e, data, scored, error));
        for (size_t s = 0; s < tgr_site_count(data); s++) {
            const size_t *first = &scored->sites.first[s];
            e->own[e->own_count] =
                (tgr_site_rows){.data = data,
                                .kind = e->kind,
                                .facts = &data->site_facts[s],
                                .rows = scored->sites.row + first[0],
                                .count = first[1] - first[0],
                                .scores = scored->scores,
                                .probabilities = scored->probabilities,
                                .outputs = job->shape->width[job->shape->layers]};
            e->own_count += first[1] > first[0];
        }
        e->own_rows += data->table.rows;
        e->min_count = TGR_MAX(e->min_count, data->min_count);
    }
    return TGR_OK;
}

/* Replaces an array (pass its address) by those of all ranks, end to end. `ready` says whether this
 * rank had the memory to fill it. */
static tgr_status gather(const evaluator *e, bool ready, void *array, size_t *count, size_t size,
                         tgr_error *error) {
    tgr_group *group = e->job->group;
    TGR_TRY(tgr_group_allocated(group, ready, error));
    if (!group)
        return TGR_OK;
    void **pointer = array;
    char *all = NULL;
    size_t *offsets = NULL;
    TGR_TRY(tgr_group_allgather(group, *pointer, *count * size, &all, &offsets, error));
    free(*pointer);
    *pointer = all;
    *count = offsets[tgr_group_size(group)] / size;
    free(offsets);
    return TGR_OK;
}

static tgr_status gather_names(const evaluator *e, tgr_error *error) {
    owned_evaluation *result = e->result;
    size_t length = 0, capacity = 0;
    bool ready = true;
    for (size_t s = 0; ready && s < e->own_count; s++) {
        const char *name = e->own[s].facts->name;
        size_t size = strlen(name) + 1;
        if ((ready = tgr_reserve(&result->names, &capacity, length + size, 1)))
            memcpy(result->names + length, name, size);
        length += size;
    }
    return gather(e, ready, &result->names, &length, 1, error);
}

static tgr_scores scores_of(const evaluator *e, const tgr_site_sums *sums) {
    double mean_square = sums->squared_error / sums->weight;
    return (tgr_scores){.rows = (size_t)sums->rows,
                        .filled_cells = sums->filled_cells,
                        .events = sums->events,
                        .accuracy = sums->correct / sums->weight,
                        .auc = NAN,
                        .log_loss = sums->log_loss / sums->weight,
                        .brier = e->classes ? mean_square : NAN,
                        .rmse = e->classes ? NAN : sqrt(mean_square),
                        .deviance = sums->deviance / sums->weight,
                        .concordance =
                            sums->pairs.all > 0 ? sums->pairs.concordant / sums->pairs.all : NAN,
                        .predicted = sums->predicted / sums->weight,
                        .observed = sums->observed / sums->weight};
}

static void add_sums(tgr_site_sums *total, const tgr_site_sums *more) {
    total->rows += more->rows;
    total->filled_cells += more->filled_cells;
    total->events += more->events;
    total->weight += more->weight;
    total->correct += more->correct;
    total->log_loss += more->log_loss;
    total->squared_error += more->squared_error;
    total->deviance += more->deviance;
    total->predicted += more->predicted;
    total->observed += more->observed;
    total->pairs.all += more->pairs.all;
    total->pairs.concordant += more->pairs.concordant;
}

static tgr_status score_sums(evaluator *e, const tgr_site_sums *sums, size_t count,
                             tgr_error *error) {
    owned_evaluation *result = e->result;
    result->shown.sites = result->sites = tgr_zeros(count, sizeof *result->sites);
    TGR_TRY(tgr_group_allocated(e->job->group, result->sites, error));
    tgr_site_sums total = {0};
    const char *name = result->names;
    for (size_t s = 0; s < count; s++, name += strlen(name) + 1) {
        result->sites[s] = scores_of(e, &sums[s]);
        result->sites[s].site = name;
        add_sums(&total, &sums[s]);
        e->withheld += e->kind == TGR_SCORE_SURVIVAL && isnan(sums[s].events);
    }
    result->shown.overall = scores_of(e, &total);
    result->shown.site_count = count;
    return TGR_OK;
}

static tgr_status pool_sums(evaluator *e, tgr_error *error) {
    tgr_site_sums *sums = tgr_zeros(e->own_count, sizeof *sums);
    bool ready = sums != NULL;
    size_t count = e->own_count;
    for (size_t s = 0; ready && s < count; s++)
        ready = tgr_sum_site(&e->own[s], &sums[s]);
    tgr_status status = gather(e, ready, &sums, &count, sizeof *sums, error);
    if (status == TGR_OK)
        status = score_sums(e, sums, count, error);
    free(sums);
    return status;
}

/* The AUC of many classes is a mean over those that have pairs. */
typedef struct {
    double sum, classes;
    bool withheld;
} mean_auc;

static void add_auc(mean_auc *mean, tgr_pairs pairs) {
    mean->sum += pairs.all > 0 ? pairs.concordant / pairs.all : 0;
    mean->classes += pairs.all > 0;
}

static double value_of(const mean_auc *mean) {
    return mean->classes > 0 ? mean->sum / mean->classes : NAN;
}

/* `means` has an entry for each site, and then one for all rows. */
static tgr_status score_ranking(const evaluator *e, const tgr_site_ranking *rankings,
                                tgr_band *bands, mean_auc *means, tgr_error *error) {
    owned_evaluation *result = e->result;
    size_t sites = result->shown.site_count, count = 0;
    bool has_curves = e->kind != TGR_SCORE_MANY_CLASSES;
    double lost = 0;
    for (size_t s = 0; s < sites; count += rankings[s++].band_count) {
        if (has_curves)
            tgr_calibrate(bands + count, rankings[s].band_count, e->min_count, &result->sites[s]);
        add_auc(&means[s], rankings[s].pairs);
        means[s].withheld |= rankings[s].withheld;
        lost += rankings[s].lost;
    }
    TGR_TRY(tgr_group_allocated(e->job->group, sites == 1 || tgr_sort_bands(bands, count), error));
    if (has_curves)
        tgr_calibrate(bands, count, e->min_count, &result->shown.overall);
    if (e->classes == 0)
        return TGR_OK;
    tgr_pairs pairs = tgr_class_pairs(bands, count);
    pairs.concordant +=
        lost; /* pairs within a site count exactly, and only those across sites by their bands */
    add_auc(&means[sites], pairs);
    if (has_curves && pairs.all > 0)
        result->shown.roc_count = tgr_roc_curve(bands, count, result->roc);
    return TGR_OK;
}

static tgr_status pool_ranking(const evaluator *e, size_t class, mean_auc *means,
                               tgr_error *error) {
    size_t sites = e->own_count, count = 0;
    tgr_site_ranking *rankings = tgr_zeros(sites, sizeof *rankings);
    tgr_band *bands = tgr_aligned(e->own_rows, sizeof *bands);
    bool ready = rankings && bands;
    for (size_t s = 0; ready && s < sites; count += rankings[s++].band_count)
        ready = tgr_rank_site(&e->own[s], class, bands + count, &rankings[s]);
    tgr_status status = gather(e, ready, &rankings, &sites, sizeof *rankings, error);
    if (status == TGR_OK)
        status = gather(e, ready, &bands, &count, sizeof *bands, error);
    if (status == TGR_OK)
        status = score_ranking(e, rankings, bands, means, error);
    free(rankings);
    free(bands);
    return status;
}

static tgr_status pool_rankings(evaluator *e, tgr_error *error) {
    owned_evaluation *result = e->result;
    size_t sites = result->shown.site_count;
    bool many = e->kind == TGR_SCORE_MANY_CLASSES;
    mean_auc *means = tgr_zeros(sites + 1, sizeof *means);
    tgr_status status = tgr_group_allocated(e->job->group, means, error);
    for (size_t class = many ? 0 : 1; status == TGR_OK && class < (many ? e->classes : 2); class ++)
        status = pool_ranking(e, class, means, error);
    for (size_t s = 0; status == TGR_OK && s < sites; s++) {
        result->sites[s].auc = means[s].withheld ? NAN : value_of(&means[s]);
        e->withheld += means[s].withheld;
    }
    if (status == TGR_OK)
        result->shown.overall.auc = value_of(&means[sites]);
    free(means);
    return status;
}

static void add_notes(const evaluator *e) {
    const tgr_evaluation *shown = &e->result->shown;
    tgr_notes *notes = e->result->notes;
    bool survival = e->kind == TGR_SCORE_SURVIVAL;
    static const struct {
        const char *few, *scores;
    } withheld[] = {[TGR_SCORE_VALUES] = {"labels other than 0", "calibration"},
                    [TGR_SCORE_COUNTS] = {"rows with events", "calibration"},
                    [TGR_SCORE_TWO_CLASSES] = {"rows of some class", "AUC and the calibration"},
                    [TGR_SCORE_MANY_CLASSES] = {"rows of some class", "AUC of that class"},
                    [TGR_SCORE_SURVIVAL] = {"events", "concordance"}};
    if (e->withheld > 0)
        tgr_note(notes,
                 "%zu of %zu sites %s fewer than --min-count %zu %s, and so %s left out of the %s.",
                 e->withheld, shown->site_count, e->withheld == 1 ? "has" : "have", e->min_count,
                 withheld[e->kind].few, e->withheld == 1 ? "is" : "are", withheld[e->kind].scores);
    if (e->classes > MOST_RANKED_CLASSES)
        tgr_note(notes, "There is no AUC for more than %d classes.", MOST_RANKED_CLASSES);
    else if (e->classes && e->withheld == 0 && isnan(shown->overall.auc))
        tgr_note(notes, "All rows are of one class, so there is no AUC.");
    if (survival && e->withheld == 0 && isnan(shown->overall.concordance))
        tgr_note(notes, "No row had its event while another of its site was at risk, so there is "
                        "no concordance.");
}

static tgr_status evaluate(evaluator *e, tgr_error *error) {
    tgr_group *group = e->job->group;
    TGR_TRY(tgr_group_allocated(group, e->result && e->result->notes, error));
    TGR_TRY(tgr_group_agree(group, list_own_sites(e, error), error));
    TGR_TRY(gather_names(e, error));
    TGR_TRY(pool_sums(e, error));
    if (e->kind != TGR_SCORE_SURVIVAL && e->classes <= MOST_RANKED_CLASSES)
        TGR_TRY(pool_rankings(e, error));
    add_notes(e);
    e->result->shown.roc = e->result->roc;
    e->result->shown.notes = (const char *const *)e->result->notes->items;
    e->result->shown.note_count = e->result->notes->count;
    return TGR_OK;
}

tgr_status tgr_evaluate(const tgr_evaluation_job *job, tgr_evaluation **evaluation,
                        tgr_error *error) {
    size_t classes = job->data[0]->classes;
    evaluator e = {.job = job,
                   .kind = tgr_score_kind_of(job->shape, classes),
                   .classes = classes,
                   .min_count = 1,
                   .result = tgr_zeros(1, sizeof *e.result)};
    if (e.result) {
        e.result->notes = tgr_notes_new();
        tgr_notes_extend(e.result->notes, job->notes);
    }
    tgr_status status = evaluate(&e, error);
    for (size_t d = 0; e.scored && d < job->count; d++) {
        free(e.scored[d].scores);
        free(e.scored[d].probabilities);
        tgr_shards_release(&e.scored[d].sites);
    }
    free(e.scored);
    free(e.own);
    *evaluation = status == TGR_OK ? &e.result->shown : NULL;
    if (status != TGR_OK)
        tgr_evaluation_free((tgr_evaluation *)e.result);
    return status;
}

void tgr_evaluation_free(tgr_evaluation *evaluation) {
    owned_evaluation *owned = (owned_evaluation *)evaluation;
    if (!owned)
        return;
    free(owned->sites);
    free(owned->names);
    tgr_notes_free(owned->notes);
    free(owned);
}
