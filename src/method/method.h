/* A method: its equations, what it needs of the network, and how to compile it. */
#ifndef TGR_METHOD_METHOD_H
#define TGR_METHOD_METHOD_H

#include <jansson.h>

#include "method/plan.h"

typedef struct tgr_method tgr_method;

/* What a method says about itself. */
typedef struct {
    const char *name, *text;
    bool built_in;
    double least_eigenvalue; /* it needs λₙ above this; −1 if it has no such need */
    bool exact;              /* with full gradients and a constant step it reaches the optimum */
    bool reduces_variance;   /* it does so with minibatches too, and they are its default */
    bool proximal;           /* it handles an l1 penalty */
    bool compresses;
    bool newton; /* the solver computes its steps, in place of its equations */
} tgr_method_traits;

/* What the equations may depend on, and what a method's needs are checked against. */
typedef struct {
    double nodes, gap, lambda_n, p, c;
    bool symmetric, doubly_stochastic, changing, faulty;
    bool absences; /* nodes sit out iterations, so each state variable needs a TGR_OP_KEEP */
    double l1;
    double epoch;     /* batches in one pass over an average node's rows; 1 for full gradients */
    double kept;      /* δ of the compressor: E‖Q(v) − v‖² ≤ (1 − δ)‖v‖² */
    bool float32;     /* the run's precision */
    bool accelerated; /* the automatic step offers a momentum */
    bool pointwise_gradient;   /* each coordinate's gradient needs only that coordinate */
    tgr_curvatures curvatures; /* at the start; zeros until they are measured */
    const char *parameters;    /* the option `param`, or NULL */
    bool unchecked;            /* plan it even if its needs are not met */
} tgr_setting;

/* What an automatic step may depend on besides. */
typedef struct {
    double L, L_max, mu; /* curvature: the objective's largest, any node's largest, the least */
    double tuned;        /* the automatic step of gradient tracking */
} tgr_step_facts;

/* `spec` is a built-in name, the equations themselves if it has a line break, or a file's path. */
tgr_status tgr_method_load(const char *spec, tgr_method **method, tgr_error *error);
void tgr_method_free(tgr_method *method);

bool tgr_method_is_built_in(const char *name);

const tgr_method_traits *tgr_method_traits_of(const tgr_method *method);

/* Compiles a method. One that cannot be right in this setting is refused, naming one that can. */
tgr_status tgr_method_plan(const tgr_method *method, const tgr_setting *setting, tgr_plan **plan,
                           tgr_error *error);

/* The method's automatic step, in a setting for which it has been planned. */
double tgr_method_step(const tgr_method *method, const tgr_setting *setting,
                       const tgr_step_facts *facts);

/* What a node does in an ordinary iteration, with default parameters on ring:16. */
typedef struct {
    int gradients, exchanges;
    int sent[TGR_WIRE_SCALAR + 1]; /* to each neighbour, by tgr_wire */
    int state;                     /* vectors that are kept */
    int idle_compression;          /* as in a plan */
} tgr_method_cost;

/* What to tell the user if `idle_compression` names a line. */
#define TGR_IDLE_COMPRESSION_NOTE                                                                  \
    "The Q on line %d saves no bytes. The short form travels only where W, D, R or C takes "       \
    "exactly the value of Q in the same iteration, as in q = Q(x - copy); pull += D(q)."

tgr_status tgr_method_cost_of(const tgr_method *method, tgr_method_cost *cost, tgr_error *error);

/* Whether the first `length` bytes of `name` are a parameter of the method. */
bool tgr_method_has_parameter(const tgr_method *method, const char *name, size_t length);

/* The values of its parameters in a setting for which it has been planned, as a new JSON object. */
json_t *tgr_method_parameters(const tgr_method *method, const tgr_setting *setting);

#endif
