/* The names of the scores. */
#include "base/score_fields.h"

#include <math.h>

static const tgr_score_field fields[TGR_SCORE_FIELDS] = {
    {"filled_cells", "missing cells", offsetof(tgr_scores, filled_cells), TGR_SCORE_IS_COUNT},
    {"events", "events", offsetof(tgr_scores, events), TGR_SCORE_IS_COUNT},
    {"accuracy", "accuracy", offsetof(tgr_scores, accuracy), TGR_SCORE_IS_QUALITY},
    {"auc", "AUC", offsetof(tgr_scores, auc), TGR_SCORE_IS_QUALITY},
    {"log_loss", "log loss", offsetof(tgr_scores, log_loss), TGR_SCORE_IS_QUALITY},
    {"brier", "Brier", offsetof(tgr_scores, brier), TGR_SCORE_IS_QUALITY},
    {"rmse", "RMSE", offsetof(tgr_scores, rmse), TGR_SCORE_IS_QUALITY},
    {"deviance", "deviance", offsetof(tgr_scores, deviance), TGR_SCORE_IS_QUALITY},
    {"concordance", "concordance", offsetof(tgr_scores, concordance), TGR_SCORE_IS_QUALITY},
    {"predicted", "mean predicted", offsetof(tgr_scores, predicted), TGR_SCORE_IS_MEAN},
    {"observed", "mean observed", offsetof(tgr_scores, observed), TGR_SCORE_IS_MEAN}};

tgr_known_scores tgr_scores_known_in(const tgr_evaluation *evaluation) {
    tgr_known_scores known = {0};
    for (const tgr_score_field *field = fields; field < fields + TGR_SCORE_FIELDS; field++) {
        bool found = !isnan(tgr_score_at(&evaluation->overall, field));
        for (size_t s = 0; !found && s < evaluation->site_count; s++)
            found = !isnan(tgr_score_at(&evaluation->sites[s], field));
        if (found)
            known.fields[known.count++] = field;
    }
    return known;
}
