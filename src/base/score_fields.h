/* The scores of an evaluation as a list, for those who print them all. */
#ifndef TGR_BASE_SCORE_FIELDS_H
#define TGR_BASE_SCORE_FIELDS_H

#include "trackgrad/evaluation.h"

typedef enum { TGR_SCORE_IS_COUNT, TGR_SCORE_IS_QUALITY, TGR_SCORE_IS_MEAN } tgr_score_role;

typedef struct {
    const char *key, *title; /* in JSON, and in a table */
    size_t offset;           /* of its double in tgr_scores */
    tgr_score_role role;
} tgr_score_field;

enum { TGR_SCORE_FIELDS = 11 };

typedef struct {
    const tgr_score_field *fields[TGR_SCORE_FIELDS];
    size_t count;
} tgr_known_scores;

/* The scores that all rows or any site have. */
tgr_known_scores tgr_scores_known_in(const tgr_evaluation *evaluation);

static inline double tgr_score_at(const tgr_scores *scores, const tgr_score_field *field) {
    return *(const double *)((const char *)scores + field->offset);
}

#endif
