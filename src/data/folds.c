/* Dealing a site's rows into folds. */
#include "data/folds.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/majority.h"
#include "data/split.h"

/* Moving rows out of a fold can leave another group too small. A fold that has not settled after so
 * many passes is given up, which bounds the work. */
enum { MOST_PASSES = 32 };

/* A group is the rows in which one feature differs from its usual value, or the rows of one class.
 * A label that is a quantity counts as a feature. */
typedef struct {
    const tgr_data *data;
    const tgr_fold_rule *rule;
    size_t *rows, count; /* the site's */
    int32_t *fold, home;
    bool gathered;

    double *usual;             /* per feature of a dense table, and the label's; NaN for none */
    size_t *in_site, *in_fold; /* the rows of each group */
    size_t *groups;            /* those of one row */
    size_t *next;              /* per class */
} dealer;

static size_t class_of(const tgr_data *data, const tgr_fold_rule *rule, size_t row) {
    return data->classes ? (size_t)data->target[row] : rule->classes && data->target[row] > 0;
}

/* Shuffles the rows, and then deals each class in turn around the folds. */
static void deal(dealer *d, size_t site) {
    tgr_random random = tgr_random_stream(d->rule->seed, TGR_RANDOM_SPLIT, (uint32_t)site, 1, 0);
    tgr_shuffle(d->rows, d->count, &random);
    size_t classes = d->rule->classes;
    for (size_t k = 0; k <= classes; k++)
        d->next[k] = k == 0 ? (size_t)d->home : 0;
    for (size_t i = 0; classes && i < d->count; i++)
        d->next[class_of(d->data, d->rule, d->rows[i]) + 1]++;
    for (size_t k = 1; k < classes; k++)
        d->next[k] += d->next[k - 1];
    for (size_t i = 0; i < d->count; i++) {
        size_t class = class_of(d->data, d->rule, d->rows[i]);
        d->fold[d->rows[i]] = (int32_t)(d->next[class]++ % d->rule->folds);
    }
}

/* Of a dense table. The label follows the features. */
static double value_at(const tgr_data *data, size_t row, size_t column) {
    return column < data->table.columns
               ? tgr_table_get(&data->table, row * data->table.columns + column)
               : data->target[row];
}

/* The value that at least half of the rows have, or else NaN. */
static double usual_value(const dealer *d, size_t column) {
    tgr_vote ballot = {0};
    for (size_t i = 0; i < d->count; i++)
        tgr_cast_votes(&ballot, value_at(d->data, d->rows[i], column), 1);
    double value = ballot.value;
    size_t rows = 0;
    for (size_t i = 0; i < d->count; i++)
        rows += value_at(d->data, d->rows[i], column) == value;
    return 2 * rows >= d->count ? value : NAN;
}

static bool is_unusual(const dealer *d, size_t row, size_t column) {
    return !isnan(d->usual[column]) && value_at(d->data, row, column) != d->usual[column];
}

/* Lists a row's groups, and returns their number. */
static size_t list_groups(dealer *d, size_t row) {
    const tgr_table *table = &d->data->table;
    size_t count = 0, start = tgr_table_start(table, row);
    for (size_t e = start; e < tgr_table_start(table, row + 1); e++)
        if (table->first ? tgr_table_get(table, e) != 0 : is_unusual(d, row, e - start))
            d->groups[count++] = table->first ? (size_t)table->column[e] : e - start;
    if (d->rule->classes)
        d->groups[count++] = table->columns + class_of(d->data, d->rule, row);
    else if (is_unusual(d, row, table->columns))
        d->groups[count++] = table->columns;
    return count;
}

enum { EVERY_FOLD = -1 };

/* Counts a fold's rows in each group, and returns its size. Only the site's groups are written,
 * which in a wide sparse table are few. */
static size_t count_groups(dealer *d, int32_t fold, size_t *counts) {
    size_t size = 0;
    for (size_t i = 0; i < d->count; i++)
        for (size_t k = 0, groups = list_groups(d, d->rows[i]); k < groups; k++)
            counts[d->groups[k]] = 0;
    for (size_t i = 0; i < d->count; i++) {
        if (fold != EVERY_FOLD && d->fold[d->rows[i]] != fold)
            continue;
        size++;
        for (size_t k = 0, groups = list_groups(d, d->rows[i]); k < groups; k++)
            counts[d->groups[k]]++;
    }
    return size;
}

/* Whether a fold has few rows of a kind that its site has enough of. */
static bool stands_apart(const dealer *d, size_t in_fold, size_t in_site) {
    return in_fold > 0 && in_fold < d->data->min_count && in_site >= d->data->min_count;
}

/* A group that all but a few of the fold's rows are in; else SIZE_MAX. */
static size_t find_crowd(dealer *d, int32_t fold, size_t size) {
    for (size_t i = 0; i < d->count; i++) {
        size_t groups = d->fold[d->rows[i]] == fold ? list_groups(d, d->rows[i]) : 0;
        for (const size_t *group = d->groups; group < d->groups + groups; group++)
            if (stands_apart(d, size - d->in_fold[*group], d->count - d->in_site[*group]))
                return *group;
    }
    return SIZE_MAX;
}

/* Sends the rows that a fold sets apart to the home fold. Returns whether there were any. */
static bool send_exposed_home(dealer *d, int32_t fold) {
    size_t size = count_groups(d, fold, d->in_fold), crowd = find_crowd(d, fold, size);
    bool found = false;
    for (size_t i = 0; i < d->count; i++) {
        if (d->fold[d->rows[i]] != fold)
            continue;
        bool exposed = stands_apart(d, size, d->count), in_crowd = crowd == SIZE_MAX;
        for (size_t k = 0, groups = list_groups(d, d->rows[i]); k < groups; k++) {
            exposed |= stands_apart(d, d->in_fold[d->groups[k]], d->in_site[d->groups[k]]);
            in_crowd |= d->groups[k] == crowd;
        }
        if (exposed || !in_crowd) {
            d->fold[d->rows[i]] = d->home;
            d->gathered = found = true;
        }
    }
    return found;
}

static void send_all_home(dealer *d, int32_t fold) {
    for (size_t i = 0; i < d->count; i++)
        if (d->fold[d->rows[i]] == fold)
            d->fold[d->rows[i]] = d->home;
}

/* Rows only ever move to the home fold. At worst that ends as the whole site, whose sums the run
 * sends in any case. */
static void protect(dealer *d) {
    const tgr_table *table = &d->data->table;
    for (size_t j = table->first ? table->columns : 0; j <= table->columns; j++)
        d->usual[j] = usual_value(d, j);
    count_groups(d, EVERY_FOLD, d->in_site);
    size_t folds = d->rule->folds;
    for (size_t k = 1; k < folds; k++) {
        int32_t fold = (int32_t)((d->home + k) % folds);
        for (int pass = 1; send_exposed_home(d, fold); pass++)
            if (pass == MOST_PASSES)
                send_all_home(d, fold);
    }
    for (size_t k = 1; k < folds && send_exposed_home(d, d->home); k++)
        send_all_home(d, (int32_t)((d->home + k) % folds));
}

tgr_status tgr_deal_folds(const tgr_data *data, const tgr_fold_rule *rule, int32_t *fold,
                          bool *gathered, tgr_error *error) {
    bool private = data->min_count > 1;
    size_t groups = private ? data->table.columns + rule->classes + 1 : 0;
    tgr_shards sites;
    TGR_TRY(tgr_split_by_site(data, &sites, error));
    dealer d = {.data = data,
                .rule = rule,
                .fold = fold,
                .usual = tgr_zeros(groups, sizeof(double)),
                .in_site = tgr_zeros(groups, sizeof(size_t)),
                .in_fold = tgr_zeros(groups, sizeof(size_t)),
                .groups = tgr_zeros(groups, sizeof(size_t)),
                .next = tgr_zeros(rule->classes + 1, sizeof(size_t))};
    bool ready = d.usual && d.in_site && d.in_fold && d.groups && d.next;
    for (size_t s = 0; ready && s < tgr_site_count(data); s++) {
        d.rows = sites.row + sites.first[s];
        d.count = sites.first[s + 1] - sites.first[s];
        d.home = (int32_t)((rule->first_site + s) % rule->folds);
        deal(&d, rule->first_site + s);
        if (private)
            protect(&d);
    }
    *gathered = d.gathered;
    tgr_shards_release(&sites);
    free(d.usual);
    free(d.in_site);
    free(d.in_fold);
    free(d.groups);
    free(d.next);
    return ready ? TGR_OK : tgr_no_memory(error);
}

/* For each class, its last fold and minus its first, so that both are maxima. */
static void find_spans(const tgr_data *data, const tgr_fold_rule *rule, const size_t *rows,
                       size_t count, const int32_t *fold, double *spans) {
    for (size_t k = 0; k < 2 * TGR_MAX(rule->classes, 1); k++)
        spans[k] = -INFINITY;
    for (const size_t *row = rows; row < rows + count; row++) {
        double *span = spans + 2 * class_of(data, rule, *row);
        span[0] = TGR_MAX(span[0], fold[*row]);
        span[1] = TGR_MAX(span[1], -fold[*row]);
    }
}

/* Widens the spans to those of all ranks. A maximum would show each rank's, so their ends are
 * united as bits, which a study masks. */
static tgr_status pool_spans(const tgr_fold_rule *rule, tgr_group *group, double *spans,
                             tgr_error *error) {
    if (!group)
        return TGR_OK;
    size_t classes = TGR_MAX(rule->classes, 1), count = classes * rule->folds;
    uint64_t *ends = tgr_zeros(count / 64 + 1, sizeof *ends);
    tgr_status status = tgr_group_allocated(group, ends, error);
    for (size_t k = 0; status == TGR_OK && k < 2 * classes; k++) {
        if (!isfinite(spans[k]))
            continue;
        size_t bit = k / 2 * rule->folds + (size_t)fabs(spans[k]);
        ends[bit / 64] |= UINT64_C(1) << bit % 64;
    }
    tgr_study_subject(group, "The first and the last fold of each class");
    if (status == TGR_OK)
        status = tgr_group_union(group, ends, count, error);
    for (size_t bit = 0; status == TGR_OK && bit < count; bit++) {
        if (!(ends[bit / 64] >> bit % 64 & 1))
            continue;
        double *span = spans + 2 * (bit / rule->folds), fold = (double)(bit % rule->folds);
        span[0] = fmax(span[0], fold);
        span[1] = fmax(span[1], -fold);
    }
    free(ends);
    return status;
}

/* For one site. `affected` has a flag per fold. */
static void take_out_lone(const tgr_data *data, const tgr_fold_rule *rule, const size_t *rows,
                          size_t count, const double *spans, bool *affected, int32_t *fold) {
    memset(affected, 0, rule->folds * sizeof *affected);
    for (const size_t *row = rows; row < rows + count; row++) {
        const double *span = spans + 2 * class_of(data, rule, *row);
        if (span[0] == -span[1]) {
            affected[fold[*row]] = true;
            fold[*row] = TGR_NEVER_HELD_OUT;
        }
    }
    for (const size_t *row = rows; data->min_count > 1 && row < rows + count; row++)
        if (fold[*row] != TGR_NEVER_HELD_OUT && affected[fold[*row]])
            fold[*row] = TGR_NEVER_HELD_OUT;
}

tgr_status tgr_keep_lone_classes(const tgr_data *data, const tgr_fold_rule *rule, bool by_site,
                                 tgr_group *group, int32_t *fold, tgr_error *error) {
    size_t length = 2 * TGR_MAX(rule->classes, 1);
    tgr_shards sites = {0};
    double *spans = tgr_zeros(length, sizeof *spans);
    bool *affected = tgr_zeros(rule->folds, sizeof *affected);
    bool ready = spans && affected && tgr_split_by_site(data, &sites, error) == TGR_OK;
    tgr_status status = tgr_group_allocated(group, ready, error);
    if (status == TGR_OK && !by_site) {
        find_spans(data, rule, sites.row, data->table.rows, fold, spans);
        status = pool_spans(rule, group, spans, error);
    }
    for (size_t s = 0; status == TGR_OK && s < tgr_site_count(data); s++) {
        const size_t *rows = sites.row + sites.first[s];
        size_t count = sites.first[s + 1] - sites.first[s];
        if (by_site)
            find_spans(data, rule, rows, count, fold, spans);
        take_out_lone(data, rule, rows, count, spans, affected, fold);
    }
    tgr_shards_release(&sites);
    free(spans);
    free(affected);
    return status;
}
