/* Changing a risk's rows to new variables. */
#include "risk/rewrite.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* A mean of this many standard deviations costs 4 of f32's 24 bits, or 10 of f64's 53. */
static const double MOST_OFFSET[] = {[TGR_F32] = 16, [TGR_F64] = 1024};

static tgr_status agree(const tgr_risk *risk, tgr_status status, tgr_error *error) {
    return tgr_group_agree(risk->base.host.group, status, error);
}

/* A row's new value in the replaced column, whose old one is `value`. */
static double replaced(const tgr_kernels *f64, const tgr_replacement *step, const tgr_table *table,
                       size_t row, double value) {
    double mixed = 0;
    if (step->mixture) {
        tgr_rows one = tgr_rows_of(table);
        one.begin = row;
        one.count = 1;
        f64->row_dots(&one, step->mixture, 0, &mixed);
    }
    return (value - step->offset) - mixed;
}

/* A replaced column has a value in every row, so a sparse table grows. */
static bool replace_sparse(const tgr_kernels *f64, tgr_table *table, const tgr_replacement *steps,
                           size_t count) {
    size_t most = (size_t)table->first[table->rows] + count * table->rows, used = 0;
    tgr_table grown = *table;
    double *values = grown.values = tgr_aligned(most, sizeof(double));
    grown.column = tgr_aligned(most, sizeof(int32_t));
    grown.first = tgr_zeros(table->rows + 1, sizeof(int64_t));
    bool ready = values && grown.column && grown.first;
    for (size_t row = 0; ready && row < table->rows; row++) {
        int64_t e = table->first[row], end = table->first[row + 1];
        for (size_t k = 0; k <= count; k++) {
            size_t column = k < count ? steps[k].column : table->columns;
            for (; e < end && (size_t)table->column[e] < column; e++) {
                values[used] = tgr_table_get(table, e);
                grown.column[used++] = table->column[e];
            }
            if (k == count)
                break;
            double old =
                e < end && (size_t)table->column[e] == column ? tgr_table_get(table, e++) : 0;
            values[used] = replaced(f64, &steps[k], table, row, old);
            grown.column[used++] = (int32_t)column;
        }
        grown.first[row + 1] = (int64_t)used;
    }
    tgr_table_release(ready ? table : &grown);
    if (ready)
        *table = grown;
    return ready;
}

static void replace_in_block(const tgr_kernels *f64, const tgr_replacement *step,
                             const tgr_table *table, size_t begin) {
    double mixed[TGR_LAYER_ROWS] = {0};
    tgr_rows rows = tgr_rows_of(table);
    rows.begin = begin;
    rows.count = TGR_MIN(TGR_LAYER_ROWS, table->rows - begin);
    if (step->mixture)
        f64->row_dots(&rows, step->mixture, 0, mixed);
    double *value = (double *)table->values + begin * table->columns + step->column;
    for (size_t r = 0; r < rows.count; r++, value += table->columns)
        *value = (*value - step->offset) - mixed[r];
}

static tgr_status replace(tgr_risk *risk, size_t first, tgr_error *error) {
    const tgr_replacement *steps = risk->basis.replacements + first;
    const tgr_kernels *f64 = risk->base.host.wide;
    size_t count = risk->basis.count - first;
    tgr_table *table = &risk->table;
    TGR_TRY(tgr_risk_own_rows(risk, TGR_F64, error));
    if (table->first)
        return replace_sparse(f64, table, steps, count) ? TGR_OK : tgr_no_memory(error);
#pragma omp parallel for num_threads(tgr_table_threads(table, risk->base.host.threads))
    for (size_t begin = 0; begin < table->rows; begin += TGR_LAYER_ROWS)
        for (size_t k = 0; k < count; k++)
            replace_in_block(f64, &steps[k], table, begin);
    return TGR_OK;
}

tgr_status tgr_apply_replacements(tgr_risk *risk, size_t first, tgr_error *error) {
    TGR_TRY(agree(risk, replace(risk, first, error), error));
    return tgr_risk_recount(risk, error);
}

tgr_status tgr_reserve_replacements(tgr_risk *risk, size_t count, tgr_error *error) {
    tgr_basis *basis = &risk->basis;
    return tgr_group_allocated(risk->base.host.group,
                               tgr_reserve(&basis->replacements, &basis->capacity,
                                           basis->count + count, sizeof(tgr_replacement)),
                               error);
}

static bool has_offset(const tgr_risk *risk, double mean, double variance) {
    return fabs(mean) > MOST_OFFSET[risk->base.host.kernels->precision] * sqrt(variance);
}

static bool needs_shift(const tgr_risk *risk, const tgr_scaling *scaling, size_t j) {
    return scaling->variance[j] > 0 && has_offset(risk, scaling->mean[j], scaling->variance[j]);
}

tgr_status tgr_remove_offsets(tgr_risk *risk, tgr_row_sums *sums, tgr_scaling *scaling,
                              tgr_error *error) {
    tgr_basis *basis = &risk->basis;
    const tgr_shape *shape = &risk->spec.shape;
    if (!tgr_shape_absorbs_shifts(shape))
        return TGR_OK;
    /* Shifting the targets needs no copy, so a smaller offset is worth it. */
    if (shape->loss->of_residual && pow(scaling->target_mean, 2) > scaling->target_variance) {
        basis->large_offsets = has_offset(risk, scaling->target_mean, scaling->target_variance);
        basis->target_offset = scaling->target_mean;
        for (size_t r = 0; r < tgr_risk_local_rows(risk); r++)
            risk->label[r] -= basis->target_offset;
        scaling->target_mean = 0;
    }
    size_t first = basis->count, count = 0;
    for (size_t j = 0; j < risk->table.columns; j++)
        count += needs_shift(risk, scaling, j);
    if (count == 0)
        return TGR_OK;
    basis->large_offsets = true;
    TGR_TRY(tgr_reserve_replacements(risk, count, error));
    for (size_t j = 0; j < risk->table.columns; j++)
        if (needs_shift(risk, scaling, j))
            basis->replacements[basis->count++] = (tgr_replacement){j, scaling->mean[j], NULL};
    TGR_TRY(tgr_apply_replacements(risk, first, error));
    return tgr_scaling_measure(sums, scaling, error);
}

tgr_status tgr_clear_features(tgr_risk *risk, const bool *flagged, tgr_error *error) {
    tgr_table *table = &risk->table;
    double *values = table->values;
    size_t dense_rows = table->first ? 0 : table->rows;
#pragma omp parallel for num_threads(tgr_table_threads(table, risk->base.host.threads))
    for (size_t row = 0; row < dense_rows; row++)
        for (size_t j = 0; j < table->columns; j++)
            if (flagged[j])
                values[row * table->columns + j] *= 0;
    for (int64_t row = 0, e = 0, used = 0; table->first && row < (int64_t)table->rows; row++) {
        for (; e < table->first[row + 1]; e++) {
            values[used] = values[e];
            table->column[used] = table->column[e];
            used += !flagged[table->column[e]];
        }
        table->first[row + 1] = used;
    }
    return tgr_risk_recount(risk, error);
}
