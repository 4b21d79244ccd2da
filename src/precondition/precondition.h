/* The matrix P that multiplies every node's gradient. As all nodes share it, it is a change of
 * variables, and leaves the optimum where it is.
 *
 * P = T M Tᵀ. T centres the features: it moves the first layer's bias by −centreᵀ × its weights. */
#ifndef TGR_PRECONDITION_PRECONDITION_H
#define TGR_PRECONDITION_PRECONDITION_H

#include "kernel/kernel.h"

/* The form of M. */
typedef enum {
    TGR_IDENTITY,
    TGR_DIAGONAL,
    TGR_SHARED_BLOCK, /* one matrix over the features, for every output */
    TGR_WHOLE         /* one matrix over all parameters */
} tgr_form;

typedef struct tgr_preconditioner {
    const tgr_kernels *kernels;
    tgr_form form;
    size_t dimension;
    size_t features, outputs; /* of the first layer */
    void *centre;             /* per feature; NULL if T = I */
    void *matrix;             /* M, or its diagonal */
    size_t entries;           /* of `matrix` */
    double *inverse;          /* M⁻¹, kept only if M is whole and there is an l1 penalty */
    size_t version;           /* counts the changes of that */

    /* A diagonal form may be confined to a working set. Its entries are then 0 outside the set,
     * where the proximal map gives 0. If there is a `block`, that whole form acts in the diagonal's
     * place, on the coordinates `places`. Both are borrowed, and serve f64 only. */
    bool confined;
    const struct tgr_preconditioner *block;
    size_t *places, most_block; /* no block has more coordinates */
} tgr_preconditioner;

/* Sets `entries` from the fields before it, and allocates `matrix`, `centre` if `centred`, and
 * `inverse` if a `proximal` map needs it. Release it whether or not this succeeds. */
bool tgr_preconditioner_init(tgr_preconditioner *P, bool centred, bool proximal);
void tgr_preconditioner_release(tgr_preconditioner *P);

/* Gives P the values of another of the same form, whose precision is f64. */
void tgr_preconditioner_narrow(tgr_preconditioner *P, const tgr_preconditioner *wide);

/* Whether P is the inverse of a whole matrix over all coordinates that may move. */
static inline bool tgr_acts_as_whole(const tgr_preconditioner *P) {
    return P->form == TGR_WHOLE || P->block;
}

/* Where there is a block: takes its coordinates out of a vector, and makes a vector of them that is
 * 0 elsewhere. */
void tgr_gather_block(const tgr_preconditioner *P, const double *all, double *part);
void tgr_scatter_block(const tgr_preconditioner *P, const double *part, double *all);

/* M_kk. */
double tgr_preconditioner_diagonal(const tgr_preconditioner *P, size_t k);

static inline bool tgr_preconditions_in_place(const tgr_preconditioner *P) {
    return P->form == TGR_DIAGONAL && !P->block;
}

/* out = P v for `count` rows. Overwrites v, which may be `out` only if P works in place. */
void tgr_precondition(const tgr_preconditioner *P, void *v, size_t count, void *out);

/* vᵀ P v, for one row. Overwrites v and `scratch`. */
double tgr_preconditioned_squares(const tgr_preconditioner *P, void *v, void *scratch);

/* Where P is centred: row = Tᵀ row, and row = T row. */
void tgr_centre(const tgr_preconditioner *P, void *row);
void tgr_uncentre(const tgr_preconditioner *P, void *row);

#endif
