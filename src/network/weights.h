/* The weights that one rule gives a network. */
#ifndef TGR_NETWORK_WEIGHTS_H
#define TGR_NETWORK_WEIGHTS_H

#include "network/mixing.h"
#include "network/spectrum.h"

/* `lazy` and `self:` are not among these, because they only scale the links of another rule. */
typedef enum {
    TGR_RULE_OWN,   /* the weights that came with the network */
    TGR_RULE_EQUAL, /* on directed networks: a node and its neighbours get equal shares */
    TGR_RULE_METROPOLIS,
    TGR_RULE_MAX_DEGREE,
    TGR_RULE_FASTEST,
    TGR_RULE_BEST,
    TGR_RULE_COUNT
} tgr_rule;

typedef struct {
    double *pull, *push;             /* per link, and the mean over time; as in tgr_link_weights */
    double *frame_pull, *frame_push; /* per entry of the network's frames */
    double uniform;                  /* as in tgr_mixing, in place of all the above */
    double most_given; /* the largest sum of a node's link weights: 1 − the least self-weight */
    int32_t components;
    tgr_spectrum spectrum;
    const char *shortfall; /* why designed weights may not be optimal, or NULL */
} tgr_weights;

void tgr_weights_free(tgr_weights *weights);

/* Fills in most_given, components and spectrum from a symmetric `pull`. */
tgr_status tgr_weights_measure(const struct tgr_network *network, tgr_weights *weights,
                               tgr_error *error);

static inline double tgr_metropolis_weight(int32_t degree, int32_t other_degree) {
    return 1.0 / (1 + (degree > other_degree ? degree : other_degree));
}

#endif
