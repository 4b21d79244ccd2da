/* What the tests of networks share. */
#ifndef TGR_TESTS_NETWORK_CHECK_H
#define TGR_TESTS_NETWORK_CHECK_H

#include "check.h"

#include <jansson.h>

#include "io/network_file.h"
#include "network/mixing.h"

/* tgr_mixing_new as the solver calls it. `spec` may be NULL when the weights are a file. */
static inline tgr_status try_mixing(const char *spec, const char *words, double least_eigenvalue,
                                    tgr_notes *notes, tgr_mixing **mixing) {
    tgr_options *options = options_from(words);
    tgr_network *network = NULL;
    assert_ok(tgr_options_set(options, "network", spec, &error));
    tgr_status status = tgr_network_resolve(NULL, "ring:4", options, notes, &network, &error);
    if (status == TGR_OK)
        status = tgr_mixing_new(network, options, least_eigenvalue, notes, mixing, &error);
    tgr_network_free(network);
    tgr_options_free(options);
    return status;
}

static inline tgr_mixing *mixing_of(const char *spec, const char *words) {
    tgr_mixing *mixing = NULL;
    assert_ok(try_mixing(spec, words, -1, NULL, &mixing));
    if (!mixing)
        abort();
    return mixing;
}

static inline void assert_untrainable(const char *spec, const char *words, const char *message) {
    tgr_mixing *mixing = NULL;
    assert_refused(try_mixing(spec, words, -1, NULL, &mixing), message);
}

static inline tgr_network *network_of(const char *spec, const char *words) {
    tgr_options *options = options_from(words);
    tgr_network *network = NULL;
    assert_ok(tgr_network_open(spec, options, &network, &error));
    tgr_options_free(options);
    return network;
}

/* Consumes the network. */
static inline json_t *analyse(tgr_network *network, const char *words) {
    tgr_options *options = options_from(words);
    char *text = NULL;
    assert_ok(tgr_network_analyse(network, options, &text, &error));
    json_t *analysis = json_loads(text, 0, NULL);
    tgr_text_free(text);
    tgr_options_free(options);
    tgr_network_free(network);
    return analysis;
}

static inline json_t *analysis_of(const char *spec, const char *words) {
    return analyse(network_of(spec, words), words);
}

static inline double number(const json_t *object, const char *key) {
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static inline double fact(const char *spec, const char *words, const char *key) {
    json_t *analysis = analysis_of(spec, words);
    double value = number(analysis, key);
    json_decref(analysis);
    return value;
}

static inline bool mentions(const json_t *notes, const char *words) {
    for (size_t k = 0; k < json_array_size(notes); k++)
        if (strstr(json_string_value(json_array_get(notes, k)), words))
            return true;
    return false;
}

/* The same graph, as edges alone: without a generator's closed forms. */
static inline tgr_network *plain_copy(const char *spec) {
    tgr_network *network = network_of(spec, ""), *copy = NULL;
    size_t count = (size_t)tgr_network_edge_count(network);
    int32_t *ends = calloc(2 * count + 1, sizeof *ends);
    tgr_network_edges(network, count, ends);
    assert_ok(tgr_network_from_edges(tgr_network_nodes(network), count, ends,
                                     tgr_network_directed(network), NULL, &copy, &error));
    free(ends);
    tgr_network_free(network);
    return copy;
}

#endif
