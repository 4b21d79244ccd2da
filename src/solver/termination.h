/* The rules that judge a run by its measurements: whether it has blown up or stalled, when to ask
 * for a proof, and when to look again. They are pure: they see only their arguments. */
#ifndef TGR_SOLVER_TERMINATION_H
#define TGR_SOLVER_TERMINATION_H

#include "objective/objective.h"

/* What does not change during a run. */
typedef struct {
    double tolerance; /* 0 if the run never stops early */
    bool flexible;    /* it is the default, which gives way to rounding */
    tgr_precision precision;
    bool newton;       /* every iteration is a Newton step, and is checked */
    bool tuned;        /* the step is automatic */
    bool noisy;        /* the method does not remove the gradients' noise */
    bool exact;        /* without noise, the method reaches the optimum */
    bool is_loss;      /* as in tgr_objective */
    bool known_scale;  /* the objective is not a callback */
    bool may_separate; /* there may be no finite optimum */

    bool steady_pace;   /* the preconditioner is the inverse Hessian, so progress is never slow */
    double mixing_time; /* 1/p, plus the periods of the method's `every` */
    double check_cost;  /* of a measurement, in iterations */
    bool free_checks;   /* a measurement takes microseconds */
} tgr_termination_rule;

/* What it remembers, which is the same on every rank. A checkpoint stores each field by name. */
#define TGR_TERMINATION_FIELDS(FIELD)                                                              \
    FIELD(next_check)                                                                              \
    FIELD(first_objective)                                                                         \
    FIELD(first_squares) /* ‖∇f‖² + consensus/step², for an objective with no gap */       \
    FIELD(first_size)    /* (1/n) Σ ‖x_i‖² after the first iteration */                      \
    FIELD(last_error)    /* at the last check */                                                   \
    FIELD(last_error_at)                                                                           \
    FIELD(marked_error) /* at the last clear progress */                                           \
    FIELD(marked_objective)                                                                        \
    FIELD(marked_at)                                                                               \
    FIELD(strikes)     /* checks in a row that were far worse than the start */                    \
    FIELD(prove_below) /* the estimated error at which a proof is next tried */

#define TGR_DECLARE_FIELD(name) double name;
typedef struct {
    TGR_TERMINATION_FIELDS(TGR_DECLARE_FIELD)
} tgr_termination;

/* The relative error that rounding f alone causes. No tolerance below it can be met. */
double tgr_error_floor(tgr_precision precision);

/* The tolerance that a run is held to: a looser one, if the default has stalled. */
double tgr_tolerance_now(const tgr_termination_rule *rule, bool stalled);

/* Starts to count progress from this measurement. */
void tgr_mark_progress(tgr_termination *state, double t, const tgr_measurement *now);

/* The estimated error at which a proof is first tried. */
double tgr_first_proof(const tgr_termination_rule *rule);

/* Says that the estimate of the error has a new meaning, because the preconditioner has changed. */
void tgr_rebase_error(tgr_termination *state, const tgr_termination_rule *rule, double error);

/* Takes in a check's measurement. Call it once a check, before the questions below. */
void tgr_observe(tgr_termination *state, const tgr_termination_rule *rule, double t,
                 const tgr_measurement *now);

/* Whether the iterate is beyond saving. `ceiling` is the most that a stable method's objective and
 * disagreement reach, or NaN if that is unknown. `last` says that the iterations have run out. */
bool tgr_has_exploded(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                      const tgr_measurement *now, double ceiling, bool last);

bool tgr_has_stalled(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                     double step);

/* Whether the error has long been far above its best. `changed_at` is the step's last change. */
bool tgr_is_growing(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                    double changed_at, const tgr_measurement *now);

/* A loss with a bounded derivative does not blow up under too large a step: it bounces. */
bool tgr_is_bouncing(const tgr_termination *state, const tgr_termination_rule *rule, double t,
                     const tgr_measurement *now, bool stalled);

/* After a proof at the estimated `error` has failed, having found the relative gap `found`. */
void tgr_postpone_proof(tgr_termination *state, const tgr_termination_rule *rule, double error,
                        double found);

/* Sets the next check, which is at iteration `latest` at the latest. */
void tgr_schedule_check(tgr_termination *state, const tgr_termination_rule *rule, double t,
                        double error, double latest);

#endif
