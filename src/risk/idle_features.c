/* Leaving out features whose weights are known to be 0. */
#include "risk/idle_features.h"

#include <math.h>

#include "base/memory.h"

/* With fewer idle features than this, leaving them out saves less than the copy costs. */
enum { LEAST_IDLE = 256 };

/* A feature's pull is counted in whole units, so that its sum is exact in any order. The l1 penalty
 * is this many of them. */
static const double PENALTY_UNITS = 0x1p20;

/* The features that stay. */
typedef struct {
    uint64_t *bits;
    size_t *before; /* for each word of `bits`, how many are set in earlier words */
    size_t words, count;
} selection;

static void select_feature(selection *staying, size_t j) {
    staying->bits[j / 64] |= UINT64_C(1) << j % 64;
}

static tgr_status start_selection(const tgr_risk *risk, selection *staying, tgr_error *error) {
    size_t words = (risk->table.columns + 63) / 64;
    *staying =
        (selection){tgr_zeros(words, sizeof(uint64_t)), tgr_zeros(words, sizeof(size_t)), words, 0};
    TGR_TRY(tgr_group_allocated(risk->base.host.group, staying->bits && staying->before, error));
    for (size_t j = tgr_penalised_features(risk); j < risk->table.columns; j++)
        select_feature(staying, j); /* the sites' intercepts must stay last */
    return TGR_OK;
}

static tgr_status renumber(tgr_risk *risk, const selection *staying, tgr_error *error) {
    TGR_TRY(tgr_risk_own_rows(risk, risk->table.precision, error));
    size_t *earlier = risk->basis.kept, *kept = tgr_aligned(staying->count, sizeof(size_t));
    if (!kept)
        return tgr_no_memory(error);
    risk->basis.kept = kept;
    for (size_t word = 0; word < staying->words; word++)
        for (uint64_t bits = staying->bits[word]; bits; bits &= bits - 1) {
            size_t j = word * 64 + (size_t)__builtin_ctzll(bits);
            *kept++ = earlier ? earlier[j] : j;
        }
    free(earlier);

    tgr_table *table = &risk->table;
    int64_t e = 0, stored = 0;
    for (size_t row = 0; row < table->rows; row++) {
        for (; e < table->first[row + 1]; e++) {
            int32_t j = table->column[e];
            uint64_t word = staying->bits[j / 64], bit = UINT64_C(1) << j % 64;
            table->column[stored] =
                (int32_t)staying->before[j / 64] + __builtin_popcountll(word & (bit - 1));
            tgr_table_set(table, stored, tgr_table_get(table, e));
            stored += (word & bit) != 0;
        }
        table->first[row + 1] = stored;
    }
    table->columns = staying->count;
    return TGR_OK;
}

static tgr_status keep_only(tgr_risk *risk, selection *staying, tgr_error *error) {
    size_t features = risk->table.columns;
    for (size_t word = 0; word < staying->words; word++) {
        staying->before[word] = staying->count;
        staying->count += (size_t)__builtin_popcountll(staying->bits[word]);
    }
    if (staying->count == 0 || features - staying->count < TGR_MAX(LEAST_IDLE, features / 4))
        return TGR_OK;
    TGR_TRY(tgr_group_agree(risk->base.host.group, renumber(risk, staying, error), error));
    return tgr_risk_recount(risk, error);
}

static tgr_status select_used(const tgr_risk *risk, selection *staying, tgr_error *error) {
    const tgr_table *table = &risk->table;
    for (size_t r = 0; r < tgr_risk_local_rows(risk); r++) {
        size_t row = risk->index ? risk->index[r] : r;
        for (int64_t e = table->first[row]; e < table->first[row + 1]; e++)
            select_feature(staying, (size_t)table->column[e]);
    }
    tgr_count_sums(&risk->base.host, 1, (double)staying->words);
    tgr_study_subject(risk->base.host.group, "Which features this site uses");
    return tgr_group_union(risk->base.host.group, staying->bits, table->columns, error);
}

/* Adds up |∂f/∂w_j| ≤ slope × Σ_rows weight |a_j|, rounded up. A term stops at the penalty, since
 * that alone settles the matter. */
static void add_pulls(const tgr_risk *risk, double units_per_size, double *pull) {
    const tgr_table *table = &risk->table;
    for (int32_t node = 0; node < risk->base.host.local_count; node++)
        for (size_t r = risk->first[node]; r < risk->first[node + 1]; r++) {
            size_t row = risk->index ? risk->index[r] : r;
            double factor =
                units_per_size * tgr_node_share(risk, node) * (risk->weight ? risk->weight[r] : 1);
            for (int64_t e = table->first[row]; e < table->first[row + 1]; e++) {
                double units = factor * fabs(tgr_table_get(table, e));
                pull[table->column[e]] += (int32_t)TGR_MIN(units, PENALTY_UNITS) + 1;
            }
        }
}

/* A weight whose derivative is below the penalty everywhere is 0 at the optimum. */
static tgr_status select_frequent(const tgr_risk *risk, double units_per_size, selection *staying,
                                  tgr_error *error) {
    tgr_group *group = risk->base.host.group;
    size_t features = risk->table.columns;
    double *pull = tgr_zeros(features, sizeof(double));
    tgr_status status = tgr_group_allocated(group, pull, error);
    if (status == TGR_OK) {
        add_pulls(risk, units_per_size, pull);
        tgr_count_sums(&risk->base.host, 1, (double)features);
        tgr_study_subject(group, "The size of each feature, summed over this site's rows");
        status = tgr_group_sum(group, pull, features, error);
    }
    for (size_t j = 0; status == TGR_OK && j < features; j++)
        if (pull[j] >= PENALTY_UNITS)
            select_feature(staying, j);
    free(pull);
    return status;
}

/* Selects by use if `units_per_size` is 0, and otherwise by pull. */
static tgr_status drop_idle(tgr_risk *risk, double units_per_size, tgr_error *error) {
    if (!risk->table.first || risk->table.columns <= LEAST_IDLE)
        return TGR_OK;
    selection staying;
    tgr_status status = start_selection(risk, &staying, error);
    if (status == TGR_OK)
        status = units_per_size > 0 ? select_frequent(risk, units_per_size, &staying, error)
                                    : select_used(risk, &staying, error);
    if (status == TGR_OK)
        status = keep_only(risk, &staying, error);
    free(staying.bits);
    free(staying.before);
    return status;
}

tgr_status tgr_drop_unused_features(tgr_risk *risk, tgr_error *error) {
    return drop_idle(risk, 0, error);
}

tgr_status tgr_drop_rare_features(tgr_risk *risk, double l1, tgr_error *error) {
    const tgr_shape *shape = &risk->spec.shape;
    double slope = shape->loss->linear_tails ? shape->parameter : shape->loss->slope_bound;
    return l1 > 0 && slope > 0 ? drop_idle(risk, PENALTY_UNITS * slope / l1, error) : TGR_OK;
}
