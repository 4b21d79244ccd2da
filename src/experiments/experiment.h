/* What an experiment works with: runs to make, curves to draw, and checks that say whether its
 * claim holds.
 *
 * An experiment keeps its first failure. Later runs are then skipped and measure NaN, so its code
 * reads straight through, without handling errors. */
#ifndef TGR_EXPERIMENTS_EXPERIMENT_H
#define TGR_EXPERIMENTS_EXPERIMENT_H

#include "compare/step_search.h"
#include "experiments/trace.h"
#include "theory/exact.h"

enum {
    TGR_EXPERIMENT_NODES = 300,
    TGR_EXPERIMENT_CURVES = 8,
    TGR_EXPERIMENT_FIGURES = 2,
    TGR_EXPERIMENT_CHECKS = 5
};

/* How a measurement must stand to its prediction. */
typedef enum {
    TGR_WITHIN,  /* no further than the tolerance */
    TGR_AT_MOST, /* not above the prediction plus the tolerance */
    TGR_ROBUST   /* within it too, or else the other checks held only by a choice of the set-up */
} tgr_relation;

/* Its tolerance is the margin of the measurement's noise, plus the allowance. */
typedef struct {
    const char *quantity;
    double predicted;
    tgr_estimate measured;
    tgr_relation relation;
    double allowance; /* for a prediction that is not exact */
} tgr_check;

typedef enum { TGR_HOLDS, TGR_INCONCLUSIVE, TGR_DOES_NOT_HOLD } tgr_verdict;

typedef struct {
    const char *caption;
    tgr_plot_axis x, y;
    tgr_reference reference;
    size_t reference_count, trace_count;
    tgr_trace traces[TGR_EXPERIMENT_CURVES];
} tgr_figure;

typedef struct {
    int64_t seed; /* of the next run, so that no two share their noise */
    tgr_progress_hook hook;
    tgr_error error;

    /* The latest run, which is NULL after a failure, and its network. */
    tgr_run *run;
    size_t nodes;
    double p, c, eigenvalues[TGR_EXPERIMENT_NODES];

    size_t figure_count, check_count;
    tgr_figure figures[TGR_EXPERIMENT_FIGURES];
    tgr_check checks[TGR_EXPERIMENT_CHECKS];
} tgr_experiment;

/* A claim, and the experiment that tests it. */
typedef struct {
    const char *name, *statement;
    const char *setup;   /* what is run */
    const char *reading; /* how to read the result */
    void (*run)(tgr_experiment *experiment);
} tgr_claim;

/* One run. Fields that are left zero take the defaults of `train`, except for the tolerance. */
typedef struct {
    const char *network; /* a generator, without its size if `nodes` is set */
    int nodes;
    const double *matrix; /* nodes × nodes, in place of a generator */
    double self_weight;
    const char *method;
    tgr_quadratic_spec quadratic; /* the problem, unless there is an oracle */
    const tgr_oracle *oracle;     /* with f* = 0 */
    double step;
    bool tuned; /* the step is only a first guess at the best one */
    int64_t iterations, log_every;
    double tolerance;
} tgr_trial;

/* Replaces the latest run by a new one: at iteration 0, or at its end. */
void tgr_trial_start(tgr_experiment *experiment, const tgr_trial *trial);
void tgr_trial_run(tgr_experiment *experiment, const tgr_trial *trial);

/* Whether `status`, of a call that was given experiment->error, is TGR_OK. If not, the run is
 * dropped. */
bool tgr_trial_succeeded(tgr_experiment *experiment, tgr_status status);

/* The rows that the latest run has logged, and one of their values. */
size_t tgr_trial_rows(const tgr_experiment *experiment);
double tgr_trial_metric(const tgr_experiment *experiment, size_t row, tgr_metric metric);

/* The mean of a weighted sum of metrics over the rows from iteration `first` on. Its standard error
 * is that of the means of 20 batches of rows. NaN if the run diverged. */
tgr_estimate tgr_trial_average_sum(const tgr_experiment *experiment,
                                   const double weights[TGR_METRIC_COUNT], int64_t first);
tgr_estimate tgr_trial_average(const tgr_experiment *experiment, tgr_metric metric, int64_t first);

/* The iteration at which the latest run met its tolerance, or NaN. */
double tgr_trial_iterations(const tgr_experiment *experiment);

/* Sets p and c from the eigenvalues. */
void tgr_derive_p_and_c(tgr_experiment *experiment);

/* Starts a figure with logarithmic axes. */
tgr_figure *tgr_add_figure(tgr_experiment *experiment, const char *x, const char *y,
                           const char *caption);

/* Adds a curve to the latest figure. A prediction takes the colour of the curve before it. */
tgr_trace *tgr_add_trace(tgr_experiment *experiment, const char *label, tgr_mark mark);

/* The first check is the experiment's headline, and all must hold. NaN never does. */
void tgr_add_check(tgr_experiment *experiment, tgr_check check);
double tgr_check_tolerance(const tgr_check *check);
tgr_verdict tgr_check_verdict(const tgr_check *check);
tgr_verdict tgr_experiment_verdict(const tgr_experiment *experiment);

static inline tgr_estimate tgr_exactly(double value) {
    return (tgr_estimate){.value = value};
}

#endif
