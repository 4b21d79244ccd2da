/* Completing the grid of a comparison: what was left unsaid, and each seed's network. */
#include "compare/defaults.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "compare/comparison.h"
#include "network/generate.h"
#include "network/network.h"
#include "options/changes.h"
#include "options/settings.h"

static const char *const default_methods[] = {"gt", "dsgd", "d2", "central"};

static tgr_status add_default_methods(tgr_comparison *comparison, tgr_error *error) {
    if (tgr_settings_of(comparison->options)->l1.value > 0 || tgr_factor_named(comparison, "l1"))
        return tgr_comparison_add(comparison, "method", "prox-gt", NULL, error); /* others refuse */
    for (size_t i = 0; i < TGR_LENGTH(default_methods); i++)
        TGR_TRY(tgr_comparison_add(comparison, "method", default_methods[i], NULL, error));
    return TGR_OK;
}

static tgr_status add_default(tgr_comparison *comparison, size_t factor, tgr_error *error) {
    const tgr_problem *problem = &comparison->problem;
    const char *name = comparison->factors[factor].option->name;
    const char *value = tgr_options_get(comparison->options, name);
    bool given = tgr_options_has(comparison->options, name);
    if (factor == TGR_VARY_METHOD && !given)
        return add_default_methods(comparison, error);
    if (factor == TGR_VARY_NETWORK && problem->network)
        return tgr_comparison_add_network(comparison, problem->network, NULL, error);
    if (factor == TGR_VARY_STEP && !given && !(problem->oracle && problem->oracle->unmeasured))
        value = "tune";
    if (value)
        return tgr_comparison_add(comparison, name, value, NULL, error);
    /* tgr_check_grid names it, once a run has said what it chose. */
    return tgr_append_choice(comparison, &comparison->factors[factor], &(tgr_choice){0}, "", error);
}

static int by_seed(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* The ranges that count up from two seeds may overlap. */
static void merge_seeds(tgr_comparison *comparison) {
    int64_t *list = comparison->seed_list;
    size_t kept = 1;
    qsort(list, comparison->seeds, sizeof *list, by_seed);
    for (size_t k = 1; k < comparison->seeds; k++)
        if (list[k] != list[kept - 1])
            list[kept++] = list[k];
    comparison->seeds = kept;
}

static bool have_same_links(const tgr_graph *a, const tgr_graph *b) {
    if (!a->first || !b->first)
        return a->first == b->first;
    return memcmp(a->first, b->first, ((size_t)a->nodes + 1) * sizeof *a->first) == 0 &&
           memcmp(a->neighbour, b->neighbour, tgr_graph_links(a) * sizeof *a->neighbour) == 0;
}

/* Seeds share one network, and with it its spectrum and weights, unless it is drawn at random. */
static tgr_status draw_networks(const tgr_comparison *comparison, tgr_choice *choice,
                                tgr_error *error) {
    if (!choice->value || !tgr_is_generator(choice->value))
        return TGR_OK;
    choice->networks = tgr_zeros(comparison->seeds, sizeof(tgr_network *));
    if (!choice->networks)
        return tgr_no_memory(error);
    tgr_options *options = NULL;
    tgr_status status = tgr_options_copy(comparison->options, &options, error);
    for (size_t k = 0; status == TGR_OK && k < comparison->seeds; k++) {
        int64_t seed = comparison->seed_list[k];
        tgr_network *drawn = NULL;
        status = tgr_options_set_number(options, "seed", (double)seed, error);
        if (status == TGR_OK && seed != tgr_settings_of(comparison->options)->seed)
            status = tgr_network_open(choice->value, options, &drawn, error);
        bool same = !drawn || have_same_links(&drawn->graph, &choice->network->graph);
        choice->networks[k] = tgr_network_retain(same ? choice->network : drawn);
        tgr_network_free(drawn);
    }
    tgr_options_free(options);
    return status;
}

/* A parameter, or a sweep, that no method would notice is the user's mistake. */
static tgr_status check_use(const tgr_comparison *comparison, const tgr_factor *factor,
                            tgr_error *error) {
    const tgr_factor *methods = &comparison->factors[TGR_VARY_METHOD];
    for (size_t m = 0; m < methods->count; m++)
        if (tgr_method_uses(&methods->choices[m], factor))
            return TGR_OK;
    if (factor->parameter)
        return tgr_fail(error, TGR_INVALID, "--param %s: none of the methods has this parameter",
                        factor->parameter);
    return factor->count > 1
               ? tgr_fail(
                     error, TGR_INVALID,
                     "none of the methods takes --%s, so its values would all give the same runs",
                     factor->option->name)
               : TGR_OK;
}

static tgr_status fill_in(tgr_comparison *comparison, tgr_error *error) {
    const tgr_options *options = comparison->options;
    for (size_t f = 0; f < TGR_STANDING_FACTORS; f++)
        if (comparison->factors[f].count == 0)
            TGR_TRY(add_default(comparison, f, error));
    if (TGR_GIVEN(options, param))
        TGR_TRY(tgr_comparison_add(comparison, "param", TGR_TEXT_OF(options, param), NULL, error));
    if (comparison->seeds == 0)
        TGR_TRY(tgr_comparison_add(comparison, "seed", TGR_TEXT_OF(options, seed), NULL, error));
    merge_seeds(comparison);
    return TGR_OK;
}

tgr_status tgr_complete_grid(tgr_comparison *comparison, tgr_error *error) {
    if (comparison->cells)
        return tgr_fail(error, TGR_INVALID, "the comparison has already run: make a new one");
    if (!comparison->problem.data && comparison->factors[TGR_VARY_SPLIT].count > 1)
        return tgr_fail(error, TGR_INVALID,
                        "there are no rows to split: only data has splits to compare");
    TGR_TRY(fill_in(comparison, error));
    for (size_t f = TGR_STANDING_FACTORS; f < comparison->factor_count; f++)
        TGR_TRY(check_use(comparison, &comparison->factors[f], error));
    if (!tgr_list_settings(comparison))
        return tgr_no_memory(error);
    tgr_factor *networks = &comparison->factors[TGR_VARY_NETWORK];
    for (size_t i = 0; i < networks->count; i++)
        TGR_TRY(draw_networks(comparison, &networks->choices[i], error));
    size_t runs = comparison->setting_count * comparison->seeds;
    comparison->records = tgr_zeros(runs, sizeof *comparison->records);
    if (!comparison->records)
        return tgr_no_memory(error);
    comparison->run_count = runs;
    for (size_t run = 0; run < runs; run++)
        comparison->records[run].optimum = NAN;
    return TGR_OK;
}
