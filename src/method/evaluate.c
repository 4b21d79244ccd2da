/* Gives an expression its meaning: a scalar, or a value in the graph that is being recorded. */
#include <math.h>

#include "method/lower.h"

enum { MAX_WORK = 1000000 };

static tgr_meaning number(int scalar) {
    return (tgr_meaning){TGR_NUMBER, scalar};
}

static tgr_meaning constant(tgr_lowering *l, double value) {
    return number(tgr_scalar_constant(&l->scalars, value));
}

static tgr_meaning record(tgr_lowering *l, int line, tgr_op op, int first, int second) {
    if (l->graph->count >= TGR_MAX_UNROLLED)
        tgr_job_refuse(l->job, line,
                       "a block can have at most %d vector operations, with every 'repeat' "
                       "unrolled",
                       TGR_MAX_UNROLLED);
    op.whole_rows |= op.numbers;
    tgr_value value = {.op = op, .in = {first, second}, .line = line};
    return (tgr_meaning){op.numbers ? TGR_NODE_NUMBER : TGR_VECTOR,
                         tgr_dataflow_add(l->job, l->graph, value)};
}

int tgr_lower_coefficient(tgr_lowering *l, int line, int scalar) {
    const tgr_scalar *item = &l->scalars.items[scalar];
    if (item->unknowns >> TGR_UNKNOWN_TUNED & 1)
        tgr_job_refuse(l->job, line, "only 'auto_step' can depend on tuned");
    if (!isfinite(item->value))
        tgr_job_refuse(l->job, line, "a number here is infinite or undefined");
    return scalar;
}

bool tgr_is_node_number(const tgr_lowering *l, tgr_meaning meaning) {
    return meaning.type == TGR_NODE_NUMBER ||
           (meaning.type == TGR_NUMBER &&
            l->scalars.items[meaning.index].unknowns & TGR_NODE_UNKNOWNS);
}

static tgr_meaning by_coordinate(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                                 tgr_meaning b);

/* Turns a formula of node or degree into operations, and leaves any other meaning as it is. */
static tgr_meaning localize(tgr_lowering *l, int line, tgr_meaning meaning) {
    if (meaning.type != TGR_NUMBER || !tgr_is_node_number(l, meaning))
        return meaning;
    tgr_scalar formula = l->scalars.items[meaning.index];
    if (formula.size > 0)
        return by_coordinate(l, line, formula.function, number(formula.left),
                             number(formula.right));
    tgr_op_kind kind = meaning.index == TGR_UNKNOWN_NODE ? TGR_OP_NODE : TGR_OP_DEGREE;
    return record(l, line, (tgr_op){.kind = kind, .numbers = true}, 0, 0);
}

/* A meaning as a value of the graph: a number on each node if `numbers`, otherwise a vector. */
static int operand(tgr_lowering *l, int line, tgr_meaning meaning, bool numbers) {
    meaning = localize(l, line, meaning);
    tgr_op op = {.kind = TGR_OP_SPREAD, .count = 1, .whole_rows = true};
    if (meaning.type == TGR_NUMBER)
        op = (tgr_op){.kind = TGR_OP_FILL,
                      .numbers = numbers,
                      .coefficient = {tgr_lower_coefficient(l, line, meaning.index)}};
    else if (meaning.type == TGR_VECTOR || numbers)
        return meaning.index;
    return record(l, line, op, op.count ? meaning.index : 0, 0).index;
}

int tgr_lower_vector(tgr_lowering *l, int line, tgr_meaning meaning) {
    return operand(l, line, meaning, false);
}

static tgr_meaning scale(tgr_lowering *l, int line, int factor, tgr_meaning value) {
    if (tgr_scalar_is(&l->scalars, factor, 1))
        return value;
    tgr_op op = {.kind = TGR_OP_COMBINE,
                 .count = 1,
                 .numbers = value.type == TGR_NODE_NUMBER,
                 .coefficient = {tgr_lower_coefficient(l, line, factor)}};
    return record(l, line, op, value.index, 0);
}

static bool equals(const tgr_lowering *l, tgr_meaning meaning, double value) {
    return meaning.type == TGR_NUMBER && tgr_scalar_is(&l->scalars, meaning.index, value);
}

/* Gives the result where a constant makes the operation cheaper, and otherwise nothing. */
static tgr_meaning simplify(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                            tgr_meaning b) {
    bool adds = function == TGR_FN_ADD || function == TGR_FN_SUBTRACT;
    if (function == TGR_FN_MULTIPLY && (a.type == TGR_NUMBER || b.type == TGR_NUMBER))
        return a.type == TGR_NUMBER ? scale(l, line, a.index, b) : scale(l, line, b.index, a);
    if (function == TGR_FN_DIVIDE && b.type == TGR_NUMBER)
        return scale(l, line, tgr_scalar_call(&l->scalars, line, function, TGR_ONE, b.index), a);
    if ((adds && equals(l, b, 0)) || (function == TGR_FN_POWER && equals(l, b, 1)))
        return a;
    if (adds && equals(l, a, 0))
        return scale(l, line, function == TGR_FN_ADD ? TGR_ONE : TGR_MINUS_ONE, b);
    if (function == TGR_FN_POWER && equals(l, b, 2))
        return by_coordinate(l, line, TGR_FN_MULTIPLY, a, a);
    if (function == TGR_FN_POWER && equals(l, b, 0.5))
        return by_coordinate(l, line, TGR_FN_SQRT, a, number(TGR_ONE));
    return (tgr_meaning){.type = TGR_NOTHING};
}

static tgr_op operation_of(tgr_function function) {
    if (function == TGR_FN_ADD || function == TGR_FN_SUBTRACT)
        return (tgr_op){.kind = TGR_OP_COMBINE,
                        .count = 2,
                        .coefficient = {TGR_ONE, function == TGR_FN_ADD ? TGR_ONE : TGR_MINUS_ONE}};
    if (function == TGR_FN_MULTIPLY || function == TGR_FN_DIVIDE)
        return (tgr_op){.kind = function == TGR_FN_DIVIDE ? TGR_OP_DIVIDE : TGR_OP_MULTIPLY,
                        .count = 2};
    bool single = function >= TGR_FN_SQRT && function <= TGR_FN_FLOOR;
    return (tgr_op){.kind = TGR_OP_APPLY, .function = function, .count = single ? 1 : 2};
}

/* At least one side is a vector, or a number that differs between nodes. */
static tgr_meaning by_coordinate(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                                 tgr_meaning b) {
    a = localize(l, line, a);
    b = localize(l, line, b);
    tgr_meaning simple = simplify(l, line, function, a, b);
    if (simple.type != TGR_NOTHING)
        return simple;
    if (function == TGR_FN_DIVIDE && a.type == TGR_VECTOR && b.type == TGR_NODE_NUMBER)
        return by_coordinate(l, line, TGR_FN_MULTIPLY, a,
                             by_coordinate(l, line, function, number(TGR_ONE), b));
    tgr_op op = operation_of(function);
    op.numbers = a.type != TGR_VECTOR && b.type != TGR_VECTOR;
    int first = operand(l, line, a, op.numbers);
    return record(l, line, op, first, op.count == 2 ? operand(l, line, b, op.numbers) : 0);
}

tgr_meaning tgr_lower_call(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                           tgr_meaning b) {
    if (a.type == TGR_NUMBER && b.type == TGR_NUMBER)
        return number(tgr_scalar_call(&l->scalars, line, function, a.index, b.index));
    return by_coordinate(l, line, function, a, b);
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

/* The mean or the sum over the nodes that are present. The others put in 0. */
static tgr_meaning reduce(tgr_lowering *l, int line, tgr_function function, int in) {
    if (l->absences) {
        int zero = tgr_lower_vector(l, line, constant(l, 0));
        in = record(l, line, (tgr_op){.kind = TGR_OP_KEEP, .count = 2}, in, zero).index;
    }
    tgr_meaning mean = mix(l, line, TGR_MIX_MEAN, in);
    if (function == TGR_FN_SUM)
        return scale(l, line, constant(l, l->setting->nodes).index, mean);
    l->graph->values[mean.index].op.of_present = l->absences;
    return mean;
}

static tgr_meaning communicate(tgr_lowering *l, int line, tgr_function function, int in) {
    static const tgr_mix_kind mixes[] = {[TGR_FN_W] = TGR_MIX_PULL,
                                         [TGR_FN_D] = TGR_MIX_DIFFERENCE,
                                         [TGR_FN_R] = TGR_MIX_PULL,
                                         [TGR_FN_C] = TGR_MIX_PUSH};
    if (l->split_line)
        tgr_job_refuse(l->job, line,
                       "all nodes take part in %s, but the 'if' on line %d tells them apart: "
                       "move it out of that block",
                       tgr_function_name(function), l->split_line);
    return function > TGR_FN_C ? reduce(l, line, function, in) : mix(l, line, mixes[function], in);
}

static tgr_meaning prox(tgr_lowering *l, int line, int in, tgr_meaning amount) {
    if (amount.type == TGR_VECTOR)
        tgr_job_refuse(l->job, line, "the second argument of prox must be a number");
    /* It takes whole rows, because centred features tie the intercept to the weights. */
    tgr_op op = {.kind = TGR_OP_PROX, .count = 2, .coefficient = {TGR_ONE}, .whole_rows = true};
    if (tgr_is_node_number(l, amount))
        return record(l, line, op, in, operand(l, line, amount, true));
    op.count = 1;
    op.coefficient[0] = tgr_lower_coefficient(l, line, amount.index);
    return record(l, line, op, in, 0);
}

static tgr_meaning dot(tgr_lowering *l, int line, int first, int second) {
    return record(l, line, (tgr_op){.kind = TGR_OP_DOT, .count = 2, .numbers = true}, first,
                  second);
}

static tgr_meaning vector_call(tgr_lowering *l, int line, tgr_function function, tgr_meaning a,
                               tgr_meaning b) {
    if (!l->graph)
        tgr_job_refuse(l->job, line,
                       "%s works on vectors, so it belongs under 'start' or 'iterate'",
                       tgr_function_name(function));
    if (function == TGR_FN_RANDN)
        return record(l, line, (tgr_op){.kind = TGR_OP_NOISE, .sample = l->draws++}, 0, 0);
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
        return prox(l, line, in, b);
    case TGR_FN_Q:
        return compress(l, line, in);
    case TGR_FN_NORM:
        return by_coordinate(l, line, TGR_FN_SQRT, dot(l, line, in, in), b);
    case TGR_FN_DOT:
        return dot(l, line, in, tgr_lower_vector(l, line, b));
    default:
        return communicate(l, line, function, in);
    }
}

static tgr_meaning look_up(tgr_lowering *l, const tgr_expression *expression) {
    const tgr_name *name = &l->method->names[expression->name];
    tgr_meaning meaning = l->meanings[expression->name];
    if (meaning.type != TGR_NOTHING)
        return meaning;
    if (!name->assigned)
        tgr_job_refuse(l->job, expression->line,
                       "unknown name '%s': it is not a variable, a parameter or a built-in number",
                       name->text);
    tgr_job_refuse(l->job, expression->line, "'%s' is read before it has a value%s", name->text,
                   l->graph ? ": give it one under 'start'" : "");
}

tgr_meaning tgr_lower_expression(tgr_lowering *l, const tgr_expression *expression) {
    int line = expression->line;
    if (++l->work > MAX_WORK)
        tgr_job_refuse(l->job, line,
                       "a method can have at most %d terms, with every 'repeat' unrolled",
                       MAX_WORK);
    if (expression->kind == TGR_LITERAL)
        return constant(l, expression->number);
    if (expression->kind == TGR_NAME)
        return look_up(l, expression);

    tgr_function function = expression->function;
    tgr_meaning a = expression->left ? tgr_lower_expression(l, expression->left) : number(TGR_ONE);
    tgr_meaning b =
        expression->right ? tgr_lower_expression(l, expression->right) : number(TGR_ONE);
    return (function >= TGR_FN_W ? vector_call : tgr_lower_call)(l, line, function, a, b);
}
