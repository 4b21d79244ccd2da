/* Runs a method's statements in one setting: numbers are worked out, loops unrolled, and what is
 * done to vectors is recorded as a graph. */
#ifndef TGR_METHOD_LOWER_H
#define TGR_METHOD_LOWER_H

#include "method/dataflow.h"

/* What a name or an expression stands for. */
typedef struct {
    enum { TGR_NOTHING, TGR_NUMBER, TGR_VECTOR } type;
    int index; /* into the scalars, or into the graph */
} tgr_meaning;

typedef struct {
    tgr_job *job;
    const tgr_method *method;
    const tgr_setting *setting;
    bool lenient; /* `require` is passed over */

    tgr_scalars scalars;
    tgr_meaning meanings[TGR_MAX_NAMES];
    double chosen[TGR_MAX_NAMES]; /* the user's value of each parameter, or NaN */
    const tgr_statement *start, *iterate, *invariant;
    int work; /* expressions evaluated */

    /* The periods of `every` that have been met, and as bits, those that are taken to be due. */
    int64_t period[TGR_MAX_PERIODS];
    int period_count;
    unsigned due;

    tgr_dataflow *graph; /* NULL outside `start`, `iterate` and the invariant */
    int32_t sample, samples, compressions;
} tgr_lowering;

/* Runs what stands outside `start` and `iterate`. The first four fields must be set. */
void tgr_lower_header(tgr_lowering *lowering);

/* Runs `start` or `iterate`, recording into `graph`. `block` may be NULL. */
void tgr_lower_block(tgr_lowering *lowering, const tgr_statement *block, tgr_dataflow *graph);

tgr_meaning tgr_lower_expression(tgr_lowering *lowering, const tgr_expression *expression);

/* A meaning as a value of the graph: a number fills a vector. */
int tgr_lower_vector(tgr_lowering *lowering, int line, tgr_meaning meaning);

#endif
