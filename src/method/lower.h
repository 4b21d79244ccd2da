/* Runs a method's statements in one setting: numbers are worked out, loops unrolled, and what is
 * done to vectors is recorded as a graph. */
#ifndef TGR_METHOD_LOWER_H
#define TGR_METHOD_LOWER_H

#include "method/dataflow.h"

/* What a name or an expression stands for. */
typedef struct {
    enum {
        TGR_NOTHING,
        TGR_NUMBER,
        TGR_NODE_NUMBER,
        TGR_VECTOR
    } type;    /* each widens to the next */
    int index; /* into the scalars for a TGR_NUMBER, otherwise into the graph */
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

    bool fixes_curvature; /* a number that had to be known now was taken from the curvature */

    /* The conditions that have been met so far. As bits: those that are taken to be due, and the
     * chances that this block has used, each of which serves one statement. */
    tgr_condition conditions[TGR_MAX_CONDITIONS];
    int condition_count;
    unsigned due, tossed;

    tgr_dataflow *graph; /* NULL outside `start`, `iterate` and the invariant */
    int32_t sample, samples, compressions, draws;
    bool absences;  /* nodes may sit out the block */
    int split_line; /* of an `if` around this statement that nodes answer differently, or 0 */
} tgr_lowering;

/* Runs what stands outside `start` and `iterate`. The first four fields must be set. */
void tgr_lower_header(tgr_lowering *lowering);

/* Runs `start` or `iterate`, recording into `graph`. `block` may be NULL. */
void tgr_lower_block(tgr_lowering *lowering, const tgr_statement *block, tgr_dataflow *graph);

tgr_meaning tgr_lower_expression(tgr_lowering *lowering, const tgr_expression *expression);

/* A function of numbers or vectors, by coordinate. One with a single argument ignores `b`. */
tgr_meaning tgr_lower_call(tgr_lowering *lowering, int line, tgr_function function, tgr_meaning a,
                           tgr_meaning b);

/* Checks that a scalar can be evaluated during the run, and returns it. */
int tgr_lower_coefficient(tgr_lowering *lowering, int line, int scalar);

/* Whether it is a number that may differ between nodes. */
bool tgr_is_node_number(const tgr_lowering *lowering, tgr_meaning meaning);

/* A scalar in the first iteration, with the setting's curvatures or else typical ones. */
double tgr_first_value(const tgr_lowering *lowering, int scalar);

/* A meaning as a value of the graph: a number fills a vector. */
int tgr_lower_vector(tgr_lowering *lowering, int line, tgr_meaning meaning);

#endif
