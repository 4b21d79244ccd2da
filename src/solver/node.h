/* The fields of a tgr_node. */
#ifndef TGR_SOLVER_NODE_H
#define TGR_SOLVER_NODE_H

#include "exchange/compress.h"
#include "method/method.h"
#include "network/mixing.h"
#include "trackgrad/node.h"

struct tgr_node {
    tgr_node_spec spec;
    uint64_t seed;
    tgr_precision precision;
    tgr_method *method;
    tgr_setting setting; /* its `parameters` are those of `options` */
    tgr_options *options;
    tgr_plan *plan;
    tgr_mixing *mixing;
    tgr_compressor compressor;
    tgr_notes *notes;
};

/* The engine's programs that make one public program; the second may be NULL. */
typedef struct {
    const tgr_program *first, *second;
} tgr_program_pair;

tgr_program_pair tgr_node_programs(const tgr_node *node, int32_t program);

/* On a complete graph the engine mixes by the mean. Two nodes do better to swap their vectors. */
static inline bool tgr_node_mixes_by_mean(const tgr_node *node) {
    return node->mixing->uniform > 0 && node->mixing->nodes > 2;
}

#endif
