/* Finds a method's state, and cuts and joins its iterations into the programs of a plan. */
#include "method/planner.h"

#include <string.h>

#include "method/program.h"

enum { MAX_VARIANTS = 1 << TGR_MAX_CONDITIONS };

/* Every graph's outputs are the variables, and so are its inputs, except that `start` has only x
 * as input and the invariant has one more output. */
typedef struct {
    tgr_job *job;
    tgr_lowering *lowering;
    int variables[TGR_MAX_NAMES], variable_count; /* as names, with x first */
    tgr_meaning at_entry[TGR_MAX_NAMES];          /* what names mean as an iteration begins */
    tgr_dataflow start, invariant, iteration[MAX_VARIANTS]; /* one for each set of due conditions */
    int variant_count;
} planner;

static void collect_outputs(planner *p, tgr_dataflow *graph, int line) {
    tgr_lowering *l = p->lowering;
    for (int k = 0; k < p->variable_count; k++)
        graph->outputs[k] = tgr_lower_vector(l, line, l->meanings[p->variables[k]]);
}

/* What `start` leaves behind is a variable, unless it is a constant that stays one. */
static void lower_start(planner *p) {
    tgr_lowering *l = p->lowering;
    const tgr_name *names = l->method->names;
    for (int name = 0; name < l->method->name_count; name++)
        if (names[name].assigned) /* it hides a fact, such as c */
            l->meanings[name].type = TGR_NOTHING;
    l->meanings[TGR_NAME_X] = (tgr_meaning){TGR_VECTOR, 0};
    p->start = tgr_dataflow_new(p->job, 1, l->method->name_count);
    tgr_lower_block(l, l->start, &p->start);

    for (int name = 0; name < l->method->name_count; name++) {
        tgr_meaning meaning = l->meanings[name];
        bool constant = meaning.type == TGR_NUMBER && !l->scalars.items[meaning.index].unknowns;
        if (names[name].assigned && meaning.type != TGR_NOTHING &&
            (names[name].iterated || !constant)) {
            meaning = (tgr_meaning){TGR_VECTOR, p->variable_count};
            p->variables[p->variable_count++] = name;
        }
        p->at_entry[name] = meaning;
    }
    p->start.output_count = p->variable_count;
    collect_outputs(p, &p->start, l->start ? l->start->line : 0);
}

static void lower_iterations(planner *p) {
    tgr_lowering *l = p->lowering;
    /* The number of conditions grows as they are met. */
    for (l->due = 0; l->due < 1U << l->condition_count; l->due++) {
        tgr_dataflow *graph = &p->iteration[p->variant_count++];
        *graph = tgr_dataflow_new(p->job, p->variable_count, p->variable_count);
        memcpy(l->meanings, p->at_entry, sizeof l->meanings);
        tgr_lower_block(l, l->iterate, graph);
        collect_outputs(p, graph, l->iterate->line);
    }
}

/* Without an invariant, x stands in for it. */
static void lower_invariant(planner *p) {
    tgr_lowering *l = p->lowering;
    p->invariant = tgr_dataflow_new(p->job, p->variable_count, p->variable_count + 1);
    memcpy(l->meanings, p->at_entry, sizeof l->meanings);
    tgr_lower_block(l, NULL, &p->invariant);
    collect_outputs(p, &p->invariant, 0);
    if (l->invariant)
        p->invariant.outputs[p->variable_count] =
            tgr_lower_vector(l, l->invariant->line, tgr_lower_expression(l, l->invariant->value));
}

/* Adds to `live` the variables that its outputs are made from. Tells whether there were any. */
static bool spread_liveness(const planner *p, const tgr_dataflow *graph, bool *live, bool *needed) {
    for (int k = 0; k < graph->output_count; k++)
        needed[graph->outputs[k]] |= live[k];
    tgr_dataflow_mark(graph, needed);
    bool grew = false;
    for (int k = 0; k < p->variable_count; k++) {
        grew |= needed[k] && !live[k];
        live[k] |= needed[k];
    }
    return grew;
}

static void keep_live(planner *p, tgr_dataflow *graph, const bool *live) {
    int inputs[TGR_MAX_NAMES], outputs[TGR_MAX_NAMES + 1], input_count = 0, output_count = 0;
    for (int k = 0; k < graph->input_count; k++)
        if (live[k])
            inputs[input_count++] = k;
    for (int k = 0; k < graph->output_count; k++)
        if (live[k])
            outputs[output_count++] = graph->outputs[k];
    *graph = tgr_dataflow_slice(p->job, graph, inputs, input_count, outputs, output_count);
}

/* The state is x, and the variables that x or the invariant will ever be made from. */
static void reduce_to_state(planner *p) {
    bool live[TGR_MAX_NAMES + 1] = {true}, *needed[MAX_VARIANTS];
    live[p->variable_count] = true;
    spread_liveness(p, &p->invariant, live, tgr_job_scratch(p->job, p->invariant.count, 1));
    for (int n = 0; n < p->variant_count; n++)
        needed[n] = tgr_job_scratch(p->job, p->iteration[n].count, sizeof(bool));
    for (bool grew = true; grew;) {
        grew = false;
        for (int n = 0; n < p->variant_count; n++)
            grew |= spread_liveness(p, &p->iteration[n], live, needed[n]);
    }

    keep_live(p, &p->start, live);
    keep_live(p, &p->invariant, live);
    for (int n = 0; n < p->variant_count; n++)
        keep_live(p, &p->iteration[n], live);
    int state_count = 0;
    for (int k = 0; k < p->variable_count; k++)
        if (live[k])
            p->variables[state_count++] = p->variables[k];
    p->variable_count = state_count;
}

static void keep_absent_nodes(planner *p, tgr_dataflow *graph) {
    for (int k = 0; k < p->variable_count; k++) {
        bool on_server = p->lowering->method->names[p->variables[k]].server_line > 0;
        tgr_value keep = {.op = {.kind = TGR_OP_KEEP, .count = 2, .of_present = on_server},
                          .in = {graph->outputs[k], k}};
        if (graph->outputs[k] != k)
            graph->outputs[k] = tgr_dataflow_add(p->job, graph, keep);
    }
}

/* Finds a graph's wires, and clears `uniform` for each variable whose coordinates may differ. */
static bool spread_wires(const planner *p, tgr_dataflow *graph, bool *uniform) {
    for (int k = 0; k < graph->input_count; k++)
        graph->values[k].wire = uniform[k] ? TGR_WIRE_SCALAR : TGR_WIRE_DENSE;
    tgr_dataflow_find_wires(graph);
    bool shrank = false;
    for (int k = 0; k < p->variable_count; k++)
        if (uniform[k] && graph->values[graph->outputs[k]].wire != TGR_WIRE_SCALAR) {
            uniform[k] = false;
            shrank = true;
        }
    return shrank;
}

/* A variable whose coordinates are always equal, such as push-sum's weight, travels as one. */
static void find_wires(planner *p) {
    bool uniform[TGR_MAX_NAMES] = {false};
    for (int k = 1; k < p->variable_count; k++)
        uniform[k] = true;
    spread_wires(p, &p->start, uniform);
    for (bool shrank = true; shrank;) {
        shrank = false;
        for (int n = 0; n < p->variant_count; n++)
            shrank |= spread_wires(p, &p->iteration[n], uniform);
    }
    spread_wires(p, &p->invariant, uniform);
}

/* Lists the values that exist before the first exchange and are needed after it. */
static int find_crossing(tgr_job *job, const tgr_dataflow *graph, int *crossing) {
    bool *later = tgr_job_scratch(job, graph->count, sizeof *later);
    for (int k = 0; k < graph->output_count; k++)
        later[graph->outputs[k]] = true;
    for (int v = 0; v < graph->count; v++)
        for (int k = 0; k < graph->values[v].op.count; k++)
            later[graph->values[v].in[k]] |= graph->values[v].level > 0;
    int count = 0;
    for (int v = 0; v < graph->count; v++)
        if (later[v] && graph->values[v].level == 0)
            crossing[count++] = v;
    return count;
}

static void write_ordinary(planner *p, const tgr_scalars *scalars, tgr_plan *plan) {
    tgr_job *job = p->job;
    const tgr_dataflow *whole = &p->iteration[0];
    int state = p->variable_count, *crossing = tgr_job_integers(job, whole->count, 0);
    int count = find_crossing(job, whole, crossing);
    tgr_dataflow enter = tgr_dataflow_slice(job, whole, NULL, state, crossing, count);
    tgr_dataflow leave = tgr_dataflow_slice(job, whole, crossing, count, whole->outputs, state);

    /* `steady` is `leave`, whose last pass goes straight on with the next `enter`. */
    tgr_dataflow steady = tgr_dataflow_slice(job, whole, crossing, count, whole->outputs, state);
    steady.outputs = tgr_job_integers(job, count, 0);
    steady.output_count = count;
    tgr_dataflow_append(job, &steady, &enter,
                        (tgr_transplant){.known = leave.outputs,
                                         .given_count = state,
                                         .wanted = enter.outputs,
                                         .wanted_count = count,
                                         .made = steady.outputs});
    plan->exchanges = tgr_dataflow_last_level(whole);
    for (int v = leave.count; v < steady.count; v++) {
        steady.values[v].op.ahead = true;
        steady.values[v].level = plan->exchanges;
    }
    for (int v = state; v < whole->count; v++)
        plan->gradients += whole->values[v].op.kind == TGR_OP_GRADIENT;

    tgr_program_write(scalars, &enter, plan, &plan->enter);
    tgr_program_write(scalars, &steady, plan, &plan->steady);
    tgr_program_write(scalars, &leave, plan, &plan->leave);
}

/* Whether the short form that Q makes on this line goes to the neighbours in some iteration. */
static bool sends_compressed(const planner *p, int line) {
    for (const tgr_dataflow *graph = p->iteration; graph < p->iteration + p->variant_count; graph++)
        for (const tgr_value *mix = graph->values; mix < graph->values + graph->count; mix++)
            if (mix->op.kind == TGR_OP_MIX && mix->op.mix != TGR_MIX_MEAN &&
                graph->values[mix->in[0]].wire == TGR_WIRE_COMPRESSED &&
                graph->values[mix->in[0]].line == line)
                return true;
    return false;
}

static int find_idle_compression(const planner *p) {
    bool *asked = tgr_job_scratch(p->job, TGR_MAX_TEXT + 1, sizeof *asked); /* by line */
    for (const tgr_dataflow *graph = p->iteration; graph < p->iteration + p->variant_count; graph++)
        for (const tgr_value *q = graph->values; q < graph->values + graph->count; q++) {
            if (q->op.kind != TGR_OP_COMPRESS || asked[q->line])
                continue;
            if (!sends_compressed(p, q->line))
                return q->line;
            asked[q->line] = true;
        }
    return 0;
}

static void write_conditions(const tgr_lowering *l, tgr_plan *plan) {
    plan->condition_count = l->condition_count;
    for (int k = 0; k < l->condition_count; k++) {
        tgr_condition condition = plan->conditions[k] = l->conditions[k];
        double probability = condition.period ? 0 : tgr_first_value(l, condition.probability);
        plan->waiting_time += probability > 0 ? 1 / probability : (double)condition.period / 2;
    }
}

static void write_programs(planner *p, tgr_plan *plan) {
    tgr_scalars scalars = p->lowering->scalars; /* the plan takes a lasting copy */
    size_t bytes = scalars.count * sizeof *scalars.items;
    plan->scalars = scalars.items = memcpy(tgr_job_keep(p->job, 1, bytes), scalars.items, bytes);

    tgr_program_write(&scalars, &p->start, plan, &plan->start);
    write_ordinary(p, &scalars, plan);
    for (int due = 1; due < p->variant_count; due++)
        tgr_program_write(&scalars, &p->iteration[due], plan, &plan->special[due]);
    if (plan->has_invariant) {
        tgr_program_write(&scalars, &p->invariant, plan, &plan->invariant);
        tgr_program_finish(p->job, plan, &plan->invariant);
    }
    for (int due = 1; due < p->variant_count; due++)
        tgr_program_finish(p->job, plan, &plan->special[due]);
    tgr_program_finish(p->job, plan, &plan->start);
    tgr_program_finish(p->job, plan, &plan->enter);
    tgr_program_finish(p->job, plan, &plan->steady);
    tgr_program_finish(p->job, plan, &plan->leave);
}

tgr_plan *tgr_plan_make(tgr_lowering *lowering) {
    tgr_job *job = lowering->job;
    planner p = {.job = job, .lowering = lowering};
    lower_start(&p);
    lower_iterations(&p);
    lower_invariant(&p);
    reduce_to_state(&p);
    for (int n = 0; n < p.variant_count; n++) {
        if (lowering->setting->absences)
            keep_absent_nodes(&p, &p.iteration[n]);
        tgr_dataflow_optimize(&lowering->scalars, &p.iteration[n]);
    }
    tgr_dataflow_optimize(&lowering->scalars, &p.start);
    tgr_dataflow_optimize(&lowering->scalars, &p.invariant);
    find_wires(&p);

    tgr_plan *plan = tgr_job_keep(job, 1, sizeof *plan);
    plan->has_invariant = lowering->invariant != NULL;
    plan->uses_curvature = plan->fixes_curvature = lowering->fixes_curvature;
    write_conditions(lowering, plan);
    plan->state_count = p.variable_count;
    plan->state_names = tgr_job_keep(job, p.variable_count, sizeof *plan->state_names);
    for (int k = 0; k < p.variable_count; k++) {
        const char *name = lowering->method->names[p.variables[k]].text;
        plan->state_names[k] = tgr_job_keep_text(job, name, strlen(name));
    }
    write_programs(&p, plan);
    plan->idle_compression = plan->compresses ? find_idle_compression(&p) : 0;
    plan->memory = job->kept;
    return plan;
}

unsigned tgr_plan_due(const tgr_plan *plan, uint64_t seed, const tgr_instant *now) {
    unsigned due = 0;
    for (int k = 0; k < plan->condition_count; k++) {
        const tgr_condition *condition = &plan->conditions[k];
        tgr_random coin = tgr_random_stream(seed, TGR_RANDOM_METHOD, 1, now->iteration, k);
        bool met = condition->period
                       ? now->iteration % condition->period == 0
                       : tgr_random_uniform(&coin) <
                             tgr_scalar_at(plan->scalars, condition->probability, now, false);
        due |= (unsigned)met << k;
    }
    return due;
}

void tgr_plan_free(tgr_plan *plan) {
    if (plan)
        tgr_blocks_free(plan->memory);
}
