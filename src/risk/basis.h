/* The variables in which a model on data is trained, where those are not the user's own.
 *
 * A time stamp has an offset that swallows its digits, and two columns may be nearly the same. No
 * preconditioner restores what rounding has lost there. So such a column is replaced, once and in
 * doubles, by what is left of it after an offset and a combination of other columns are taken off.
 * The weights change to match, and the model predicts the same. */
#ifndef TGR_RISK_BASIS_H
#define TGR_RISK_BASIS_H

#include "model/shape.h"
#include "objective/objective.h"

/* a_column −= offset + mixtureᵀ a. */
typedef struct {
    size_t column;
    double offset;
    double *mixture; /* per feature, and 0 at `column`; NULL for none */
} tgr_replacement;

typedef struct {
    tgr_replacement *replacements; /* in the order in which they were made */
    size_t count, capacity;
    size_t mixtures;      /* how many of them have one. The l2 penalty is then not diagonal */
    double target_offset; /* taken off the targets */

    bool large_offsets; /* the user's parameters do not fit the run's precision */

    /* If some features were left out, the user's number of each that is kept; otherwise NULL. */
    size_t *kept;
} tgr_basis;

void tgr_basis_release(tgr_basis *basis);

/* Maps a first layer in place: `features` rows of `outputs` weights, and then the biases if there
 * is an intercept. It is linear, so it leaves out the targets' offset. */
void tgr_basis_map(const tgr_basis *basis, tgr_mapping mapping, size_t features, size_t outputs,
                   bool intercept, double *v);

/* Turns the parameters of `shape` into those of `user_shape`, both in the engine's layout, or back.
 * The first overwrites `x`. */
void tgr_basis_export(const tgr_basis *basis, const tgr_shape *shape, const tgr_shape *user_shape,
                      double *x, double *user);
void tgr_basis_import(const tgr_basis *basis, const tgr_shape *shape, const tgr_shape *user_shape,
                      const double *user, double *x);

#endif
