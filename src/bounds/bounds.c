/* The theorems, evaluated for a problem and a network. */
#include "trackgrad/bounds.h"

#include <math.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "bounds/constants.h"
#include "network/analysis.h"
#include "options/changes.h"
#include "options/settings.h"
#include "solver/summary.h"
#include "theory/exact.h"
#include "theory/rates.h"
#include "theory/step_rule.h"

static const char CAVEAT[] =
    "Constants and logarithms are left out of these counts, which are worst cases. They show how "
    "the cost scales and which term matters; they do not predict the length of a run.";

typedef struct {
    const tgr_options *options; /* the caller's */
    tgr_run *run;               /* at iteration 0: the network, the split and the objective */
    tgr_measured found;
    tgr_premises premises;
    json_t *result;
} evaluation;

tgr_constants tgr_no_constants(void) {
    return (tgr_constants){NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

static void set_number(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, tgr_json_number(value));
}

/* Without a problem, the defaults keep μ ≤ L whichever of the two is given. */
static void assume(const tgr_constants *given, tgr_measured *found) {
    tgr_constant zero = {0, "assumed", "not given"}, one = zero;
    one.value = 1;
    found->L = found->R0 = found->F0 = one;
    found->mu = found->sigma = found->zeta = zero;
    found->L.value = fmax(1, given->mu);
    found->optimum = NAN;
}

static tgr_status settle_constants(evaluation *e, const tgr_constants *given, tgr_error *error) {
    tgr_measured *found = &e->found;
    tgr_constant epsilon = {1e-6, "assumed", "not given"};
    const struct {
        const char *name;
        tgr_constant *constant;
        double given;
        bool positive;
    } table[] = {{"L", &found->L, given->L, true},
                 {"mu", &found->mu, given->mu, false},
                 {"sigma", &found->sigma, given->sigma, false},
                 {"zeta", &found->zeta, given->zeta, false},
                 {"R0", &found->R0, given->R0, false},
                 {"F0", &found->F0, given->F0, false},
                 {"epsilon", &epsilon, given->epsilon, true}};
    json_t *values = json_object(), *origins = json_object();
    json_object_set_new(e->result, "constants", values);
    json_object_set_new(e->result, "origins", origins);
    for (size_t k = 0; k < TGR_LENGTH(table); k++) {
        double value = table[k].given;
        if (value < 0 || isinf(value) || (value == 0 && table[k].positive))
            return tgr_fail(error, TGR_INVALID, "%s must be finite and %s", table[k].name,
                            table[k].positive ? "positive" : "not negative");
        tgr_constant *constant = table[k].constant;
        if (!isnan(value))
            *constant = (tgr_constant){value, "given", ""};
        set_number(values, table[k].name, constant->value);
        json_object_set_new(origins, table[k].name,
                            json_pack("{ssss}", "kind", constant->kind, "how", constant->origin));
    }
    if (found->mu.value > found->L.value * (1 + 1e-9))
        return tgr_fail(
            error, TGR_INVALID,
            "mu (%s) cannot be above L (%s), since they are the least and the largest curvature",
            tgr_number(found->mu.value).text, tgr_number(found->L.value).text);
    set_number(e->result, "mu_at_optimum", found->mu_at_optimum);
    set_number(e->result, "optimum", found->optimum);
    if (!isnan(given->L))
        found->L_mean = found->L_pooled = NAN;
    const tgr_mixing *mixing = e->run->job.mixing;
    e->premises = (tgr_premises){
        found->L.value,  found->mu.value, found->sigma.value, found->zeta.value, found->R0.value,
        found->F0.value, epsilon.value,   mixing->nodes,      mixing->p,         mixing->c};
    return TGR_OK;
}

static json_t *rate_json(const tgr_rate *rate) {
    static const char *const names[TGR_TERM_COUNT] = {"noise", "drift", "descent"};
    json_t *terms = json_object();
    double iterations = tgr_rate_iterations(rate);
    int largest = TGR_TERM_DESCENT;
    for (int k = 0; k < TGR_TERM_COUNT; k++) {
        const tgr_term *term = &rate->terms[k];
        if (term->formula)
            json_object_set_new(terms, names[k],
                                json_pack("{ssso}", "formula", term->formula, "value",
                                          tgr_json_number(term->value)));
        if (term->value > rate->terms[largest].value)
            largest = k;
    }
    return json_pack("{ss ss so so ss? ss?}", "method", rate->method, "source", rate->source,
                     "terms", terms, "iterations", tgr_json_number(iterations), "dominant",
                     isnan(iterations) ? NULL : names[largest], "obstacle", rate->obstacle);
}

static const char *regime_obstacle(const evaluation *e, tgr_regime regime) {
    if (regime != TGR_NON_CONVEX && e->run->job.risk && !e->run->job.objective->convex)
        return "the model is not convex";
    return regime == TGR_STRONGLY_CONVEX && e->premises.mu == 0 ? "it needs mu > 0" : NULL;
}

/* Returns the iterations of gradient tracking in the best regime that applies. */
static double add_regimes(const evaluation *e) {
    static const char *const names[TGR_REGIME_COUNT][2] = {
        {"strongly_convex", "a weighted mean over t of f(x̄) − f*"},
        {"convex", "the mean over t of f(x̄) − f*"},
        {"non_convex", "the mean over t of ‖∇f(x̄)‖²"}};
    json_t *regimes = json_object();
    double iterations = NAN;
    for (tgr_regime regime = 0; regime < TGR_REGIME_COUNT; regime++) {
        tgr_rate rates[TGR_MOST_RATES];
        const char *obstacle = regime_obstacle(e, regime);
        size_t count = obstacle ? 0 : tgr_rates(regime, &e->premises, rates);
        json_t *analyses = json_array();
        for (size_t k = 0; k < count; k++)
            json_array_append_new(analyses, rate_json(&rates[k]));
        if (count > 0 && isnan(iterations))
            iterations = tgr_rate_iterations(&rates[0]);
        json_object_set_new(regimes, names[regime][0],
                            json_pack("{ss ss? so}", "accuracy", names[regime][1], "obstacle",
                                      obstacle, "analyses", analyses));
    }
    json_object_set_new(e->result, "regimes", regimes);
    set_number(e->result, "consensus_iterations", tgr_consensus_iterations(&e->premises));
    return iterations;
}

/* With noise the step depends on the budget: the option `iterations`, or else the theorem's. */
static double add_step(const evaluation *e, double iterations) {
    const tgr_premises *premises = &e->premises;
    const tgr_mixing *mixing = e->run->job.mixing;
    tgr_smoothness smoothness = {.L = fmin(e->found.L_pooled, premises->L),
                                 .mu = premises->mu,
                                 .L_max = premises->L,
                                 .L_mean = fmin(e->found.L_mean, premises->L)};
    tgr_integer_setting given = tgr_settings_of(e->options)->iterations;
    double budget = fmax(1, given.is_number ? (double)given.value : iterations);
    double step = tgr_tracking_step(&smoothness, premises->nodes, mixing->gap, mixing->lambda_n);
    double limited = tgr_noise_limited_step(premises, budget);
    bool capped = limited > 0 && limited < step;
    set_number(e->result, "step", capped ? limited : step);
    set_number(e->result, "step_budget", capped ? budget : NAN);
    return capped ? limited : step;
}

/* `eigenvalues` is NULL if they are not known. */
static json_t *exact_json(const evaluation *e, tgr_classic method, const tgr_quadratic_spec *spec,
                          double step, const double *eigenvalues) {
    const tgr_mixing *mixing = e->run->job.mixing;
    tgr_steps steps = tgr_stable_steps(method, spec, mixing->lambda_n);
    bool stable = step > steps.least && step < steps.most;
    tgr_floor level = {NAN, NAN, NAN, NAN};
    if (stable && eigenvalues) {
        level = tgr_noise_floor(method, spec, step, eigenvalues, (size_t)mixing->nodes);
    } else if (stable) { /* the mean does not feel the network: it is one node with less noise */
        tgr_quadratic_spec pooled = *spec;
        pooled.sigma /= sqrt(mixing->nodes);
        level = tgr_noise_floor(method, &pooled, step, NULL, 1);
        level.consensus = spec->sigma > 0 ? NAN : 0;
        level.bias = spec->zeta > 0 && method == TGR_DSGD ? NAN : 0;
    }
    json_t *object = json_pack("{ss sb}", "method", tgr_classic_name(method), "stable", stable);
    set_number(object, "least_step", steps.least);
    set_number(object, "most_step", steps.most);
    set_number(object, "gap", level.gap);
    set_number(object, "distance", level.mean);
    set_number(object, "consensus_error", level.consensus);
    set_number(object, "bias", level.bias);
    return object;
}

/* The closed forms need all nodes to have the same Hessian, which data never gives. */
static tgr_status add_quadratic(const evaluation *e, double suggested, tgr_error *error) {
    if (e->run->job.risk) {
        json_object_set_new(e->result, "quadratic", json_null());
        return TGR_OK;
    }
    const tgr_premises *given = &e->premises;
    tgr_quadratic_spec spec = {.dim = e->run->job.quadratic->spec.dim,
                               .sigma = given->sigma,
                               .zeta = given->zeta,
                               .mu = given->mu,
                               .L = given->L};
    spec.mu = tgr_quadratic_curvature(&spec, 0);
    double step = tgr_real_or(tgr_settings_of(e->options)->step, suggested), *eigenvalues = NULL;
    tgr_status status = TGR_OK;
    bool needed = spec.sigma > 0 || spec.zeta > 0;
    if (needed && given->nodes > TGR_MOST_EIGENVALUES) {
        tgr_note(e->run->job.notes,
                 "The exact consensus error needs all eigenvalues, which are found up to %d nodes.",
                 TGR_MOST_EIGENVALUES);
    } else if (needed) {
        eigenvalues = tgr_zeros((size_t)given->nodes, sizeof(double));
        status = eigenvalues ? tgr_mixing_eigenvalues(e->run->job.mixing, eigenvalues, error)
                             : tgr_no_memory(error);
    }
    json_t *methods = json_array();
    for (tgr_classic method = 0; status == TGR_OK && method < TGR_CLASSIC_COUNT; method++)
        json_array_append_new(methods, exact_json(e, method, &spec, step, eigenvalues));
    json_object_set_new(e->result, "quadratic",
                        json_pack("{sf sf so so}", "least_curvature", spec.mu, "most_curvature",
                                  spec.L, "step", tgr_json_number(step), "methods", methods));
    free(eigenvalues);
    return status;
}

static tgr_status add_setting(const evaluation *e, bool posed, tgr_error *error) {
    static const char *const keys[] = {"network",   "problem", "model", "rows",  "features",
                                       "intercept", "l2",      "split", "batch", "data"};
    const tgr_mixing *mixing = e->run->job.mixing;
    if (mixing->changing || !mixing->symmetric)
        return tgr_fail(error, TGR_INVALID,
                        "the theorems need a fixed, undirected network: give one without one-way "
                        "links, changes, --drop or --absent");
    json_t *training = tgr_training_json(e->run);
    for (size_t k = 0; k < (!posed ? 1 : e->run->job.risk ? TGR_LENGTH(keys) : 3); k++)
        if (json_object_get(training, keys[k]))
            json_object_set(e->result, keys[k], json_object_get(training, keys[k]));
    json_decref(training);
    json_object_set_new(e->result, "weights", json_string(tgr_mixing_rule(mixing)));
    json_object_set_new(e->result, "nodes", json_integer(mixing->nodes));
    set_number(e->result, "p", mixing->p);
    set_number(e->result, "c", mixing->c);
    set_number(e->result, "tau", tgr_tau(mixing->p));
    return TGR_OK;
}

/* Sets the run up as `train` would. Without a problem, the least one stands in for the network. */
static tgr_status set_up(evaluation *e, const tgr_problem *problem, bool posed, tgr_error *error) {
    if (problem->oracle || problem->group)
        return tgr_fail(error, TGR_INVALID,
                        "bounds measures data or --problem in one process, so it takes neither a "
                        "callback nor a group of ranks");
    if (tgr_settings_of(e->options)->l1.value > 0)
        return tgr_fail(error, TGR_INVALID, "the theorems need a smooth objective: give no --l1");
    if (tgr_settings_of(e->options)->inference)
        return tgr_fail(error, TGR_INVALID,
                        "bounds makes no table of coefficients: for a model without a penalty, "
                        "give --l2 0 in place of --inference");
    // clang-format off
    const char *const changes[] = {
        "method", "gt", "param", NULL,
        "step", "1", "precondition", "none",
        "precision", "f64", "tolerance", "0", "test", NULL,
        "out", NULL, "checkpoint-every", NULL, "resume", NULL,
        "problem", posed ? tgr_settings_of(e->options)->problem : "quadratic:dim=1",
        NULL};
    // clang-format on
    tgr_options *options = NULL;
    tgr_status status = tgr_options_with(e->options, changes, &options, error);
    if (status == TGR_OK)
        status = tgr_run_new(&(tgr_problem){.data = problem->data, .network = problem->network},
                             options, &e->run, error);
    tgr_options_free(options);
    return status;
}

static tgr_status evaluate(evaluation *e, const tgr_problem *problem, const tgr_constants *given,
                           tgr_error *error) {
    bool posed = problem->data || tgr_settings_of(e->options)->problem;
    TGR_TRY(set_up(e, problem, posed, error));
    TGR_TRY(add_setting(e, posed, error));
    TGR_TRY(tgr_measure_constants(e->run, problem, &e->found, error));
    if (!posed)
        assume(given, &e->found);
    TGR_TRY(settle_constants(e, given, error));
    TGR_TRY(add_quadratic(e, add_step(e, add_regimes(e)), error));
    json_object_set_new(e->result, "caveat", json_string(CAVEAT));
    json_object_set_new(e->result, "notes", tgr_notes_json(e->run->job.notes));
    return TGR_OK;
}

tgr_status tgr_bounds(const tgr_problem *problem, const tgr_options *options,
                      const tgr_constants *given, char **json, tgr_error *error) {
    const tgr_constants none = tgr_no_constants();
    const tgr_problem nothing = {0};
    evaluation e = {.options = options, .result = json_object()};
    *json = NULL;
    tgr_status status = evaluate(&e, problem ? problem : &nothing, given ? given : &none, error);
    if (status == TGR_OK)
        status = tgr_json_text(json_incref(e.result), json, error);
    json_decref(e.result);
    tgr_run_free(e.run);
    return status;
}
