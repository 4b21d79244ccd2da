/* Networks: who talks to whom, with which weights, and how fast that mixes. */
#ifndef TRACKGRAD_NETWORK_H
#define TRACKGRAD_NETWORK_H

#include "trackgrad/options.h"

/* A network never changes once made, so threads and runs may share it. It remembers its spectra
 * and optimised weights. Nodes are numbered from 0. Wherever a call here takes `options`, NULL
 * stands for the defaults. */
typedef struct tgr_network tgr_network;

/* Makes a network from a generator such as "ring:16", or reads it from a file. Uses the options
 * `seed` and `directed`. */
TGR_API tgr_status tgr_network_open(const char *spec, const tgr_options *options,
                                    tgr_network **network, tgr_error *error);

/* The generator that a run uses for this many nodes if it is given no network: "ring" or
 * "exponential". */
TGR_API const char *tgr_default_generator(size_t nodes);

/* Makes a network of `nodes` nodes from `count` edges. Edge e joins ends[2e] and ends[2e + 1]; if
 * `directed`, the first sends to the second. Duplicates and self-loops are dropped. `names` is NULL
 * or has one name per node. Everything is copied. */
TGR_API tgr_status tgr_network_from_edges(int32_t nodes, size_t count, const int32_t *ends,
                                          bool directed, const char *const *names,
                                          tgr_network **network, tgr_error *error);

/* Makes a network from a nodes × nodes mixing matrix, stored row after row. It must be symmetric,
 * doubly stochastic and non-negative; rounded entries are repaired on the diagonal, with a note.
 * The weight rules `auto`, `lazy` and `self:` then start from this matrix. */
TGR_API tgr_status tgr_network_from_dense(int32_t nodes, const double *matrix,
                                          tgr_network **network, tgr_error *error);

/* The same from `count` entries, both triangles and the diagonal included. Repeats add up. */
TGR_API tgr_status tgr_network_from_sparse(int32_t nodes, size_t count, const int32_t *rows,
                                           const int32_t *columns, const double *values,
                                           tgr_network **network, tgr_error *error);

/* Makes a network that mixes by each of `count` others in turn, from the first iteration on and
 * then round again. They must be fixed and undirected, with the same number of nodes. Each keeps
 * its own matrix, or else has Metropolis weights, and need not be connected. Everything is copied.
 */
TGR_API tgr_status tgr_network_from_sequence(size_t count, tgr_network *const *members,
                                             tgr_network **network, tgr_error *error);

/* Takes one more reference, and returns `network`. */
TGR_API tgr_network *tgr_network_retain(tgr_network *network);

/* Gives up one reference. Accepts NULL. */
TGR_API void tgr_network_free(tgr_network *network);

TGR_API int32_t tgr_network_nodes(const tgr_network *network);

/* The generator or file that the network came from; else "edges", "matrix" or "sequence". */
TGR_API const char *tgr_network_name(const tgr_network *network);

/* A node's name in UTF-8, or NULL if nodes have only their numbers. */
TGR_API const char *tgr_network_node_name(const tgr_network *network, int32_t node);

/* Whether some links are one-way. */
TGR_API bool tgr_network_directed(const tgr_network *network);

/* The number of edges, or of one-way links if the network is directed. For a network that changes:
 * of all that ever exist. */
TGR_API int64_t tgr_network_edge_count(const tgr_network *network);

/* Writes the first `capacity` edges to `ends`, two numbers each: lower node first, or sender first
 * if the network is directed. */
TGR_API void tgr_network_edges(const tgr_network *network, size_t capacity, int32_t *ends);

/* The four calls below describe the mixing matrix W that the options `weights`, `drop` and `absent`
 * give. If W changes, that is its mean; on a directed network, the row-stochastic matrix. */

/* Describes W as a JSON object for tgr_text_free; docs/networks.md lists the keys. A disconnected
 * network is described too, with p = 0. */
TGR_API tgr_status tgr_network_analyse(tgr_network *network, const tgr_options *options,
                                       char **json, tgr_error *error);

/* The entries of W, row after row, the diagonal included. Sets `*count` to their number and writes
 * the first `capacity`, so a call with capacity 0 tells how much room is needed. */
TGR_API tgr_status tgr_network_weights(tgr_network *network, const tgr_options *options,
                                       size_t capacity, int32_t *rows, int32_t *columns,
                                       double *values, size_t *count, tgr_error *error);

/* Writes W in MatrixMarket format to folder/name, or to the path `name` if `folder` is NULL. The
 * option `weights` reads a symmetric W back. */
TGR_API tgr_status tgr_network_write_weights(tgr_network *network, const tgr_options *options,
                                             const char *folder, const char *name,
                                             tgr_error *error);

enum { TGR_MOST_EIGENVALUES = 3000 };

/* Writes all eigenvalues of a symmetric W to `values`, one per node and largest first. Refuses
 * networks of more than TGR_MOST_EIGENVALUES nodes. */
TGR_API tgr_status tgr_network_eigenvalues(tgr_network *network, const tgr_options *options,
                                           double *values, tgr_error *error);

/* ‖Jᵗ‖ = (1 − p)^(t/2) (t + √(t² + 4))/2, where J = [[W̃, 0], [−W̃, W̃]] and W̃ = W − 11ᵀ/n carries
 * the disagreement of gradient tracking from one iteration to the next. */
TGR_API double tgr_contraction_norm(double p, double t);

/* The paper's τ = ⌈(2/p) ln((50/p)(1 + ln(1/p)))⌉, for which ‖J^τ‖ ≤ ½. Infinite if p = 0. */
TGR_API double tgr_tau(double p);

/* The least whole t with ‖Jᵗ‖ ≤ ½. Infinite if p = 0. */
TGR_API double tgr_tau_exact(double p);

#endif
