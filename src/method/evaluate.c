/* Gives an expression its meaning: a scalar, or a value in the graph that is being recorded. */
#include <math.h>

#include "method/lower.h"

enum { MAX_WORK = 1000000 };

static tgr_meaning number(int scalar) {
    return (tgr_meaning){TGR_NUMBER, scalar};
}

static tgr_meaning record(tgr_lowering *l, int line, tgr_op op, int first, int second) {
    if (l->graph->count >= TGR_MAX_UNROLLED)
        tgr_job_refuse(l->job, line, "more than %d vector operations, with every 'repeat' unrolled",
                       TGR_MAX_UNROLLED);
    tgr_value value = {.op = op, .in = {first, second}, .line = line};
    return (tgr_meaning){TGR_VECTOR, tgr_dataflow_add(l->job, l->graph, value)};
}

/* Checks that the engine can evaluate a scalar. */
static int coefficient(tgr_lowering *l, int line, int scalar) {
    const tgr_scalar *item = &l->scalars.items[scalar];
    if (item->unknowns & ~TGR_RUNNING_UNKNOWNS)
        tgr_job_refuse(l->job, line, "only 'auto_step' can depend on L, L_max, mu or tuned");
    if (!isfinite(item->value))
        tgr_job_refuse(l->job, line, "a number here is infinite or undefined");
    return scalar;
}

int tgr_lower_vector(tgr_lowering *l, int line, tgr_meaning meaning) {
    if (meaning.type == TGR_VECTOR)
        return meaning.index;
    tgr_op fill = {.kind = TGR_OP_FILL, .coefficient = {coefficient(l, line, meaning.index)}};
    return record(l, line, fill, 0, 0).index;
}

static tgr_meaning scale(tgr_lowering *l, int line, int factor, tgr_meaning vector) {
    if (tgr_scalar_is(&l->scalars, factor, 1))
        return vector;
    tgr_op op = {.kind = TGR_OP_COMBINE, .count = 1, .coefficient = {coefficient(l, line, factor)}};
    return record(l, line, op, vector.index, 0);
}

static bool is_zero(const tgr_lowering *l, tgr_meaning meaning) {
    return meaning.type == TGR_NUMBER && tgr_scalar_is(&l->scalars, meaning.index, 0);
}

/* + − * / where at least one side is a vector. */
static tgr_meaning arithmetic(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                              tgr_meaning b) {
    tgr_op op = {.count = 2};
    if (function == TGR_FN_MULTIPLY) {
        if (a.type == TGR_NUMBER || b.type == TGR_NUMBER)
            return a.type == TGR_NUMBER ? scale(l, line, a.index, b) : scale(l, line, b.index, a);
        op.kind = TGR_OP_MULTIPLY;
    } else if (function == TGR_FN_DIVIDE) {
        if (b.type == TGR_NUMBER)
            return scale(l, line, tgr_scalar_call(&l->scalars, line, function, TGR_ONE, b.index),
                         a);
        op.kind = TGR_OP_DIVIDE;
    } else {
        int sign = function == TGR_FN_ADD ? TGR_ONE : TGR_MINUS_ONE;
        if (is_zero(l, a) || is_zero(l, b))
            return is_zero(l, a) ? scale(l, line, sign, b) : a;
        op = (tgr_op){.kind = TGR_OP_COMBINE, .count = 2, .coefficient = {TGR_ONE, sign}};
    }
    int first = tgr_lower_vector(l, line, a);
    return record(l, line, op, first, tgr_lower_vector(l, line, b));
}

/* A mix or a gradient that is asked for twice is done once. */
static tgr_meaning record_once(tgr_lowering *l, int line, tgr_op op, int in) {
    for (int v = in + 1; v < l->graph->count; v++) {
        const tgr_value *old = &l->graph->values[v];
        if (old->op.kind == op.kind && old->in[0] == in && old->op.mix == op.mix &&
            old->op.exact == op.exact && old->op.sample == op.sample)
            return (tgr_meaning){TGR_VECTOR, v};
    }
    return record(l, line, op, in, 0);
}

static tgr_meaning change_units(tgr_lowering *l, int line, tgr_op_kind kind, int in) {
    return record(l, line, (tgr_op){.kind = kind, .count = 1, .whole_rows = true}, in, 0);
}

static tgr_meaning compress(tgr_lowering *l, int line, int in) {
    tgr_op op = {
        .kind = TGR_OP_COMPRESS, .count = 1, .sample = l->compressions++, .whole_rows = true};
    int standard = change_units(l, line, TGR_OP_STANDARDIZE, in).index;
    return change_units(l, line, TGR_OP_UNSTANDARDIZE, record(l, line, op, standard, 0).index);
}

/* Units change after a mix instead of before it, so that the compressed form is what travels. */
static tgr_meaning mix(tgr_lowering *l, int line, tgr_mix_kind kind, int in) {
    tgr_op op = {.kind = TGR_OP_MIX, .count = 1, .mix = kind};
    const tgr_value *sent = &l->graph->values[in];
    if (sent->op.kind != TGR_OP_UNSTANDARDIZE)
        return record_once(l, line, op, in);
    return change_units(l, line, TGR_OP_UNSTANDARDIZE, record_once(l, line, op, sent->in[0]).index);
}

static tgr_meaning vector_call(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                               tgr_meaning b) {
    static const tgr_mix_kind mixes[] = {[TGR_FN_W] = TGR_MIX_PULL,
                                         [TGR_FN_D] = TGR_MIX_DIFFERENCE,
                                         [TGR_FN_R] = TGR_MIX_PULL,
                                         [TGR_FN_C] = TGR_MIX_PUSH,
                                         [TGR_FN_MEAN] = TGR_MIX_MEAN};
    if (!l->graph)
        tgr_job_refuse(l->job, line,
                       "%s works on vectors, so it belongs under 'start' or 'iterate'",
                       tgr_function_name(function));
    int in = tgr_lower_vector(l, line, a);
    tgr_op op = {.count = 1};
    switch (function) {
    case TGR_FN_GRAD:
    case TGR_FN_FULLGRAD:
        op.kind = TGR_OP_GRADIENT;
        op.exact = function == TGR_FN_FULLGRAD;
        op.sample = op.exact ? 0 : l->sample;
        op.whole_rows = !l->setting->pointwise_gradient;
        return record_once(l, line, op, in);
    case TGR_FN_PROX:
        if (b.type != TGR_NUMBER)
            tgr_job_refuse(l->job, line, "the second argument of prox must be a number");
        op.kind = TGR_OP_PROX;
        op.coefficient[0] = coefficient(l, line, b.index);
        op.whole_rows = true; /* centred features tie the intercept to the weights */
        return record(l, line, op, in, 0);
    case TGR_FN_Q:
        return compress(l, line, in);
    default:
        return mix(l, line, mixes[function], in);
    }
}

static tgr_meaning look_up(tgr_lowering *l, const tgr_expression *expression) {
    const tgr_name *name = &l->method->names[expression->name];
    tgr_meaning meaning = l->meanings[expression->name];
    if (meaning.type != TGR_NOTHING)
        return meaning;
    if (!name->assigned)
        tgr_job_refuse(l->job, expression->line, "unknown name '%s'", name->text);
    tgr_job_refuse(l->job, expression->line, "'%s' is read before it has a value%s", name->text,
                   l->graph ? ": give it one under 'start'" : "");
}

tgr_meaning tgr_lower_expression(tgr_lowering *l, const tgr_expression *expression) {
    int line = expression->line;
    if (++l->work > MAX_WORK)
        tgr_job_refuse(l->job, line, "more than %d terms, with every 'repeat' unrolled", MAX_WORK);
    if (expression->kind == TGR_LITERAL)
        return number(tgr_scalar_constant(&l->scalars, expression->number));
    if (expression->kind == TGR_NAME)
        return look_up(l, expression);

    tgr_function function = expression->function;
    tgr_meaning a = tgr_lower_expression(l, expression->left);
    tgr_meaning b =
        expression->right ? tgr_lower_expression(l, expression->right) : number(TGR_ONE);
    if (function >= TGR_FN_W)
        return vector_call(l, line, function, a, b);
    if (a.type == TGR_NUMBER && b.type == TGR_NUMBER)
        return number(tgr_scalar_call(&l->scalars, line, function, a.index, b.index));
    if (function > TGR_FN_DIVIDE)
        tgr_job_refuse(l->job, line,
                       "'%s' works on numbers, not on vectors (whatever passes from one iteration "
                       "to the next is a vector)",
                       tgr_function_name(function));
    return arithmetic(l, line, function, a, b);
}
