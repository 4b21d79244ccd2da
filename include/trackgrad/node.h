/* One node's part in a method, for a program that keeps the vectors and sends the messages itself,
 * such as trackgrad.torch.Optimizer. The library plans the method and supplies all its numbers: the
 * coefficients, the weights of the links and the random draws. Nothing here communicates. */
#ifndef TRACKGRAD_NODE_H
#define TRACKGRAD_NODE_H

#include "trackgrad/options.h"

typedef struct tgr_node tgr_node;
struct tgr_network;

typedef struct {
    int32_t node;     /* its number in the network */
    size_t dimension; /* of x */

    /* The numbers of these names in the method language, which a run would find from its data. All
     * nodes give the same. A method that needs a curvature is refused if L is 0. */
    double L, L_max, mu, epoch;
} tgr_node_spec;

/* Plans the option `method` for a network. It also reads the options `param`, `compress`, `l1`,
 * `weights`, `drop`, `seed`, `precision` and `unchecked`, and refuses `absent`. */
TGR_API tgr_status tgr_node_new(const tgr_node_spec *spec, struct tgr_network *network,
                                const tgr_options *options, tgr_node **node, tgr_error *error);
TGR_API void tgr_node_free(tgr_node *node);

/* The plan, as a JSON object for tgr_text_free:
 *
 *   method, parameters   the method's name, and an object with the values of its parameters
 *   state                the names of the vectors that last from one iteration to the next; x first
 *   programs             a list of {inputs, operations, outputs, coefficients}
 *   compressor           null, or {kind, amount}: "quantize" and bits, "top-k" or "random-k" and K
 *   degree               its neighbours in any iteration, and so the most links in one
 *   changing             whether the links depend on the iteration
 *   uniform              if positive, W = (1 − uniform) I + uniform 11ᵀ/n, and there are no links
 *   network_hash         text that differs between networks that mix differently
 *   notes                sentences for the user
 *
 * Program 0 is the start, whose one input is x, and the others are iterations, whose inputs are the
 * state. A program's values are vectors, numbered from 0: first the inputs, and then the result of
 * each operation. `outputs` lists the values that are the next state, and `coefficients` counts the
 * program's coefficients. An operation has `in`, a list of values, `coefficients`, a list of
 * indices, `stepped`, whether one of those depends on the step, and a `kind`:
 *
 *   combine                 Σ coefficient × value
 *   fill                    the coefficient, in every coordinate
 *   apply                   `function` by coordinate, named as in the language. "where" gives its
 *                           first value where the second is positive, and otherwise 0
 *   dot, node, degree       that number of the language, in every coordinate
 *   pull, difference, push  R, D or C of the first value, plus the second if there is one. W is R.
 *                           If `compressed`, the first is a result of compress
 *   mean                    the same with the mean over all nodes
 *   gradient                at the value; over all rows if `exact`
 *   prox                    shrinks the value towards 0 by l1 × the coefficient, or by l1 × the
 *                           second value if there is one
 *   compress, noise         see the functions below, which take its `sample` */
TGR_API tgr_status tgr_node_describe(const tgr_node *node, char **json, tgr_error *error);

/* The program that an iteration runs. Iteration 0 is the start. */
TGR_API int32_t tgr_node_program(const tgr_node *node, int64_t iteration, double step);

/* Fills `values` with the coefficients of a program of the plan. */
TGR_API void tgr_node_coefficients(const tgr_node *node, int32_t program, int64_t iteration,
                                   double step, double *values);

/* A node mixes v as  s v + Σ_links weight × (the neighbour's v − v). For pull, s is 1, for
 * difference 0, and for push what tgr_node_links gives. */
typedef struct {
    int32_t neighbour;
    bool hears, tells; /* whether a message comes from the neighbour, and goes to it */
    double pull, push; /* the weights of what comes; difference takes the first */
} tgr_node_link;

/* Fills `links` with those that carry a message in an iteration, and returns their count. */
TGR_API size_t tgr_node_links(tgr_node *node, int64_t iteration, tgr_node_link *links,
                              double *push_self);

/* out = Q(row), for a plan that has a compressor. Rows have the precision of the options. */
TGR_API tgr_status tgr_node_compress(const tgr_node *node, int64_t iteration, int32_t sample,
                                     const void *row, void *out, tgr_error *error);

/* Fills a row with the node's randn(). */
TGR_API void tgr_node_noise(const tgr_node *node, int64_t iteration, int32_t sample, void *out);

#endif
