/* The operators and functions of the method language. */
#ifndef TGR_METHOD_FUNCTION_H
#define TGR_METHOD_FUNCTION_H

typedef enum {
    /* Of numbers, and of vectors by coordinate. */
    TGR_FN_ADD,
    TGR_FN_SUBTRACT,
    TGR_FN_MULTIPLY,
    TGR_FN_DIVIDE,
    TGR_FN_POWER,
    TGR_FN_LESS,
    TGR_FN_AT_MOST,
    TGR_FN_GREATER,
    TGR_FN_AT_LEAST,
    TGR_FN_EQUAL,
    TGR_FN_UNEQUAL,
    TGR_FN_AND,
    TGR_FN_OR,
    TGR_FN_MIN,
    TGR_FN_MAX,
    TGR_FN_SQRT,
    TGR_FN_EXP,
    TGR_FN_LOG,
    TGR_FN_ABS,
    TGR_FN_SIGN,
    TGR_FN_CEIL,
    TGR_FN_FLOOR,
    TGR_FN_WHERE, /* left where right > 0, otherwise 0. It has no spelling, and serves `if` */
    /* Of whole vectors. */
    TGR_FN_W,
    TGR_FN_D,
    TGR_FN_R,
    TGR_FN_C,
    TGR_FN_MEAN,
    TGR_FN_SUM,
    TGR_FN_GRAD,
    TGR_FN_FULLGRAD,
    TGR_FN_PROX,
    TGR_FN_Q,
    TGR_FN_NORM,
    TGR_FN_DOT,
    TGR_FN_RANDN,
    TGR_FN_COUNT
} tgr_function;

/* As it is written, such as "+" or "sqrt". */
const char *tgr_function_name(tgr_function function);

/* A function of numbers. One with a single argument ignores `right`. */
double tgr_apply(tgr_function function, double left, double right);

#endif
