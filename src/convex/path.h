/* Fitting a linear model under one penalty after another, each fit from the last. Calls that take
 * an error are collective. */
#ifndef TGR_CONVEX_PATH_H
#define TGR_CONVEX_PATH_H

#include "risk/risk.h"

enum { TGR_PATH_LENGTH = 20 };

typedef struct {
    const tgr_host *host; /* in f64 */
    tgr_risk_spec spec;
    double l1;
    bool varies_l1; /* else spec.l2; the other penalty stays as it is given */
    tgr_data *data;
} tgr_path_problem;

/* Writes TGR_PATH_LENGTH falling penalties, from one that leaves little of any weight to one that
 * hardly touches the feature with the smallest units. */
tgr_status tgr_choose_penalties(const tgr_path_problem *problem, const tgr_shards *rows,
                                double *penalties, tgr_error *error);

typedef struct {
    const tgr_path_problem *problem;
    tgr_risk *risk;
    tgr_newton_memory memory;
    double *x, *gradient; /* in the risk's variables; the gradient lacks the l1 penalty */
    double *user;         /* x in the user's */
    double first_value;   /* of the objective, at 0 */
    double loss;          /* at x, without the penalties */
    bool converged;       /* the last fit */
} tgr_path_fitter;

/* Starts at 0, for the first penalty. Release the path even after a failure. */
tgr_status tgr_path_start(tgr_path_fitter *path, const tgr_path_problem *problem,
                          const tgr_shards *rows, double penalty, tgr_error *error);
void tgr_path_release(tgr_path_fitter *path);

/* Moves to the optimum under that penalty, by Newton's method. */
tgr_status tgr_path_fit(tgr_path_fitter *path, double penalty, tgr_error *error);

/* A risk without a penalty that is only to be measured. Free it as an objective, even after a
 * failure. */
tgr_status tgr_plain_risk_new(const tgr_path_problem *problem, const tgr_shards *rows,
                              tgr_risk **risk, tgr_error *error);

/* The mean loss of such a risk at the path's last fit. */
tgr_status tgr_path_loss_on(tgr_path_fitter *path, tgr_risk *risk, double *loss, tgr_error *error);

#endif
