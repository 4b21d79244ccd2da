/* Numbers in a method. Those that depend on the step, the iteration, the curvature or the node stay
 * formulas until the run knows them; all others are worked out at once. */
#ifndef TGR_METHOD_SCALAR_H
#define TGR_METHOD_SCALAR_H

#include "method/syntax.h"

/* What is not known while planning. */
typedef enum {
    TGR_UNKNOWN_STEP,
    TGR_UNKNOWN_T,
    TGR_UNKNOWN_MOMENTUM,
    TGR_UNKNOWN_L,
    TGR_UNKNOWN_L_MAX,
    TGR_UNKNOWN_MU,
    TGR_UNKNOWN_TUNED,
    TGR_UNKNOWN_NODE,
    TGR_UNKNOWN_DEGREE,
    TGR_UNKNOWN_COUNT
} tgr_unknown;

/* Sets of unknowns, as bits. */
enum {
    TGR_RUNNING_UNKNOWNS = 1 << TGR_UNKNOWN_STEP | 1 << TGR_UNKNOWN_T | 1 << TGR_UNKNOWN_MOMENTUM,
    TGR_CURVATURE_UNKNOWNS = 1 << TGR_UNKNOWN_L | 1 << TGR_UNKNOWN_L_MAX | 1 << TGR_UNKNOWN_MU,
    TGR_NODE_UNKNOWNS = 1 << TGR_UNKNOWN_NODE | 1 << TGR_UNKNOWN_DEGREE
};

/* A constant, an unknown, or a function of earlier scalars. */
typedef struct tgr_scalar {
    unsigned unknowns; /* bit k is set if it depends on unknown k */
    int size;          /* functions to apply; 0 for a constant or an unknown */
    double value;
    tgr_function function;
    int left, right;
} tgr_scalar;

typedef struct {
    tgr_job *job;
    tgr_scalar *items;
    int count;
} tgr_scalars;

/* Every pool begins with the unknowns, at their own indices, and then these. */
enum { TGR_ONE = TGR_UNKNOWN_COUNT, TGR_MINUS_ONE };

void tgr_scalars_start(tgr_scalars *pool, tgr_job *job);

/* Each returns an index into the pool. A function of one argument ignores `right`. */
int tgr_scalar_constant(tgr_scalars *pool, double value);
int tgr_scalar_call(tgr_scalars *pool, int line, tgr_function function, int left, int right);

bool tgr_scalar_is(const tgr_scalars *pool, int index, double value);

/* Whether two scalars are the same formula. */
bool tgr_scalars_equal(const tgr_scalars *pool, int first, int second);

double tgr_scalar_value(const tgr_scalar *items, int index, const double *unknowns);

/* The same in an iteration, or in the one after it. */
double tgr_scalar_at(const tgr_scalar *items, int index, const tgr_instant *now, bool ahead);

#endif
