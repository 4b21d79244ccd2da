/* Training: set a run up, advance it, read its results. */
#ifndef TRACKGRAD_TRAIN_H
#define TRACKGRAD_TRAIN_H

#include "trackgrad/options.h"

typedef struct tgr_run tgr_run;
struct tgr_data;
struct tgr_group;
struct tgr_model;
struct tgr_network;

/* One request for gradients, covering all the nodes of this process. */
typedef struct {
    size_t count;         /* nodes in this process */
    const int32_t *nodes; /* the number in the network of each */
    int64_t iteration;
    int32_t sample; /* requests with the same iteration and sample should use the same batch */
    bool exact;     /* the full gradient is wanted, not a minibatch */
    bool measuring; /* asked for the metrics, not by the method; `exact` is then set too */
    const void *x;  /* count × dimension, in the run's precision */
    void *gradient; /* count × dimension, to fill */
    double *losses; /* when measuring: count values of f_i(x_i), to fill or to leave as NaN */
    const void
        *run;       /* tells apart the runs that share an oracle, as in a comparison, until `end` */
    int64_t seed;   /* of that run */
    double *scores; /* for `test`: the accuracy and the RMSE, to fill or to leave as NaN */

    /* In a request where this is not NULL, you may set *lent to an array of your own instead of
     * filling `gradient`, which saves a copy. The array is laid out as `gradient`, and is only
     * read. It must last, unchanged, until this run's next request or until the run is freed. */
    const void **lent;
} tgr_request;

/* The caller's own objective. The callback runs on the thread that advances the run, and stops it
 * with TGR_CALLBACK by returning non-zero. */
typedef struct {
    size_t dimension;
    const double *start; /* `dimension` values, or NULL for zeros */
    bool start_per_node; /* `start` has a row for each node of the network instead */
    bool noisy;          /* gradients are stochastic: no default tolerance, a decaying auto step */
    bool unmeasured;     /* never ask for metrics: objective and gradient norm are then NaN */
    int (*gradient)(void *context, const tgr_request *request);
    void *context;

    /* These two may be NULL. `test` scores the request's one row, x̄, for each row of metrics, and
     * stops the run as `gradient` does. `end` is told of a run that is being freed. */
    int (*test)(void *context, const tgr_request *request);
    int (*end)(void *context, const tgr_request *request);
} tgr_oracle;

/* What to train on: `data`, `oracle`, or neither with the option `problem`. Unused fields are NULL.
 * Data and network may be freed once the run is made, and shared by runs on several threads. The
 * group and the oracle's context must outlive the run. */
typedef struct {
    struct tgr_data *data;
    struct tgr_data *test;       /* NULL: the test set that came with `data`, if any */
    struct tgr_network *network; /* NULL: the option `network` */
    struct tgr_group *group;     /* NULL: this process alone */
    const tgr_oracle *oracle;
} tgr_problem;

typedef enum {
    TGR_RUNNING = 0,
    TGR_CONVERGED,     /* the tolerance is met, and the nodes agree */
    TGR_FINISHED,      /* all iterations ran, and there was no tolerance */
    TGR_NOT_CONVERGED, /* the iterations ran out, or progress stopped, short of the tolerance */
    TGR_DIVERGED,
    TGR_INTERRUPTED
} tgr_outcome;

/* The columns of the history. A value that is unknown is NaN. */
typedef enum {
    TGR_METRIC_ITERATION = 0,
    TGR_METRIC_OBJECTIVE,         /* f(x̄) */
    TGR_METRIC_GRADIENT_NORM,     /* ‖∇f(x̄)‖ */
    TGR_METRIC_CONSENSUS_ERROR,   /* (1/n) Σ ‖x_i − x̄‖² */
    TGR_METRIC_RELATIVE_ERROR,    /* against the tolerance; at the end, proved for a linear model */
    TGR_METRIC_GAP,               /* f(x̄) − f*, where f* is known or given as `optimum` */
    TGR_METRIC_DISTANCE,          /* ‖x̄ − x*‖², where x* is known */
    TGR_METRIC_TRACKING_RESIDUAL, /* ‖mean(y) − mean(g)‖, for methods that state an invariant */
    TGR_METRIC_TEST_ACCURACY,
    TGR_METRIC_TEST_RMSE,
    TGR_METRIC_STEP,
    TGR_METRIC_EXCHANGES,     /* the method's own, so far */
    TGR_METRIC_MESSAGES_SENT, /* from node to node, wherever the nodes live */
    TGR_METRIC_BYTES_SENT,
    TGR_METRIC_WIRE_MESSAGES, /* the part that really crossed between ranks */
    TGR_METRIC_WIRE_BYTES,
    TGR_METRIC_CONTROL_BYTES, /* of the global sums of set-up, tuning and stopping */
    TGR_METRIC_SECONDS,
    TGR_METRIC_ROUNDS,    /* sequential hops over links: exchanges, and the routes of global sums */
    TGR_METRIC_GRADIENTS, /* of single rows, over all nodes */
    TGR_METRIC_METHOD_ROUNDS, /* the two above, without the checks of a run with a given step */
    TGR_METRIC_METHOD_GRADIENTS,
    TGR_METRIC_MEAN_NODE_ACCURACY, /* of each node's own x on the test set: see `test-nodes` */
    TGR_METRIC_WORST_NODE_ACCURACY,
    TGR_METRIC_MEAN_NODE_RMSE,
    TGR_METRIC_WORST_NODE_RMSE,
    TGR_METRIC_COUNT
} tgr_metric;

/* The name of a column, as in metrics.csv; NULL past the last. */
TGR_API const char *tgr_metric_name(tgr_metric metric);

/* The name of an outcome, as in the summary: "converged", "not_converged" and so on. */
TGR_API const char *tgr_outcome_name(tgr_outcome outcome);

/* Sets a run up at iteration 0, or at the checkpoint with the option `resume`. The run holds the
 * folder `out` until it is freed. In a group, every rank makes the calls marked "collective", in
 * the same order. Collective. */
TGR_API tgr_status tgr_run_new(const tgr_problem *problem, const tgr_options *options,
                               tgr_run **run, tgr_error *error);
TGR_API void tgr_run_free(tgr_run *run);

/* Runs until the outcome is known, or for at most `iterations` more iterations, or for about
 * `seconds`; 0 means no such limit. How a run is cut into calls never changes its result. A run
 * that diverges or misses its tolerance still returns TGR_OK. Collective. */
TGR_API tgr_status tgr_run_advance(tgr_run *run, int64_t iterations, double seconds,
                                   tgr_error *error);

/* tgr_run_new, then tgr_run_advance to the end. Collective. */
TGR_API tgr_status tgr_train(const tgr_problem *problem, const tgr_options *options, tgr_run **run,
                             tgr_error *error);

/* Makes the current or next tgr_run_advance end soon as TGR_INTERRUPTED, on every rank, with a
 * checkpoint if the option `out` is set. Safe in a signal handler and from another thread. */
TGR_API void tgr_run_interrupt(tgr_run *run);

TGR_API tgr_outcome tgr_run_outcome(const tgr_run *run);
TGR_API int64_t tgr_run_iteration(const tgr_run *run);
TGR_API int64_t tgr_run_iteration_limit(const tgr_run *run);
TGR_API double tgr_run_tolerance(const tgr_run *run);
TGR_API size_t tgr_run_node_count(const tgr_run *run);
TGR_API size_t tgr_run_dimension(const tgr_run *run);

/* The logged metrics, `*rows` × TGR_METRIC_COUNT, valid until the run next advances. */
TGR_API const double *tgr_run_history(const tgr_run *run, size_t *rows);

/* Measures the current iterate into TGR_METRIC_COUNT values, without logging. Collective. */
TGR_API tgr_status tgr_run_measure(tgr_run *run, double *metrics, tgr_error *error);

/* Copies x̄, `dimension` values. A linear model has a row of weights per output, each followed by
 * its intercept. Collective. */
TGR_API tgr_status tgr_run_mean(tgr_run *run, double *x, tgr_error *error);

/* Copies each node's x, nodes × dimension values. A rank may pass NULL. Collective. */
TGR_API tgr_status tgr_run_nodes(tgr_run *run, double *x, tgr_error *error);

/* The model at x̄, to free with tgr_model_free. Refused if the run diverged or has no data.
 * Collective. */
TGR_API tgr_status tgr_run_model(tgr_run *run, struct tgr_model **model, tgr_error *error);

/* A run's result and the settings that were chosen. Its pointers are valid until the run next
 * advances, saves or is freed. Later versions add fields only at the end. */
typedef struct {
    tgr_outcome outcome;
    const double *metrics; /* the last row of the history */
    double tolerance;      /* that the run was held to */
    const char *advice;    /* what to do about the outcome; may be NULL */
    const char *const *notes;
    size_t note_count;

    const char *model, *method, *network, *weights;
    const char *split; /* NULL without data */
    size_t nodes, dimension;
    size_t rows, features; /* without data, 0 and the dimension */
    size_t batch;          /* 0 for all of a node's rows */
    double l2, l1, p, c;

    const char *precondition;                  /* "none", "diagonal" or "full" */
    double step, first_step;                   /* before any decay: the last one, and the first */
    int64_t step_changes, restarts, refreshes; /* by the automatic step; see docs/training.md */
    double loop_seconds, train_seconds;        /* the second includes the set-up */
    double momentum; /* the last that the automatic step chose; 0 for none */
} tgr_result;

TGR_API tgr_result tgr_run_result(const tgr_run *run);

/* The result, the settings that were chosen and any notes, as one JSON object. */
TGR_API tgr_status tgr_run_summary(const tgr_run *run, char **json, tgr_error *error);

/* Writes metrics.csv, report.html and, unless the run diverged, model.json and nodes.npy into
 * `folder`, as a set. A model there that got further is kept: see docs/output-folder.md, and the
 * summary's key `saved`. `command` is shown in the report, and may be NULL. Only rank 0 writes.
 * Collective. */
TGR_API tgr_status tgr_run_save(tgr_run *run, const char *folder, const char *command,
                                tgr_error *error);

#endif
