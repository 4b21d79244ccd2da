/* Harrell's concordance of risk scores with times to an event. */
#ifndef TGR_MODEL_CONCORDANCE_H
#define TGR_MODEL_CONCORDANCE_H

#include "model/ranking.h"

typedef struct {
    double score, time, event, weight;
} tgr_survival_row;

/* A pair counts if one row had its event while the other was still at risk: before the other's
 * time, or at that time if the other was censored. It is concordant if the first has the higher
 * score, and it weighs the product of the two weights. Returns false if memory is short. */
bool tgr_survival_pairs(const tgr_survival_row *rows, size_t count, tgr_pairs *pairs);

#endif
