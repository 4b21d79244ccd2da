/* What a run minimises: f = (1/n) Σ f_i + an l1 penalty. The engine sees it through the gradients
 * of this process's nodes, and the solver through the other operations.
 *
 * Operations that take an error are collective. Their points and gradients are doubles. */
#ifndef TGR_OBJECTIVE_OBJECTIVE_H
#define TGR_OBJECTIVE_OBJECTIVE_H

#include "comm/collectives.h"
#include "options/settings.h"
#include "precondition/precondition.h"

/* The communication and the gradients that set-up, tuning and stopping have cost. It counts as if
 * each node had a host of its own, so it is the same for any number of ranks. */
typedef struct {
    double sums, numbers; /* global sums one after another, and the doubles in them */
    double gradients;     /* of single rows, over all nodes */
} tgr_ledger;

/* This process's share of a run: its kernels, its nodes, and the group that it sums over. */
typedef struct {
    const tgr_kernels *kernels;
    const tgr_kernels
        *wide; /* for doubles, with the instruction set that all ranks have agreed on */
    tgr_group *group;
    int32_t nodes, local_count;
    const int32_t *local_node; /* each local node's number in the network */
    uint64_t seed;
    int threads;
    tgr_ledger *ledger;
} tgr_host;

static inline void tgr_count_sums(const tgr_host *host, double sums, double numbers) {
    host->ledger->sums += sums;
    host->ledger->numbers += numbers;
}

typedef struct {
    tgr_tile tile; /* local nodes; whole rows, unless the objective is pointwise */
    const void *x;
    void *gradient;
    int64_t iteration;
    int32_t sample;
    bool exact;
    double *losses;    /* if not NULL, gets f_i(x_i) of each node of the tile; needs `exact` */
    int thread;        /* no two calls at a time have the same */
    const void **lent; /* as in tgr_request */
} tgr_gradient_call;

/* What a run asks of its objective, once its method is known. */
typedef struct {
    tgr_precondition_setting precondition;
    double l1;
    bool tuned;       /* the step is automatic */
    bool stops;       /* the run has a tolerance, or its method names a curvature */
    bool linear;      /* the method has the same optimum in any variables */
    bool refreshable; /* it is exact and without noise, and its preconditioner can be renewed */
    bool newton;      /* the method is Newton's */
    bool compresses;  /* its messages depend on the number of parameters */
    bool on_path;     /* the penalties will change */
} tgr_preparation;

/* For a model on data. By default, a method that is not linear gets no preconditioner, because one
 * would move its optimum. */
static inline bool tgr_wants_preconditioner(const tgr_preparation *request) {
    return request->precondition == TGR_PRECONDITION_AUTO
               ? request->tuned && request->linear
               : request->precondition != TGR_PRECONDITION_NONE;
}

/* What is known about the current iterate, whose mean over the nodes is x̄. Unknown is NaN. */
typedef struct {
    const double *x, *gradient;      /* x̄, and the gradient there without the l1 penalty */
    double objective, gradient_norm; /* at x̄; with l1, the norm of the least subgradient */
    double consensus;                /* (1/n) Σ ‖x_i − x̄‖² */
    double disagreement;             /* the same, weighted by half the curvature */
    double size;                     /* (1/n) Σ ‖x_i‖² */
    double distance;                 /* ‖x̄ − x*‖² */
    bool full;                       /* whether the objective was asked for */
    double error;                    /* relative, as the stopping rule estimates it */
} tgr_measurement;

/* Curvatures in the preconditioner's metric. L and mu are the largest and the least of f. With L_i
 * the largest of f_i, L_max = max L_i and L_mean = (1/n) Σ L_i. */
typedef struct {
    double L, mu, L_max, L_mean;
} tgr_smoothness;

/* The steps that measure those. A preconditioner leaves a few large eigenvalues, which power
 * iteration finds soon. The step has a margin of 30% for what it misses. */
enum { TGR_LANCZOS_STEPS = 20 };
static inline int tgr_power_steps(const tgr_preconditioner *P) {
    return P->form == TGR_IDENTITY ? 12 : 4;
}

/* How a refresh mixes the Hessian at x̄ into the matrix that the preconditioner inverts:
 * (1 − memory) × that Hessian + memory × the old matrix + damping × the Hessian's bound. */
typedef struct {
    double memory, damping;
} tgr_refresh;

/* The curvature is still moving if a refresh changes a coordinate's by this factor. That is
 * progress even if the error does not show it: one Newton step on a saturating row changes it by e.
 */
#define TGR_MOVING_CURVATURE 1.5

/* What a certificate is asked to show. */
typedef struct {
    double gap;    /* that f(x̄) − f* is at most this */
    int passes;    /* over the data, at most */
    bool thorough; /* find a tight bound even if it is plain that it will be larger */
} tgr_gap_claim;

enum { TGR_MOST_SEPARATING = 5 };

typedef struct {
    double bound;    /* proved:  f(x̄) − f* ≤ bound */
    double estimate; /* of that gap, from below */
    bool obscured;   /* enormous values that several features share may stand in the proof's way */

    /* If there is no finite optimum, the features whose weights grow without bound, most first. */
    bool unbounded;
    size_t separating[TGR_MOST_SEPARATING], separating_count;
} tgr_certificate;

/* Between the variables that the engine iterates on and the user's own. */
typedef enum {
    TGR_TO_USER,
    TGR_FROM_USER,
    TGR_GRADIENT_TO_USER,
    TGR_GRADIENT_FROM_USER
} tgr_mapping;

/* What Newton's method remembers between its steps. */
typedef struct {
    double damping;     /* the share of the Hessian's bound that is added to the Hessian */
    double share;       /* the last step's slope over f */
    double least_steps; /* of conjugate gradients */
} tgr_newton_memory;

/* Each local node's x, in the run's precision. */
typedef struct {
    const void *(*x_of)(const void *context, int32_t local_index);
    const void *context;
} tgr_node_rows;

typedef struct tgr_objective tgr_objective;

/* All but the first three may be NULL. */
typedef struct {
    /* Returns false if the user's callback asked to stop. */
    bool (*gradient)(tgr_objective *objective, const tgr_gradient_call *call);
    void (*free)(tgr_objective *objective);

    /* Chooses the variables and makes the preconditioner. It may lower the dimension. */
    tgr_status (*prepare)(tgr_objective *objective, const tgr_preparation *request,
                          tgr_error *error);

    /* Writes a local node's first x, if that is not 0. */
    void (*start)(const tgr_objective *objective, int32_t local_index, void *x);

    /* Fills in the objective, gradient norm and distance in closed form. Without it, the nodes'
     * own gradients and losses are averaged. */
    void (*evaluate)(const tgr_objective *objective, tgr_measurement *now);

    /* Takes a move or a gradient to or from the user's variables, in place, if `remapped`. */
    void (*map)(const tgr_objective *objective, tgr_mapping mapping, double *v);

    /* Without it, the solver takes differences of gradients. */
    tgr_status (*smoothness)(tgr_objective *objective, const tgr_measurement *now,
                             tgr_smoothness *smoothness, tgr_error *error);

    /* Renews the preconditioner at x. `*change` is the largest factor by which a coordinate's
     * curvature moved. */
    tgr_status (*refresh)(tgr_objective *objective, const double *x, tgr_refresh how,
                          double *change, tgr_error *error);

    /* Remakes the preconditioner from `state`, which a checkpoint has filled. */
    tgr_status (*restore)(tgr_objective *objective, tgr_error *error);

    /* An estimate of f(x̄) − f* that needs no pass over the data, and what the gap is relative to.
     * Without them, the error is the squared gradient over its first value. */
    double (*gap)(tgr_objective *objective, const tgr_measurement *now, double step);
    double (*gap_scale)(const tgr_objective *objective, double value, double first_value);

    tgr_status (*certify)(tgr_objective *objective, const tgr_measurement *now, double step,
                          const tgr_gap_claim *claim, tgr_certificate *certificate,
                          tgr_error *error);

    /* One step of Newton's method from x. `*length` is the share of it that was taken, and
     * `*change` is as for a refresh. */
    tgr_status (*newton)(tgr_objective *objective, tgr_newton_memory *memory, double *x,
                         double *length, double *change, tgr_error *error);

    /* For an objective that `surveys`: the mean of the nodes' x; and, given that mean, the gradient
     * and now's objective, consensus and disagreement, all without the l1 penalty. `nodes` is NULL
     * if all are known to be at x. */
    tgr_status (*mean)(tgr_objective *objective, const tgr_node_rows *nodes, double *x,
                       tgr_error *error);
    tgr_status (*survey)(tgr_objective *objective, const tgr_node_rows *nodes, const double *x,
                         double *gradient, tgr_measurement *now, tgr_error *error);

    /* The most that f plus the disagreement exceeds f(x₀) by under a stable method with that step,
     * on a network where 1/(p² c³) is `mixing_penalty`. */
    double (*stable_excess)(const tgr_objective *objective, double step, double mixing_penalty);
} tgr_objective_operations;

/* The first member of each kind of objective. */
struct tgr_objective {
    const tgr_objective_operations *operations;
    tgr_host host;
    size_t dimension;
    size_t user_dimension; /* larger if parameters of unused features were left out */
    bool remapped;         /* lengths differ from those in the user's variables */

    bool noisy;
    bool convex;
    bool deep;          /* an MLP: it has kinks, and is sharpest at its random start */
    bool is_loss;       /* f is a mean of losses: at least 0, and comparable to f(x₀) */
    bool unmeasured;    /* it has neither a value nor an exact gradient to give */
    bool pointwise;     /* a coordinate's gradient needs only that coordinate */
    bool single_caller; /* one call must cover all local nodes, on the caller's thread */
    bool own_threads;   /* it spreads each call over the threads itself */
    bool whole_hessian; /* it sums and inverts all of its Hessian */
    bool linear_tails;  /* its loss has no curvature far from the target */
    bool surveys;       /* it measures the nodes itself, in doubles and in fewer sums */
    bool starts_apart;  /* the nodes have different first x */

    /* Multiply-adds in an average node's gradient, as a method draws it and in full. */
    double work, exact_work;
    const double *node_work; /* `work` per local node; NULL if all are alike */

    /* The rows in those two kinds of gradient, over all nodes. Without data, each node is one. */
    double rows_drawn, rows;

    double refresh_work; /* per node; 0 if the curvature never changes */

    /* What a pointwise gradient reads besides x: a row for each local node. May be NULL. */
    const void *node_rows;

    /* If f falls below this, there may well be no finite optimum; 0 if there is always one. */
    double separable_below;

    tgr_preconditioner preconditioner; /* that the engine applies */
    void *curvature; /* by coordinate, in the run's precision, to weigh disagreement */
    void *penalty;   /* the l1 weight by coordinate, in the run's precision; NULL without one */
    double *state;   /* what refreshes change, for checkpoints */
    size_t state_length;
};

/* Gives an objective of its final dimension the identity as preconditioner, unit curvature and, if
 * l1 > 0, that penalty on every coordinate. Returns false if memory is short. */
bool tgr_objective_allocate(tgr_objective *objective, double l1);

/* Frees those, and then the objective. NULL is fine. */
void tgr_objective_free(tgr_objective *objective);

#endif
