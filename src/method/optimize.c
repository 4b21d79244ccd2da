/* Folds a graph into few operations, and places each between two exchanges. Sums keep the order
 * in which they were written, so an author controls their rounding. */
#include "base/memory.h"
#include "method/dataflow.h"

typedef struct {
    tgr_scalars *scalars;
    tgr_value *values;
    int input_count;
    int *readers;
} folder;

/* The value behind a term, if it is of this kind and nothing else reads it. */
static const tgr_value *sole(const folder *f, const tgr_value *sum, int k, tgr_op_kind kind) {
    int v = sum->in[k];
    return v >= f->input_count && f->readers[v] == 1 && f->values[v].op.kind == kind ? &f->values[v]
                                                                                     : NULL;
}

static int times(const folder *f, const tgr_value *sum, int k, int coefficient) {
    return tgr_scalar_call(f->scalars, sum->line, TGR_FN_MULTIPLY, sum->op.coefficient[k],
                           coefficient);
}

/* a (b v) becomes (a b) v. */
static void absorb_factors(const folder *f, tgr_value *sum) {
    for (int k = 0; k < sum->op.count; k++) {
        const tgr_value *term = sole(f, sum, k, TGR_OP_COMBINE);
        if (term && term->op.count == 1) {
            sum->op.coefficient[k] = times(f, sum, k, term->op.coefficient[0]);
            sum->in[k] = term->in[0];
        }
    }
}

/* mix(u) + v becomes one operation. */
static bool absorb_mix(const folder *f, tgr_value *sum, int k) {
    const tgr_value *mix = sole(f, sum, k, TGR_OP_MIX);
    if (!mix || mix->op.count != 1 || !tgr_scalar_is(f->scalars, sum->op.coefficient[0], 1) ||
        !tgr_scalar_is(f->scalars, sum->op.coefficient[1], 1))
        return false;
    sum->in[1] = sum->in[1 - k];
    sum->in[0] = mix->in[0];
    sum->op = mix->op;
    sum->op.count = 2;
    return true;
}

/* v ± (a + b) becomes ±a ± b + v. Not across an exchange, which both a and b would then cross. */
static bool absorb_sum(const folder *f, tgr_value *sum, int k) {
    const tgr_value *inner = sole(f, sum, k, TGR_OP_COMBINE);
    int sign = sum->op.coefficient[k];
    if (!inner || inner->op.count == TGR_MAX_TERMS || inner->level < sum->level ||
        !(tgr_scalar_is(f->scalars, sign, 1) || tgr_scalar_is(f->scalars, sign, -1)))
        return false;
    tgr_value longer = *inner;
    for (int j = 0; j < inner->op.count; j++)
        longer.op.coefficient[j] = times(f, sum, k, inner->op.coefficient[j]);
    longer.in[longer.op.count] = sum->in[1 - k];
    longer.op.coefficient[longer.op.count++] = sum->op.coefficient[1 - k];
    *sum = longer;
    return true;
}

/* Sums arrive with one or two terms. */
static void fold(tgr_scalars *scalars, tgr_dataflow *graph) {
    folder f = {scalars, graph->values, graph->input_count,
                tgr_job_integers(scalars->job, graph->count, 0)};
    for (int v = 0; v < graph->count; v++)
        for (int k = 0; k < graph->values[v].op.count; k++)
            f.readers[graph->values[v].in[k]]++;
    for (int k = 0; k < graph->output_count; k++)
        f.readers[graph->outputs[k]]++;

    for (int v = graph->input_count; v < graph->count; v++) {
        tgr_value *sum = &graph->values[v];
        if (sum->op.kind != TGR_OP_COMBINE)
            continue;
        absorb_factors(&f, sum);
        if (sum->op.count == 2 && !absorb_mix(&f, sum, 0) && !absorb_mix(&f, sum, 1) &&
            !absorb_sum(&f, sum, 0))
            absorb_sum(&f, sum, 1);
    }
}

/* Each operation comes as early as it can, so independent mixes share an exchange. */
static void level_early(tgr_dataflow *graph) {
    for (int v = graph->input_count; v < graph->count; v++) {
        tgr_value *value = &graph->values[v];
        value->level = 0;
        for (int k = 0; k < value->op.count; k++)
            value->level = TGR_MAX(value->level,
                                   graph->values[value->in[k]].level + tgr_value_sends(value, k));
    }
}

/* Puts an operation off until its result is due, unless more vectors would then have to be stored:
 * in W(x) − step grad(x), only x crosses the exchange. */
static void level_late(tgr_job *job, tgr_dataflow *graph) {
    int last = tgr_dataflow_last_level(graph);
    int *due = tgr_job_integers(job, graph->count, last);
    int *read_until = tgr_job_integers(job, graph->count, 0);
    for (int v = graph->input_count; v < graph->count; v++)
        for (int k = 0; k < graph->values[v].op.count; k++) {
            int *until = &read_until[graph->values[v].in[k]];
            *until = TGR_MAX(*until, graph->values[v].level);
        }
    for (int k = 0; k < graph->output_count; k++)
        read_until[graph->outputs[k]] = last;

    for (int v = graph->count - 1; v >= graph->input_count; v--) {
        tgr_value *value = &graph->values[v];
        int prolonged = 0;
        for (int k = 0; k < value->op.count; k++)
            prolonged += read_until[value->in[k]] < due[v];
        if (value->op.kind != TGR_OP_MIX && prolonged <= 1)
            value->level = due[v];
        for (int k = 0; k < value->op.count; k++) {
            int in = value->in[k];
            due[in] = TGR_MIN(due[in], value->level - tgr_value_sends(value, k));
            read_until[in] = TGR_MAX(read_until[in], value->level);
        }
    }
}

void tgr_dataflow_optimize(tgr_scalars *scalars, tgr_dataflow *graph) {
    level_early(graph);
    fold(scalars, graph);
    *graph = tgr_dataflow_slice(scalars->job, graph, NULL, graph->input_count, graph->outputs,
                                graph->output_count);
    level_late(scalars->job, graph);
}
