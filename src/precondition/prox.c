/* The proximal map of an l1 penalty. In a diagonal metric it shrinks each coordinate. In a whole
 * one it is a small quadratic program, which Lawson and Hanson's active-set method solves exactly.
 */
#include "precondition/prox.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* In the move δ = u − v:  minimise ½ δᵀ H δ + gᵀδ + Σ threshold_j |u_j|. */
typedef struct {
    const tgr_kernels *f64;
    size_t size, count;      /* of the problem, and of its free coordinates */
    const double *H, *v, *g; /* g may be NULL, for 0 */
    double *threshold, *u, *move;
    double *sign;  /* of the free coordinates; 0 for those held at zero */
    double *trial; /* per free coordinate */
    double
        *factor; /* the Cholesky factor of H on the free coordinates, valid for `factored` rows */
    size_t *free_set, factored;
} program;

/* A row of the factor depends only on H and on the free coordinates up to its own. So the rows of
 * the last call serve as far as those are the same, and give the bits that new ones would. */
typedef struct {
    size_t version, rows;
} kept_factor;

enum { PROGRAM_VECTORS = 5, MOST_SWEEPS = 200, CALM_SWEEPS = 3 };

size_t tgr_prox_scratch_bytes(const tgr_preconditioner *P) {
    if (P->form != TGR_WHOLE)
        return P->dimension * P->kernels->size;
    return (P->entries + PROGRAM_VECTORS * P->dimension) * sizeof(double) + sizeof(kept_factor);
}

static void free_coordinate(program *qp, size_t j, double sign) {
    qp->sign[j] = sign;
    if (qp->free_set[qp->count] != j)
        qp->factored = TGR_MIN(qp->factored, qp->count);
    qp->free_set[qp->count++] = j;
}

static void fix_coordinate(program *qp, size_t place) {
    size_t j = qp->free_set[place];
    qp->sign[j] = qp->u[j] = 0;
    for (size_t k = place + 1; k < qp->count; k++)
        qp->free_set[k - 1] = qp->free_set[k];
    qp->count--;
    qp->factored = TGR_MIN(qp->factored, place);
}

/* Entry j of g + H δ, for the current `move`. */
static double gradient_at(const program *qp, size_t j) {
    return (qp->g ? qp->g[j] : 0) + qp->f64->dot(qp->H + j * qp->size, qp->move, qp->size);
}

static void extend_factor(program *qp) {
    for (; qp->factored < qp->count; qp->factored++) {
        size_t i = qp->factored;
        double *row = qp->factor + i * qp->size;
        for (size_t k = 0; k <= i; k++) {
            const double *earlier = qp->factor + k * qp->size;
            double rest =
                qp->H[qp->free_set[i] * qp->size + qp->free_set[k]] - qp->f64->dot(row, earlier, k);
            row[k] = k < i ? rest / earlier[k] : sqrt(rest);
        }
    }
}

/* trial = the best u on the free coordinates if their signs hold. */
static void solve_free(program *qp) {
    extend_factor(qp);
    for (size_t j = 0; j < qp->size; j++)
        qp->move[j] = qp->sign[j] == 0 ? -qp->v[j] : 0;
    for (size_t k = 0; k < qp->count; k++) {
        size_t j = qp->free_set[k];
        const double *row = qp->factor + k * qp->size;
        double pull = -qp->threshold[j] * qp->sign[j] - gradient_at(qp, j);
        qp->trial[k] = (pull - qp->f64->dot(row, qp->trial, k)) / row[k];
    }
    for (size_t k = qp->count; k-- > 0;) {
        const double *row = qp->factor + k * qp->size;
        double move = qp->move[qp->free_set[k]] = qp->trial[k] / row[k];
        tgr_axpby(qp->f64, qp->trial, 1, qp->trial, -move, row, k);
        qp->trial[k] = qp->v[qp->free_set[k]] + move;
    }
}

/* Moves u towards the trial until a coordinate reaches zero, which it then holds there. True if
 * none did. */
static bool approach(program *qp) {
    double share = 1;
    size_t blocking = qp->count;
    for (size_t k = 0; k < qp->count; k++) {
        size_t j = qp->free_set[k];
        double reach = qp->u[j] / (qp->u[j] - qp->trial[k]);
        if (qp->threshold[j] > 0 && qp->trial[k] * qp->sign[j] < 0 && reach <= share) {
            share = reach;
            blocking = k;
        }
    }
    for (size_t k = 0; k < qp->count; k++)
        qp->u[qp->free_set[k]] = (1 - share) * qp->u[qp->free_set[k]] + share * qp->trial[k];
    if (blocking == qp->count)
        return true;
    fix_coordinate(qp, blocking);
    return false;
}

/* Frees the coordinate at zero that most violates optimality. False if none does. */
static bool free_best(program *qp) {
    double most = 0, sign = 0;
    size_t best = 0;
    for (size_t j = 0; j < qp->size; j++) {
        const double *row = qp->H + j * qp->size;
        double gradient = qp->sign[j] == 0 ? gradient_at(qp, j) : 0;
        double violation = (fabs(gradient) - qp->threshold[j] * (1 + 1e-9)) / sqrt(row[j]);
        if (violation > most) {
            most = violation;
            best = j;
            sign = -copysign(1, gradient);
        }
    }
    if (sign != 0)
        free_coordinate(qp, best, sign);
    return sign != 0;
}

static void whole_prox(const tgr_lasso *lasso, double scale, const double *v, const double *g,
                       double *scratch, double *out) {
    const tgr_preconditioner *P = lasso->P;
    const double *guess = lasso->guess;
    size_t d = P->dimension;
    program qp = {.f64 = P->kernels,
                  .size = d,
                  .H = P->inverse,
                  .v = v,
                  .g = g,
                  .u = out,
                  .move = scratch,
                  .threshold = scratch + d,
                  .sign = scratch + 2 * d,
                  .trial = scratch + 3 * d,
                  .free_set = (size_t *)(scratch + 4 * d),
                  .factor = scratch + PROGRAM_VECTORS * d};
    tgr_scale(qp.f64, qp.threshold, scale, lasso->penalty, d);
    kept_factor *kept = (kept_factor *)(qp.factor + P->entries);
    qp.factored = kept->version == P->version ? kept->rows : 0;
    for (size_t j = 0; j < d; j++) {
        qp.sign[j] = 0;
        qp.u[j] = guess[j];
        if (guess[j] != 0 || qp.threshold[j] == 0)
            free_coordinate(&qp, j, copysign(1, guess[j]));
    }
    /* Each round lowers the objective, so only rounding could make the bound matter. */
    for (size_t round = 0; round < 8 * d; round++) {
        solve_free(&qp);
        if (approach(&qp) && !free_best(&qp))
            break;
    }
    *kept = (kept_factor){P->version, qp.factored};
}

/* Coordinate descent, until a sweep leaves every sign as it was. It finds the zeros much sooner
 * than the active-set method, which changes one a round. */
static void guess_signs(const tgr_preconditioner *P, const double *penalty, double *u,
                        double *gradient) {
    size_t d = P->dimension;
    for (int sweep = 0, calm = 0; sweep < MOST_SWEEPS && calm < CALM_SWEEPS; sweep++, calm++)
        for (size_t j = 0; j < d; j++) {
            const double *row = P->inverse + j * d;
            double pulled = row[j] * u[j] - gradient[j];
            double next = copysign(TGR_MAX(fabs(pulled) - penalty[j], 0), pulled) / row[j];
            if (next == u[j])
                continue;
            calm = next * u[j] > 0 ? calm : -1;
            tgr_axpby(P->kernels, gradient, 1, gradient, next - u[j], row, d);
            u[j] = next;
        }
}

void tgr_minimise_lasso(const tgr_preconditioner *P, const double *penalty, const double *x,
                        const double *gradient, void *scratch, double *out) {
    memcpy(out, x, P->dimension * sizeof(double));
    guess_signs(P, penalty, out, memcpy(scratch, gradient, P->dimension * sizeof(double)));
    whole_prox(&(tgr_lasso){P, penalty, out}, 1, x, gradient, scratch, out);
}

void tgr_prox(const tgr_lasso *lasso, double scale, const void *v, void *scratch, void *out) {
    const tgr_preconditioner *P = lasso->P;
    const tgr_kernels *kernels = P->kernels;
    if (P->form == TGR_WHOLE) {
        whole_prox(lasso, scale, v, NULL, scratch, out);
    } else if (P->form == TGR_DIAGONAL) {
        kernels->multiply(scratch, P->matrix, lasso->penalty, P->dimension);
        kernels->shrink(out, v, scratch, scale, P->dimension);
    } else {
        kernels->shrink(out, v, lasso->penalty, scale, P->dimension);
    }
    if (P->centre) { /* the move was found in centred variables */
        size_t weights = P->features * P->outputs;
        tgr_axpby(kernels, scratch, 1, out, -1, v, weights + P->outputs);
        tgr_uncentre(P, scratch);
        tgr_axpby(kernels, tgr_real_at(kernels, out, weights), 1, tgr_real_at(kernels, v, weights),
                  1, tgr_real_at(kernels, scratch, weights), P->outputs);
    }
}
