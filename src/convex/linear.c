/* The objective of a linear model on data. */
#include "convex/linear.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "convex/certificate.h"
#include "convex/collinear.h"
#include "convex/confinement.h"
#include "convex/form.h"
#include "convex/newton.h"
#include "convex/separation.h"
#include "convex/smoothness.h"
#include "convex/survey.h"
#include "risk/gradient.h"
#include "risk/idle_features.h"
#include "risk/rewrite.h"
#include "risk/weights.h"

/* An exact fit has f* = 0, so there the gap is relative to this share of the targets' variance.
 * Times the default tolerance, that is some hundred times the square of the precision. */
static const double LEAST_SCALE[] = {[TGR_F32] = 1e-7, [TGR_F64] = 1e-16};

/* One enormous target would raise that floor above the loss of all other rows. So the standard
 * deviation counts up to this many times the typical target. */
static const double MOST_SPREAD = 256;

/* Targets with a mean square below this would take that floor, times the tolerance, out of the
 * range of a double. A loss that has underflowed to 0 would then pass for an exact fit. */
static const double LEAST_TARGET_SQUARE = 1e-260;

/* The inverse diagonal spreads the many eigenvalues that equal l2 over a wide range. So a feature's
 * own curvature counts only for this share beside l2, much as in LIBLINEAR. That still evens out
 * units. It also lengthens the intercepts' steps, whose curvature the weights largely make up for.
 */
static const double DIAGONAL_SHARE = 0.03;

typedef struct {
    tgr_risk risk;
    tgr_row_sums sums;
    tgr_scaling scaling;
    tgr_spread *spreads; /* the scaling as it was before any feature was replaced */
    tgr_expansion expansion;

    /* A run that stops by a tolerance needs a Hessian to judge its gradient by, even if the engine
     * applies no preconditioner. */
    tgr_hessian hessian;
    bool applied, by_newton;
    tgr_free_set free_set; /* with an l1 penalty */
    tgr_separation separation;

    tgr_confinement confinement; /* with an l1 penalty and the diagonal form */

    double *work; /* two vectors */
} linear_model;

static const tgr_preconditioner *applied_inverse(const linear_model *self) {
    return self->confinement.members ? &self->confinement.P : &self->hessian.inverse;
}

/* Gives the engine the inverse, and the solver the curvatures that weigh disagreement. Nodes whose
 * weights differ by δ predict alike if their biases differ by −centreᵀ δ. So a bias is given the
 * curvature that is left when the weights are free to make up for it. */
static void publish(linear_model *self) {
    tgr_objective *base = &self->risk.base;
    const tgr_preconditioner *P = &self->hessian.inverse;
    double *curvature = memcpy(self->work, self->hessian.diagonal, P->dimension * sizeof(double));
    for (size_t k = 0; P->centre && k < P->outputs; k++) {
        double compliance = 0;
        for (size_t j = 0; j <= P->features; j++) {
            double lever = j < P->features ? ((const double *)P->centre)[j] : 1;
            double entry = curvature[j * P->outputs + k];
            compliance += entry > 0 ? lever * lever / entry : 0;
        }
        curvature[P->features * P->outputs + k] = compliance > 0 ? 1 / compliance : 0;
    }
    base->host.kernels->narrow(base->curvature, curvature, P->dimension);
    if (self->applied)
        tgr_preconditioner_narrow(&base->preconditioner, applied_inverse(self));
}

/* The preconditioner holds the inverse of each feature's variance. */
static tgr_status check_range(const linear_model *self, tgr_error *error) {
    const tgr_risk *risk = &self->risk;
    for (size_t j = 0; risk->base.host.kernels->precision == TGR_F32 && j < risk->table.columns;
         j++)
        if (self->scaling.variance[j] > 1 / FLT_MIN)
            return tgr_fail(error, TGR_INVALID,
                            "feature %zu has values whose squares are past the range of f32: use "
                            "--precision f64, or --na if they are codes for missing cells",
                            (risk->basis.kept ? risk->basis.kept[j] : j) + 1);
    return TGR_OK;
}

static tgr_status check_targets(const linear_model *self, tgr_error *error) {
    const tgr_scaling *scaling = &self->scaling;
    if (self->risk.spec.shape.loss->of_residual && scaling->target_size > 0 &&
        pow(scaling->target_mean, 2) + scaling->target_variance < LEAST_TARGET_SQUARE)
        return tgr_fail(error, TGR_INVALID,
                        "the targets are too small to square: give them in a smaller unit");
    return TGR_OK;
}

static tgr_status keep_spreads(linear_model *self, tgr_error *error) {
    const tgr_scaling *scaling = &self->scaling;
    self->spreads = tgr_zeros(self->risk.table.columns, sizeof *self->spreads);
    for (size_t j = 0; self->spreads && j < self->risk.table.columns; j++)
        self->spreads[j] =
            (tgr_spread){scaling->mean[j], scaling->variance[j], scaling->gapless[j]};
    return tgr_group_allocated(self->risk.base.host.group, self->spreads, error);
}

static bool may_change_variables(const linear_model *self, const tgr_preparation *request) {
    return (self->applied || request->newton) && request->tuned && request->linear;
}

/* An unused feature's weight stays at 0 all along. A rare one's only ends there, so leaving it out
 * changes the iterates. */
static tgr_status drop_idle_features(linear_model *self, const tgr_preparation *request,
                                     tgr_error *error) {
    if (!request->linear || request->compresses)
        return TGR_OK;
    TGR_TRY(tgr_drop_unused_features(&self->risk, error));
    if (!may_change_variables(self, request) || request->on_path)
        return TGR_OK;
    return tgr_drop_rare_features(&self->risk, request->l1, error);
}

static tgr_status choose_variables(linear_model *self, const tgr_preparation *request,
                                   tgr_form form, double **gram, tgr_error *error) {
    tgr_risk *risk = &self->risk;
    self->scaling.wary = request->tuned && !request->compresses;
    TGR_TRY(tgr_scaling_measure(&self->sums, &self->scaling, error));
    TGR_TRY(check_targets(self, error));
    TGR_TRY(keep_spreads(self, error));
    if (!may_change_variables(self, request))
        return TGR_OK;
    TGR_TRY(tgr_remove_offsets(risk, &self->sums, &self->scaling, error));
    TGR_TRY(check_range(self, error));
    /* An l1 penalty has a simple proximal map only on the user's own features. */
    if (request->l1 > 0 || request->precondition == TGR_PRECONDITION_DIAGONAL)
        return TGR_OK;
    return tgr_separate_collinear(risk, &self->sums, &self->scaling, form, gram, error);
}

static double diagonal_share(const tgr_risk *risk, const tgr_preparation *request) {
    return request->tuned && risk->spec.l2 > 0 && request->l1 == 0 ? DIAGONAL_SHARE : 1;
}

static bool allocate(linear_model *self, double l1) {
    tgr_objective *base = &self->risk.base;
    const tgr_preconditioner *P = &self->hessian.inverse;
    if (self->applied) {
        base->preconditioner = *P;
        base->preconditioner.kernels = base->host.kernels;
        if (!tgr_preconditioner_init(&base->preconditioner, P->centre, l1 > 0))
            return false;
    }
    self->work = tgr_aligned(2 * P->dimension, sizeof(double));
    return self->work && (l1 == 0 || tgr_free_set_init(&self->free_set, &self->hessian, l1));
}

static tgr_status confine(linear_model *self, const tgr_preparation *request, tgr_error *error) {
    memset(self->work, 0, self->risk.base.dimension * sizeof(double));
    TGR_TRY(tgr_expand(&self->expansion, self->work, NULL, error));
    return tgr_confinement_start(&self->confinement, &self->expansion, &self->hessian,
                                 tgr_most_proximal_block(&self->risk, request->precondition),
                                 error);
}

static tgr_status prepare(tgr_objective *objective, const tgr_preparation *request,
                          tgr_error *error) {
    linear_model *self = (linear_model *)objective;
    tgr_risk *risk = &self->risk;
    const tgr_loss *loss = risk->spec.shape.loss;
    if ((loss->setback || loss->stratified) && risk->spec.l2 == 0 &&
        request->l1 == 0) /* one wrong row costs log 2 */
        objective->separable_below = M_LN2 / 2 / risk->total_rows;
    self->by_newton = request->newton;
    self->applied = !request->newton && tgr_wants_preconditioner(request);
    TGR_TRY(drop_idle_features(self, request, error));
    if (!self->applied && !request->tuned && !request->stops)
        return tgr_risk_settle(risk, request->l1, error);

    tgr_form form = TGR_DIAGONAL;
    if (self->applied)
        TGR_TRY(tgr_choose_form(risk, request->precondition, request->l1 > 0, &form, error));
    if (request->newton)
        form = tgr_choose_newton_form(risk, request->precondition, request->l1 > 0);
    double *gram = NULL;
    tgr_status status = choose_variables(self, request, form, &gram, error);
    if (status == TGR_OK)
        status = tgr_risk_settle(risk, request->l1, error);
    self->hessian = (tgr_hessian){.sums = &self->sums,
                                  .scaling = &self->scaling,
                                  .single = objective->host.kernels->precision == TGR_F32,
                                  .fixed = !request->tuned,
                                  .l1 = request->l1,
                                  .diagonal_share = diagonal_share(risk, request)};
    if (status == TGR_OK)
        status = tgr_hessian_init(&self->hessian, form, gram, error);
    free(gram);
    TGR_TRY(status);
    TGR_TRY(tgr_group_allocated(objective->host.group, allocate(self, request->l1), error));
    if (request->l1 > 0 && form == TGR_DIAGONAL && self->applied && request->tuned &&
        request->refreshable)
        TGR_TRY(confine(self, request, error));
    publish(self);
    objective->surveys = request->tuned;
    objective->linear_tails = loss->linear_tails;
    objective->whole_hessian = form == TGR_WHOLE;
    bool confined = self->confinement.members;
    if (request->tuned && (!loss->quadratic || confined)) {
        objective->refresh_work = tgr_hessian_work(risk, form) / objective->host.nodes;
        objective->state = self->hessian.state;
        objective->state_length = self->hessian.length + (confined ? self->hessian.spare : 0);
    }
    return TGR_OK;
}

static tgr_status smoothness(tgr_objective *objective, const tgr_measurement *now,
                             tgr_smoothness *found, tgr_error *error) {
    linear_model *self = (linear_model *)objective;
    tgr_preconditioner identity = {.kernels = objective->host.wide,
                                   .dimension = objective->dimension};
    const tgr_preconditioner *P = self->applied ? applied_inverse(self) : &identity;
    TGR_TRY(tgr_expand(&self->expansion, now->x, NULL, error));
    TGR_TRY(tgr_node_smoothness(&self->expansion, P, tgr_power_steps(P), found, error));
    if (!tgr_acts_as_whole(P))
        TGR_TRY(tgr_pooled_smoothness(&self->expansion, P, TGR_LANCZOS_STEPS, found, error));
    else /* P H is the identity, or is on its way there */
        found->L = found->mu = fmin(found->L_mean, 1);
    /* Without an intercept, the expected counts start far below the observed ones. The step must
     * suit the curvature that they will reach, which is the one that P was made for. */
    if (self->risk.curvature_bound > 1 && self->applied && found->L > 0 && found->L < 1)
        *found = (tgr_smoothness){1, found->mu / found->L, found->L_max / found->L,
                                  found->L_mean / found->L};
    return TGR_OK;
}

static tgr_status refresh(tgr_objective *objective, const double *x, tgr_refresh how,
                          double *change, tgr_error *error) {
    linear_model *self = (linear_model *)objective;
    TGR_TRY(tgr_hessian_refresh(&self->hessian, &self->expansion, x, how, change, error));
    bool grew = false;
    if (self->confinement.members)
        TGR_TRY(tgr_confinement_refresh(&self->confinement, how, &grew, error));
    *change = grew ? INFINITY : *change;
    publish(self);
    return TGR_OK;
}

static tgr_status restore(tgr_objective *objective, tgr_error *error) {
    linear_model *self = (linear_model *)objective;
    TGR_TRY(tgr_hessian_invert(&self->hessian, error));
    if (self->confinement.members)
        TGR_TRY(tgr_confinement_restore(&self->confinement, error));
    publish(self);
    return TGR_OK;
}

/* ½ gᵀ P g, which is Newton's decrement if P is the inverse Hessian. */
static double gap(tgr_objective *objective, const tgr_measurement *now, double step) {
    linear_model *self = (linear_model *)objective;
    if (!self->work)
        return NAN;
    if (objective->penalty) {
        tgr_free_set_find(&self->free_set, now->x, now->gradient, self->applied ? step : 1);
        double estimate = tgr_free_set_gap(&self->free_set, now->x, now->gradient);
        /* The bound is linear in the gradient's error, where the estimate is quadratic. One more
         * Newton step removes that error for less than the proof's own steps would cost. */
        return self->by_newton ? sqrt(estimate * now->objective) : estimate;
    }
    size_t d = objective->dimension;
    memcpy(self->work, now->gradient, d * sizeof(double));
    return fabs(tgr_preconditioned_squares(&self->hessian.inverse, self->work, self->work + d)) / 2;
}

static double gap_scale(const tgr_objective *objective, double value, double first_value) {
    const linear_model *self = (const linear_model *)objective;
    const tgr_shape *shape = &self->risk.spec.shape;
    double explainable = shape->loss->task == TGR_REGRESSION ? first_value : 0;
    if (shape->intercept && self->scaling.target_variance > 0)
        explainable = fmin(explainable, self->scaling.target_variance / 2);
    explainable = fmin(explainable, pow(MOST_SPREAD * self->scaling.target_size, 2) / 2);
    double least = LEAST_SCALE[objective->host.kernels->precision] * explainable;
    return fmax(tgr_shape_loss_scale(shape, fmax(value, least)), DBL_MIN);
}

static tgr_status look_for_separation(linear_model *self, tgr_error *error) {
    if (self->risk.base.separable_below == 0)
        return TGR_OK;
    return tgr_find_separation(&self->separation, &self->expansion, &self->scaling, error);
}

static tgr_status certify(tgr_objective *objective, const tgr_measurement *now, double step,
                          const tgr_gap_claim *claim, tgr_certificate *certificate,
                          tgr_error *error) {
    linear_model *self = (linear_model *)objective;
    tgr_free_set *set = objective->penalty ? &self->free_set : NULL;
    TGR_TRY(look_for_separation(self, error));
    if (self->separation.certificate.unbounded) { /* all that is known is that f* ≥ 0 */
        *certificate = self->separation.certificate;
        certificate->bound = certificate->estimate = now->objective;
        return TGR_OK;
    }
    TGR_TRY(tgr_expand(&self->expansion, now->x, NULL, error));
    if (set) {
        tgr_free_set_find(set, now->x, self->expansion.gradient, self->applied ? step : 1);
        TGR_TRY(tgr_free_set_restrict(set, error));
    }
    TGR_TRY(tgr_certify(&self->expansion, &self->hessian, set, claim, certificate, error));
    certificate->obscured = self->scaling.tangled;
    return TGR_OK;
}

static tgr_status newton(tgr_objective *objective, tgr_newton_memory *memory, double *x,
                         double *length, double *change, tgr_error *error) {
    linear_model *self = (linear_model *)objective;
    tgr_group *group = objective->host.group;
    /* Without a penalty the proof will need the ceilings, and now they cost a study no round. */
    if (tgr_group_is_study(group) && self->risk.spec.l2 == 0 && self->hessian.l1 == 0)
        TGR_TRY(tgr_scaling_prepare_ceilings(&self->sums, &self->scaling, error));
    TGR_TRY(tgr_newton_step(&self->expansion, &self->hessian, memory, x, length, change, error));
    TGR_TRY(tgr_group_finish_sums(group, error));
    if (objective->separable_below == 0 || !objective->whole_hessian || self->hessian.single)
        return TGR_OK;
    return tgr_separation_follow(&self->separation, &self->risk, x, memory->share, error);
}

static tgr_status mean(tgr_objective *objective, const tgr_node_rows *nodes, double *x,
                       tgr_error *error) {
    return tgr_survey_mean(&((linear_model *)objective)->sums, nodes, x, error);
}

static tgr_status survey(tgr_objective *objective, const tgr_node_rows *nodes, const double *x,
                         double *gradient, tgr_measurement *now, tgr_error *error) {
    tgr_expansion *at = &((linear_model *)objective)->expansion;
    TGR_TRY(nodes ? tgr_survey_about(at, nodes, x, now, error) : tgr_expand(at, x, NULL, error));
    now->objective = at->value;
    memcpy(gradient, at->gradient, objective->dimension * sizeof(double));
    return TGR_OK;
}

static void release(tgr_objective *objective) {
    linear_model *self = (linear_model *)objective;
    tgr_free_set_release(&self->free_set);
    tgr_hessian_release(&self->hessian);
    tgr_expansion_release(&self->expansion);
    tgr_scaling_release(&self->scaling);
    tgr_row_sums_release(&self->sums);
    tgr_risk_release(&self->risk);
    free(self->spreads);
    tgr_separation_release(&self->separation);
    tgr_confinement_release(&self->confinement);
    free(self->work);
    free(self);
}

static const tgr_objective_operations operations = {.gradient = tgr_risk_gradient,
                                                    .free = release,
                                                    .prepare = prepare,
                                                    .map = tgr_risk_map,
                                                    .smoothness = smoothness,
                                                    .refresh = refresh,
                                                    .restore = restore,
                                                    .gap = gap,
                                                    .gap_scale = gap_scale,
                                                    .certify = certify,
                                                    .newton = newton,
                                                    .mean = mean,
                                                    .survey = survey};

tgr_status tgr_linear_model_new(const tgr_host *host, const tgr_risk_spec *spec, tgr_data *data,
                                const tgr_shards *shards, tgr_risk **risk, tgr_error *error) {
    linear_model *self = tgr_zeros(1, sizeof *self);
    if (!self)
        return tgr_no_memory(error);
    self->risk.base.operations = &operations;
    self->risk.base.convex = true;
    self->sums.risk = *risk = &self->risk;
    self->expansion.sums = &self->sums;
    TGR_TRY(tgr_risk_init(*risk, host, spec, data, shards, error));
    return tgr_weigh_rows(*risk, error);
}

const tgr_spread *tgr_linear_spreads(const tgr_risk *risk) {
    return risk->base.operations == &operations ? ((const linear_model *)risk)->spreads : NULL;
}

double tgr_linear_curvature(const tgr_risk *risk, size_t parameter) {
    return ((const linear_model *)risk)->hessian.diagonal[parameter];
}

tgr_status tgr_linear_estimate(tgr_risk *risk, const double *x, bool robust, tgr_estimates *result,
                               tgr_error *error) {
    linear_model *self = (linear_model *)risk;
    TGR_TRY(look_for_separation(self, error));
    double *unit = self->work;
    unit[risk->base.dimension - 1] = 1; /* the intercept's, or overwritten next */
    for (size_t j = 0; j < risk->table.columns; j++) {
        const tgr_spread *spread = &self->spreads[j];
        unit[j] = spread->variance > 0 ? sqrt(spread->variance)
                  : spread->mean != 0  ? fabs(spread->mean)
                                       : 1;
    }
    bool separated = self->separation.certificate.unbounded;
    tgr_estimate_request request = {.at = &self->expansion,
                                    .scaling = &self->scaling,
                                    .unit = unit,
                                    .x = separated ? self->separation.x : x,
                                    .direction = separated ? self->separation.direction : NULL,
                                    .robust = robust};
    return tgr_estimate(&request, result, error);
}

tgr_status tgr_linear_set_penalties(tgr_risk *risk, double l2, double l1, tgr_error *error) {
    linear_model *self = (linear_model *)risk;
    tgr_expansion *at = &self->expansion;
    const tgr_kernels *f64 = risk->base.host.wide;
    size_t outputs = risk->spec.shape.width[1], weights = tgr_penalised_weights(risk);
    if (at->valid) { /* the penalty is linear in l2, so the rows need not be summed again */
        risk->spec.l2 = l2 - risk->spec.l2;
        at->value += tgr_risk_penalty(risk, outputs, at->x, at->work);
        tgr_axpby(f64, at->gradient, 1, at->gradient, 1, at->work, risk->base.dimension);
    }
    risk->spec.l2 = l2;
    self->hessian.l1 = l1;
    if (risk->base.penalty) {
        risk->base.host.kernels->fill(risk->base.penalty, l1, weights);
        f64->fill(self->free_set.penalty, l1, weights);
    }
    return restore(&risk->base, error);
}
