/* The policy of the automatic step: when to renew the preconditioner, slow down or restart. It is
 * pure: a function from its state and an observation to an action and the next state.
 *
 *   off course                         restart from the best point, with half the step
 *   stalled, or slowly growing         halve the step
 *   due, and behind Newton's pace      renew the preconditioner at x̄
 *   due, and circling                  renew it with more of the Hessian's bound
 */
#ifndef TGR_SOLVER_TUNER_H
#define TGR_SOLVER_TUNER_H

#include "objective/objective.h"

/* What does not change during a run. */
typedef struct {
    bool exact;          /* without noise, the method reaches the optimum */
    bool noisy;          /* the gradients are */
    bool linear_tails;   /* the loss has no curvature far from its target */
    double first_loss;   /* f(x₀) if the objective is a loss, otherwise NaN */
    double rounding;     /* a relative error that may be no more than that */
    double refresh_cost; /* in iterations; 0 if the preconditioner is never renewed */
} tgr_tuner_facts;

/* What it remembers, which is the same on every rank. A checkpoint stores each field by name. */
#define TGR_TUNER_FIELDS(FIELD)                                                                    \
    FIELD(caution)     /* the factor on the step that the curvature suggests */                    \
    FIELD(best_merit)  /* at the point that a restart returns to */                                \
    FIELD(bound_share) /* of the Hessian's bound, in the matrix that the preconditioner inverts */ \
    FIELD(changed_at)  /* the iteration of the last change */                                      \
    FIELD(next_refresh)                                                                            \
    FIELD(refresh_wait)                                                                            \
    FIELD(due_error) /* the error that would put off that refresh */                               \
    FIELD(pace)      /* the factor by which the error should fall in a wait */                     \
    FIELD(fruitless) /* refreshes in a row that were made above the best merit */                  \
    FIELD(restarts)                                                                                \
    FIELD(slowdowns)                                                                               \
    FIELD(refreshes)

typedef struct {
#define TGR_TUNER_FIELD(name) double name;
    TGR_TUNER_FIELDS(TGR_TUNER_FIELD)
#undef TGR_TUNER_FIELD
} tgr_tuner;

typedef struct {
    double iteration;
    double merit; /* the objective or, if that is unknown, the gradient's norm */
    double error;
    bool exploded;
    bool stuck; /* the error has stopped falling, or grows */
} tgr_observation;

typedef enum { TGR_KEEP, TGR_REFRESH, TGR_SLOW_DOWN, TGR_RESTART, TGR_GIVE_UP } tgr_action;

typedef struct {
    tgr_action action;
    bool new_best; /* x̄ becomes the point that a restart returns to */
    bool renews;   /* the preconditioner, as `refresh` says. A restart may do so too */
    tgr_refresh refresh;
    tgr_tuner next;
} tgr_decision;

tgr_tuner tgr_tuner_start(double merit);

tgr_decision tgr_tuner_decide(tgr_tuner tuner, const tgr_tuner_facts *facts,
                              const tgr_observation *seen);

/* What a new preconditioner turned out to be. */
typedef struct {
    double iteration, error;
    double change;        /* the largest factor by which a coordinate's curvature moved */
    double time_constant; /* 1/(step × L): the iterations in which x̄ responds to it */
    bool whole;           /* it can be the inverse Hessian itself */
} tgr_renewal;

/* Whether the curvature is still moving, which is progress even if the error does not show it. */
bool tgr_curvature_moves(const tgr_tuner *tuner, double change);

/* Plans the next refresh, at the start and after each one. */
tgr_tuner tgr_tuner_plan(tgr_tuner tuner, const tgr_tuner_facts *facts, const tgr_renewal *renewal);

/* The iteration by which the tuner wants to see the run again. */
double tgr_tuner_deadline(const tgr_tuner *tuner, const tgr_tuner_facts *facts, double iteration);

#endif
