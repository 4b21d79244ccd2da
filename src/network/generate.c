/* The table of generators, and those that need no random numbers. */
#include "network/generate.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "network/base_graph.h"
#include "network/closed_form.h"

typedef struct request request;

typedef struct {
    const char *name, *arguments;
    tgr_status (*make)(const request *, tgr_network *, tgr_error *);
    tgr_draw *draw;
    bool wrapped, directed, one_peer;
} generator;

struct request {
    const generator *kind;
    int32_t nodes, rows; /* one row, unless the spec is RxC */
    double parameter;
    uint64_t seed;
};

/* Turns `edges` into the network's graph, and releases them. */
static tgr_status adopt(const request *asked, tgr_edges *edges, const size_t *frame_end,
                        int32_t frames, tgr_network *network, tgr_error *error) {
    tgr_status status = tgr_edges_check(edges, error);
    if (status == TGR_OK)
        status = tgr_network_set_edges(network, asked->nodes, edges->ends, frame_end, frames,
                                       asked->kind->directed, error);
    free(edges->ends);
    return status;
}

static tgr_status make_lattice(const request *asked, tgr_network *network, tgr_error *error) {
    int32_t n = asked->nodes, rows = asked->rows, columns = n / rows;
    bool wrapped = asked->kind->wrapped;
    tgr_edges edges = {0};
    for (int32_t i = 0; i < n; i++) {
        int32_t column = i % columns;
        if (wrapped || column + 1 < columns)
            tgr_edges_add(&edges, i, i - column + (column + 1) % columns);
        if (rows > 1 && (wrapped || i + columns < n))
            tgr_edges_add(&edges, i, (i + columns) % n);
    }
    network->unit = tgr_lattice_spectrum(rows, columns, wrapped);
    network->edges_alike = wrapped && (rows == 1 || rows == columns);
    network->grid_rows = wrapped ? 0 : rows;
    return adopt(asked, &edges, &edges.count, 1, network, error);
}

static tgr_status make_star(const request *asked, tgr_network *network, tgr_error *error) {
    tgr_edges edges = {0};
    for (int32_t i = 1; i < asked->nodes; i++)
        tgr_edges_add(&edges, 0, i);
    network->edges_alike = true;
    network->unit = (tgr_spectrum){asked->nodes > 2 ? 1 : 2, asked->nodes, false};
    return adopt(asked, &edges, &edges.count, 1, network, error);
}

static tgr_status make_complete(const request *asked, tgr_network *network, tgr_error *error) {
    network->graph.nodes = asked->nodes;
    network->unit = (tgr_spectrum){asked->nodes, asked->nodes, false};
    return asked->nodes > 1 ? TGR_OK : tgr_graph_complete(1, &network->graph, error);
}

/* The number of powers of two below n. */
static int32_t powers_below(int32_t n) {
    int32_t count = 0;
    while (1 << count < n)
        count++;
    return count;
}

static tgr_status make_hypercube(const request *asked, tgr_network *network, tgr_error *error) {
    int32_t n = asked->nodes, dimensions = powers_below(n);
    if (1 << dimensions != n)
        return tgr_fail(error, TGR_INVALID, "N counts nodes, and must be a power of two");
    TGR_TRY(tgr_check_size(n, 0.5 * n * dimensions, error));
    tgr_edges edges = {0};
    for (int32_t i = 0; i < n; i++)
        for (int32_t bit = 1; bit < n; bit *= 2)
            if (!(i & bit))
                tgr_edges_add(&edges, i, i | bit);
    network->edges_alike = true;
    network->unit = (tgr_spectrum){2, 2.0 * dimensions, false};
    return adopt(asked, &edges, &edges.count, 1, network, error);
}

/* Node i links to i + 1, i + 2, i + 4, ...: all at once, or to one peer in each iteration. */
static tgr_status make_exponential(const request *asked, tgr_network *network, tgr_error *error) {
    int32_t n = asked->nodes, hops = TGR_MAX(powers_below(n), 1);
    TGR_TRY(tgr_check_size(n, (double)n * hops, error));
    tgr_edges edges = {0};
    size_t frame_end[32];
    for (int32_t hop = 0; hop < hops; hop++) {
        for (int32_t i = 0; i < n; i++)
            tgr_edges_add(&edges, i, (i + (1 << hop)) % n);
        frame_end[hop] = edges.count;
    }
    int32_t frames = asked->kind->one_peer ? hops : 1;
    TGR_TRY(adopt(asked, &edges, frame_end + hops - frames, frames, network, error));
    network->unit = tgr_circulant_spectrum(&network->graph);
    return TGR_OK;
}

/* W = (1 − α) ring + α 11ᵀ/n */
static tgr_status make_interpolated(const request *asked, tgr_network *network, tgr_error *error) {
    int32_t n = asked->nodes;
    double alpha = asked->parameter;
    if (n < 3 || alpha < 0 || alpha > 1)
        return tgr_fail(error, TGR_INVALID, "N must be at least 3, and ALPHA from 0 to 1");
    if (alpha == 0)
        return make_lattice(asked, network, error);
    const tgr_graph *graph = &network->graph;
    TGR_TRY(tgr_graph_complete(n, &network->graph, error));
    network->own_weights = tgr_zeros(tgr_graph_links(graph), sizeof(double));
    if (!network->own_weights)
        return tgr_no_memory(error);
    for (int32_t i = 0; i < n; i++)
        for (size_t k = graph->first[i]; k < graph->first[i + 1]; k++) {
            int32_t apart = abs(graph->neighbour[k] - i);
            bool on_ring = apart == 1 || apart == n - 1;
            network->own_weights[k] = alpha / n + (on_ring ? (1 - alpha) / 3 : 0);
        }
    return TGR_OK;
}

static tgr_status make_base(const request *asked, tgr_network *network, tgr_error *error) {
    if (asked->parameter < 1 || asked->parameter != floor(asked->parameter))
        return tgr_fail(error, TGR_INVALID,
                        "K is the most neighbours in an iteration, a whole number from 1");
    return tgr_make_base_graph(asked->nodes, (int32_t)fmin(asked->parameter, asked->nodes), network,
                               error);
}

/* Draws until the graph is connected, within a bound on the work. */
static tgr_status make_random(const request *asked, tgr_network *network, tgr_error *error) {
    int draws = 0;
    int32_t components = 0;
    for (double work = 0; draws < 200 && work < 5e6; draws++) {
        tgr_random stream = tgr_random_stream(asked->seed, TGR_RANDOM_GRAPH, 0, (uint64_t)draws, 0);
        tgr_edges edges = {0};
        TGR_TRY(asked->kind->draw(asked->nodes, asked->parameter, &stream, &edges, error));
        work += asked->nodes + (double)edges.count;
        tgr_graph_free(&network->graph);
        TGR_TRY(adopt(asked, &edges, &edges.count, 1, network, error));
        TGR_TRY(tgr_graph_components(&network->graph, NULL, &components, error));
        if (components == 1)
            return TGR_OK;
    }
    return tgr_fail(error, TGR_INVALID,
                    "none of %d random draws was connected; the last had %d components. Raise %s",
                    draws, components, strchr(asked->kind->arguments, ',') + 1);
}

static const generator generators[] = {
    {"ring", "N", make_lattice, .wrapped = true},
    {"path", "N", .make = make_lattice},
    {"star", "N", .make = make_star},
    {"complete", "N", .make = make_complete},
    {"grid", "RxC", .make = make_lattice},
    {"torus", "RxC", make_lattice, .wrapped = true},
    {"hypercube", "N", .make = make_hypercube},
    {"exponential", "N", .make = make_exponential},
    {"erdos-renyi", "N,Q", make_random, .draw = tgr_draw_erdos_renyi},
    {"regular", "N,K", make_random, .draw = tgr_draw_regular},
    {"geometric", "N,R", make_random, .draw = tgr_draw_geometric},
    {"interpolated", "N,ALPHA", make_interpolated, .wrapped = true},
    {"directed-ring", "N", make_lattice, .wrapped = true, .directed = true},
    {"directed-exponential", "N", make_exponential, .directed = true},
    {"directed-random", "N,K", make_random, tgr_draw_directed, .directed = true},
    {"one-peer", "N", make_exponential, .directed = true, .one_peer = true},
    {"base", "N,K", .make = make_base},
};

static const generator *find_generator(const char *spec) {
    for (size_t k = 0; k < TGR_LENGTH(generators); k++)
        if (tgr_after_name(spec, generators[k].name))
            return &generators[k];
    return NULL;
}

const char *tgr_default_generator(size_t nodes) {
    enum { LARGEST_RING = 16 }; /* a ring of n nodes mixes in about n² iterations */
    return nodes <= LARGEST_RING ? "ring" : "exponential";
}

bool tgr_is_generator(const char *spec) {
    return find_generator(spec);
}

void tgr_list_generators(char *text, size_t size) {
    *text = '\0';
    for (size_t k = 0; k < TGR_LENGTH(generators); k++)
        tgr_append(text, size, ", ", "%s:%s", generators[k].name, generators[k].arguments);
}

static tgr_status parse(const char *spec, request *asked, tgr_error *error) {
    const generator *kind = asked->kind;
    char first[64], separator = kind->arguments[1];
    int length = tgr_format(first, sizeof first, "%s", tgr_after_name(spec, kind->name));
    char *second = separator ? strpbrk(first, separator == 'x' ? "xX" : ",") : NULL;
    if (second)
        *second++ = '\0';
    double count = 0, columns = 1;
    bool valid = length < (int)sizeof first && tgr_parse_real(first, &count);
    if (separator)
        valid = valid && second &&
                tgr_parse_real(second, separator == 'x' ? &columns : &asked->parameter);
    if (!valid || count < 1 || count != floor(count) || columns < 1 || columns != floor(columns))
        return tgr_fail(error, TGR_INVALID, "write %s:%s, where %s from 1", kind->name,
                        kind->arguments,
                        separator == 'x' ? "R and C are whole numbers" : "N is a whole number");
    TGR_TRY(tgr_check_size(count * columns, 0, error));
    asked->nodes = (int32_t)(count * columns);
    asked->rows = separator == 'x' ? (int32_t)count : 1;
    return TGR_OK;
}

tgr_status tgr_generate(const char *spec, uint64_t seed, tgr_network **network, tgr_error *error) {
    request asked = {.kind = find_generator(spec), .seed = seed};
    tgr_network *made = tgr_network_new(spec);
    if (!made)
        return tgr_no_memory(error);
    tgr_error cause;
    tgr_status status = parse(spec, &asked, &cause);
    if (status == TGR_OK)
        status = asked.kind->make(&asked, made, &cause);
    if (status != TGR_OK)
        tgr_set_error(error, status, "%s: %s", spec, cause.message);
    return tgr_network_finish(status, made, network);
}
