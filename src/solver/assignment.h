/* What a run is to do: its method, network and objective, put together from its problem and
 * options. None of it changes once the run has begun, but for the objective's preconditioner. */
#ifndef TGR_SOLVER_ASSIGNMENT_H
#define TGR_SOLVER_ASSIGNMENT_H

#include "base/notes.h"
#include "exchange/halo.h"
#include "method/invariance.h"
#include "method/method.h"
#include "objective/quadratic.h"
#include "risk/risk.h"
#include "solver/penalty_choice.h"
#include "trackgrad/train.h"

typedef struct {
    tgr_options *options;
    const tgr_settings *settings;
    tgr_notes *notes;
    tgr_host host;
    tgr_ledger ledger;

    tgr_method *method;
    tgr_setting setting;
    tgr_plan *plan;
    int released_state_count; /* of those variables that the method had in release 0.1.0 */
    tgr_invariance invariance;
    tgr_compressor compressor;
    bool newton;
    bool noisy; /* the method does not remove the gradients' noise */

    char *network_name;
    tgr_mixing *mixing;
    tgr_halo *halo;
    double hops_of_sum;

    char model_name[256];
    tgr_objective *objective;
    tgr_risk *risk;           /* the objective, if it is a model on data */
    tgr_quadratic *quadratic; /* the objective, if it is that problem */
    tgr_penalty_choice penalty_choice;

    /* Of the data. */
    tgr_encoding *encoding;
    json_t *data_description;
    const char *split;
    tgr_data *test;
    tgr_data *training_rows; /* kept for the report, by the ranks that it needs; or NULL */
    bool per_rank;           /* the ranks share neither rows nor a file system */
} tgr_assignment;

/* Release it even after a failure. The objective is made, but not yet prepared. Collective. */
tgr_status tgr_assign(tgr_assignment *job, const tgr_problem *problem, const tgr_options *options,
                      tgr_error *error);
void tgr_assignment_release(tgr_assignment *job);

/* Once the objective is prepared: plans the method anew with momentum, if it has such a form and
 * the preconditioner leaves enough for that to gain. */
tgr_status tgr_accelerate(tgr_assignment *job, tgr_error *error);

/* Plans the method anew for the curvatures of its setting. No engine may hold the old plan. */
tgr_status tgr_plan_for_curvatures(tgr_assignment *job, tgr_error *error);

/* Turns the engine's x, which it overwrites, into the user's parameters in the engine's layout. */
void tgr_export_point(const tgr_assignment *job, double *x, double *user);
void tgr_import_point(const tgr_assignment *job, const double *user, double *x);

#endif
