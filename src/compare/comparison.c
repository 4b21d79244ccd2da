/* Making a comparison, and adding the values of its factors. */
#include "compare/comparison.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "network/generate.h"
#include "options/changes.h"
#include "options/settings.h"
#include "report/markup.h"
#include "trackgrad/network.h"

static const char *const default_methods[] = {"gt", "dsgd", "d2", "central"};

tgr_status tgr_comparison_new(const tgr_problem *problem, const tgr_options *options, size_t seeds,
                              tgr_comparison **comparison, tgr_error *error) {
    *comparison = NULL;
    if (seeds < 1 || seeds > TGR_MOST_RUNS)
        return tgr_fail(error, TGR_INVALID, "a comparison takes 1 to %d seeds", TGR_MOST_RUNS);
    if (TGR_GIVEN(options, checkpoint_every) || tgr_settings_of(options)->resume)
        return tgr_fail(error, TGR_INVALID, "a comparison has no checkpoints");
    tgr_comparison *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    if (problem)
        made->problem = *problem;
    made->seeds = seeds;
    made->notes = tgr_notes_new();
    tgr_status status = tgr_options_copy(options, &made->options, error);
    if (status == TGR_OK)
        *comparison = made;
    else
        tgr_comparison_free(made);
    return status;
}

static void release_choice(tgr_choice *choice, size_t seeds) {
    for (size_t seed = 0; choice->networks && seed < seeds; seed++)
        tgr_network_free(choice->networks[seed]);
    free(choice->networks);
    free(choice->value);
    free(choice->label);
    tgr_method_free(choice->method);
}

void tgr_comparison_free(tgr_comparison *comparison) {
    if (!comparison)
        return;
    for (int factor = 0; factor < TGR_FACTOR_COUNT; factor++) {
        for (size_t i = 0; i < comparison->counts[factor]; i++)
            release_choice(&comparison->choices[factor][i], comparison->seeds);
        free(comparison->choices[factor]);
    }
    for (size_t run = 0; run < comparison->run_count; run++)
        tgr_record_release(&comparison->records[run]);
    free(comparison->records);
    tgr_folder_release(comparison->folder);
    free(comparison->optima);
    tgr_sample_release(&comparison->sample);
    tgr_notes_free(comparison->notes);
    tgr_options_free(comparison->options);
    free(comparison);
}

static bool has_label(const tgr_comparison *comparison, tgr_factor factor, const char *label) {
    for (size_t i = 0; i < comparison->counts[factor]; i++)
        if (strcmp(comparison->choices[factor][i].label, label) == 0)
            return true;
    return false;
}

/* A label that JSON can hold, with a number after it if it is taken. */
static char *new_label(const tgr_comparison *comparison, tgr_factor factor, const char *wanted) {
    enum { NUMBER_ROOM = 16 };
    char *label = tgr_clean_text(wanted, NUMBER_ROOM);
    if (!label)
        return NULL;
    char *end = label + strlen(label);
    for (int copy = 2; has_label(comparison, factor, label); copy++)
        snprintf(end, NUMBER_ROOM, " (%d)", copy);
    return label;
}

/* Takes over what `choice` holds if it succeeds. A NULL `label` means its value. */
static tgr_status append(tgr_comparison *comparison, tgr_factor factor, tgr_choice *choice,
                         const char *label, tgr_error *error) {
    if (comparison->records)
        return tgr_fail(error, TGR_INVALID, "the comparison has already run");
    double runs = (double)comparison->seeds;
    for (tgr_factor f = 0; f < TGR_FACTOR_COUNT; f++)
        runs *= fmax(1, (double)(comparison->counts[f] + (f == factor)));
    if (runs > TGR_MOST_RUNS)
        return tgr_fail(error, TGR_INVALID, "a comparison is limited to %d runs", TGR_MOST_RUNS);
    choice->label = new_label(comparison, factor, label ? label : choice->value);
    if (!choice->label ||
        !tgr_reserve(&comparison->choices[factor], &comparison->capacities[factor],
                     comparison->counts[factor] + 1, sizeof *choice))
        return tgr_no_memory(error);
    comparison->choices[factor][comparison->counts[factor]++] = *choice;
    return TGR_OK;
}

static bool have_same_links(const tgr_graph *a, const tgr_graph *b) {
    if (!a->first || !b->first)
        return a->first == b->first;
    return memcmp(a->first, b->first, ((size_t)a->nodes + 1) * sizeof *a->first) == 0 &&
           memcmp(a->neighbour, b->neighbour, tgr_graph_links(a) * sizeof *a->neighbour) == 0;
}

/* Seeds share one network, and with it its spectrum and weights, unless it is drawn at random. */
static tgr_status open_networks(const tgr_comparison *comparison, tgr_choice *choice,
                                tgr_error *error) {
    tgr_network **networks = choice->networks = tgr_zeros(comparison->seeds, sizeof(tgr_network *));
    if (!networks)
        return tgr_no_memory(error);
    TGR_TRY(tgr_network_open(choice->value, comparison->options, &networks[0], error));
    tgr_options *options = NULL;
    tgr_status status = tgr_options_copy(comparison->options, &options, error);
    for (size_t seed = 1; status == TGR_OK && seed < comparison->seeds; seed++) {
        tgr_network *drawn = NULL;
        status =
            tgr_options_set_number(options, "seed", (double)tgr_seed_of(comparison, seed), error);
        if (status == TGR_OK && tgr_is_generator(choice->value))
            status = tgr_network_open(choice->value, options, &drawn, error);
        bool same = !drawn || have_same_links(&drawn->graph, &networks[0]->graph);
        networks[seed] = tgr_network_retain(same ? networks[0] : drawn);
        tgr_network_free(drawn);
    }
    tgr_options_free(options);
    return status;
}

static tgr_status load_method(tgr_choice *choice, tgr_error *error) {
    tgr_method *method = NULL;
    tgr_method_cost cost = {0};
    TGR_TRY(tgr_method_load(choice->value, &method, error));
    tgr_status status = tgr_method_cost_of(method, &cost, error);
    choice->method = method;
    choice->cost = cost;
    return status;
}

static tgr_status check_value(const char *option, const char *value, tgr_error *error) {
    if (strcmp(option, "step") == 0 && strcmp(value, "tune") == 0)
        return TGR_OK;
    tgr_options *options = NULL;
    TGR_TRY(tgr_options_new(&options, error));
    tgr_status status = tgr_options_set(options, option, value, error);
    tgr_options_free(options);
    if (status == TGR_INVALID && strcmp(option, "step") == 0)
        return tgr_fail(error, TGR_INVALID,
                        "--step takes auto, tune or a positive number, not '%s'", value);
    return status;
}

static tgr_status add_value(tgr_comparison *comparison, const tgr_factor_name *name,
                            tgr_choice *choice, const char *label, tgr_error *error) {
    if (!choice->value)
        return tgr_no_memory(error);
    TGR_TRY(check_value(name->option, choice->value, error));
    if (name->factor == TGR_VARY_NETWORK)
        TGR_TRY(open_networks(comparison, choice, error));
    if (name->factor == TGR_VARY_METHOD) {
        TGR_TRY(load_method(choice, error));
        if (!label && strchr(choice->value, '\n'))
            label = tgr_method_traits_of(choice->method)->name;
    }
    return append(comparison, name->factor, choice, label, error);
}

tgr_status tgr_comparison_add(tgr_comparison *comparison, const char *name, const char *value,
                              const char *label, tgr_error *error) {
    const tgr_factor_name *found = tgr_factor_names;
    while (strcmp(found->option, name) != 0)
        if (++found == tgr_factor_names + TGR_FACTOR_COUNT)
            return tgr_fail(error, TGR_INVALID,
                            "a comparison varies method, network, weights, split and step, not %s",
                            name);
    for (size_t i = 0; i < comparison->counts[found->factor]; i++) {
        const char *known = comparison->choices[found->factor][i].value;
        if (known && strcmp(known, value) == 0)
            return TGR_OK;
    }
    tgr_choice choice = {.value = strdup(value)};
    tgr_status status = add_value(comparison, found, &choice, label, error);
    if (status != TGR_OK)
        release_choice(&choice, comparison->seeds);
    return status;
}

tgr_status tgr_comparison_add_network(tgr_comparison *comparison, tgr_network *network,
                                      const char *label, tgr_error *error) {
    tgr_choice choice = {.networks = tgr_zeros(comparison->seeds, sizeof(tgr_network *))};
    if (!choice.networks)
        return tgr_no_memory(error);
    for (size_t seed = 0; seed < comparison->seeds; seed++)
        choice.networks[seed] = tgr_network_retain(network);
    tgr_status status = append(comparison, TGR_VARY_NETWORK, &choice,
                               label ? label : tgr_network_name(network), error);
    if (status != TGR_OK)
        release_choice(&choice, comparison->seeds);
    return status;
}

static tgr_status add_default(tgr_comparison *comparison, const tgr_factor_name *name,
                              tgr_error *error) {
    if (name->factor == TGR_VARY_METHOD && !TGR_GIVEN(comparison->options, method)) {
        if (tgr_settings_of(comparison->options)->l1 > 0) /* which the others refuse */
            return tgr_comparison_add(comparison, "method", "prox-gt", NULL, error);
        for (size_t i = 0; i < TGR_LENGTH(default_methods); i++)
            TGR_TRY(tgr_comparison_add(comparison, "method", default_methods[i], NULL, error));
        return TGR_OK;
    }
    if (name->factor == TGR_VARY_NETWORK && comparison->problem.network)
        return tgr_comparison_add_network(comparison, comparison->problem.network, NULL, error);
    const char *value = tgr_options_get(comparison->options, name->option);
    if (value)
        return tgr_comparison_add(comparison, name->option, value, NULL, error);
    tgr_choice unset = {0}; /* named by tgr_check_grid, once a run has said what it chose */
    tgr_status status = append(comparison, name->factor, &unset, "", error);
    if (status != TGR_OK)
        release_choice(&unset, 0);
    return status;
}

tgr_status tgr_complete_grid(tgr_comparison *comparison, tgr_error *error) {
    if (comparison->records)
        return tgr_fail(error, TGR_INVALID, "the comparison has already run");
    if (!comparison->problem.data && comparison->counts[TGR_VARY_SPLIT] > 1)
        return tgr_fail(error, TGR_INVALID,
                        "there are no rows to split: only data has splits to compare");
    size_t runs = comparison->seeds;
    for (int i = 0; i < TGR_FACTOR_COUNT; i++) {
        if (comparison->counts[tgr_factor_names[i].factor] == 0)
            TGR_TRY(add_default(comparison, &tgr_factor_names[i], error));
        runs *= comparison->counts[tgr_factor_names[i].factor];
    }
    comparison->records = tgr_zeros(runs, sizeof *comparison->records);
    if (!comparison->records)
        return tgr_no_memory(error);
    comparison->run_count = runs;
    return TGR_OK;
}

const double *tgr_comparison_history(const tgr_comparison *comparison, size_t run, size_t *rows) {
    bool exists = run < comparison->run_count;
    *rows = exists ? comparison->records[run].rows : 0;
    return exists ? comparison->records[run].history : NULL;
}
