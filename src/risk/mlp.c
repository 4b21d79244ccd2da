/* The objective of a multilayer perceptron, or of a linear model under the non-convex penalty. Its
 * preconditioner standardises the features, and the targets of a regression. */
#include "risk/mlp.h"

#include <math.h>

#include "base/memory.h"
#include "risk/gradient.h"
#include "risk/rewrite.h"
#include "risk/weights.h"

typedef struct {
    tgr_risk risk;
    double target_mean, target_variance; /* that the preconditioner takes off: else 0 and 1 */
} mlp;

/* The fourth moment about the mean, from the moments m₁ to m₄ about any centre, `stride` apart. */
static double fourth_moment(const double *m, size_t stride, bool about_mean) {
    double shift = about_mean ? m[0] : 0;
    return m[3 * stride] - 4 * shift * m[2 * stride] + 6 * shift * shift * m[stride] -
           3 * pow(shift, 4);
}

/* Each feature is scaled by √(its fourth moment / 3). For a normal one that is its variance, and a
 * rare one, such as a pixel in a corner, is not blown up. */
static void standardise(mlp *self, const tgr_scaling *scaling, const double *moments) {
    const tgr_risk *risk = &self->risk;
    const tgr_shape *shape = &risk->spec.shape;
    tgr_preconditioner *P = &self->risk.base.preconditioner;
    if (shape->loss->task == TGR_REGRESSION && shape->layers > 1) {
        self->target_mean = scaling->target_mean;
        self->target_variance = scaling->target_variance > 0 ? scaling->target_variance : 1;
    }
    double hidden = 1 / self->target_variance; /* the last layer carries the targets' scale */
    P->kernels->fill(P->matrix, 1, P->dimension);
    P->kernels->fill(P->matrix, hidden, tgr_shape_offset(shape, shape->layers - 1));
    for (size_t j = 0; j < P->features; j++) {
        double fourth = fourth_moment(moments + j, P->features, shape->intercept);
        double spread =
            sqrt(fmax(fourth, 0) / 3) + (risk->spec.l2 + 2 * risk->spec.nonconvex) * hidden;
        bool idle = scaling->variance[j] == 0 && (shape->intercept || scaling->mean[j] == 0);
        P->kernels->fill(tgr_real_at(P->kernels, P->matrix, j * P->outputs),
                         idle ? 0 : hidden / spread, P->outputs);
    }
    if (P->centre)
        P->kernels->narrow(P->centre, scaling->mean, P->features);
}

static tgr_status precondition(mlp *self, const tgr_preparation *request, tgr_row_sums *sums,
                               tgr_scaling *scaling, tgr_error *error) {
    tgr_risk *risk = &self->risk;
    const tgr_shape *shape = &risk->spec.shape;
    TGR_TRY(tgr_scaling_measure(sums, scaling, error));
    if (request->tuned && request->linear)
        TGR_TRY(tgr_remove_offsets(risk, sums, scaling, error));
    TGR_TRY(tgr_risk_settle(risk, request->l1, error));
    tgr_preconditioner *P = &risk->base.preconditioner;
    P->form = TGR_DIAGONAL;
    P->features = shape->width[0];
    P->outputs = shape->width[1];
    double *moments = tgr_aligned(4 * P->features + 1, sizeof(double));
    tgr_status status =
        tgr_group_allocated(risk->base.host.group,
                            tgr_preconditioner_init(P, shape->intercept, false) && moments, error);
    if (status == TGR_OK)
        status = tgr_column_moments(sums, &(tgr_moment_job){.centre = scaling->centre, .powers = 4},
                                    moments, error);
    if (status == TGR_OK)
        standardise(self, scaling, moments);
    free(moments);
    return status;
}

static tgr_status prepare(tgr_objective *objective, const tgr_preparation *request,
                          tgr_error *error) {
    mlp *self = (mlp *)objective;
    if (request->precondition == TGR_PRECONDITION_FULL)
        return tgr_fail(error, TGR_INVALID, "%s takes --precondition diagonal or none, not full",
                        objective->deep ? "mlp" : "--nonconvex");
    if (!tgr_wants_preconditioner(request))
        return tgr_risk_settle(&self->risk, request->l1, error);
    tgr_row_sums sums = {.risk = &self->risk};
    tgr_scaling scaling = {0};
    tgr_status status = precondition(self, request, &sums, &scaling, error);
    tgr_scaling_release(&scaling);
    tgr_row_sums_release(&sums);
    return status;
}

static void undo_standardising(const mlp *self, void *x) {
    const tgr_preconditioner *P = &self->risk.base.preconditioner;
    const tgr_kernels *kernels = P->kernels;
    const tgr_shape *shape = &self->risk.spec.shape;
    for (size_t j = 0; j < P->features; j++) {
        void *weights = tgr_real_at(kernels, x, j * P->outputs);
        double entry = tgr_real_get(kernels, P->matrix, j * P->outputs);
        tgr_scale(kernels, weights, sqrt(entry * self->target_variance), weights, P->outputs);
    }
    if (P->centre)
        tgr_uncentre(P, x);
    size_t last = tgr_shape_offset(shape, shape->layers - 1);
    void *weights = tgr_real_at(kernels, x, last);
    tgr_scale(kernels, weights, sqrt(self->target_variance), weights, P->dimension - last);
    if (shape->intercept)
        kernels->fill(tgr_real_at(kernels, x, P->dimension - 1), self->target_mean, 1);
}

/* He's random weights, in the variables that the preconditioner standardises. */
static void start(const tgr_objective *objective, int32_t local_index, void *x) {
    (void)local_index;
    if (!objective->deep) /* a linear model starts at 0 */
        return;
    const mlp *self = (const mlp *)objective;
    const tgr_shape *shape = &self->risk.spec.shape;
    /* The best kernels whatever `isa` is, so that the start is the same for all of them. */
    const tgr_kernels *kernels = tgr_best_kernels(objective->host.kernels->precision);
    tgr_random stream = tgr_random_stream(objective->host.seed, TGR_RANDOM_START, 0, 0, 0);
    for (int layer = 0; layer < shape->layers; layer++) {
        size_t offset = tgr_shape_offset(shape, layer), inputs = shape->width[layer];
        double gain = layer + 1 < shape->layers ? 2 : 1; /* a ReLU halves the variance */
        kernels->add_noise(tgr_real_at(kernels, x, offset), inputs * shape->width[layer + 1],
                           sqrt(gain / (double)inputs), &stream, offset);
    }
    if (objective->preconditioner.form == TGR_DIAGONAL)
        undo_standardising(self, x);
}

static void release(tgr_objective *objective) {
    tgr_risk_release((tgr_risk *)objective);
    free(objective);
}

static const tgr_objective_operations operations = {.gradient = tgr_risk_gradient,
                                                    .free = release,
                                                    .prepare = prepare,
                                                    .start = start,
                                                    .map = tgr_risk_map};

tgr_status tgr_mlp_new(const tgr_host *host, const tgr_risk_spec *spec, tgr_data *data,
                       const tgr_shards *shards, tgr_risk **risk, tgr_error *error) {
    mlp *self = tgr_zeros(1, sizeof *self);
    if (!self)
        return tgr_no_memory(error);
    self->risk.base.operations = &operations;
    self->risk.base.deep = spec->shape.layers > 1;
    self->target_variance = 1;
    *risk = &self->risk;
    TGR_TRY(tgr_risk_init(*risk, host, spec, data, shards, error));
    return tgr_weigh_rows(*risk, error);
}
