/* The public questions about a network's weights. They are on this layer because the option
 * `weights` may name a file, and one of them writes a file. */
#include "io/network_query.h"

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/output.h"
#include "base/text.h"
#include "io/network_file.h"
#include "network/analysis.h"

tgr_status tgr_network_weigh(tgr_network *network, const tgr_options *options, tgr_notes *notes,
                             tgr_mixing **mixing, tgr_error *error) {
    tgr_network *resolved = NULL;
    TGR_TRY(tgr_network_resolve(network, NULL, options, notes, &resolved, error));
    tgr_status status = tgr_mixing_describe(resolved, options, notes, mixing, error);
    tgr_network_free(resolved);
    return status;
}

static json_t *json_whole(double value) {
    return value < 0x1p62 ? json_integer((json_int_t)value) : tgr_json_number(value);
}

static json_t *analysis_json(const tgr_mixing *mixing, const tgr_analysis *analysis,
                             const tgr_notes *notes) {
    const tgr_network *network = mixing->details->network;
    const struct {
        const char *key;
        json_t *value;
    } facts[] = {
        {"network", json_string(network->name)},
        {"weights", json_string(tgr_mixing_rule(mixing))},
        {"nodes", json_integer(mixing->nodes)},
        {"edges", json_integer(analysis->edges)},
        {"components", json_integer(analysis->components)},
        {"directed", json_boolean(network->directed)},
        {"changing", json_boolean(mixing->changing)},
        {"doubly_stochastic", json_boolean(mixing->doubly_stochastic)},
        {"min_degree", json_integer(analysis->min_degree)},
        {"mean_degree", json_real(analysis->mean_degree)},
        {"max_degree", json_integer(analysis->max_degree)},
        {"lambda_2", json_real(1 - mixing->gap)},
        {"lambda_n", json_real(mixing->lambda_n)},
        {"gap", json_real(mixing->gap)},
        {"p", json_real(mixing->p)},
        {"c", json_real(mixing->c)},
        {"least_self_weight", json_real(analysis->least_self_weight)},
        {"c_bound", json_real(analysis->c_bound)},
        {"tau", json_whole(tgr_tau(mixing->p))},
        {"tau_exact", json_whole(tgr_tau_exact(mixing->p))},
        {"approximate", json_boolean(analysis->approximate)},
        {"advice", *analysis->advice ? json_string(analysis->advice) : json_null()},
        {"notes", tgr_notes_json(notes)},
    };
    json_t *json = json_object();
    for (size_t k = 0; k < TGR_LENGTH(facts); k++) /* a name that is not UTF-8 becomes null */
        json_object_set_new(json, facts[k].key, facts[k].value ? facts[k].value : json_null());
    return json;
}

tgr_status tgr_network_analyse(tgr_network *network, const tgr_options *options, char **json,
                               tgr_error *error) {
    tgr_notes *notes = tgr_notes_new();
    tgr_analysis analysis;
    tgr_mixing *mixing = NULL;
    tgr_status status = tgr_network_weigh(network, options, notes, &mixing, error);
    if (status == TGR_OK)
        status = tgr_mixing_analyse(mixing, &analysis, error);
    if (status == TGR_OK)
        status = tgr_json_text(analysis_json(mixing, &analysis, notes), json, error);
    tgr_notes_free(notes);
    tgr_mixing_free(mixing);
    return status;
}

tgr_status tgr_network_eigenvalues(tgr_network *network, const tgr_options *options, double *values,
                                   tgr_error *error) {
    tgr_mixing *mixing = NULL;
    TGR_TRY(tgr_network_weigh(network, options, NULL, &mixing, error));
    tgr_status status = tgr_mixing_eigenvalues(mixing, values, error);
    tgr_mixing_free(mixing);
    return status;
}

typedef struct {
    size_t capacity, count;
    int32_t *rows, *columns;
    double *values;
} triples;

static void store_entry(void *context, int32_t row, int32_t column, double value) {
    triples *list = context;
    if (list->count < list->capacity) {
        list->rows[list->count] = row;
        list->columns[list->count] = column;
        list->values[list->count] = value;
    }
    list->count++;
}

tgr_status tgr_network_weights(tgr_network *network, const tgr_options *options, size_t capacity,
                               int32_t *rows, int32_t *columns, double *values, size_t *count,
                               tgr_error *error) {
    tgr_mixing *mixing = NULL;
    TGR_TRY(tgr_network_weigh(network, options, NULL, &mixing, error));
    triples list = {.capacity = capacity};
    list.rows = rows;
    list.columns = columns;
    list.values = values;
    tgr_status status = tgr_mixing_entries(mixing, store_entry, &list, error);
    *count = list.count;
    tgr_mixing_free(mixing);
    return status;
}

static void print_entry(void *file, int32_t row, int32_t column, double value) {
    fprintf(file, "%d %d %s\n", row + 1, column + 1, tgr_number(value).text);
}

/* Both triangles are written, so that a reader that ignores the banner is still right. */
tgr_status tgr_write_weights(const tgr_mixing *mixing, const char *folder, const char *name,
                             tgr_error *error) {
    triples all = {0};
    tgr_output output;
    TGR_TRY(tgr_mixing_entries(mixing, store_entry, &all, error));
    TGR_TRY(tgr_output_open(&output, folder, name, error));
    fprintf(output.file, "%%%%MatrixMarket matrix coordinate real general\n%d %d %zu\n",
            mixing->nodes, mixing->nodes, all.count);
    tgr_mixing_entries(mixing, print_entry, output.file, NULL); /* it has just succeeded */
    return tgr_output_commit(&output, error);
}

tgr_status tgr_network_write_weights(tgr_network *network, const tgr_options *options,
                                     const char *folder, const char *name, tgr_error *error) {
    tgr_mixing *mixing = NULL;
    TGR_TRY(tgr_network_weigh(network, options, NULL, &mixing, error));
    tgr_status status = tgr_write_weights(mixing, folder, name, error);
    tgr_mixing_free(mixing);
    return status;
}
