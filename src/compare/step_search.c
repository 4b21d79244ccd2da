/* Finding the best constant step by racing runs.
 *
 * Three runs, with steps a factor of 2 apart, advance side by side to a horizon that doubles. When
 * an outer one leads, the three shift that way. So a poor first guess costs little, and no run goes
 * past the iteration at which another has met the tolerance. The bracket around the winner is then
 * halved a few times, by trials that are dropped as soon as they cannot catch up. */
#include "compare/step_search.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "options/changes.h"
#include "options/settings.h"

enum { FIRST_HORIZON = 32, MOST_SHIFTS = 40, HALVINGS = 4 };

/* Two logarithms of errors that are closer than this count as equal. */
static const double tie = 1e-9;

typedef struct {
    double step;
    tgr_run *run;
    double level; /* the logarithm of its error at the horizon; infinite if it is out of the race */
} trial;

typedef struct {
    const tgr_problem *problem;
    tgr_options *options;
    const tgr_progress_hook *hook;
    tgr_tuned *result;
    tgr_metric metric; /* the error to make small */
    bool constant;     /* without a schedule, under which a trial may catch up late */
    int64_t horizon;
    trial lower, best, upper;
} race;

tgr_status tgr_advance_to(tgr_run *run, int64_t until, const tgr_progress_hook *hook,
                          tgr_error *error) {
    while (tgr_run_outcome(run) == TGR_RUNNING && tgr_run_iteration(run) < until) {
        if (hook)
            TGR_TRY(hook->call(hook->context, error));
        TGR_TRY(tgr_run_advance(run, until - tgr_run_iteration(run), hook ? 0.1 : 0, error));
    }
    return TGR_OK;
}

/* With a tolerance, use the solver's own error. With a fixed budget, use what a paper would plot.
 */
static tgr_metric choose_metric(const race *r) {
    const tgr_settings *settings = tgr_settings_of(r->options);
    const double *first = tgr_run_result(r->best.run).metrics;
    bool targeted = tgr_run_tolerance(r->best.run) > 0 &&
                    (settings->tolerance.is_number || settings->iterations.automatic);
    /* A noisy gradient function is likely a neural network, whose gradient is 0 once it is dead. */
    bool learns =
        r->problem && (r->problem->data || (r->problem->oracle && r->problem->oracle->noisy));
    if (targeted || !learns || isnan(first[TGR_METRIC_OBJECTIVE]))
        return TGR_METRIC_RELATIVE_ERROR;
    if (settings->optimum.is_number)
        return TGR_METRIC_GAP;
    return settings->nonconvex > 0 && !tgr_after_name(settings->model, "mlp")
               ? TGR_METRIC_GRADIENT_NORM
               : TGR_METRIC_OBJECTIVE;
}

/* The logarithm of the error in a row of metrics. A gap is clamped at the objective's rounding. An
 * objective of the user's may be negative, so it takes asinh, which grows like the logarithm and is
 * defined for any sign. */
static double level_of(const race *r, const double *row) {
    if (r->metric == TGR_METRIC_OBJECTIVE && r->problem->oracle && !isnan(row[r->metric]))
        return asinh(row[r->metric]);
    double least = r->metric == TGR_METRIC_GAP ? DBL_EPSILON * fabs(row[TGR_METRIC_OBJECTIVE]) : 0;
    return isnan(row[r->metric]) ? INFINITY : log(fmax(row[r->metric], least + DBL_MIN));
}

/* The mean level over the last fifth of the first `until` iterations, which evens out noise and
 * ripples. NaN if nothing was logged there. */
static double level_at(const race *r, const tgr_run *run, int64_t until) {
    size_t rows = 0;
    const double *history = tgr_run_history(run, &rows);
    double end = (double)TGR_MIN(until, tgr_run_iteration(run)), sum = 0, used = 0;
    while (rows-- > 0 && history[rows * TGR_METRIC_COUNT + TGR_METRIC_ITERATION] >= 0.8 * end) {
        const double *row = history + rows * TGR_METRIC_COUNT;
        if (row[TGR_METRIC_ITERATION] <= end) {
            sum += level_of(r, row);
            used++;
        }
    }
    return used > 0 ? sum / used : NAN;
}

static bool has_converged(const trial *t) {
    return t->run && tgr_run_outcome(t->run) == TGR_CONVERGED;
}

static bool beats(const trial *a, const trial *b) {
    if (has_converged(a) != has_converged(b))
        return has_converged(a);
    if (has_converged(a) && tgr_run_iteration(a->run) != tgr_run_iteration(b->run))
        return tgr_run_iteration(a->run) < tgr_run_iteration(b->run);
    return a->level < b->level - tie;
}

/* Whether a trial trails the best, and would still lose at twice its recent rate of progress. */
static bool is_hopeless(const race *r, const trial *t) {
    int64_t now = tgr_run_iteration(t->run);
    double level = level_at(r, t->run, now), gain = level_at(r, t->run, now / 2) - level;
    double halves_left = (double)(r->horizon - now) / ((double)now / 2);
    return level > level_at(r, r->best.run, now) + 1 &&
           level - 2 * (gain < 0 ? 0 : gain) * halves_left > r->best.level;
}

static void drop(race *r, trial *t) {
    if (t->run)
        r->result->cost += (double)tgr_run_iteration(t->run);
    tgr_run_free(t->run);
    t->run = NULL;
    t->level = INFINITY;
}

static bool is_last_horizon(const race *r) {
    return has_converged(&r->best) || r->horizon >= tgr_run_iteration_limit(r->best.run);
}

/* Brings a trial to the horizon, and pulls the horizon in if it converges on the way. */
static tgr_status catch_up(race *r, trial *t, tgr_error *error) {
    bool may_drop = t != &r->best && is_last_horizon(r) && r->constant;
    for (int eighths = may_drop ? 1 : 8; t->run && eighths <= 8; eighths++) {
        int64_t until = r->horizon * eighths / 8;
        TGR_TRY(tgr_advance_to(t->run, until, r->hook, error));
        if (tgr_run_outcome(t->run) != TGR_RUNNING)
            break;
        if (eighths < 8 && until >= FIRST_HORIZON && is_hopeless(r, t))
            drop(r, t);
    }
    if (has_converged(t))
        r->horizon = TGR_MIN(r->horizon, tgr_run_iteration(t->run));
    bool alive = t->run && tgr_run_outcome(t->run) != TGR_DIVERGED;
    t->level = alive ? level_at(r, t->run, r->horizon) : INFINITY;
    if (isnan(t->level)) {
        double metrics[TGR_METRIC_COUNT];
        TGR_TRY(tgr_run_measure(t->run, metrics, error));
        t->level = level_of(r, metrics);
    }
    return TGR_OK;
}

/* Replaces a trial by a new one. Steps have three digits, so that users can type them again. */
static tgr_status start(race *r, trial *t, double step, tgr_error *error) {
    drop(r, t);
    char text[32];
    tgr_format(text, sizeof text, "%.3g", fmax(1e-300, fmin(step, 1e300)));
    t->step = tgr_strtod(text, NULL);
    TGR_TRY(tgr_options_set(r->options, "step", text, error));
    TGR_TRY(tgr_run_new(r->problem, r->options, &t->run, error));
    r->result->trials++;
    return TGR_OK;
}

/* The best trial falls `behind`, the one `ahead` takes its place, and a new one goes ahead. */
static tgr_status shift(race *r, trial *behind, trial *ahead, double factor, tgr_error *error) {
    drop(r, behind);
    *behind = r->best;
    r->best = *ahead;
    ahead->run = NULL;
    TGR_TRY(start(r, ahead, r->best.step * factor, error));
    return catch_up(r, ahead, error);
}

/* Nodes first drift apart, so early on the smallest step has the least relative error. */
static bool is_past_drift(const race *r) {
    return r->metric != TGR_METRIC_RELATIVE_ERROR || is_last_horizon(r) ||
           r->lower.level < level_at(r, r->best.run, 0) - 1 || r->lower.level < r->best.level - 3;
}

/* Whether a trial diverged, or ended worse than it began. Steps that are far too long may all end
 * at the same objective, as a dead neural network does, and then none would beat another. */
static bool is_lost(const race *r, const trial *t) {
    return isinf(t->level) ||
           (r->metric == TGR_METRIC_OBJECTIVE && t->level > level_at(r, t->run, 0));
}

static tgr_status climb(race *r, tgr_error *error) {
    for (int shifts = 0; shifts < MOST_SHIFTS; shifts++) {
        if (beats(&r->upper, &r->best) && !beats(&r->lower, &r->upper) && !is_lost(r, &r->upper))
            TGR_TRY(shift(r, &r->lower, &r->upper, 2, error));
        else if ((beats(&r->lower, &r->best) && is_past_drift(r)) || is_lost(r, &r->best))
            TGR_TRY(shift(r, &r->upper, &r->lower, 0.5, error));
        else
            break;
    }
    return TGR_OK;
}

/* Leaves the best step within a factor of 2, with its run at its end. */
static tgr_status bracket(race *r, double guess, tgr_error *error) {
    TGR_TRY(start(r, &r->best, guess, error));
    r->metric = choose_metric(r);
    if (isinf(level_at(r, r->best.run, 0)))
        return tgr_fail(
            error, TGR_INVALID,
            "a step cannot be tuned if the error is not measured: give --step a number");
    TGR_TRY(start(r, &r->upper, 2 * guess, error));
    TGR_TRY(start(r, &r->lower, guess / 2, error));
    r->horizon = FIRST_HORIZON / 2;
    do {
        r->horizon = TGR_MIN(2 * r->horizon, tgr_run_iteration_limit(r->best.run));
        TGR_TRY(catch_up(r, &r->best, error));
        TGR_TRY(catch_up(r, &r->upper, error));
        TGR_TRY(catch_up(r, &r->lower, error));
        TGR_TRY(climb(r, error));
    } while (!is_last_horizon(r) && isfinite(r->best.level));
    return TGR_OK;
}

/* Tries the best step times `factor`, and keeps the winner. `*flat` stays true only if the two end
 * with nearly the same error, as they do at a noise floor. */
static tgr_status challenge(race *r, double factor, bool *won, bool *flat, tgr_error *error) {
    TGR_TRY(start(r, &r->upper, r->best.step * factor, error));
    TGR_TRY(catch_up(r, &r->upper, error));
    *won = beats(&r->upper, &r->best);
    *flat &= r->metric != TGR_METRIC_OBJECTIVE && fabs(r->upper.level - r->best.level) < 0.3;
    if (*won) {
        drop(r, &r->best);
        r->best = r->upper;
        r->upper.run = NULL;
    }
    return TGR_OK;
}

static tgr_status refine(race *r, tgr_error *error) {
    drop(r, &r->lower);
    double factor = 2;
    bool flat = false;
    for (int halving = 0; halving < HALVINGS && !flat && isfinite(r->best.level); halving++) {
        bool won = false;
        flat = halving > 0 && !has_converged(&r->best);
        factor = sqrt(factor);
        TGR_TRY(challenge(r, factor, &won, &flat, error));
        if (!won)
            TGR_TRY(challenge(r, 1 / factor, &won, &flat, error));
    }
    return tgr_advance_to(r->best.run, INT64_MAX, r->hook, error);
}

tgr_status tgr_use_reference_method(tgr_options *options, tgr_error *error) {
    TGR_TRY(tgr_options_set(options, "method",
                            tgr_settings_of(options)->l1.value > 0 ? "prox-gt" : "gt", error));
    TGR_TRY(tgr_options_set(options, "param", NULL, error));
    return tgr_options_set(options, "unchecked", "true", error);
}

/* The power of 2 nearest to the automatic step of gradient tracking, under the preconditioner that
 * a numeric step will have. So every method is tried on the same steps, whatever its own
 * `auto_step` is. */
static tgr_status first_guess(race *r, double *guess, tgr_error *error) {
    if (tgr_settings_of(r->options)->precondition == TGR_PRECONDITION_AUTO)
        TGR_TRY(tgr_options_set(r->options, "precondition", "none", error));
    *guess = tgr_real_or(tgr_settings_of(r->options)->step, NAN);
    if (!isnan(*guess))
        return TGR_OK;
    tgr_options *options = NULL;
    tgr_run *run = NULL;
    tgr_status status = tgr_options_copy(r->options, &options, error);
    if (status == TGR_OK)
        status = tgr_use_reference_method(options, error);
    if (status == TGR_OK)
        status = tgr_run_new(r->problem, options, &run, error);
    if (status == TGR_OK)
        *guess = exp2(round(log2(tgr_run_result(run).first_step)));
    tgr_run_free(run);
    tgr_options_free(options);
    return status;
}

static tgr_status search(race *r, tgr_error *error) {
    double guess = 0;
    TGR_TRY(first_guess(r, &guess, error));
    TGR_TRY(bracket(r, guess, error));
    TGR_TRY(refine(r, error));
    r->result->step = r->best.step;
    r->result->metric = r->metric;
    r->result->cost += (double)tgr_run_iteration(r->best.run);
    r->result->run = r->best.run;
    r->best.run = NULL;
    return TGR_OK;
}

tgr_status tgr_find_best_step(const tgr_problem *problem, const tgr_options *options,
                              const tgr_progress_hook *hook, tgr_tuned *tuned, tgr_error *error) {
    *tuned = (tgr_tuned){0};
    const tgr_settings *settings = tgr_settings_of(options);
    bool decays = strcmp(settings->decay, "auto") != 0 && strcmp(settings->decay, "none") != 0;
    race r = {.problem = problem,
              .hook = hook,
              .result = tuned,
              .constant = !decays && settings->warmup == 0};
    TGR_TRY(tgr_options_copy(options, &r.options, error));
    tgr_status status = search(&r, error);
    drop(&r, &r.lower);
    drop(&r, &r.best);
    drop(&r, &r.upper);
    tgr_options_free(r.options);
    return status;
}
