/* Which form of preconditioner a linear model gets. */
#include "convex/form.h"

enum {
    MOST_BLOCK = 4096,       /* inputs of a full preconditioner: summing its matrix takes 1 GB */
    MOST_AUTO_BLOCK = 2049,  /* past this, the inversion alone takes seconds */
    MOST_WHOLE = 1024,       /* parameters of several classes that share one matrix */
    MOST_PROXIMAL = 512,     /* each proximal step factors a matrix of up to this order */
    MOST_AUTO_PROXIMAL = 256 /* past this, a working set under the diagonal form is faster */
};

/* Work is in multiply-adds. Multiplying by P is worth it if that takes under a millisecond for all
 * nodes, or at most so many plain iterations, which a good preconditioner repays. */
static const double SMALL_WORK = 4e6, REPAID_ITERATIONS = 20;
static const double UPDATE_WORK = 16; /* per coordinate, in a plain iteration */

/* With fewer rows an input, classes are nearly separable and the curvature lies in a few rows of
 * each pair of them. A block that all classes share is then no better than the diagonal, and costs
 * more. */
static const double LEAST_ROWS_FOR_SHARING = 10;

/* A proximal step in a whole metric takes d³/this, since a few rows of its factor change. */
static const double REFACTORING = 32;

/* A refresh takes so many passes besides its matrix. A product of two entries of a row costs so
 * much in a sparse Gram matrix and in a dense one, and depositing an entry so much for each node.
 */
static const double REFRESH_PASSES = 4, SPARSE_PRODUCT = 4, DENSE_PRODUCT = 0.25, DEPOSIT = 8;

/* A Newton step by conjugate gradients takes some 20 to 40 passes over the data, each with its own
 * sum. A matrix is worth somewhat more than that, and any that takes only milliseconds. */
static const double CONJUGATE_PASSES = 60, QUICK_MATRIX = 3e7;

static bool affordable(const tgr_risk *risk, double work_per_node) {
    double plain = risk->base.work + UPDATE_WORK * (double)risk->base.dimension;
    return work_per_node * risk->base.host.nodes <= SMALL_WORK ||
           work_per_node <= REPAID_ITERATIONS * plain;
}

size_t tgr_most_proximal_block(const tgr_risk *risk, tgr_precondition_setting wanted) {
    if (wanted != TGR_PRECONDITION_AUTO || risk->base.host.kernels->precision != TGR_F64)
        return 0;
    size_t size = MOST_AUTO_PROXIMAL;
    while (size > 0 && !affordable(risk, (double)(size * size) * (1 + (double)size / REFACTORING)))
        size--;
    return size;
}

static tgr_status choose_proximal(const tgr_risk *risk, tgr_precondition_setting wanted,
                                  tgr_form *form, tgr_error *error) {
    double d = (double)risk->base.dimension;
    bool full = wanted == TGR_PRECONDITION_FULL;
    bool possible = d <= MOST_PROXIMAL && risk->base.host.kernels->precision == TGR_F64;
    if (full && !possible)
        return tgr_fail(error, TGR_INVALID,
                        "with --l1, --precondition full needs f64 and has a limit of %d parameters",
                        MOST_PROXIMAL);
    full = full || risk->base.dimension <= tgr_most_proximal_block(risk, wanted);
    *form = full ? TGR_WHOLE : TGR_DIAGONAL;
    return TGR_OK;
}

tgr_status tgr_choose_form(const tgr_risk *risk, tgr_precondition_setting wanted, bool proximal,
                           tgr_form *form, tgr_error *error) {
    if (proximal)
        return choose_proximal(risk, wanted, form, error);
    double block = (double)tgr_risk_inputs(risk), d = (double)risk->base.dimension;
    bool full = wanted == TGR_PRECONDITION_FULL;
    if (full && block > MOST_BLOCK)
        return tgr_fail(error, TGR_INVALID,
                        "--precondition full has a limit of %d features: use diagonal",
                        MOST_BLOCK - 1);
    full = full || (wanted == TGR_PRECONDITION_AUTO && block <= MOST_AUTO_BLOCK &&
                    affordable(risk, block * d));
    bool shares_well =
        wanted == TGR_PRECONDITION_FULL || risk->total_rows >= LEAST_ROWS_FOR_SHARING * block;
    if (!full)
        *form = TGR_DIAGONAL;
    else if (d == block || (d <= MOST_WHOLE && affordable(risk, d * d)))
        *form = TGR_WHOLE;
    else
        *form = shares_well ? TGR_SHARED_BLOCK : TGR_DIAGONAL;
    return TGR_OK;
}

double tgr_hessian_work(const tgr_risk *risk, tgr_form form) {
    double pass = risk->base.host.nodes * risk->base.exact_work;
    if (form <= TGR_DIAGONAL)
        return REFRESH_PASSES * pass;
    double size = (double)(form == TGR_WHOLE ? risk->base.dimension : tgr_risk_inputs(risk));
    double row = risk->total_entries / risk->total_rows * size / (double)tgr_risk_inputs(risk);
    double per_row = risk->fate ? size * size * DENSE_PRODUCT /* contrasts are dense */
                                : row * row * (risk->table.first ? SPARSE_PRODUCT : DENSE_PRODUCT);
    return REFRESH_PASSES * pass + risk->total_rows * per_row +
           size * size * (size / 2 + DEPOSIT * risk->base.host.nodes);
}

/* Such a Hessian is 3 MB when it is masked. */
enum { MOST_WHOLE_IN_STUDY = 300 };

static bool beats_conjugate_gradients(const tgr_risk *risk, tgr_form form) {
    return tgr_hessian_work(risk, form) <=
           QUICK_MATRIX + CONJUGATE_PASSES * risk->base.host.nodes * risk->base.exact_work;
}

tgr_form tgr_choose_newton_form(const tgr_risk *risk, tgr_precondition_setting wanted,
                                bool proximal) {
    bool full = wanted == TGR_PRECONDITION_FULL;
    if (proximal || !(full || wanted == TGR_PRECONDITION_AUTO) ||
        tgr_risk_inputs(risk) > MOST_BLOCK)
        return TGR_DIAGONAL;
    /* Each step of conjugate gradients is a round, and a study's rounds are slow. */
    full = full || (tgr_group_is_study(risk->base.host.group) &&
                    risk->base.dimension <= MOST_WHOLE_IN_STUDY);
    if (risk->base.dimension <= MOST_BLOCK && (full || beats_conjugate_gradients(risk, TGR_WHOLE)))
        return TGR_WHOLE;
    /* A block that the classes share saves too few steps to repay its products. */
    return full ? TGR_SHARED_BLOCK : TGR_DIAGONAL;
}
