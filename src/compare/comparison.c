/* Making a comparison, and adding the values of its factors. */
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "compare/comparison.h"
#include "network/network.h"
#include "options/settings.h"
#include "report/markup.h"

static const tgr_option_info *option_named(const char *name) {
    const tgr_option_info *option = NULL;
    for (size_t k = 0; (option = tgr_option_at(k)) && strcmp(option->name, name) != 0; k++)
        continue;
    return option;
}

bool tgr_comparison_can_vary(const char *name) {
    static const char *const of_data[] = {"split", "problem"};
    static const char *const for_reading[] = {"task",           "test",
                                              "network-format", "network-separator",
                                              "directed",       "exact-node-case",
                                              "timeout",        "site-intercepts",
                                              "inference",      "robust"};
    const tgr_option_info *option = option_named(name);
    for (size_t k = 0; k < TGR_LENGTH(of_data); k++)
        if (strcmp(name, of_data[k]) == 0)
            return true;
    for (size_t k = 0; k < TGR_LENGTH(for_reading); k++)
        if (strcmp(name, for_reading[k]) == 0)
            return false;
    return option && !(option->topic & (TGR_TOPIC_DATA | TGR_TOPIC_CHECKPOINT)) &&
           !(option->argument && strstr(option->argument, "COLUMN"));
}

/* A key is the option's name with underscores, unless a result has that name. */
static char *new_key(const char *option, const char *parameter) {
    static const char *const renamed[][2] = {
        {"step", "step_rule"}, {"iterations", "iteration_limit"}, {"optimum", "given_optimum"}};
    for (size_t k = 0; k < TGR_LENGTH(renamed); k++)
        option = strcmp(option, renamed[k][0]) == 0 ? renamed[k][1] : option;
    char *key = NULL;
    if (asprintf(&key, "%s%s%s", option, parameter ? "_" : "", parameter ? parameter : "") < 0)
        return NULL;
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    return key;
}

/* Finds the factor, or else makes it, without values. */
static tgr_status factor_for(tgr_comparison *comparison, const char *option, const char *parameter,
                             tgr_factor **found, tgr_error *error) {
    for (size_t f = 0; f < comparison->factor_count; f++) {
        *found = &comparison->factors[f];
        if (strcmp((*found)->option->name, option) == 0 &&
            (!parameter || strcmp((*found)->parameter, parameter) == 0))
            return TGR_OK;
    }
    tgr_factor factor = {.option = option_named(option),
                         .parameter = parameter ? strdup(parameter) : NULL,
                         .key = new_key(option, parameter)};
    if (!factor.key || (parameter && !factor.parameter) ||
        !tgr_reserve(&comparison->factors, &comparison->factor_capacity,
                     comparison->factor_count + 1, sizeof factor)) {
        free(factor.parameter);
        free(factor.key);
        return tgr_no_memory(error);
    }
    *found = &comparison->factors[comparison->factor_count++];
    **found = factor;
    return TGR_OK;
}

tgr_status tgr_comparison_new(const tgr_problem *problem, const tgr_options *options, size_t seeds,
                              tgr_comparison **comparison, tgr_error *error) {
    static const char *const standing[TGR_STANDING_FACTORS] = {"method", "network", "weights",
                                                               "split", "step"};
    *comparison = NULL;
    if (seeds < 1 || seeds > TGR_MOST_RUNS)
        return tgr_fail(error, TGR_INVALID, "a comparison takes 1 to %d seeds", TGR_MOST_RUNS);
    if (TGR_GIVEN(options, checkpoint_every) || tgr_settings_of(options)->resume)
        return tgr_fail(error, TGR_INVALID,
                        "a comparison has no checkpoints: give no --checkpoint-every or --resume");
    tgr_comparison *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    if (problem)
        made->problem = *problem;
    made->seeds_each = seeds;
    made->notes = tgr_notes_new();
    tgr_status status = tgr_options_copy(options, &made->options, error);
    for (size_t f = 0; status == TGR_OK && f < TGR_STANDING_FACTORS; f++)
        status = factor_for(made, standing[f], NULL, &(tgr_factor *){NULL}, error);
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
    tgr_network_free(choice->network);
    free(choice->value);
    free(choice->label);
    tgr_method_free(choice->method);
}

void tgr_comparison_free(tgr_comparison *comparison) {
    if (!comparison)
        return;
    for (size_t f = 0; f < comparison->factor_count; f++) {
        tgr_factor *factor = &comparison->factors[f];
        for (size_t i = 0; i < factor->count; i++)
            release_choice(&factor->choices[i], comparison->seeds);
        free(factor->choices);
        free(factor->parameter);
        free(factor->key);
    }
    for (size_t run = 0; run < comparison->run_count; run++)
        tgr_record_release(&comparison->records[run]);
    free(comparison->records);
    free(comparison->factors);
    free(comparison->cells);
    free(comparison->seed_list);
    tgr_folder_release(comparison->folder);
    tgr_sample_release(&comparison->sample);
    tgr_notes_free(comparison->notes);
    tgr_options_free(comparison->options);
    free(comparison);
}

static bool has_label(const tgr_factor *factor, const char *label) {
    for (size_t i = 0; i < factor->count; i++)
        if (strcmp(factor->choices[i].label, label) == 0)
            return true;
    return false;
}

/* A label that JSON can hold, with a number after it if it is taken. */
static char *new_label(const tgr_factor *factor, const char *wanted) {
    enum { NUMBER_ROOM = 16 };
    char *label = tgr_clean_text(wanted, NUMBER_ROOM);
    if (!label)
        return NULL;
    char *end = label + strlen(label);
    for (int copy = 2; has_label(factor, label); copy++)
        snprintf(end, NUMBER_ROOM, " (%d)", copy);
    return label;
}

/* Refuses a grid that would pass the limit on runs with so many seeds, if it grew by `growth`. */
static tgr_status check_room(const tgr_comparison *comparison, size_t seeds, double growth,
                             tgr_error *error) {
    if (comparison->cells)
        return tgr_fail(error, TGR_INVALID, "the comparison has already run: make a new one");
    double runs = (double)seeds;
    for (size_t f = 0; f < comparison->factor_count; f++)
        runs *= fmax(1, (double)comparison->factors[f].count);
    runs = round(runs * growth);
    if (runs > TGR_MOST_RUNS)
        return tgr_fail(error, TGR_INVALID,
                        "a comparison is limited to %d runs: give fewer values or seeds",
                        TGR_MOST_RUNS);
    return TGR_OK;
}

tgr_status tgr_append_choice(tgr_comparison *comparison, tgr_factor *factor, tgr_choice *choice,
                             const char *label, tgr_error *error) {
    double count = (double)factor->count;
    tgr_status status = check_room(comparison, TGR_MAX(comparison->seeds, comparison->seeds_each),
                                   (count + 1) / fmax(count, 1), error);
    choice->label = status == TGR_OK ? new_label(factor, label) : NULL;
    if (choice->label &&
        tgr_reserve(&factor->choices, &factor->capacity, factor->count + 1, sizeof *choice)) {
        factor->choices[factor->count++] = *choice;
        return TGR_OK;
    }
    release_choice(choice, 0);
    return status == TGR_OK ? tgr_no_memory(error) : status;
}

/* Reads what the value of a network or a method names. */
static tgr_status load(const tgr_comparison *comparison, const tgr_factor *factor,
                       tgr_choice *choice, tgr_error *error) {
    if (!choice->value)
        return tgr_no_memory(error);
    if (factor == &comparison->factors[TGR_VARY_NETWORK]) {
        tgr_network *network = NULL;
        TGR_TRY(tgr_network_open(choice->value, comparison->options, &network, error));
        choice->network = network;
    }
    if (factor != &comparison->factors[TGR_VARY_METHOD])
        return TGR_OK;
    tgr_method *method = NULL;
    tgr_method_cost cost = {0};
    TGR_TRY(tgr_method_load(choice->value, &method, error));
    tgr_status status = tgr_method_cost_of(method, &cost, error);
    choice->method = method;
    choice->cost = cost;
    return status;
}

/* A method goes by its name. A file keeps its path if the name would not tell it from another
 * method, as when it is an edited copy of a built-in one. */
static const char *method_label(const tgr_factor *factor, const tgr_method *method,
                                const char *value) {
    const char *name = tgr_method_traits_of(method)->name;
    bool is_equations = strchr(value, '\n');
    return !is_equations && (tgr_method_is_built_in(name) || has_label(factor, name)) ? value
                                                                                      : name;
}

static tgr_status add_value(tgr_comparison *comparison, const char *option, const char *parameter,
                            const char *value, const char *label, tgr_error *error) {
    tgr_factor *factor = NULL;
    TGR_TRY(factor_for(comparison, option, parameter, &factor, error));
    for (size_t i = 0; i < factor->count; i++)
        if (factor->choices[i].value && strcmp(factor->choices[i].value, value) == 0)
            return TGR_OK;
    tgr_choice choice = {.value = strdup(value), .named = label != NULL};
    tgr_status status = load(comparison, factor, &choice, error);
    if (status == TGR_OK) {
        if (!label && choice.method)
            label = method_label(factor, choice.method, value);
        status = tgr_append_choice(comparison, factor, &choice, label ? label : value, error);
    } else {
        release_choice(&choice, 0);
    }
    if (factor->count == 0 && factor >= comparison->factors + TGR_STANDING_FACTORS) {
        free(factor->parameter); /* it was made just now, so it is the last */
        free(factor->key);
        comparison->factor_count--;
    }
    return status;
}

/* Reads "beta=0.5,0.9,period=4", where a number alone is another value of the name before it. */
static tgr_status add_parameters(tgr_comparison *comparison, const char *text, tgr_error *error) {
    char *list = tgr_clean_text(text, 0), *end = list, *rest = NULL;
    if (!list)
        return tgr_no_memory(error);
    for (const char *at = list; *at; at++)
        if (*at != ' ')
            *end++ = *at;
    *end = '\0';
    tgr_status status = TGR_OK;
    const char *name = NULL;
    for (char *value = strtok_r(list, ",", &rest); value && status == TGR_OK;
         value = strtok_r(NULL, ",", &rest)) {
        name = strchr(value, '=') ? strsep(&value, "=") : name;
        status = name && tgr_parse_real(value, &(double){0})
                     ? add_value(comparison, "param", name, value, NULL, error)
                     : tgr_fail(error, TGR_INVALID,
                                "--param takes NAME=NUMBER, as in beta=0.9, not '%s'", text);
    }
    free(list);
    return status;
}

static tgr_status add_seeds(tgr_comparison *comparison, const char *first, tgr_error *error) {
    int64_t seed = 0;
    tgr_parse_integer(first, &seed);
    TGR_TRY(check_room(comparison, comparison->seeds + comparison->seeds_each, 1, error));
    if (!tgr_reserve(&comparison->seed_list, &comparison->seed_capacity,
                     comparison->seeds + comparison->seeds_each, sizeof seed))
        return tgr_no_memory(error);
    for (size_t k = 0; k < comparison->seeds_each; k++)
        comparison->seed_list[comparison->seeds++] = seed + (int64_t)k;
    return TGR_OK;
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

tgr_status tgr_comparison_add(tgr_comparison *comparison, const char *name, const char *value,
                              const char *label, tgr_error *error) {
    TGR_TRY(check_value(name, value, error));
    if (!tgr_comparison_can_vary(name))
        return tgr_fail(error, TGR_INVALID,
                        "a comparison reads its files once and has one folder, so --%s cannot vary",
                        name);
    if (comparison->problem.oracle && strcmp(name, "precision") == 0)
        return tgr_fail(error, TGR_INVALID,
                        "a gradient function has one precision, so --precision cannot vary");
    if (strcmp(name, "seed") == 0)
        return add_seeds(comparison, value, error);
    if (strcmp(name, "param") == 0)
        return add_parameters(comparison, value, error);
    return add_value(comparison, name, NULL, value, label, error);
}

tgr_status tgr_comparison_add_network(tgr_comparison *comparison, tgr_network *network,
                                      const char *label, tgr_error *error) {
    return tgr_append_choice(comparison, &comparison->factors[TGR_VARY_NETWORK],
                             &(tgr_choice){.network = tgr_network_retain(network)},
                             label ? label : tgr_network_name(network), error);
}

const double *tgr_comparison_history(const tgr_comparison *comparison, size_t run, size_t *rows) {
    bool exists = run < comparison->run_count;
    *rows = exists ? comparison->records[run].rows : 0;
    return exists ? comparison->records[run].history : NULL;
}
