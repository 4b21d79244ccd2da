/* A network with weights and faults: all that the engine needs to know about links. */
#ifndef TGR_NETWORK_MIXING_H
#define TGR_NETWORK_MIXING_H

#include "base/notes.h"
#include "trackgrad/options.h"

struct tgr_network;

/* Weights per link. A node mixes as  s_i v_i + Σ_j w_ij (v_j − v_i), so no diagonal is stored. */
typedef struct {
    double *pull;     /* w_ij of the row-stochastic matrix, which is W if that exists; s_i = 1 */
    double *push;     /* w_ij of the column-stochastic matrix; NULL if it is the same matrix */
    double *push_sum; /* per node, s_i of the column-stochastic matrix: its row sum; or NULL */
} tgr_link_weights;

typedef struct {
    int32_t nodes;

    /* Node i's links are first[i] to first[i + 1], by ascending neighbour. A pair that is ever
     * linked, either way, is listed at both ends; a weight of 0 means that nothing arrives. */
    const size_t *first;
    const int32_t *neighbour;
    tgr_link_weights weights; /* their mean over time, if they change */

    /* If positive, W = (1 − uniform) I + uniform 11ᵀ/n, and the lists above are NULL. */
    double uniform;

    bool symmetric, doubly_stochastic; /* in every iteration */
    bool changing;                     /* by design or through faults */
    bool faulty;                       /* links drop or nodes sit out */

    /* Of W. Where W changes or is not symmetric: of a fixed symmetric matrix that mixes as fast. */
    double gap; /* 1 − λ₂ */
    double lambda_n, p, c;

    struct tgr_mixing_details *details; /* see mixing_details.h */
} tgr_mixing;

/* Applies the options `weights`, `drop`, `absent` and `seed` to a network, which it keeps alive.
 * Refuses what cannot be trained on: a disconnected network, or λₙ = −1. The method needs
 * λₙ > `least_eigenvalue` (−1 if it has no such need): `auto` weights turn lazy to meet that, and
 * others are refused with that advice. Remarks for the user go to `notes`. */
tgr_status tgr_mixing_new(struct tgr_network *network, const tgr_options *options,
                          double least_eigenvalue, tgr_notes *notes, tgr_mixing **mixing,
                          tgr_error *error);
void tgr_mixing_free(tgr_mixing *mixing);

/* The weights of one iteration of a changing network, valid until the next call. Allocates
 * nothing, and gives the same answer in every process. */
const tgr_link_weights *tgr_mixing_at(tgr_mixing *mixing, int64_t iteration);

/* Whether a node sits out an iteration. All its links are then down. Thread-safe. */
bool tgr_mixing_absent(const tgr_mixing *mixing, int32_t node, int64_t iteration);

/* How many nodes do not. */
int32_t tgr_mixing_present(const tgr_mixing *mixing, int64_t iteration);

/* How many nodes a node is ever linked to, either way. */
static inline int32_t tgr_mixing_degree(const tgr_mixing *mixing, int32_t node) {
    return mixing->uniform > 0 ? mixing->nodes - 1
                               : (int32_t)(mixing->first[node + 1] - mixing->first[node]);
}

/* The link that `node` lists for `neighbour`. The mixing must have lists, and the two be linked. */
static inline size_t tgr_mixing_link(const tgr_mixing *mixing, int32_t node, int32_t neighbour) {
    size_t link = mixing->first[node];
    while (mixing->neighbour[link] != neighbour)
        link++;
    return link;
}

/* The weight rule that was used, such as "metropolis". */
const char *tgr_mixing_rule(const tgr_mixing *mixing);

/* A hash of the links, weights and their schedule, to notice a changed network. */
uint64_t tgr_mixing_fingerprint(const tgr_mixing *mixing);

#endif
