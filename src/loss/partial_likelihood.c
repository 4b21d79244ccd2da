/* Cox's partial likelihood of one stratum. */
#include "loss/partial_likelihood.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    uint64_t key;
    size_t row;
} keyed_row;

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

/* A time is not negative, so its bits rise with it, and their complement sorts the latest first.
 * The sign bit is shifted out, to make room for the event in the lowest bit. */
static uint64_t key_of(double time, bool event) {
    uint64_t bits = 0;
    memcpy(&bits, &time, sizeof bits);
    return (~bits << 1) | event;
}

/* A stable radix sort. Returns which array has the result. */
static keyed_row *sort_by_key(keyed_row *rows, keyed_row *spare, size_t count) {
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        size_t next[DIGITS + 1] = {0};
        for (size_t r = 0; r < count; r++)
            next[(rows[r].key >> shift) % DIGITS + 1]++;
        if (count == 0 || next[(rows[0].key >> shift) % DIGITS + 1] == count)
            continue;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t r = 0; r < count; r++)
            spare[next[(rows[r].key >> shift) % DIGITS]++] = rows[r];
        keyed_row *sorted = spare;
        spare = rows;
        rows = sorted;
    }
    return rows;
}

bool tgr_order_stratum(size_t *rows, size_t count, const double *time, const double *event,
                       const double *weight, uint8_t *fate) {
    keyed_row *space = tgr_zeros(2 * count, sizeof *space);
    if (!space)
        return false;
    for (size_t k = 0; k < count; k++) {
        size_t r = rows[k];
        space[k] = (keyed_row){key_of(time[r], event[r] > 0 && (!weight || weight[r] > 0)), r};
    }
    const keyed_row *sorted = sort_by_key(space, space + count, count);
    for (size_t k = 0; k < count; k++) {
        bool tied = k > 0 && sorted[k].key == sorted[k - 1].key;
        rows[k] = sorted[k].row;
        fate[k] = sorted[k].key % 2 == 0 ? TGR_CENSORED : tied ? TGR_TIED_EVENT : TGR_EVENT;
    }
    free(space);
    return true;
}

static double weight_of(const tgr_stratum *stratum, size_t row) {
    return stratum->weight ? stratum->weight[row] : 1;
}

/* A risk of sum × exp(top), so that no score is too large or too small. */
typedef struct {
    double sum, top;
} risk;

static inline tgr_merge join(risk *whole, risk part) {
    if (part.sum == 0)
        return (tgr_merge){.rest = 1};
    double gap = part.top - whole->top, factor = exp(-fabs(gap));
    double old = gap > 0 ? whole->sum * factor : whole->sum;
    double joining = gap > 0 ? part.sum : part.sum * factor;
    *whole = (risk){old + joining, TGR_MAX(whole->top, part.top)};
    return (tgr_merge){.share = joining / whole->sum, .rest = old / whole->sum};
}

/* Efron's d terms for a group of events with that weight, which is about to join the set. Term k
 * counts k/d of the group's risk. */
static void add_events(tgr_merge *merge, double weight, size_t d, risk group, risk set,
                       double *loss) {
    double each = weight / (double)d, odds = merge->rest / merge->share, logs = 0;
    for (size_t k = 1; k <= d; k++) {
        double own = merge->share * ((double)k / (double)d), total = own + merge->rest;
        merge->outflow += each * merge->rest / total;
        merge->curvature += each * (own / total) * (merge->rest / total);
        if (loss && odds < 1e100)
            logs += log1p(odds * (double)d / (double)k);
        else if (loss)
            logs += set.top - group.top + log(set.sum / group.sum * (double)d / (double)k);
    }
    if (loss)
        *loss += each * logs;
}

/* W log(T/W) − Σ w z, which is 0 if the tied events have one score. */
static double spread_of(const tgr_stratum *stratum, const double *scores, size_t first, size_t end,
                        double weight, risk group) {
    double sum = weight * log(group.sum / weight);
    for (size_t i = first; i < end; i++)
        sum += weight_of(stratum, i) * (group.top - scores[i]);
    return TGR_MAX(sum, 0);
}

static void merge_risks(const tgr_stratum *stratum, const double *scores, tgr_merge *merges,
                        double *loss) {
    risk set = {0, -INFINITY};
    for (size_t first = 0, end = 0; first < stratum->rows; first = end) {
        end = tgr_tie_end(stratum, first);
        risk group = {weight_of(stratum, first), scores[first]}, before = set;
        double weight = group.sum;
        for (size_t i = first + 1; i < end; i++) {
            merges[i - 1] = join(&group, (risk){weight_of(stratum, i), scores[i]});
            weight += weight_of(stratum, i);
        }
        merges[end - 1] = join(&set, group);
        if (stratum->fate[first] == TGR_CENSORED)
            continue;
        add_events(&merges[end - 1], weight, end - first, group, before, loss);
        if (loss && end - first > 1)
            *loss += spread_of(stratum, scores, first, end, weight, group);
    }
}

static size_t tie_start(const tgr_stratum *stratum, size_t end) {
    while (stratum->fate[--end] == TGR_TIED_EVENT) {
    }
    return end;
}

/* A row's derivative is the weight of the events that are expected of it, less its own. Those of
 * earlier times flow back through the merges, and each merge splits them by its shares. */
void tgr_partial_likelihood(const tgr_stratum *stratum, double *scores, tgr_merge *merges,
                            double *loss) {
    merge_risks(stratum, scores, merges, loss);
    double flow = 0;
    for (size_t end = stratum->rows, first = 0; end > 0; end = first) {
        first = tie_start(stratum, end);
        tgr_merge *merge = &merges[end - 1];
        double net = merge->share * flow - merge->outflow;
        merge->curvature += merge->share * merge->rest * flow;
        flow = merge->rest * flow + merge->outflow;
        scores[first] = net;
        if (end - first == 1)
            continue;
        double inflow = net;
        for (size_t i = first; i < end; i++)
            inflow += weight_of(stratum, i);
        for (size_t i = end - 1; i > first; i--) {
            merge = &merges[i - 1];
            merge->curvature = merge->share * merge->rest * inflow;
            scores[i] = merge->share * inflow - weight_of(stratum, i);
            inflow *= merge->rest;
        }
        scores[first] = inflow - weight_of(stratum, first);
    }
}

/* Returns the merge's contrast, and moves `*mean` to that of the merged part. */
static inline double take_in(const tgr_merge *merge, double *mean, double joining) {
    double contrast = joining - *mean;
    *mean = tgr_merged_mean(merge, *mean, joining);
    return contrast;
}

void tgr_contrast(const tgr_stratum *stratum, const tgr_merge *merges, double *v) {
    double set = 0;
    for (size_t first = 0, end = 0; first < stratum->rows; first = end) {
        end = tgr_tie_end(stratum, first);
        double group = v[first];
        for (size_t i = first + 1; i < end; i++)
            v[i - 1] = take_in(&merges[i - 1], &group, v[i]);
        v[end - 1] = take_in(&merges[end - 1], &set, group);
    }
}

/* The transpose of take_in: returns what goes to the part that joined. */
static inline double hand_back(const tgr_merge *merge, double *merged, double contrast) {
    double joining = merge->share * *merged + contrast;
    *merged = merge->rest * *merged - contrast;
    return joining;
}

void tgr_contrast_transposed(const tgr_stratum *stratum, const tgr_merge *merges, double *v) {
    double set = 0;
    for (size_t end = stratum->rows, first = 0; end > 0; end = first) {
        first = tie_start(stratum, end);
        double group = hand_back(&merges[end - 1], &set, v[end - 1]);
        for (size_t i = end - 1; i > first; i--)
            v[i] = hand_back(&merges[i - 1], &group, v[i - 1]);
        v[first] = group;
    }
}

/* Returns vᵀ H v. */
static double multiply(const tgr_stratum *stratum, const tgr_merge *merges, double *v) {
    double squares = 0;
    tgr_contrast(stratum, merges, v);
    for (size_t i = 0; i < stratum->rows; i++) {
        squares += merges[i].curvature * v[i] * v[i];
        v[i] *= merges[i].curvature;
    }
    tgr_contrast_transposed(stratum, merges, v);
    return squares;
}

void tgr_stratum_hessian_times(const tgr_stratum *stratum, const tgr_merge *merges, double *v) {
    multiply(stratum, merges, v);
}

/* Each term of the loss is a log-sum-exp, whose dual variable is a distribution over its risk set.
 * For a move v, take q_i = p_i (1 + v_i − pᵀv). If the entries of v lie within s ≤ 1 of each other,
 * that is a distribution, and its divergence from p is at most the variance of v over
 * max(1, 2 (1 − s)). The variances add up to vᵀHv. Any v will do, so outliers are clipped. */
double tgr_stratum_dual_gap(const tgr_stratum *stratum, const tgr_merge *merges, double *move) {
    double centre = 0, total = 0, least = 0, most = 0;
    for (size_t i = 0; i < stratum->rows; i++) {
        centre += merges[i].curvature * move[i];
        total += merges[i].curvature;
    }
    centre = total > 0 ? centre / total : 0;
    for (size_t i = 0; i < stratum->rows; i++) {
        move[i] = TGR_MAX(-0.5, TGR_MIN(move[i] - centre, 0.5));
        least = TGR_MIN(least, move[i]);
        most = TGR_MAX(most, move[i]);
    }
    return multiply(stratum, merges, move) / TGR_MAX(1, 2 * (1 - (most - least)));
}

bool tgr_stratum_sets_back(const tgr_stratum *stratum, double *move, const double *error) {
    double highest = -INFINITY;
    bool setback = false;
    for (size_t first = 0, end = 0; first < stratum->rows; first = end) {
        end = tgr_tie_end(stratum, first);
        for (size_t i = first; i < end; i++)
            highest = weight_of(stratum, i) > 0 ? TGR_MAX(highest, move[i] - error[i]) : highest;
        for (size_t i = first; i < end && stratum->fate[i] != TGR_CENSORED; i++)
            setback = setback || highest > move[i] + error[i];
    }
    highest = -INFINITY; /* now that of the events that the row is at risk for */
    for (size_t i = stratum->rows; i-- > 0;) {
        highest = stratum->fate[i] != TGR_CENSORED ? TGR_MAX(highest, move[i]) : highest;
        move[i] = weight_of(stratum, i) > 0 ? TGR_MAX(highest - move[i], 0) : 0;
    }
    return setback;
}

/* With m_k the feature's mean over term k's risk set, row i's residual is
 * w_i event_i (a_i − the mean of its time's m_k) − Σ_k (its expected events in k) (a_i − m_k),
 * and that last sum is (H a)_i. */
void tgr_score_residuals(const tgr_stratum *stratum, const tgr_merge *merges, const double *feature,
                         double *residuals) {
    multiply(stratum, merges, memcpy(residuals, feature, stratum->rows * sizeof *residuals));
    double set = 0;
    for (size_t first = 0, end = 0; first < stratum->rows; first = end) {
        end = tgr_tie_end(stratum, first);
        double group = feature[first], weight = weight_of(stratum, first);
        for (size_t i = first + 1; i < end; i++) {
            take_in(&merges[i - 1], &group, feature[i]);
            weight += weight_of(stratum, i);
        }
        double contrast = take_in(&merges[end - 1], &set, group);
        bool events = stratum->fate[first] != TGR_CENSORED;
        double expected = events ? group - merges[end - 1].outflow / weight * contrast : 0;
        for (size_t i = first; i < end; i++)
            residuals[i] =
                (events ? weight_of(stratum, i) * (feature[i] - expected) : 0) - residuals[i];
    }
}
