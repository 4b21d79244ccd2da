/* A model's loss on data:  f_i(x) = weight_i Σ_{rows of i} w loss + (l2/2) ‖weights‖².
 * This is the part that linear models and MLPs share: the nodes' rows, and their gradients. */
#ifndef TGR_RISK_RISK_H
#define TGR_RISK_RISK_H

#include "data/split.h"
#include "loss/partial_likelihood.h"
#include "model/layers.h"
#include "risk/basis.h"

enum { TGR_MOST_PARTS = 16 };

typedef struct {
    tgr_shape shape;
    double l2;
    double nonconvex; /* adds that times Σ w²/(1 + w²) over the weights */
    size_t batch;     /* 0 for all of a node's rows */
    bool few_passes;  /* the run reads all rows only a few dozen times */
    bool equal_nodes; /* weight_i = 1/rows_i; otherwise n/N, which makes f the pooled objective */
    bool balanced;    /* every class gets the same total weight */
    size_t site_features; /* so many last features are intercepts, which have no penalty */
} tgr_risk_spec;

typedef struct {
    tgr_objective base;
    tgr_risk_spec spec;   /* its shape has only the features that are kept */
    tgr_shape user_shape; /* with all features */
    tgr_basis basis;

    /* This process's rows have positions, in node order. Local node i holds first[i] to
     * first[i + 1] − 1. */
    size_t *first;
    size_t *index;   /* each position's row of the table; NULL if the two are the same */
    tgr_table table; /* borrowed from `data`, or if that is NULL, a copy */
    tgr_data *data;
    double *label;                    /* per position */
    void *target;                     /* the same per row of the table, in the run's precision */
    double total_rows, total_entries; /* over all ranks */
    int revision;                     /* counts the changes of the table's entries or features */

    /* The factor w on each row's loss, by position and by row of the table; NULL if all are 1. */
    double *weight;
    void *row_weight;
    double *exposure;       /* per position, until it has become part of w */
    double total_weight;    /* of all rows, in the user's units */
    double mean_weight;     /* of w: 1, but for exposures */
    double curvature_bound; /* the loss's, for these rows */

    /* Under a stratified loss each node is a stratum, and these are per position; otherwise NULL.
     * The last two are a workspace. */
    uint8_t *fate;
    double *scores;
    tgr_merge *merges;

    /* A second copy of a small dense table, for full gradients; otherwise NULL. Local node i's
     * panels start at real number first_panel[i]. */
    void *panels;
    size_t *first_panel;

    double *node_work;
    int parts; /* with few nodes, each node's rows are cut in parts for the threads */
    void *part_gradients;
    tgr_layers *layers; /* per thread */
    double *wide;       /* two vectors per thread, if the penalty is not l2 × the identity */
} tgr_risk;

/* Takes this process's rows. With per-rank data, `shards` are those of the local nodes; otherwise,
 * of all nodes. Release it even after a failure. Collective. */
tgr_status tgr_risk_init(tgr_risk *risk, const tgr_host *host, const tgr_risk_spec *spec,
                         tgr_data *data, const tgr_shards *shards, tgr_error *error);
void tgr_risk_release(tgr_risk *risk);

/* Makes the table a copy that this risk owns, in node order and in that precision. */
tgr_status tgr_risk_own_rows(tgr_risk *risk, tgr_precision precision, tgr_error *error);

/* Learns the sizes over all ranks, and from them the work. Call it after changing the table's
 * entries or features. Collective. */
tgr_status tgr_risk_recount(tgr_risk *risk, tgr_error *error);

/* Once the variables are chosen: rounds the rows to the run's precision, and makes all that
 * gradients need. Collective. */
tgr_status tgr_risk_settle(tgr_risk *risk, double l1, tgr_error *error);

static inline size_t tgr_risk_local_rows(const tgr_risk *risk) {
    return risk->first[risk->base.host.local_count];
}

/* The features, and a 1 if there is an intercept. */
static inline size_t tgr_risk_inputs(const tgr_risk *risk) {
    return risk->table.columns + risk->spec.shape.intercept;
}

static inline size_t tgr_penalised_features(const tgr_risk *risk) {
    return risk->table.columns - risk->spec.site_features;
}

/* The first parameters of a linear model, which have a penalty. The rest are intercepts. */
static inline size_t tgr_penalised_weights(const tgr_risk *risk) {
    return tgr_penalised_features(risk) * risk->spec.shape.width[1];
}

/* What the losses of a local node's rows are multiplied by in f, besides their own w. */
static inline double tgr_node_share(const tgr_risk *risk, int32_t local_index) {
    double rows = (double)(risk->first[local_index + 1] - risk->first[local_index]);
    return (risk->spec.equal_nodes ? 1 / rows : risk->base.host.nodes / risk->total_rows) /
           risk->base.host.nodes;
}

static inline tgr_stratum tgr_risk_stratum(const tgr_risk *risk, int32_t local_index) {
    size_t first = risk->first[local_index];
    return (tgr_stratum){risk->first[local_index + 1] - first, risk->fate + first,
                         risk->weight ? risk->weight + first : NULL};
}

/* A local node's rows, with their targets and weight. */
tgr_linear tgr_risk_shard(const tgr_risk *risk, int32_t local_index);

/* Turns any node's shard into this one's. */
static inline void tgr_select_shard(const tgr_risk *risk, int32_t local_index, tgr_linear *shard) {
    shard->rows.begin = risk->first[local_index];
    shard->rows.count = risk->first[local_index + 1] - shard->rows.begin;
    if (risk->spec.equal_nodes)
        shard->weight = 1 / (double)shard->rows.count;
}

/* The operation `map` of an objective. */
void tgr_risk_map(const tgr_objective *objective, tgr_mapping mapping, double *v);

/* For a linear model with that many outputs: returns the l2 penalty at x, and writes its gradient,
 * which is also its Hessian times x. */
double tgr_risk_penalty(const tgr_risk *risk, size_t outputs, const double *x, double *gradient);

#endif
