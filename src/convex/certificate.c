/* Proving how near a linear model is to its optimum. */
#include "convex/certificate.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "convex/duality.h"

enum {
    LEAST_BOUNDS = 2, /* dual points that are tried, each refining the last */
    MOST_BOUNDS = 24  /* while each halves the residual */
};

/* A run of conjugate gradients ends once it has cut rᵀ P r by this much. Its residual is updated
 * and not computed, and so holds no more digits than that. */
static const double RUN_REDUCTION = 1e-14;

/* A step that adds less than this share to Newton's decrement shows that it is known. */
static const double SETTLED_SHARE = 0.02;

/* A bound is tight if the inexactness of Newton's step adds less than this share to it. */
static const double TIGHT_SHARE = 0.25;

typedef struct {
    tgr_expansion *at;
    const tgr_preconditioner *P;
    const tgr_free_set *set;
    const tgr_gap_claim *claim;
    tgr_duality duality;
    tgr_cg cg;                 /* its solution is the move Δ */
    size_t intercepts;         /* the last parameters, which have no penalty */
    double *intercept_inverse; /* of the Hessian's block for the intercepts; may be NULL */
    double decrement;          /* ½ ΔᵀHΔ of the finished runs of conjugate gradients */
    int passes;
    bool intercepts_summed;
} prover;

/* Lists a row's entries for the intercepts: the sites', and then the common one. */
static size_t list_intercepts(const tgr_chunk *chunk, size_t r, size_t *inputs, double *values) {
    const tgr_rows *rows = &chunk->model.rows;
    size_t penalised = tgr_penalised_features(chunk->worker->risk), count = 0;
    for (size_t start = tgr_row_start(rows, r), e = tgr_row_start(rows, r + 1); e-- > start;) {
        size_t j = rows->first ? (size_t)rows->column[e] : e - start;
        if (j < penalised)
            break;
        inputs[count] = j - penalised;
        values[count] = ((const double *)rows->values)[e];
        count += values[count] != 0;
    }
    inputs[count] = rows->columns - penalised;
    values[count] = 1;
    return count + chunk->model.intercept;
}

static void add_intercept_hessian(const void *context, const tgr_chunk *chunk, double *sum) {
    const prover *p = context;
    size_t outputs = p->P->outputs, inputs[TGR_MOST_INTERCEPTS + 1];
    const double *h = p->at->curvature + chunk->position * outputs;
    double *diagonal = chunk->worker->scratch, *values = diagonal + outputs;
    for (size_t r = 0; r < chunk->model.rows.count; r++, h += outputs) {
        tgr_row_hessian_diagonal(h, outputs, diagonal);
        size_t count = list_intercepts(chunk, r, inputs, values);
        for (size_t a = 0; a < count; a++)
            for (size_t b = 0; b < count; b++) {
                double weight = tgr_row_weight(chunk, r) * values[a] * values[b];
                double *block = sum + (inputs[a] * p->intercepts + inputs[b]) * outputs;
                for (size_t k = 0; k < outputs; k++)
                    for (size_t l = 0; l < outputs; l++)
                        block[k * p->intercepts + l] +=
                            weight * (k == l ? diagonal[k] : -h[k] * h[l]);
            }
    }
}

static tgr_status sum_intercepts(prover *p, bool later, tgr_error *error) {
    tgr_row_job job = {.length = p->intercepts * p->intercepts,
                       .scratch = p->P->outputs + p->intercepts + 1,
                       .context = p,
                       .add = add_intercept_hessian,
                       .later = later};
    p->intercepts_summed = true;
    return tgr_sum_rows(p->at->sums, &job, p->intercept_inverse, error);
}

static tgr_status invert_intercepts(prover *p, tgr_error *error) {
    if (!p->intercepts_summed)
        TGR_TRY(sum_intercepts(p, false, error));
    return tgr_invert_on_all_ranks(&p->at->sums->risk->base.host, p->intercept_inverse,
                                   p->intercepts, TGR_REDUNDANT, 0, error);
}

/* The intercepts have no penalty to absorb a residual, so theirs is removed exactly. */
static void settle_intercepts(prover *p) {
    size_t count = p->intercepts, first = p->cg.size - count;
    for (size_t k = 0; p->intercept_inverse && k < count; k++)
        p->cg.solution[first + k] +=
            p->cg.f64->dot(p->intercept_inverse + k * count, p->cg.residual + first, count);
}

/* Softmax is flat where all of an input's weights move alike. A residual along that direction is
 * rounding, and would send conjugate gradients off to infinity. It is taken off each class in
 * proportion to that class's own rounding. */
static void remove_flat_part(prover *p) {
    size_t outputs = p->P->outputs;
    for (size_t first = 0; outputs > 1 && first < p->cg.size; first += outputs) {
        double *residual = p->cg.residual + first, sum = 0, total = 0;
        const double *rounding = p->duality.rounding + first;
        bool all_free = true;
        for (size_t k = 0; k < outputs; k++) {
            sum += residual[k];
            total += rounding[k];
            all_free = all_free && (!p->set || tgr_is_free(p->set, first + k));
        }
        for (size_t k = 0; all_free && k < outputs; k++)
            residual[k] -= sum * (total > 0 ? rounding[k] / total : 1 / (double)outputs);
    }
}

/* residual = −(gradient + the l1 penalty's pull), for the gradient of the model at x + Δ. */
static void set_residual(prover *p, const double *gradient) {
    for (size_t j = 0; j < p->cg.size; j++)
        p->cg.residual[j] = -(gradient[j] + (p->set ? tgr_free_set_pull(p->set, j) : 0));
    remove_flat_part(p);
}

/* What the residual would add to the bound. */
static double inexactness(prover *p) {
    double *gradient = p->duality.work;
    for (size_t j = 0; j < p->cg.size; j++)
        gradient[j] = -p->cg.residual[j] - (p->set ? tgr_free_set_pull(p->set, j) : 0);
    return tgr_penalty_gap(&p->duality, gradient);
}

static bool is_refuted(const prover *p) {
    return !p->claim->thorough && p->decrement + p->cg.decrease > p->claim->gap;
}

/* Runs until the residual is small enough to prove the claim, or the claim is seen to be false. */
static tgr_status solve(prover *p, tgr_error *error) {
    tgr_cg *cg = &p->cg;
    for (tgr_cg_start(cg); !cg->ended && p->passes < p->claim->passes;) {
        double decrement = p->decrement + cg->decrease;
        double room = fmax(TIGHT_SHARE * decrement, (p->claim->gap - decrement) / 2);
        bool settled = cg->steps > 0 && cg->last_decrease < SETTLED_SHARE * decrement;
        if (is_refuted(p) ? settled : inexactness(p) <= room)
            break;
        if (cg->squares < RUN_REDUCTION * cg->first_squares)
            break;
        TGR_TRY(tgr_cg_step(cg, error));
        p->passes++;
    }
    return TGR_OK;
}

/* Makes the dual point of the current move. Its pass also gives the true residual. */
static tgr_status try_bound(prover *p, bool with_rounding, tgr_certificate *certificate,
                            tgr_error *error) {
    const tgr_risk *risk = p->at->sums->risk;
    size_t d = p->cg.size;
    double gap = INFINITY, *moved = p->cg.work, *gradient = p->cg.work + d;
    settle_intercepts(p);
    TGR_TRY(tgr_duality_gap(&p->duality, p->cg.solution, with_rounding, &gap, error));
    p->passes++;
    certificate->bound = fmin(certificate->bound, gap);
    tgr_axpby(p->cg.f64, moved, 1, p->at->x, 1, p->cg.solution, d);
    tgr_risk_penalty(risk, p->P->outputs, moved, gradient);
    tgr_axpby(p->cg.f64, gradient, 1, gradient, 1, p->duality.sums, d);
    set_residual(p, gradient);
    return TGR_OK;
}

static double intercept_residual(const prover *p) {
    const double *residual = p->cg.residual + p->cg.size - p->intercepts;
    return sqrt(p->cg.f64->dot(residual, residual, p->intercepts));
}

/* Rows whose α was cut to its domain no longer follow the intercepts, whose step then falls short
 * by a constant share. The secant method makes up for that. */
static tgr_status balance_intercepts(prover *p, bool with_rounding, tgr_certificate *certificate,
                                     tgr_error *error) {
    size_t entries = p->intercepts * p->intercepts;
    for (int tried = 0; tried < MOST_BOUNDS && certificate->bound > p->duality.weights_gap;
         tried++) {
        double before = intercept_residual(p);
        TGR_TRY(try_bound(p, with_rounding, certificate, error));
        double left = intercept_residual(p) / before;
        if (!(left < 1))
            break;
        if (tried == 0)
            tgr_scale(p->cg.f64, p->intercept_inverse, 1 / (1 - left), p->intercept_inverse,
                      entries);
    }
    return TGR_OK;
}

static tgr_status prove(prover *p, tgr_certificate *certificate, tgr_error *error) {
    const tgr_risk *risk = p->at->sums->risk;
    double last_squares = INFINITY;
    set_residual(p, p->at->gradient);
    tgr_group *group = risk->base.host.group;
    if (p->intercept_inverse && tgr_group_is_study(group)) /* it travels with the first product */
        TGR_TRY(sum_intercepts(p, true, error));
    for (int tried = 0; tried < MOST_BOUNDS; tried++) {
        TGR_TRY(solve(p, error));
        TGR_TRY(tgr_group_finish_sums(group, error));
        certificate->estimate = p->decrement + p->cg.decrease;
        if (is_refuted(p))
            break;
        bool last = tried >= LEAST_BOUNDS && p->cg.first_squares > last_squares / 2;
        last_squares = p->cg.first_squares;
        p->decrement = certificate->estimate;
        if (tried == 0 && p->intercept_inverse)
            TGR_TRY(invert_intercepts(p, error));
        bool with_rounding = tried > 0 || (risk->spec.l2 == 0 && !p->set);
        TGR_TRY(try_bound(p, with_rounding, certificate, error));
        double enough = fmax(p->claim->gap, (2 + TIGHT_SHARE) * p->decrement);
        last = last || p->duality.weights_gap <= enough || p->passes >= p->claim->passes;
        if (last && p->intercept_inverse)
            TGR_TRY(balance_intercepts(p, with_rounding, certificate, error));
        if (last)
            break;
    }
    return TGR_OK;
}

tgr_status tgr_certify(tgr_expansion *at, const tgr_hessian *hessian, const tgr_free_set *set,
                       const tgr_gap_claim *claim, tgr_certificate *certificate, tgr_error *error) {
    const tgr_risk *risk = at->sums->risk;
    size_t d = risk->base.dimension, intercepts = d - tgr_penalised_weights(risk);
    bool direct = intercepts > 0 && intercepts <= TGR_MOST_INTERCEPTS;
    double *space = tgr_zeros(
        (6 + TGR_CG_WORK_VECTORS) * d + 1 + (direct ? intercepts * intercepts : 0), sizeof(double));
    tgr_status status = tgr_group_allocated(risk->base.host.group, space, error);
    if (status == TGR_OK) {
        double *sums = space + (4 + TGR_CG_WORK_VECTORS) * d;
        tgr_newton_system system = {at, set ? &set->restricted : &hessian->inverse, space + d};
        prover p = {.at = at,
                    .P = system.P,
                    .set = set,
                    .claim = claim,
                    .duality = {.at = at,
                                .scaling = hessian->scaling,
                                .l1 = set ? set->penalty[0] : 0,
                                .sums = sums,
                                .rounding = space,
                                .work = space + d},
                    .cg = tgr_newton_cg(&system, space + 2 * d, space + 3 * d, space + 4 * d),
                    .intercepts = intercepts,
                    .intercept_inverse = direct ? sums + 2 * d + 1 : NULL};
        *certificate = (tgr_certificate){.bound = tgr_penalised_value(at, p.duality.l1)};
        certificate->estimate = certificate->bound;
        if (certificate->bound > claim->gap)
            status = prove(&p, certificate, error);
    }
    free(space);
    return status;
}
