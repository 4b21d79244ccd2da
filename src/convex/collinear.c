/* Replacing the features that others nearly repeat.
 *
 * A Gram matrix squares the features' condition number, so it cannot tell a feature that others
 * explain to 1 part in 10⁸ from a copy. Regressing it on the others, twice as in Gram–Schmidt with
 * reorthogonalisation, recovers what the data really hold. */
#include "convex/collinear.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "convex/hessian.h"
#include "risk/gram.h"
#include "risk/rewrite.h"

enum {
    MOST_STAGES = 3,      /* what is left of several features may itself be collinear */
    MOST_WATCHED = 256,   /* features that are looked at under a diagonal form */
    MOST_MIXED = 1 << 20, /* entries of all mixtures, which each gradient's penalty goes through */
    ROUNDING_UNITS = 8    /* a remainder within this many units in the last place is rounding */
};

/* A feature is replaced if the others leave less than this share of its curvature. The inverse
 * Hessian then loses at most 3 of f32's 7 digits, or 9 of f64's 16. */
static const double LEAST_SHARE[] = {[TGR_F32] = 1e-3, [TGR_F64] = 1e-9};

/* A feature is wild if its deviation is this many times its ceiling, some 4·10¹² ordinary values.
 */
static const double WILD_CEILINGS = 1 << 22;

typedef struct {
    tgr_risk *risk;
    tgr_row_sums *sums;
    tgr_scaling *scaling;
    size_t *columns, count; /* the features that are looked at */
    bool all;
    double *gram, *covariance, *inverse;
    bool *dependent; /* per feature that is looked at */
    bool *wild; /* per feature that is looked at: a few values dwarf the rest; NULL until known */
    bool *cleared;     /* per feature */
    double *magnitude; /* per feature: the size of the numbers that it was computed from */
} analysis;

static void choose_columns(analysis *a) {
    const tgr_risk *risk = a->risk;
    const tgr_scaling *scaling = a->scaling;
    for (size_t j = 0, k = 0; j < risk->table.columns; j++) {
        bool shifted = k < risk->basis.count && risk->basis.replacements[k].column == j;
        double mean = scaling->mean[j] + (shifted ? risk->basis.replacements[k++].offset : 0);
        a->magnitude[j] = sqrt(mean * mean + scaling->variance[j]);
        bool watched =
            shifted || (risk->table.first ? scaling->gapless[j] : scaling->centre[j] != 0);
        if (a->all || watched)
            a->columns[a->count++] = j;
    }
}

static double off_centre(const analysis *a, size_t i) {
    return a->scaling->mean[a->columns[i]] - a->scaling->centre[a->columns[i]];
}

/* A site's intercept would come under the penalty if it were replaced. */
static bool is_left_out(const analysis *a, size_t i) {
    return tgr_repeats_intercept(a->risk, a->scaling, a->columns[i]) || (a->wild && a->wild[i]) ||
           (a->risk->spec.l2 > 0 && a->columns[i] >= tgr_penalised_features(a->risk));
}

/* The Hessian's bound over the features, with the intercept eliminated. */
static tgr_status derive_covariance(analysis *a, tgr_error *error) {
    const tgr_risk *risk = a->risk;
    bool intercept = risk->spec.shape.intercept;
    size_t n = a->count, size = n + intercept;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n; j++) {
            double entry = tgr_gram_entry(a->gram, size, i, j);
            if (intercept)
                entry -= a->gram[i * size + n] * a->gram[j * size + n] / risk->mean_weight;
            else if (risk->fate)
                entry -= off_centre(a, i) * off_centre(a, j);
            a->covariance[i * n + j] = risk->curvature_bound * entry;
        }
    TGR_TRY(tgr_add_penalty_matrix(risk, a->columns, n, a->covariance, n, 1, error));
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < n && is_left_out(a, i); j++)
            a->covariance[i * n + j] = a->covariance[j * n + i] = 0;
    return TGR_OK;
}

static tgr_status measure_covariance(analysis *a, tgr_error *error) {
    tgr_gram_job job = {.centre = a->scaling->centre,
                        .columns = a->all ? NULL : a->columns,
                        .column_count = a->count,
                        .matrices = 1};
    TGR_TRY(tgr_gram(a->sums, &job, a->gram, error));
    return derive_covariance(a, error);
}

/* If all that were replaced have been cleared, the Gram matrix only needs their zeros. */
static tgr_status update_covariance(analysis *a, tgr_error *error) {
    size_t size = a->count + a->risk->spec.shape.intercept;
    for (size_t i = 0; i < a->count; i++) {
        if (a->dependent[i] && !a->cleared[a->columns[i]])
            return measure_covariance(a, error);
        for (size_t j = 0; a->dependent[i] && j < size; j++)
            a->gram[i * size + j] = a->gram[j * size + i] = 0;
    }
    return derive_covariance(a, error);
}

/* Sets `*found` to the number of dependent features, or to 0 if replacing them costs too much. */
static tgr_status find_dependent(analysis *a, size_t *found, tgr_error *error) {
    const tgr_risk *risk = a->risk;
    size_t n = a->count;
    memcpy(a->inverse, a->covariance, n * n * sizeof(double));
    TGR_TRY(tgr_invert_on_all_ranks(&risk->base.host, a->inverse, n,
                                    LEAST_SHARE[risk->base.host.kernels->precision], 0, error));
    *found = 0;
    for (size_t i = 0; i < n; i++)
        *found += a->dependent[i] = a->covariance[i * (n + 1)] > 0 && a->inverse[i * (n + 1)] == 0;
    double filled = (double)*found * risk->total_rows; /* entries that a sparse table gains */
    if ((risk->basis.mixtures + 2 * *found) * risk->table.columns > MOST_MIXED ||
        (risk->table.first && filled > 2 * risk->total_entries + MOST_MIXED))
        *found = 0;
    return TGR_OK;
}

/* The regression of dependent feature i on the independent ones. */
static tgr_replacement regress(analysis *a, size_t i) {
    const tgr_risk *risk = a->risk;
    size_t n = a->count, column = a->columns[i];
    tgr_replacement step = {column, a->scaling->mean[column],
                            tgr_zeros(risk->table.columns, sizeof(double))};
    for (size_t k = 0; step.mixture && k < n; k++) {
        size_t j = a->columns[k];
        step.mixture[j] = risk->base.host.wide->dot(a->inverse + k * n, a->covariance + i * n, n);
        step.offset -= step.mixture[j] * a->scaling->mean[j];
        a->magnitude[column] += fabs(step.mixture[j]) * a->magnitude[j];
    }
    step.offset = tgr_shape_absorbs_shifts(&risk->spec.shape) ? step.offset : 0;
    return step;
}

static tgr_status replace_dependent(analysis *a, size_t found, tgr_error *error) {
    tgr_basis *basis = &a->risk->basis;
    size_t first = basis->count;
    TGR_TRY(tgr_reserve_replacements(a->risk, found, error));
    bool ready = true;
    for (size_t i = 0; i < a->count; i++) {
        if (!a->dependent[i])
            continue;
        basis->replacements[basis->count] = regress(a, i);
        ready = basis->replacements[basis->count++].mixture && ready;
    }
    basis->mixtures += found;
    basis->large_offsets = true;
    TGR_TRY(tgr_group_allocated(a->risk->base.host.group, ready, error));
    TGR_TRY(tgr_apply_replacements(a->risk, first, error));
    return tgr_scaling_measure(a->sums, a->scaling, error);
}

static tgr_status clear_rounding(analysis *a, tgr_error *error) {
    tgr_scaling *scaling = a->scaling;
    for (size_t i = 0; i < a->count; i++) {
        size_t j = a->columns[i];
        double left = sqrt(scaling->mean[j] * scaling->mean[j] + scaling->variance[j]);
        a->cleared[j] = a->dependent[i] && left <= ROUNDING_UNITS * DBL_EPSILON * a->magnitude[j];
        if (a->cleared[j])
            scaling->mean[j] = scaling->variance[j] = scaling->centre[j] = 0;
    }
    return tgr_clear_features(a->risk, a->cleared, error);
}

/* The rounding of a regression on a wild feature would wipe out its ordinary values. */
static tgr_status leave_out_wild(analysis *a, size_t *found, tgr_error *error) {
    TGR_TRY(tgr_scaling_find_ceilings(a->sums, a->scaling, error));
    a->wild = a->dependent + a->count;
    bool any = false;
    for (size_t i = 0; i < a->count; i++)
        any |= a->wild[i] = sqrt(a->scaling->variance[a->columns[i]]) >
                            WILD_CEILINGS * a->scaling->ceiling[a->columns[i]];
    if (!any)
        return TGR_OK;
    size_t with_wild = *found;
    TGR_TRY(measure_covariance(a, error));
    TGR_TRY(find_dependent(a, found, error));
    a->scaling->tangled = *found < with_wild;
    return TGR_OK;
}

static tgr_status separate(analysis *a, tgr_error *error) {
    TGR_TRY(measure_covariance(a, error));
    for (int stage = 0; stage < MOST_STAGES; stage++) {
        size_t found = 0;
        TGR_TRY(find_dependent(a, &found, error));
        if (found > 0 && !a->wild)
            TGR_TRY(leave_out_wild(a, &found, error));
        if (found == 0)
            break;
        TGR_TRY(replace_dependent(a, found, error));
        TGR_TRY(measure_covariance(a, error));
        TGR_TRY(replace_dependent(a, found, error));
        TGR_TRY(clear_rounding(a, error));
        TGR_TRY(update_covariance(a, error));
    }
    return TGR_OK;
}

static tgr_status analyse(analysis *a, tgr_error *error) {
    choose_columns(a);
    size_t n = a->count;
    if (!a->all && (n < 2 || n > MOST_WATCHED))
        return TGR_OK;
    a->gram = tgr_aligned((n + 1) * (n + 1), sizeof(double));
    a->covariance = tgr_aligned(2 * n * n, sizeof(double));
    TGR_TRY(tgr_group_allocated(a->risk->base.host.group, a->gram && a->covariance, error));
    a->inverse = a->covariance + n * n;
    return separate(a, error);
}

tgr_status tgr_separate_collinear(tgr_risk *risk, tgr_row_sums *sums, tgr_scaling *scaling,
                                  tgr_form form, double **gram, tgr_error *error) {
    size_t features = risk->table.columns;
    analysis a = {.risk = risk,
                  .sums = sums,
                  .scaling = scaling,
                  .all = form != TGR_DIAGONAL,
                  .columns = tgr_aligned(features, sizeof(size_t)),
                  .dependent = tgr_zeros(2 * features, sizeof(bool)),
                  .cleared = tgr_zeros(features, sizeof(bool)),
                  .magnitude = tgr_aligned(features, sizeof(double))};
    tgr_status status = tgr_group_allocated(
        risk->base.host.group, a.columns && a.dependent && a.cleared && a.magnitude, error);
    if (status == TGR_OK)
        status = analyse(&a, error);
    *gram = a.all ? a.gram : NULL;
    free(a.all ? NULL : a.gram);
    free(a.covariance);
    free(a.columns);
    free(a.dependent);
    free(a.cleared);
    free(a.magnitude);
    return status;
}
