/* A network's report: its facts, the graph, the spectrum and ‖Jᵗ‖. */
#include "trackgrad/network_report.h"

#include <math.h>

#include "base/error.h"
#include "base/folder.h"
#include "base/memory.h"
#include "io/network_query.h"
#include "network/analysis.h"
#include "options/settings.h"
#include "report/graph_layout.h"
#include "report/report.h"

enum { MOST_DRAWN_NODES = 20000, MOST_DRAWN_EDGES = 50000, CONTRACTION_POINTS = 400 };

static void add_facts(tgr_report *report, const tgr_mixing *mixing, const tgr_analysis *analysis) {
    const struct {
        const char *name;
        double value;
    } facts[] = {{"Nodes", mixing->nodes},
                 {"Edges", (double)analysis->edges},
                 {"Components", analysis->components},
                 {"Least degree", analysis->min_degree},
                 {"Mean degree", analysis->mean_degree},
                 {"Largest degree", analysis->max_degree},
                 {"λ₂", 1 - mixing->gap},
                 {"λₙ", mixing->lambda_n},
                 {"p", mixing->p},
                 {"c", mixing->c},
                 {"Least self-weight", analysis->least_self_weight},
                 {"It ensures c ≥", analysis->c_bound},
                 {"The paper's τ", mixing->p > 0 ? tgr_tau(mixing->p) : NAN},
                 {"Exact τ", mixing->p > 0 ? tgr_tau_exact(mixing->p) : NAN}};
    tgr_report_facts(report);
    tgr_report_fact(report, "Weights", tgr_mixing_rule(mixing));
    for (size_t k = 0; k < TGR_LENGTH(facts); k++) {
        tgr_report_cell(report, "%s", facts[k].name);
        tgr_report_number(report, facts[k].value, 6);
    }
    if (*analysis->advice)
        tgr_report_notice(report, "%s.", analysis->advice);
    if (analysis->approximate)
        tgr_report_notice(report, "The eigenvalues are estimates that did not fully converge.");
}

typedef struct {
    bool directed;
    size_t count;
    int32_t *from, *to;
    double *weights;
} edge_list;

/* Entry (i, j) is what i takes from j. An edge that the weights leave unused is still drawn. */
static void list_edge(void *context, int32_t row, int32_t column, double value) {
    edge_list *edges = context;
    if (edges->directed ? row == column || value == 0 : row >= column)
        return;
    edges->from[edges->count] = column;
    edges->to[edges->count] = row;
    edges->weights[edges->count++] = value;
}

static tgr_status add_graph(tgr_report *report, const tgr_mixing *mixing, tgr_error *error) {
    const tgr_network *network = mixing->details->network;
    size_t n = (size_t)mixing->nodes, room = (size_t)tgr_network_edge_count(network);
    if (n > MOST_DRAWN_NODES || room > MOST_DRAWN_EDGES) {
        tgr_report_paragraph(report, "The graph is drawn only up to %d nodes and %d edges.",
                             MOST_DRAWN_NODES, MOST_DRAWN_EDGES);
        return TGR_OK;
    }
    double *x = tgr_zeros(2 * n + room, sizeof(double));
    int32_t *ends = tgr_zeros(2 * room, sizeof(int32_t));
    tgr_status status =
        x && ends ? tgr_lay_out_graph(&network->graph, x, x + n, error) : tgr_no_memory(error);
    if (status == TGR_OK) {
        edge_list edges = {network->directed, 0, ends, ends + room, x + 2 * n};
        status = tgr_mixing_entries(mixing, list_edge, &edges, error);
        tgr_report_drawing(report, "graph", "The graph. An edge with more weight is thicker.",
                           &(tgr_drawing){.node_count = n,
                                          .x = x,
                                          .y = x + n,
                                          .names = (const char *const *)network->node_names,
                                          .edge_count = edges.count,
                                          .from = edges.from,
                                          .to = edges.to,
                                          .weights = edges.weights,
                                          .directed = edges.directed});
    }
    free(x);
    free(ends);
    return status;
}

/* A large network shows only the two eigenvalues that p and c come from. */
static tgr_status add_spectrum(tgr_report *report, const tgr_mixing *mixing, tgr_error *error) {
    size_t n = (size_t)mixing->nodes, count = n <= TGR_MOST_EIGENVALUES ? n : 0;
    double *rank = tgr_zeros(2 * count, sizeof(double));
    if (!rank)
        return tgr_no_memory(error);
    tgr_status status = count ? tgr_mixing_eigenvalues(mixing, rank + count, error) : TGR_OK;
    for (size_t k = 0; k < count; k++)
        rank[k] = (double)k + 1;
    const tgr_series series[] = {{.label = count ? "eigenvalues" : NULL,
                                  .count = count,
                                  .x = rank,
                                  .y = rank + count,
                                  .mark = n <= 100 ? TGR_MARK_POINTS : TGR_MARK_LINE},
                                 {.label = "λ₂ and λₙ",
                                  .count = n > 1 ? 2 : 0,
                                  .x = (double[]){2, (double)n},
                                  .y = (double[]){1 - mixing->gap, mixing->lambda_n},
                                  .mark = TGR_MARK_POINTS}};
    const tgr_reference limits[] = {{"the limit of D², −1/3", -1.0 / 3, false},
                                    {"the limit of gradient tracking, −1", -1, false}};
    tgr_report_plot(
        report, "spectrum",
        count ? "The eigenvalues of W. The second or the last sets p, and the last sets c."
              : "The two eigenvalues of W that set p and c. The others are too many to find.",
        &(tgr_plot){.x = {.label = "k", .whole = true},
                    .y = {.label = "eigenvalue k of W"},
                    .series = series,
                    .series_count = TGR_LENGTH(series),
                    .references = limits,
                    .reference_count = TGR_LENGTH(limits)});
    free(rank);
    return status;
}

static void add_contraction(tgr_report *report, double p) {
    double t[CONTRACTION_POINTS], norm[CONTRACTION_POINTS], tau = tgr_tau(p);
    size_t count = (size_t)fmin(tau + 1, CONTRACTION_POINTS);
    for (size_t k = 0; k < count; k++) { /* closer together at the start, where the rise is steep */
        t[k] = fmax((double)k, round(tau * pow((double)k / (double)(count - 1), 2)));
        norm[k] = tgr_contraction_norm(p, t[k]);
    }
    const tgr_reference marks[] = {{"½", 0.5, false}, {"the exact τ", tgr_tau_exact(p), true}};
    tgr_report_plot(
        report, "contraction",
        "How far the nodes' disagreement can grow under gradient tracking in t "
        "iterations, up to the paper's τ.",
        &(tgr_plot){.x = {.label = "iterations t", .whole = true},
                    .y = {.label = "‖Jᵗ‖", .log = p < 1},
                    .series = &(tgr_series){.label = "‖Jᵗ‖", .count = count, .x = t, .y = norm},
                    .series_count = 1,
                    .references = marks,
                    .reference_count = TGR_LENGTH(marks)});
}

static tgr_status fill_report(tgr_report *report, const tgr_mixing *mixing, const tgr_notes *notes,
                              tgr_error *error) {
    tgr_analysis analysis;
    TGR_TRY(tgr_mixing_analyse(mixing, &analysis, error));
    tgr_report_heading(report, "%s", tgr_network_name(mixing->details->network));
    add_facts(report, mixing, &analysis);
    for (size_t k = 0; k < notes->count; k++)
        tgr_report_paragraph(report, "%s", notes->items[k]);
    bool covered = mixing->symmetric && !mixing->changing;
    if (mixing->p == 0)
        tgr_report_notice(
            report, "With p = 0 the nodes never come to agree, so nothing can be trained here.");
    else if (!covered)
        tgr_report_paragraph(report,
                             "The theorems need a fixed, undirected network. Here p and c are "
                             "those of such a network that mixes as fast.");
    TGR_TRY(add_graph(report, mixing, error));
    if (covered)
        TGR_TRY(add_spectrum(report, mixing, error));
    if (covered && mixing->p > 0)
        add_contraction(report, mixing->p);
    return TGR_OK;
}

static tgr_status write_files(tgr_folder *folder, const tgr_mixing *mixing, const tgr_notes *notes,
                              const char *command, tgr_error *error) {
    const char *drafts = NULL;
    TGR_TRY(tgr_folder_begin(folder, &drafts, error));
    TGR_TRY(tgr_write_weights(mixing, drafts, "weights.mtx", error));
    tgr_report *report = tgr_report_new("Network", command);
    tgr_status status = fill_report(report, mixing, notes, error);
    if (status == TGR_OK)
        return tgr_report_finish(report, drafts, error);
    tgr_report_discard(report);
    return status;
}

tgr_status tgr_network_save(tgr_network *network, const tgr_options *options, const char *folder,
                            const char *command, tgr_error *error) {
    tgr_notes *notes = tgr_notes_new();
    tgr_mixing *mixing = NULL;
    tgr_folder *claimed = NULL;
    tgr_status status =
        !notes ? tgr_no_memory(error) : tgr_network_weigh(network, options, notes, &mixing, error);
    if (status == TGR_OK) {
        tgr_folder_use use = {.kind = TGR_BY_NETWORK,
                              .inputs = &mixing->details->network->files,
                              .overwrite = tgr_settings_of(options)->overwrite};
        status = tgr_folder_claim(folder, &use, &claimed, error);
    }
    if (status == TGR_OK)
        status =
            tgr_folder_finish(claimed, write_files(claimed, mixing, notes, command, error), error);
    tgr_folder_release(claimed);
    tgr_mixing_free(mixing);
    tgr_notes_free(notes);
    return status;
}
