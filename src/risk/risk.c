/* The nodes' rows: where they lie, and the work that they take. */
#include "risk/risk.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum {
    PART_WORK = 1 << 18,      /* multiply-adds that make a part worth a thread */
    COPIED_BYTES = 48 << 20,  /* a table up to this size is always copied into node order */
    PANEL_BYTES = 4 << 20,    /* a table up to this size stays in the cache */
    MOST_PANEL_COLUMNS = 256, /* a wider panel outgrows the first-level cache */
    LAYER_OVERHEAD = 2000,    /* of going through a layer at all */
    STRATUM_OVERHEAD = 100,   /* a row's part in the partial likelihood */
    ROW_OVERHEAD = 24,        /* the loss of a row, in multiply-adds */
    SPARSE_OVERHEAD = 4       /* a sparse entry, in dense ones */
};

tgr_linear tgr_risk_shard(const tgr_risk *risk, int32_t local_index) {
    tgr_linear shard = tgr_shape_loss_on(&risk->spec.shape, tgr_rows_of(&risk->table), risk->target,
                                         risk->base.host.nodes / risk->total_rows);
    shard.rows.index = risk->index;
    shard.row_weight = risk->row_weight;
    tgr_select_shard(risk, local_index, &shard);
    return shard;
}

void tgr_risk_map(const tgr_objective *objective, tgr_mapping mapping, double *v) {
    const tgr_risk *risk = (const tgr_risk *)objective;
    const tgr_shape *shape = &risk->spec.shape;
    tgr_basis_map(&risk->basis, mapping, shape->width[0], shape->width[1], shape->intercept, v);
}

double tgr_risk_penalty(const tgr_risk *risk, size_t outputs, const double *x, double *gradient) {
    const tgr_kernels *f64 = risk->base.host.wide;
    size_t features = risk->table.columns, weights = features * outputs;
    memcpy(gradient, x, weights * sizeof(double));
    if (risk->basis.mixtures)
        tgr_basis_map(&risk->basis, TGR_TO_USER, features, outputs, false, gradient);
    size_t penalised = tgr_penalised_features(risk) * outputs;
    f64->fill(gradient + penalised, 0, weights - penalised);
    double squares = f64->dot(gradient, gradient, weights);
    tgr_scale(f64, gradient, risk->spec.l2, gradient, weights);
    if (risk->basis.mixtures)
        tgr_basis_map(&risk->basis, TGR_GRADIENT_FROM_USER, features, outputs, false, gradient);
    f64->fill(gradient + weights, 0, risk->spec.shape.intercept ? outputs : 0);
    return risk->spec.l2 / 2 * squares;
}

static void drop_table(tgr_risk *risk) {
    if (!risk->data)
        tgr_table_release(&risk->table);
    tgr_data_free(risk->data);
    free(risk->index);
    risk->data = NULL;
    risk->index = NULL;
}

void tgr_risk_release(tgr_risk *risk) {
    for (int thread = 0; risk->layers && thread < risk->base.host.threads; thread++)
        tgr_layers_release(&risk->layers[thread]);
    drop_table(risk);
    tgr_basis_release(&risk->basis);
    if (risk->target != risk->label)
        free(risk->target);
    free(risk->label);
    if (risk->row_weight != risk->weight)
        free(risk->row_weight);
    free(risk->weight);
    free(risk->exposure);
    free(risk->fate);
    free(risk->scores);
    free(risk->merges);
    free(risk->layers);
    free(risk->first);
    free(risk->panels);
    free(risk->first_panel);
    free(risk->node_work);
    free(risk->part_gradients);
    free(risk->wide);
}

tgr_status tgr_risk_own_rows(tgr_risk *risk, tgr_precision precision, tgr_error *error) {
    if (!risk->data && risk->table.precision == precision)
        return TGR_OK;
    tgr_table copy = {0};
    TGR_TRY(tgr_table_select_in_parallel(&risk->table, risk->index, tgr_risk_local_rows(risk),
                                         precision, risk->base.host.threads, &copy, error));
    drop_table(risk);
    risk->table = copy;
    return TGR_OK;
}

/* Lists the local nodes' rows. Returns false if there is no memory. */
static bool list_rows(tgr_risk *risk, const tgr_data *data, const tgr_shards *shards) {
    const tgr_host *host = &risk->base.host;
    risk->first = tgr_zeros((size_t)host->local_count + 1, sizeof(size_t));
    risk->index = tgr_aligned(data->table.rows, sizeof(size_t));
    for (int32_t i = 0; risk->first && risk->index && i < host->local_count; i++) {
        const size_t *range = shards->first + (data->per_rank ? i : host->local_node[i]);
        size_t count = range[1] - range[0];
        memcpy(risk->index + risk->first[i], shards->row + range[0], count * sizeof(size_t));
        risk->first[i + 1] = risk->first[i] + count;
    }
    return risk->first && risk->index;
}

/* Rows in node order are the fastest to read. But a large table is not worth holding twice for
 * minibatches, which jump about anyway, or for a few passes. */
static bool worth_copying(const tgr_risk *risk, bool in_order) {
    const tgr_table *table = &risk->table;
    double bytes = (double)(tgr_table_start(table, table->rows) * tgr_real_size(table->precision));
    if (tgr_risk_local_rows(risk) < table->rows)
        return true; /* the other ranks' rows can then be freed */
    if (in_order)    /* only to align the rows */
        return bytes <= COPIED_BYTES && !table->first && (uintptr_t)table->values % TGR_CACHE_LINE;
    return bytes <= COPIED_BYTES ||
           (risk->spec.batch == 0 && !risk->spec.few_passes && 4 * bytes <= tgr_memory_limit());
}

/* Puts each node's rows in the order of a stratum. */
static bool order_strata(tgr_risk *risk, const tgr_data *data) {
    size_t rows = tgr_risk_local_rows(risk);
    risk->fate = tgr_zeros(rows, sizeof *risk->fate);
    risk->scores = tgr_aligned(rows, sizeof *risk->scores);
    risk->merges = tgr_aligned(rows, sizeof *risk->merges);
    bool ready = risk->fate && risk->scores && risk->merges;
    for (int32_t i = 0; ready && i < risk->base.host.local_count; i++)
        ready =
            tgr_order_stratum(risk->index + risk->first[i], risk->first[i + 1] - risk->first[i],
                              data->time, data->target, data->weight, risk->fate + risk->first[i]);
    return ready;
}

/* Copies an array of the data, if it has that, into the order of the positions. */
static bool gather(const tgr_risk *risk, const double *by_row, double **by_position) {
    size_t rows = tgr_risk_local_rows(risk);
    *by_position = by_row ? tgr_aligned(rows, sizeof(double)) : NULL;
    for (size_t r = 0; *by_position && r < rows; r++)
        (*by_position)[r] = by_row[risk->index[r]];
    return *by_position || !by_row;
}

static tgr_status take_rows(tgr_risk *risk, tgr_data *data, const tgr_shards *shards,
                            tgr_error *error) {
    risk->table = data->table;
    risk->data = tgr_data_retain(data);
    if (!list_rows(risk, data, shards) ||
        (risk->spec.shape.loss->stratified && !order_strata(risk, data)) ||
        !gather(risk, data->target, &risk->label) || !gather(risk, data->weight, &risk->weight) ||
        !gather(risk, data->exposure, &risk->exposure))
        return tgr_no_memory(error);
    bool in_order = true;
    for (size_t r = 0; in_order && r < tgr_risk_local_rows(risk); r++)
        in_order = risk->index[r] == r;
    if (in_order) {
        free(risk->index);
        risk->index = NULL;
    }
    /* Rows of another precision are copied when they settle. */
    tgr_precision precision = risk->base.host.kernels->precision;
    return data->table.precision == precision && worth_copying(risk, in_order)
               ? tgr_risk_own_rows(risk, precision, error)
               : TGR_OK;
}

static double work_of(const tgr_risk *risk, double rows) {
    const tgr_shape *shape = &risk->spec.shape;
    double per_entry = (double)shape->width[1] + (risk->table.first ? SPARSE_OVERHEAD : 0);
    double later = (double)(risk->base.dimension - tgr_shape_offset(shape, 1));
    double per_row =
        2 * per_entry * risk->total_entries / risk->total_rows + 3 * later +
        (risk->fate ? STRATUM_OVERHEAD : ROW_OVERHEAD) * (double)shape->width[shape->layers];
    double per_call = tgr_shape_is_scalar(shape) ? 0 : LAYER_OVERHEAD * shape->layers;
    return rows * per_row + per_call + (double)risk->base.dimension;
}

static double batch_limit(const tgr_risk *risk) {
    return risk->spec.batch ? (double)risk->spec.batch : INFINITY;
}

/* Estimates the work, and from that how threads share it. */
static void plan_work(tgr_risk *risk) {
    tgr_objective *base = &risk->base;
    const tgr_host *host = &base->host;
    double mean_rows = risk->total_rows / host->nodes;
    base->exact_work = work_of(risk, mean_rows);
    base->work = work_of(risk, fmin(batch_limit(risk), mean_rows));
    double parts = base->exact_work / (PART_WORK + 64 * (double)base->dimension);
    risk->parts = 1;
    while (!risk->fate && host->nodes < TGR_MOST_PARTS &&
           2 * risk->parts <= fmin(parts, TGR_MOST_PARTS))
        risk->parts *= 2;
    base->own_threads = !base->noisy && risk->parts > 1 && host->local_count < 2 * host->threads &&
                        host->local_count % host->threads != 0 && risk->parts > host->local_count;
}

tgr_status tgr_risk_recount(tgr_risk *risk, tgr_error *error) {
    const tgr_table *table = &risk->table;
    double totals[3] = {(double)tgr_risk_local_rows(risk), 0, 0};
    for (size_t r = 0; r < tgr_risk_local_rows(risk); r++) {
        size_t row = risk->index ? risk->index[r] : r;
        totals[1] += (double)(tgr_table_start(table, row + 1) - tgr_table_start(table, row));
    }
    for (int32_t i = 0; i < risk->base.host.local_count; i++)
        totals[2] += fmin((double)(risk->first[i + 1] - risk->first[i]), batch_limit(risk));
    if (!table->first && risk->total_rows > 0) { /* only a dense table's columns can have changed */
        totals[0] = risk->total_rows;
        totals[1] = risk->total_rows * (double)table->columns;
        totals[2] = risk->base.rows_drawn;
    } else {
        tgr_count_sums(&risk->base.host, 1, 3);
        tgr_study_subject(risk->base.host.group,
                          "The number of rows, and of entries that are stored");
        TGR_TRY(tgr_group_sum_counts(risk->base.host.group, totals, TGR_LENGTH(totals), error));
    }
    risk->base.rows = risk->total_rows = totals[0];
    risk->base.rows_drawn = totals[2];
    risk->total_entries = totals[1];
    risk->revision++;
    risk->base.noisy = totals[2] < totals[0];
    risk->spec.shape.width[0] = table->columns;
    risk->base.dimension = tgr_shape_offset(&risk->spec.shape, risk->spec.shape.layers);
    plan_work(risk);
    return TGR_OK;
}

tgr_status tgr_risk_init(tgr_risk *risk, const tgr_host *host, const tgr_risk_spec *spec,
                         tgr_data *data, const tgr_shards *shards, tgr_error *error) {
    risk->spec = *spec;
    risk->user_shape = spec->shape;
    risk->base.host = *host;
    risk->base.is_loss = true;
    risk->base.user_dimension = tgr_shape_offset(&spec->shape, spec->shape.layers);
    TGR_TRY(tgr_group_agree(host->group, take_rows(risk, data, shards, error), error));
    return tgr_risk_recount(risk, error);
}

/* An array by position, as one by row of the table in the run's precision. It may be the same. */
static bool scatter(const tgr_risk *risk, double *by_position, void **by_row) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    bool same = !by_position || (kernels->precision == TGR_F64 && !risk->index);
    *by_row = same ? by_position : tgr_aligned(risk->table.rows, kernels->size);
    for (size_t r = 0; *by_row && !same && r < tgr_risk_local_rows(risk); r++)
        kernels->narrow(tgr_real_at(kernels, *by_row, risk->index ? risk->index[r] : r),
                        &by_position[r], 1);
    return same || *by_row;
}

static bool make_workspaces(tgr_risk *risk) {
    tgr_objective *base = &risk->base;
    const tgr_host *host = &base->host;
    size_t stride = tgr_round_up(base->dimension, TGR_CACHE_LINE) * host->kernels->size;
    bool mixed = (risk->basis.mixtures || risk->spec.site_features) && risk->spec.l2 > 0;
    risk->part_gradients = tgr_aligned(risk->parts > 1 ? risk->parts * host->threads : 0, stride);
    base->node_work = risk->node_work = tgr_zeros(host->local_count, sizeof(double));
    risk->layers = tgr_zeros(host->threads, sizeof(tgr_layers));
    risk->wide = mixed ? tgr_aligned(2 * base->dimension, host->threads * sizeof(double)) : NULL;
    bool ready = risk->part_gradients && risk->node_work && risk->layers && (risk->wide || !mixed);
    for (int32_t i = 0; ready && i < host->local_count; i++)
        risk->node_work[i] =
            work_of(risk, fmin(batch_limit(risk), (double)(risk->first[i + 1] - risk->first[i])));
    for (int thread = 0; ready && thread < host->threads; thread++)
        ready = tgr_layers_init(&risk->layers[thread], &risk->spec.shape, host->kernels,
                                risk->table.first != NULL);
    return ready;
}

/* Nodes with less than a cache line of rows would be mostly padding. The choice changes the
 * rounding, so it depends only on what all ranks know. */
static bool suits_panels(const tgr_risk *risk) {
    const tgr_host *host = &risk->base.host;
    return tgr_shape_is_scalar(&risk->spec.shape) && !risk->table.first && !risk->fate &&
           !risk->base.noisy && !risk->spec.few_passes && risk->parts == 1 &&
           risk->table.columns <= MOST_PANEL_COLUMNS &&
           risk->total_entries * (double)host->kernels->size <= PANEL_BYTES &&
           risk->total_rows * (double)host->kernels->size >= TGR_CACHE_LINE * (double)host->nodes;
}

static bool make_panels(tgr_risk *risk) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    int32_t nodes = risk->base.host.local_count;
    size_t *first = risk->first_panel = tgr_zeros((size_t)nodes + 1, sizeof(size_t));
    for (int32_t i = 0; first && i < nodes; i++) {
        tgr_rows rows = tgr_risk_shard(risk, i).rows;
        first[i + 1] = first[i] + kernels->make_panels(&rows, NULL);
    }
    risk->panels = first ? tgr_aligned(first[nodes], kernels->size) : NULL;
    for (int32_t i = 0; risk->panels && i < nodes; i++) {
        tgr_rows rows = tgr_risk_shard(risk, i).rows;
        kernels->make_panels(&rows, tgr_real_at(kernels, risk->panels, first[i]));
    }
    return risk->panels;
}

static tgr_status settle(tgr_risk *risk, double l1, tgr_error *error) {
    const tgr_kernels *kernels = risk->base.host.kernels;
    const tgr_shape *shape = &risk->spec.shape;
    if (risk->table.precision != kernels->precision)
        TGR_TRY(tgr_risk_own_rows(risk, kernels->precision, error));
    if (!scatter(risk, risk->label, &risk->target) ||
        !scatter(risk, risk->weight, &risk->row_weight) || !make_workspaces(risk) ||
        (suits_panels(risk) && !make_panels(risk)) || !tgr_objective_allocate(&risk->base, l1))
        return tgr_no_memory(error);
    for (int layer = 1; l1 > 0 && shape->intercept && layer <= shape->layers; layer++) {
        size_t biases = shape->width[layer], first = tgr_shape_offset(shape, layer) - biases;
        kernels->fill(tgr_real_at(kernels, risk->base.penalty, first), 0, biases); /* unpenalised */
    }
    if (l1 > 0)
        kernels->fill(tgr_real_at(kernels, risk->base.penalty, tgr_penalised_weights(risk)), 0,
                      risk->spec.site_features * shape->width[1]);
    risk->base.remapped = risk->basis.count > 0;
    return TGR_OK;
}

tgr_status tgr_risk_settle(tgr_risk *risk, double l1, tgr_error *error) {
    return tgr_group_agree(risk->base.host.group, settle(risk, l1, error), error);
}
