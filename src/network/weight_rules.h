/* The rules that turn a network into a mixing matrix. */
#ifndef TGR_NETWORK_WEIGHT_RULES_H
#define TGR_NETWORK_WEIGHT_RULES_H

#include "network/network.h"

/* What the option `weights` asks for on a network. */
typedef struct {
    tgr_rule rule;
    double scale;       /* multiplies every link's weight */
    double self_weight; /* if not NaN, the scale must instead give this least self-weight */
    const char *name;
} tgr_weight_choice;

/* Whether a value of the option `weights` is a rule's name. If not, it is a file's. */
bool tgr_is_weight_rule(const char *text);
tgr_status tgr_weights_choose(const tgr_network *network, const char *text,
                              tgr_weight_choice *choice, tgr_error *error);

/* A rule's weights, which are worked out once and then belong to the network. Thread-safe. */
tgr_status tgr_weights_of(tgr_network *network, tgr_rule rule, const tgr_weights **weights,
                          tgr_error *error);

#endif
