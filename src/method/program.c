/* Orders a graph's operations within each phase, and finds every value a place. */
#include "method/program.h"

#include <limits.h>

#include "base/memory.h"
#include "method/fuse.h"

struct tgr_coefficients {
    const tgr_scalar *scalars;
    struct {
        int scalar;
        bool ahead;
    } items[];
};

/* When an operation runs. */
typedef struct {
    int value, level;
    int before; /* the first whole-row operation of its phase that needs it, or INT_MAX */
    bool early; /* a mix that needs nothing of its phase, and would only split a chain later */
} turn;

/* Where a value lives, and for how long. */
typedef struct {
    tgr_operand operand;
    int segment, last_turn, last_level;
    bool output;
} life;

typedef struct {
    tgr_job *job;
    const tgr_scalars *scalars;
    tgr_dataflow graph;
    tgr_plan *plan;
    tgr_program *program;
    turn *turns;
    int turn_count, last_level;
    life *lives;
    int *holders; /* per place and index, the value that is there, or −1 */
    int capacity; /* of each place */
} writer;

/* A slot holds one output, so a value that is two outputs is copied. */
static void separate_outputs(writer *w) {
    tgr_dataflow *graph = &w->graph;
    bool *taken = tgr_job_scratch(w->job, graph->count, sizeof *taken);
    for (int k = 0; k < graph->output_count; k++) {
        int v = graph->outputs[k];
        tgr_value copy = {.op = {.kind = TGR_OP_COMBINE, .count = 1, .coefficient = {TGR_ONE}},
                          .in = {v},
                          .level = w->last_level};
        if (taken[v])
            graph->outputs[k] = tgr_dataflow_add(w->job, graph, copy);
        taken[v] = true;
    }
}

static int compare_turns(const void *left, const void *right) {
    const turn *a = left, *b = right;
    if (a->level != b->level)
        return a->level - b->level;
    if (a->before != b->before)
        return a->before < b->before ? -1 : 1;
    return a->early != b->early ? b->early - a->early : a->value - b->value;
}

/* Only what a whole-row operation needs comes before it, so that few values must outlive it. */
static void order(writer *w) {
    const tgr_dataflow *graph = &w->graph;
    int *before = tgr_job_integers(w->job, graph->count, INT_MAX);
    w->turns = tgr_job_scratch(w->job, graph->count, sizeof *w->turns);
    for (int v = graph->count - 1; v >= graph->input_count; v--) {
        const tgr_value *value = &graph->values[v];
        if (value->op.whole_rows)
            before[v] = v;
        for (int k = 0; k < value->op.count; k++)
            if (graph->values[value->in[k]].level == value->level)
                before[value->in[k]] = TGR_MIN(before[value->in[k]], before[v]);
        w->turns[w->turn_count++] = (turn){v, value->level, before[v],
                                           value->op.kind == TGR_OP_MIX && value->op.count == 1};
    }
    qsort(w->turns, w->turn_count, sizeof *w->turns, compare_turns);
}

static void find_lives(writer *w) {
    const tgr_dataflow *graph = &w->graph;
    w->lives = tgr_job_scratch(w->job, graph->count, sizeof *w->lives); /* inputs are stored */
    int segment = 0;
    for (int n = 0; n < w->turn_count; n++) {
        const tgr_value *value = &graph->values[w->turns[n].value];
        segment += value->op.whole_rows;
        w->lives[w->turns[n].value] =
            (life){.operand.place = value->op.whole_rows ? TGR_PAGE : TGR_TILE,
                   .segment = segment,
                   .last_turn = n};
        for (int k = 0; k < value->op.count; k++) {
            life *read = &w->lives[value->in[k]];
            if (graph->values[value->in[k]].level < value->level)
                read->operand.place = TGR_STORED;
            else if (read->segment < segment && read->operand.place == TGR_TILE)
                read->operand.place = TGR_PAGE;
            read->last_turn = n;
            read->last_level = value->level;
        }
    }
    for (int k = 0; k < graph->output_count; k++) {
        w->lives[graph->outputs[k]].operand.place = TGR_STORED;
        w->lives[graph->outputs[k]].output = true;
    }
}

static int *holder(const writer *w, tgr_place place, int index) {
    return &w->holders[(int)place * w->capacity + index];
}

/* Gives a value the lowest free index of its place. */
static tgr_operand settle(writer *w, int v) {
    tgr_operand *at = &w->lives[v].operand;
    while (*holder(w, at->place, at->index) >= 0)
        at->index++;
    *holder(w, at->place, at->index) = v;
    int *count = at->place == TGR_STORED ? &w->plan->slot_count
                 : at->place == TGR_PAGE ? &w->plan->page_count
                                         : &w->plan->tile_count;
    *count = TGR_MAX(*count, at->index + 1);
    return *at;
}

static void release_scratch(writer *w, int v, int n) {
    const life *ended = &w->lives[v];
    if (ended->operand.place != TGR_STORED && ended->last_turn == n)
        *holder(w, ended->operand.place, ended->operand.index) = -1;
}

static void write_send(tgr_phase *phase, const tgr_op *mix, tgr_wire wire) {
    int k = 0;
    while (k < phase->send_count && phase->sends[k].slot != mix->in[0].index)
        k++;
    if (k == phase->send_count)
        phase->sends[phase->send_count++] = (tgr_send){.slot = mix->in[0].index, .wire = wire};
    phase->sends[k].of_present |= mix->of_present;
    phase->sends[k].to_mean |= mix->mix == TGR_MIX_MEAN;
    phase->sends[k].to_neighbours |= mix->mix != TGR_MIX_MEAN;
}

static void write_coefficients(writer *w, tgr_op *op) {
    tgr_program *program = w->program;
    for (int k = 0; k < tgr_coefficient_count(op); k++) {
        int scalar = op->coefficient[k];
        unsigned unknowns = w->scalars->items[scalar].unknowns;
        w->plan->uses_momentum |= unknowns >> TGR_UNKNOWN_MOMENTUM & 1;
        w->plan->uses_iteration |= unknowns >> TGR_UNKNOWN_T & 1;
        w->plan->uses_curvature |= (unknowns & TGR_CURVATURE_UNKNOWNS) != 0;
        op->coefficient[k] = program->coefficient_count++;
        program->coefficients->items[op->coefficient[k]].scalar = scalar;
        program->coefficients->items[op->coefficient[k]].ahead = op->ahead;
    }
}

static bool is_nonlinear(const tgr_dataflow *graph, const tgr_value *value) {
    bool varies[2] = {false}; /* from one coordinate to the next */
    for (int k = 0; k < value->op.count && k < 2; k++)
        varies[k] = graph->values[value->in[k]].wire != TGR_WIRE_SCALAR;
    switch (value->op.kind) {
    case TGR_OP_MULTIPLY:
        return varies[0] && varies[1];
    case TGR_OP_DIVIDE:
        return varies[1];
    case TGR_OP_APPLY:
        return varies[1] || (varies[0] && value->op.function != TGR_FN_WHERE);
    default:
        return value->op.kind == TGR_OP_NOISE || value->op.kind == TGR_OP_DOT;
    }
}

static void write_op(writer *w, tgr_phase *phase, int n) {
    int v = w->turns[n].value;
    const tgr_value *value = &w->graph.values[v];
    tgr_op *op = &phase->ops[phase->op_count++];
    *op = value->op;
    if (op->kind == TGR_OP_GRADIENT)
        ++*(op->exact ? &phase->full_gradients : &phase->gradients);
    op->out = settle(w, v);
    if (op->out.place == TGR_STORED)
        phase->born[phase->born_count++] = op->out.index;
    for (int k = 0; k < op->count; k++) {
        op->in[k] = w->lives[value->in[k]].operand;
        release_scratch(w, value->in[k], n);
    }
    release_scratch(w, v, n);
    write_coefficients(w, op);
    if (op->kind == TGR_OP_MIX)
        write_send(phase, op, w->graph.values[value->in[0]].wire);
    w->plan->uses_push |= op->kind == TGR_OP_MIX && op->mix == TGR_MIX_PUSH;
    w->plan->compresses |= op->kind == TGR_OP_COMPRESS;
    w->plan->nonlinear |= is_nonlinear(&w->graph, value);
}

static bool dies(const writer *w, int slot, int level) {
    int v = *holder(w, TGR_STORED, slot);
    return v >= 0 && !w->lives[v].output && w->lives[v].last_level <= level;
}

static void write_dying(writer *w, tgr_phase *phase, int level) {
    int count = 0;
    for (int slot = 0; slot < w->plan->slot_count; slot++)
        count += dies(w, slot, level);
    phase->dying = tgr_job_keep(w->job, count, sizeof *phase->dying);
    for (int slot = 0; slot < w->plan->slot_count; slot++)
        if (dies(w, slot, level)) {
            phase->dying[phase->dying_count++] = slot;
            *holder(w, TGR_STORED, slot) = -1;
        }
}

/* Writes the phase that begins with turn `first`, and returns the turn after it. */
static int write_phase(writer *w, int first) {
    int level = first < w->turn_count ? w->turns[first].level : 0, end = first;
    while (end < w->turn_count && w->turns[end].level == level)
        end++;
    tgr_phase *phase = &w->program->phases[w->program->phase_count++];
    phase->ops = tgr_job_keep(w->job, end - first, sizeof *phase->ops);
    phase->sends = tgr_job_keep(w->job, end - first, sizeof *phase->sends);
    phase->born = tgr_job_keep(w->job, end - first, sizeof *phase->born);
    int *last_reader = tgr_job_integers(w->job, end - first, 0);
    for (int n = first; n < end; n++) {
        write_op(w, phase, n);
        last_reader[n - first] = w->lives[w->turns[n].value].last_turn - first;
    }
    tgr_fuse(w->job, phase, last_reader);
    write_dying(w, phase, level);
    return end;
}

void tgr_program_write(const tgr_scalars *scalars, const tgr_dataflow *graph, tgr_plan *plan,
                       tgr_program *program) {
    tgr_job *job = scalars->job;
    writer w = {.job = job, .scalars = scalars, .graph = *graph, .plan = plan, .program = program};
    w.last_level = tgr_dataflow_last_level(graph);
    separate_outputs(&w);
    order(&w);
    find_lives(&w);

    w.capacity = TGR_MAX(w.graph.count, plan->slot_count);
    w.holders = tgr_job_integers(job, (TGR_TILE + 1) * w.capacity, -1);
    for (int v = 0; v < graph->input_count; v++)
        settle(&w, v);

    size_t items = (size_t)w.turn_count * TGR_MAX_TERMS * sizeof program->coefficients->items[0];
    program->coefficients = tgr_job_keep(job, 1, sizeof *program->coefficients + items);
    program->coefficients->scalars = scalars->items;
    program->phases = tgr_job_keep(job, w.last_level + 1, sizeof *program->phases);
    int next = 0;
    do
        next = write_phase(&w, next);
    while (next < w.turn_count);

    /* For now only the outputs' slots, with −1 after them. */
    program->rename = tgr_job_integers(job, graph->output_count + 1, -1);
    for (int k = 0; k < graph->output_count; k++)
        program->rename[k] = w.lives[w.graph.outputs[k]].operand.index;
}

void tgr_program_finish(tgr_job *job, const tgr_plan *plan, tgr_program *program) {
    int *rename = tgr_job_keep(job, plan->slot_count, sizeof *rename), count = 0;
    bool *full = tgr_job_scratch(job, plan->slot_count, sizeof *full);
    for (; program->rename[count] >= 0; count++) {
        rename[count] = program->rename[count];
        full[rename[count]] = true;
    }
    for (int slot = 0; slot < plan->slot_count; slot++)
        if (!full[slot])
            rename[count++] = slot;
    program->rename = rename;
}

void tgr_program_coefficients(const tgr_program *program, const tgr_instant *now, double *values) {
    const struct tgr_coefficients *all = program->coefficients;
    for (int k = 0; k < program->coefficient_count; k++)
        values[k] = tgr_scalar_at(all->scalars, all->items[k].scalar, now, all->items[k].ahead);
}

bool tgr_coefficient_uses_step(const tgr_program *program, int index) {
    const struct tgr_coefficients *all = program->coefficients;
    return all->scalars[all->items[index].scalar].unknowns >> TGR_UNKNOWN_STEP & 1;
}
