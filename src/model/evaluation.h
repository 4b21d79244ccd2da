/* Evaluating parameters that are not yet a model, and an evaluation as JSON. */
#ifndef TGR_MODEL_EVALUATION_H
#define TGR_MODEL_EVALUATION_H

#include "base/notes.h"
#include "data/data.h"
#include "model/shape.h"
#include "trackgrad/evaluation.h"

typedef struct {
    const tgr_shape *shape;
    const double *stored; /* the parameters, in the engine's layout */
    tgr_data *const *data;
    size_t count;
    struct tgr_group *group; /* NULL unless each rank has rows of its own */
    int threads;
    const tgr_notes *notes; /* to put before the evaluation's own; may be NULL */
} tgr_evaluation_job;

/* The data has labels, and the encoding that the parameters were trained under. Collective. */
tgr_status tgr_evaluate(const tgr_evaluation_job *job, tgr_evaluation **evaluation,
                        tgr_error *error);

/* A new object, or NULL without memory. */
json_t *tgr_evaluation_json(const tgr_evaluation *evaluation);

#endif
