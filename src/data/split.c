/* Sharing rows out among nodes. Each rule names an owner for every row. */
#include "data/split.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

/* A Dirichlet split treats a regression's labels as this many classes of equal size. */
enum { QUANTILES = 10 };

typedef struct {
    const tgr_data *data;
    size_t rows, nodes;
    tgr_random random;
    size_t *order;  /* the rows, in the order in which they are dealt */
    int32_t *owner; /* per row */
} dealer;

void tgr_shuffle(size_t *items, size_t count, tgr_random *random) {
    for (size_t i = count; i > 1; i--) {
        size_t j = tgr_random_below(random, i), item = items[j];
        items[j] = items[i - 1];
        items[i - 1] = item;
    }
}

static int by_target(const void *left, const void *right, void *context) {
    const double *target = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (target[a] != target[b])
        return target[a] < target[b] ? -1 : 1;
    return (a > b) - (a < b);
}

/* Lists the rows by key, each key's in ascending order. `first` holds keys + 1 zeros. */
static void group_rows(const int32_t *key, size_t rows, size_t keys, size_t *first, size_t *row) {
    for (size_t r = 0; r < rows; r++)
        first[key[r]]++;
    for (size_t k = 1; k <= keys; k++)
        first[k] += first[k - 1];
    for (size_t r = rows; r-- > 0;)
        row[--first[key[r]]] = r;
}

static tgr_status sort_by_label(dealer *deal, tgr_error *error) {
    const tgr_data *data = deal->data;
    if (!data->target)
        return tgr_fail(error, TGR_INVALID, "this split needs data with labels");
    if (data->classes == 0) {
        qsort_r(deal->order, deal->rows, sizeof *deal->order, by_target, data->target);
        return TGR_OK;
    }
    size_t *first = tgr_zeros(data->classes + 1, sizeof *first);
    if (!first)
        return tgr_no_memory(error);
    for (size_t r = 0; r < deal->rows; r++)
        deal->owner[r] = (int32_t)data->target[r];
    group_rows(deal->owner, deal->rows, data->classes, first, deal->order);
    free(first);
    return TGR_OK;
}

/* Consecutive runs of the order. The first rows % nodes nodes get one row more. */
static void deal_evenly(dealer *deal) {
    for (size_t node = 0, i = 0; node < deal->nodes; node++)
        for (size_t end = i + deal->rows / deal->nodes + (node < deal->rows % deal->nodes); i < end;
             i++)
            deal->owner[deal->order[i]] = (int32_t)node;
}

/* The logarithm of a Gamma(α) draw, which itself underflows for small α. Marsaglia and Tsang's
 * method gives Gamma(α + 1), and Gamma(α) = Gamma(α + 1) · U^(1/α). */
static double log_gamma_draw(double alpha, tgr_random *random) {
    double d = alpha + 2.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double z = tgr_random_normal(random), v = pow(1 + c * z, 3);
        if (v > 0 && log(tgr_random_uniform(random)) < z * z / 2 + d * (1 - v + log(v)))
            return log(d * v) + log(tgr_random_uniform(random)) / alpha;
    }
}

/* Deals the rows of one class in proportions drawn from Dirichlet(α, ..., α). */
static void deal_class(dealer *deal, size_t *rows, size_t count, double alpha, double *share) {
    double largest = -INFINITY, total = 0;
    for (size_t node = 0; node < deal->nodes; node++) {
        share[node] = log_gamma_draw(alpha, &deal->random);
        largest = fmax(largest, share[node]);
    }
    for (size_t node = 0; node < deal->nodes; node++) {
        total += exp(share[node] - largest);
        share[node] = total; /* now cumulative */
    }
    tgr_shuffle(rows, count, &deal->random);
    for (size_t i = 0, node = 0; i < count; i++) {
        while (node + 1 < deal->nodes && share[node] < total * ((double)i + 0.5) / (double)count)
            node++;
        deal->owner[rows[i]] = (int32_t)node;
    }
}

/* Gives each empty node a random row from a node that can spare one. */
static void feed_empty_nodes(dealer *deal, size_t *held) {
    for (size_t r = 0; r < deal->rows; r++)
        held[deal->owner[r]]++;
    tgr_shuffle(deal->order, deal->rows, &deal->random);
    for (size_t node = 0, i = 0; node < deal->nodes; node++) {
        for (; held[node] == 0; i++) {
            int32_t *owner = &deal->owner[deal->order[i]];
            if (held[*owner] > 1) {
                held[*owner]--;
                held[node]++;
                *owner = (int32_t)node;
            }
        }
    }
}

static size_t class_end(const dealer *deal, size_t start) {
    if (deal->data->classes == 0)
        return TGR_MIN(start + (deal->rows + QUANTILES - 1) / QUANTILES, deal->rows);
    const double *target = deal->data->target;
    size_t end = start;
    while (end < deal->rows && target[deal->order[end]] == target[deal->order[start]])
        end++;
    return end;
}

static tgr_status deal_dirichlet(dealer *deal, const char *parameter, tgr_error *error) {
    double alpha = 0;
    if (!tgr_parse_real(parameter, &alpha) || alpha < 1e-100 || alpha > 1e100)
        return tgr_fail(error, TGR_INVALID,
                        "--split dirichlet:ALPHA needs a positive number, not '%s'", parameter);
    TGR_TRY(sort_by_label(deal, error));
    double *share = tgr_zeros(deal->nodes, sizeof *share);
    size_t *held = tgr_zeros(deal->nodes, sizeof *held);
    tgr_status status = share && held ? TGR_OK : tgr_no_memory(error);
    for (size_t start = 0, end = 0; status == TGR_OK && start < deal->rows; start = end) {
        end = class_end(deal, start);
        deal_class(deal, deal->order + start, end - start, alpha, share);
    }
    if (status == TGR_OK)
        feed_empty_nodes(deal, held);
    free(share);
    free(held);
    return status;
}

static tgr_status deal_sites(dealer *deal, tgr_error *error) {
    size_t sites = deal->data->sites;
    if (sites == 0)
        return tgr_fail(error, TGR_INVALID, "--split column:NAME must be set when data is read");
    if (sites != deal->nodes)
        return tgr_fail(error, TGR_INVALID,
                        "the data has %zu sites, one node each, but the network has %zu nodes; "
                        "choose a network of %zu, or pool the rows with --split iid",
                        sites, deal->nodes, sites);
    memcpy(deal->owner, deal->data->site, deal->rows * sizeof *deal->owner);
    return TGR_OK;
}

static tgr_status deal_rows(dealer *deal, const char *rule, tgr_error *error) {
    if (rule ? tgr_after_name(rule, "column") != NULL : deal->data->sites > 0)
        return deal_sites(deal, error);
    if (deal->nodes > deal->rows)
        return tgr_fail(error, TGR_INVALID,
                        "there are more nodes (%zu) than rows (%zu), and every node needs a row. "
                        "Use a smaller network",
                        deal->nodes, deal->rows);
    for (size_t r = 0; r < deal->rows; r++)
        deal->order[r] = r;
    if (!rule || strcmp(rule, "iid") == 0)
        tgr_shuffle(deal->order, deal->rows, &deal->random);
    else if (tgr_after_name(rule, "dirichlet"))
        return deal_dirichlet(deal, tgr_after_name(rule, "dirichlet"), error);
    else if (strcmp(rule, "sorted") == 0)
        TGR_TRY(sort_by_label(deal, error));
    else if (strcmp(rule, "contiguous") != 0)
        return tgr_fail(error, TGR_INVALID,
                        "--split takes iid, contiguous, sorted, dirichlet:ALPHA or column:NAME, "
                        "not '%s'",
                        rule);
    deal_evenly(deal);
    return TGR_OK;
}

tgr_status tgr_split(const tgr_data *data, const char *rule, int32_t nodes, uint64_t seed,
                     tgr_shards *shards, tgr_error *error) {
    *shards = (tgr_shards){0};
    if (nodes < 1)
        return tgr_fail(error, TGR_INVALID, "a split needs at least one node");
    dealer deal = {.data = data,
                   .rows = data->table.rows,
                   .nodes = (size_t)nodes,
                   .random = tgr_random_stream(seed, TGR_RANDOM_SPLIT, 0, 0, 0)};
    deal.order = shards->row = tgr_zeros(deal.rows, sizeof *deal.order);
    deal.owner = tgr_zeros(deal.rows, sizeof *deal.owner);
    shards->first = tgr_zeros(deal.nodes + 1, sizeof *shards->first);
    tgr_status status = deal.order && deal.owner && shards->first ? deal_rows(&deal, rule, error)
                                                                  : tgr_no_memory(error);
    if (status == TGR_OK)
        group_rows(deal.owner, deal.rows, deal.nodes, shards->first, shards->row);
    else
        tgr_shards_release(shards);
    free(deal.owner);
    return status;
}

tgr_status tgr_split_by_site(const tgr_data *data, tgr_shards *shards, tgr_error *error) {
    return tgr_split(data, data->sites ? NULL : "contiguous", (int32_t)tgr_site_count(data), 0,
                     shards, error);
}

void tgr_shards_release(tgr_shards *shards) {
    free(shards->first);
    free(shards->row);
    *shards = (tgr_shards){0};
}
