/* Vector operations as a graph in which each value is made once, from earlier values. */
#ifndef TGR_METHOD_DATAFLOW_H
#define TGR_METHOD_DATAFLOW_H

#include "method/scalar.h"

typedef struct {
    tgr_op op;             /* without operands; its coefficients index the pool of scalars */
    int in[TGR_MAX_TERMS]; /* the values that it reads */
    int level;             /* exchanges before it */
    int line;
    tgr_wire wire;
} tgr_value;

/* The first `input_count` values are given, and have no operation. */
typedef struct {
    tgr_value *values;
    int *outputs;
    int count, input_count, output_count;
} tgr_dataflow;

/* A graph that has only its inputs so far, and room for its outputs. */
tgr_dataflow tgr_dataflow_new(tgr_job *job, int input_count, int output_count);

int tgr_dataflow_add(tgr_job *job, tgr_dataflow *graph, tgr_value value);

/* Whether a value's operand k is read from the neighbours. */
static inline bool tgr_value_sends(const tgr_value *value, int k) {
    return value->op.kind == TGR_OP_MIX && k == 0;
}

int tgr_dataflow_last_level(const tgr_dataflow *graph);

/* Sets `needed` for every value from which one that has it set is made. */
void tgr_dataflow_mark(const tgr_dataflow *graph, bool *needed);

/* Appends to `to` what it takes to make the values `wanted` of `from`, and writes their new indices
 * to `made`. The values `given` of `from` already exist in `to`, as `known`; NULL stands for
 * 0, 1, 2, ... in either list. */
typedef struct {
    const int *given, *known, *wanted;
    int given_count, wanted_count;
    int *made;
} tgr_transplant;
void tgr_dataflow_append(tgr_job *job, tgr_dataflow *to, const tgr_dataflow *from,
                         tgr_transplant part);

/* The part of a graph that leads from `inputs` to `outputs`, without dead code. With NULL, `inputs`
 * are its first values. */
tgr_dataflow tgr_dataflow_slice(tgr_job *job, const tgr_dataflow *graph, const int *inputs,
                                int input_count, const int *outputs, int output_count);

/* Works out how each value travels, given how the inputs do. */
void tgr_dataflow_find_wires(tgr_dataflow *graph);

/* Fixes the arithmetic, in few operations, and gives each operation its level. */
void tgr_dataflow_optimize(tgr_scalars *scalars, tgr_dataflow *graph);

#endif
