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
    size_t unrotated; /* the first rows, which no removal of a row has touched */
} program;

/* A row of the factor depends only on H and on the free coordinates up to its own. So the unrotated
 * rows of the last call serve as far as those are the same, and give the bits that new ones would.
 */
typedef struct {
    size_t version, rows;
} kept_factor;

enum { PROGRAM_VECTORS = 6, BLOCK_VECTORS = 4, MOST_SWEEPS = 200, CALM_SWEEPS = 3 };

/* Coordinates whose violation is at least this share of the largest are freed together. */
static const double NEARLY_MOST = 0.6;

/* The scratch of a whole form is a kept_factor, the program's vectors, and its factor. */
static double *program_vectors(void *scratch) {
    return (double *)((kept_factor *)scratch + 1);
}

static size_t program_bytes(size_t size) {
    return sizeof(kept_factor) + (size + PROGRAM_VECTORS) * size * sizeof(double);
}

/* A block's own vectors follow the program of the largest block. The diagonal takes one vector, and
 * may overwrite all that, as any later block is a new version. */
size_t tgr_prox_scratch_bytes(const tgr_preconditioner *P) {
    if (P->form == TGR_WHOLE)
        return program_bytes(P->dimension);
    return TGR_MAX(P->dimension * P->kernels->size,
                   program_bytes(P->most_block) + BLOCK_VECTORS * P->most_block * sizeof(double));
}

static void free_coordinate(program *qp, size_t j, double sign) {
    qp->sign[j] = sign;
    if (qp->free_set[qp->count] != j)
        qp->factored = TGR_MIN(qp->factored, qp->count);
    qp->free_set[qp->count++] = j;
}

/* Without that row, each later one has an entry past the diagonal. Givens rotations of neighbouring
 * columns remove those, in far less time than factoring the rows anew. */
static void remove_factor_row(program *qp, size_t place) {
    size_t rows = qp->count, size = qp->size;
    qp->factored = rows; /* any rows past these are from an earlier call */
    for (size_t i = place; i < rows; i++)
        memcpy(qp->factor + i * size, qp->factor + (i + 1) * size, (i + 2) * sizeof(double));
    for (size_t k = place; k < rows; k++) {
        double *pair = qp->factor + k * size + k;
        double length = sqrt(pair[0] * pair[0] + pair[1] * pair[1]);
        double cosine = pair[0] / length, sine = pair[1] / length;
        for (size_t i = k; i < rows; i++, pair += size) {
            double left = pair[0], right = pair[1];
            pair[0] = cosine * left + sine * right;
            pair[1] = cosine * right - sine * left;
        }
    }
    qp->unrotated = TGR_MIN(qp->unrotated, place);
}

/* The factor must be complete. */
static void fix_coordinate(program *qp, size_t place) {
    size_t j = qp->free_set[place];
    qp->sign[j] = qp->u[j] = 0;
    for (size_t k = place + 1; k < qp->count; k++)
        qp->free_set[k - 1] = qp->free_set[k];
    qp->count--;
    remove_factor_row(qp, place);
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

/* Frees the coordinates at zero that most violate optimality. False if none does. */
static bool free_best(program *qp) {
    double most = 0, *violation = qp->trial; /* with the sign that the coordinate should take */
    for (size_t j = 0; j < qp->size; j++) {
        double gradient = qp->sign[j] == 0 ? gradient_at(qp, j) : 0;
        double excess = TGR_MAX(fabs(gradient) - qp->threshold[j] * (1 + 1e-9), 0);
        violation[j] = excess > 0 ? copysign(excess, -gradient) / sqrt(qp->H[j * qp->size + j]) : 0;
        most = TGR_MAX(fabs(violation[j]), most);
    }
    for (size_t j = 0; j < qp->size && most > 0; j++)
        if (fabs(violation[j]) >= NEARLY_MOST * most)
            free_coordinate(qp, j, copysign(1, violation[j]));
    return most > 0;
}

/* Frees the coordinates that are not 0 in the guess, the largest first. Fixing a coordinate changes
 * the factor's later rows, and the small ones are the likeliest to be fixed. `order` is a
 * workspace. */
static void start_from(program *qp, const double *guess, size_t *order) {
    size_t count = 0;
    double *size = qp->trial;
    for (size_t j = 0; j < qp->size; j++) {
        qp->sign[j] = 0;
        qp->u[j] = guess[j];
        size[j] = qp->threshold[j] > 0 ? guess[j] * guess[j] * qp->H[j * qp->size + j] : INFINITY;
        if (guess[j] == 0 && qp->threshold[j] > 0)
            continue;
        size_t place = count++;
        for (; place > 0 && size[order[place - 1]] < size[j]; place--)
            order[place] = order[place - 1];
        order[place] = j;
    }
    for (size_t k = 0; k < count; k++)
        free_coordinate(qp, order[k], copysign(1, qp->u[order[k]]));
}

static void whole_prox(const tgr_lasso *lasso, double scale, const double *v, const double *g,
                       kept_factor *kept, double *out) {
    const tgr_preconditioner *P = lasso->P;
    double *scratch = program_vectors(kept);
    const double *guess = lasso->guess;
    size_t d = P->dimension;
    program qp = {.f64 = P->kernels,
                  .size = d,
                  .unrotated = d,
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
    qp.factored = kept->version == P->version ? kept->rows : 0;
    start_from(&qp, guess, (size_t *)(scratch + 5 * d));
    /* Each round lowers the objective, so only rounding could make the bound matter. */
    for (size_t round = 0; round < 8 * d; round++) {
        solve_free(&qp);
        if (approach(&qp) && !free_best(&qp))
            break;
    }
    *kept = (kept_factor){P->version, TGR_MIN(qp.factored, qp.unrotated)};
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
    guess_signs(P, penalty, out,
                memcpy(program_vectors(scratch), gradient, P->dimension * sizeof(double)));
    whole_prox(&(tgr_lasso){P, penalty, out}, 1, x, gradient, scratch, out);
}

static void prox_of_form(const tgr_lasso *lasso, double scale, const void *v, void *scratch,
                         void *out) {
    const tgr_preconditioner *P = lasso->P;
    const tgr_kernels *kernels = P->kernels;
    if (P->form == TGR_WHOLE) {
        whole_prox(lasso, scale, v, NULL, scratch, out);
    } else if (P->form == TGR_DIAGONAL) {
        kernels->multiply(scratch, P->matrix, lasso->penalty, P->dimension);
        kernels->shrink(out, v, scratch, scale, P->dimension);
        if (P->confined)
            kernels->gate(out, out, P->matrix, P->features * P->outputs);
    } else {
        kernels->shrink(out, v, lasso->penalty, scale, P->dimension);
    }
    if (P->centre) { /* the move was found in centred variables */
        size_t weights = P->features * P->outputs;
        if (P->form == TGR_WHOLE)
            scratch = program_vectors(scratch);
        tgr_axpby(kernels, scratch, 1, out, -1, v, weights + P->outputs);
        tgr_uncentre(P, scratch);
        tgr_axpby(kernels, tgr_real_at(kernels, out, weights), 1, tgr_real_at(kernels, v, weights),
                  1, tgr_real_at(kernels, scratch, weights), P->outputs);
    }
}

void tgr_prox(const tgr_lasso *lasso, double scale, const void *v, void *scratch, void *out) {
    const tgr_preconditioner *P = lasso->P;
    if (!P->block) {
        prox_of_form(lasso, scale, v, scratch, out);
        return;
    }
    size_t size = P->block->dimension;
    double *point = (double *)((char *)scratch + program_bytes(P->most_block));
    double *penalty = point + size, *guess = penalty + size, *result = guess + size;
    tgr_gather_block(P, v, point);
    tgr_gather_block(P, lasso->penalty, penalty);
    tgr_gather_block(P, lasso->guess, guess);
    prox_of_form(&(tgr_lasso){P->block, penalty, guess}, scale, point, scratch, result);
    tgr_scatter_block(P, result, out);
}
