/* Trials of a method's plan on two nodes with one parameter each. */
#include "method/invariance.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

enum {
    NODES = 2,
    DEGREE = 2,               /* as on a ring, which suits more formulas than 1 does */
    MOST_COASTING = 4096,     /* iterations, in which a momentum of 0.995 dies away */
    MOST_OPERATIONS = 1 << 23 /* of one trial, for methods that unroll to thousands of them */
};

static const double TRIAL_STEP = 1.0 / 64; /* stable for the trial's curvatures of 1 and 2 */
static const double AT_REST = 1e-6;        /* of the highest speed; a drift keeps its speed */
static const double AGREEMENT = 1e-12;     /* some thousand roundings */
static const tgr_curvatures TRIAL_CURVATURES = {.L = 1.5, .L_max = 2, .mu = 1};
static const int LEAST_ITERATIONS =
    9; /* the last so many may change the step and the preconditioner */

typedef struct {
    double at[NODES];
} value;

/* Node i has the gradient  curvature_i × factor × (x − minimum_i). */
typedef struct {
    const tgr_plan *plan;
    value *slots, *scratch[2]; /* the second for pages and tiles */
    double *coefficients;
    value curvature, minimum;
    double factor, step;
    int length; /* in iterations: enough for every kind of special one */
    long operations;
} trial;

static value *place_of(const trial *t, tgr_operand operand) {
    return (operand.place == TGR_STORED ? t->slots : t->scratch[operand.place == TGR_TILE]) +
           operand.index;
}

/* On node i. Compression and the proximal map are taken as exact, noise as 0, and no node is
 * absent. */
static double result_of(const trial *t, const tgr_op *op, int i) {
    if (op->kind == TGR_OP_FILL)
        return t->coefficients[op->coefficient[0]];
    if (op->count == 0)
        return op->kind == TGR_OP_NODE ? i : op->kind == TGR_OP_DEGREE ? DEGREE : 0;
    const double *first = place_of(t, op->in[0])->at;
    double second = op->count > 1 ? place_of(t, op->in[1])->at[i] : 0, sum = 0;
    double difference = (first[1 - i] - first[i]) / (op->mix == TGR_MIX_MEAN ? 2 : 4);
    switch (op->kind) {
    case TGR_OP_COMBINE:
        for (int k = 0; k < op->count; k++)
            sum += t->coefficients[op->coefficient[k]] * place_of(t, op->in[k])->at[i];
        return sum;
    case TGR_OP_APPLY:
        return tgr_apply(op->function, first[i], second);
    case TGR_OP_DOT:
    case TGR_OP_MULTIPLY:
        return first[i] * second;
    case TGR_OP_DIVIDE:
        return first[i] / second;
    case TGR_OP_MIX:
        return (op->mix == TGR_MIX_DIFFERENCE ? 0 : first[i]) + difference + second;
    case TGR_OP_GRADIENT:
        return t->curvature.at[i] * t->factor * (first[i] - t->minimum.at[i]);
    default:
        return first[i];
    }
}

static void run_program(trial *t, const tgr_program *program, int64_t iteration) {
    tgr_instant now = {iteration, {t->step, t->step}, 0, TRIAL_CURVATURES};
    tgr_program_coefficients(program, &now, t->coefficients);
    for (int p = 0; p < program->phase_count; p++) {
        const tgr_phase *phase = &program->phases[p];
        for (const tgr_op *op = phase->ops; op < phase->ops + phase->op_count; op++)
            *place_of(t, op->out) = (value){{result_of(t, op, 0), result_of(t, op, 1)}};
        t->operations += phase->op_count;
    }
    value *renamed = t->slots + t->plan->slot_count;
    for (int k = 0; k < t->plan->slot_count; k++)
        renamed[k] = t->slots[program->rename[k]];
    memcpy(t->slots, renamed, t->plan->slot_count * sizeof *renamed);
}

/* Every kind of special iteration takes its turn, however seldom it comes. */
static void iterate(trial *t, int64_t iteration) {
    int due = (int)(iteration % (1 << t->plan->condition_count));
    run_program(t, due ? &t->plan->special[due] : &t->plan->enter, iteration);
    if (!due)
        run_program(t, &t->plan->leave, iteration);
}

/* The first node's x, in the variables  scale × x + shift. With `changes`, the step and the
 * preconditioner change at every iteration. With `alike`, the nodes have the same function, so that
 * they never differ and no weights can make the method unstable. */
static double run_trial(trial *t, double scale, double shift, bool alike, bool changes) {
    t->curvature = (value){{1, alike ? 1 : 2}};
    t->minimum = (value){{scale * 3 + shift, scale * (alike ? 3 : -0.7) + shift}};
    t->factor = 1;
    t->step = TRIAL_STEP;
    t->operations = 0;
    t->slots[0] = (value){{shift, shift}};
    run_program(t, &t->plan->start, 0);
    for (int64_t iteration = 1; iteration <= t->length; iteration++) {
        bool changing = changes && iteration > t->length - LEAST_ITERATIONS;
        t->factor *= changing ? 1.3 : 1;
        t->step *= changing ? 0.7 : 1;
        iterate(t, iteration);
    }
    return t->slots[0].at[0];
}

static bool agree(double a, double b) {
    return fabs(a - b) <= AGREEMENT * fmax(fabs(a), fabs(b));
}

/* Whether x comes to rest, away from 0, once the gradients vanish. If it drifts on, something other
 * than the gradient drives the method, which then misses the optimum. */
static bool comes_to_rest(trial *t, bool changes) {
    double first = run_trial(t, 1, 0, true, changes), last = first, fastest = 0;
    t->factor = 0;
    for (int64_t k = 1; k <= MOST_COASTING && t->operations < MOST_OPERATIONS; k++) {
        iterate(t, t->length + k);
        if (k % t->length != 0)
            continue;
        double speed = fabs(t->slots[0].at[0] - last);
        fastest = fmax(fastest, speed);
        if (speed <= AT_REST * fastest)
            return fabs(last) >= sqrt(AT_REST) * fabs(first);
        last = t->slots[0].at[0];
    }
    return false;
}

static int most_coefficients(const tgr_plan *plan) {
    int most = TGR_MAX(plan->start.coefficient_count,
                       TGR_MAX(plan->enter.coefficient_count, plan->leave.coefficient_count));
    for (int due = 1; due < 1 << plan->condition_count; due++)
        most = TGR_MAX(most, plan->special[due].coefficient_count);
    return most;
}

tgr_status tgr_find_invariance(const tgr_plan *plan, tgr_invariance *invariance, tgr_error *error) {
    size_t slots = 2 * (size_t)plan->slot_count;
    trial t = {.plan = plan,
               .length = TGR_MAX(LEAST_ITERATIONS, (1 << plan->condition_count) + 1),
               .slots = tgr_zeros(slots + plan->page_count + plan->tile_count, sizeof(value)),
               .coefficients = tgr_zeros(most_coefficients(plan), sizeof(double))};
    bool ready = t.slots && t.coefficients;
    if (ready) {
        t.scratch[0] = t.slots + slots;
        t.scratch[1] = t.scratch[0] + plan->page_count;
        double plain = run_trial(&t, 1, 0, false, false);
        bool scales = agree(run_trial(&t, -64, 0, false, false), -64 * plain) &&
                      agree(run_trial(&t, 0x1p-20, 0, false, false), 0x1p-20 * plain);
        invariance->starts_anywhere = agree(run_trial(&t, 1, 5, false, false), plain + 5);
        /* A penalty on x scales but fails the other two, and a constant term only shifts. A
         * previous x of 0 fails only to shift. One parameter cannot show what a preconditioner does
         * to a sign or a norm, so such a method is never taken to be linear. */
        invariance->linear = !plan->nonlinear &&
                             invariance->starts_anywhere + scales + comes_to_rest(&t, false) >= 2;
        invariance->bears_changes = comes_to_rest(&t, true);
    }
    free(t.slots);
    free(t.coefficients);
    return ready ? TGR_OK : tgr_no_memory(error);
}
