/* Builds, cuts and joins graphs of vector operations. */
#include "method/dataflow.h"

#include "base/memory.h"

int tgr_dataflow_add(tgr_job *job, tgr_dataflow *graph, tgr_value value) {
    graph->values = tgr_job_grow(job, graph->values, graph->count, sizeof value);
    graph->values[graph->count] = value;
    return graph->count++;
}

tgr_dataflow tgr_dataflow_new(tgr_job *job, int input_count, int output_count) {
    tgr_dataflow graph = {.input_count = input_count,
                          .output_count = output_count,
                          .outputs = tgr_job_integers(job, output_count, 0)};
    for (int k = 0; k < input_count; k++)
        tgr_dataflow_add(job, &graph, (tgr_value){.wire = TGR_WIRE_DENSE});
    return graph;
}

int tgr_dataflow_last_level(const tgr_dataflow *graph) {
    int last = 0;
    for (int v = 0; v < graph->count; v++)
        last = TGR_MAX(last, graph->values[v].level);
    return last;
}

/* The same as tgr_dataflow_mark, but it stops at values that have a `place`. */
static void mark_until(const tgr_dataflow *graph, const int *place, bool *needed) {
    for (int v = graph->count - 1; v >= 0; v--)
        if (needed[v] && (!place || place[v] < 0))
            for (int k = 0; k < graph->values[v].op.count; k++)
                needed[graph->values[v].in[k]] = true;
}

void tgr_dataflow_mark(const tgr_dataflow *graph, bool *needed) {
    mark_until(graph, NULL, needed);
}

void tgr_dataflow_append(tgr_job *job, tgr_dataflow *to, const tgr_dataflow *from,
                         tgr_transplant part) {
    int *place = tgr_job_integers(job, from->count, -1);
    bool *needed = tgr_job_scratch(job, from->count, sizeof *needed);
    for (int k = 0; k < part.given_count; k++)
        place[part.given ? part.given[k] : k] = part.known ? part.known[k] : k;
    for (int k = 0; k < part.wanted_count; k++)
        needed[part.wanted[k]] = true;
    mark_until(from, place, needed);

    for (int v = 0; v < from->count; v++) {
        if (!needed[v] || place[v] >= 0)
            continue;
        tgr_value value = from->values[v];
        for (int k = 0; k < value.op.count; k++)
            value.in[k] = place[value.in[k]];
        place[v] = tgr_dataflow_add(job, to, value);
    }
    for (int k = 0; k < part.wanted_count; k++)
        part.made[k] = place[part.wanted[k]];
}

tgr_dataflow tgr_dataflow_slice(tgr_job *job, const tgr_dataflow *graph, const int *inputs,
                                int input_count, const int *outputs, int output_count) {
    tgr_dataflow slice = tgr_dataflow_new(job, input_count, output_count);
    for (int k = 0; k < input_count; k++)
        slice.values[k].wire = graph->values[inputs ? inputs[k] : k].wire;
    tgr_dataflow_append(job, &slice, graph,
                        (tgr_transplant){.given = inputs,
                                         .given_count = input_count,
                                         .wanted = outputs,
                                         .wanted_count = output_count,
                                         .made = slice.outputs});
    return slice;
}

void tgr_dataflow_find_wires(tgr_dataflow *graph) {
    for (int v = graph->input_count; v < graph->count; v++) {
        tgr_value *value = &graph->values[v];
        /* The operations that are not named here treat every coordinate alike. */
        bool uniform = value->op.kind != TGR_OP_GRADIENT && value->op.kind != TGR_OP_NOISE &&
                       !value->op.whole_rows;
        for (int k = 0; k < value->op.count; k++)
            uniform &= graph->values[value->in[k]].wire == TGR_WIRE_SCALAR;
        uniform |= value->op.numbers || value->op.kind == TGR_OP_SPREAD;
        if (value->op.kind == TGR_OP_COMPRESS)
            value->wire = TGR_WIRE_COMPRESSED;
        else
            value->wire = uniform ? TGR_WIRE_SCALAR : TGR_WIRE_DENSE;
    }
}
