/* What one site works out from its own rows for an evaluation. Only these sums and bands leave it,
 * and each describes at least the data's `min_count` rows. */
#ifndef TGR_MODEL_SITE_SCORES_H
#define TGR_MODEL_SITE_SCORES_H

#include "data/data.h"
#include "model/ranking.h"
#include "model/shape.h"

/* What a model predicts, which decides its scores. */
typedef enum {
    TGR_SCORE_VALUES,
    TGR_SCORE_COUNTS,
    TGR_SCORE_TWO_CLASSES,
    TGR_SCORE_MANY_CLASSES,
    TGR_SCORE_SURVIVAL
} tgr_score_kind;

tgr_score_kind tgr_score_kind_of(const tgr_shape *shape, size_t classes);

typedef struct {
    const tgr_data *data;
    tgr_score_kind kind;
    const tgr_site_facts *facts;
    const size_t *rows; /* of the data */
    size_t count;

    /* For each row of the data, the model's `outputs` scores without any offset. Classes have their
     * probabilities too. */
    const double *scores, *probabilities;
    size_t outputs;
} tgr_site_rows;

/* All but the first three are weighted. What does not apply, or is withheld, is NaN. */
typedef struct {
    double rows, filled_cells, events;
    double weight, correct, log_loss, squared_error, deviance, predicted, observed;
    tgr_pairs pairs; /* of survival times; none if they are withheld */
} tgr_site_sums;

/* Returns false if memory is short. */
bool tgr_sum_site(const tgr_site_rows *site, tgr_site_sums *sums);

/* A site's part in one ranking: of the values, or of one class against the rest. */
typedef struct {
    bool withheld;
    size_t band_count;
    tgr_pairs pairs; /* among its own rows */
    double lost;     /* the concordant pairs of those that its bands do not show */
} tgr_site_ranking;

/* Writes the site's sorted bands, of which there are at most as many as rows. Returns false if
 * memory is short. */
bool tgr_rank_site(const tgr_site_rows *site, size_t class, tgr_band *bands,
                   tgr_site_ranking *ranking);

#endif
