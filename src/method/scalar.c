/* Builds and evaluates the formulas of a method's numbers. */
#include "method/scalar.h"

#include <math.h>

enum { MAX_FORMULA = 2000 }; /* bounds the time and the stack of an evaluation */

double tgr_apply(tgr_function function, double left, double right) {
    switch (function) {
    case TGR_FN_ADD:
        return left + right;
    case TGR_FN_SUBTRACT:
        return left - right;
    case TGR_FN_MULTIPLY:
        return left * right;
    case TGR_FN_DIVIDE:
        return left / right;
    case TGR_FN_POWER:
        return pow(left, right);
    case TGR_FN_LESS:
        return left < right;
    case TGR_FN_AT_MOST:
        return left <= right;
    case TGR_FN_GREATER:
        return left > right;
    case TGR_FN_AT_LEAST:
        return left >= right;
    case TGR_FN_EQUAL:
        return left == right;
    case TGR_FN_UNEQUAL:
        return left != right;
    case TGR_FN_AND:
        return left != 0 && right != 0;
    case TGR_FN_OR:
        return left != 0 || right != 0;
    case TGR_FN_MIN:
        return fmin(left, right);
    case TGR_FN_MAX:
        return fmax(left, right);
    case TGR_FN_SQRT:
        return sqrt(left);
    case TGR_FN_EXP:
        return exp(left);
    case TGR_FN_LOG:
        return log(left);
    case TGR_FN_ABS:
        return fabs(left);
    case TGR_FN_SIGN:
        return left > 0 ? 1 : left < 0 ? -1 : left;
    case TGR_FN_WHERE:
        return right <= 0 ? 0 : left;
    case TGR_FN_CEIL:
        return ceil(left);
    case TGR_FN_FLOOR:
        return floor(left);
    default:
        return NAN;
    }
}

static int add(tgr_scalars *pool, tgr_scalar scalar) {
    pool->items = tgr_job_grow(pool->job, pool->items, pool->count, sizeof scalar);
    pool->items[pool->count] = scalar;
    return pool->count++;
}

int tgr_scalar_constant(tgr_scalars *pool, double value) {
    return add(pool, (tgr_scalar){.value = value});
}

void tgr_scalars_start(tgr_scalars *pool, tgr_job *job) {
    *pool = (tgr_scalars){.job = job};
    for (int unknown = 0; unknown < TGR_UNKNOWN_COUNT; unknown++)
        add(pool, (tgr_scalar){.unknowns = 1U << unknown});
    tgr_scalar_constant(pool, 1);
    tgr_scalar_constant(pool, -1);
}

bool tgr_scalar_is(const tgr_scalars *pool, int index, double value) {
    return !pool->items[index].unknowns && pool->items[index].value == value;
}

int tgr_scalar_call(tgr_scalars *pool, int line, tgr_function function, int left, int right) {
    if (function == TGR_FN_MULTIPLY && (left == TGR_ONE || right == TGR_ONE))
        return left == TGR_ONE ? right : left;
    tgr_scalar a = pool->items[left], b = pool->items[right];
    if (!a.unknowns && !b.unknowns)
        return tgr_scalar_constant(pool, tgr_apply(function, a.value, b.value));
    if (a.size + b.size >= MAX_FORMULA)
        tgr_job_refuse(pool->job, line, "a number takes more than %d operations in every iteration",
                       MAX_FORMULA);
    return add(pool, (tgr_scalar){.unknowns = a.unknowns | b.unknowns,
                                  .size = a.size + b.size + 1,
                                  .function = function,
                                  .left = left,
                                  .right = right});
}

bool tgr_scalars_equal(const tgr_scalars *pool, int first, int second) {
    const tgr_scalar *a = &pool->items[first], *b = &pool->items[second];
    if (a->unknowns != b->unknowns || a->size != b->size)
        return false;
    if (a->size == 0)
        return a->value == b->value;
    return a->function == b->function && tgr_scalars_equal(pool, a->left, b->left) &&
           tgr_scalars_equal(pool, a->right, b->right);
}

double tgr_scalar_value(const tgr_scalar *items, int index, const double *unknowns) {
    const tgr_scalar *scalar = &items[index];
    if (scalar->size == 0)
        return scalar->unknowns ? unknowns[index] : scalar->value;
    return tgr_apply(scalar->function, tgr_scalar_value(items, scalar->left, unknowns),
                     tgr_scalar_value(items, scalar->right, unknowns));
}

double tgr_scalar_at(const tgr_scalar *items, int index, const tgr_instant *now, bool ahead) {
    double unknowns[] = {[TGR_UNKNOWN_STEP] = now->step[ahead],
                         [TGR_UNKNOWN_T] = (double)(now->iteration + ahead),
                         [TGR_UNKNOWN_MOMENTUM] = now->momentum,
                         [TGR_UNKNOWN_L] = now->curvatures.L,
                         [TGR_UNKNOWN_L_MAX] = now->curvatures.L_max,
                         [TGR_UNKNOWN_MU] = now->curvatures.mu};
    return tgr_scalar_value(items, index, unknowns);
}
