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
    int released_state_count; /* the state variables that a checkpoint of version 1 holds */
    tgr_invariance invariance;
    tgr_compressor compressor;
    bool newton;
    bool noisy; /* the gradients have noise, which the method does not remove */

    char *network_name;
    tgr_mixing *mixing;
    tgr_halo *halo;
    double hops_of_sum; /* the links that a sum over all nodes crosses, one after another */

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

void tgr_assignment_release(tgr_assignment *job);

/* Turns the engine's x, which it overwrites, into the user's parameters in the engine's layout. */
void tgr_export_point(const tgr_assignment *job, double *x, double *user);
void tgr_import_point(const tgr_assignment *job, const double *user, double *x);

#endif
