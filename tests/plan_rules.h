/* Checks a plan against the promises of method/plan.h. For the tests and the fuzzer. */
#ifndef TGR_TESTS_PLAN_RULES_H
#define TGR_TESTS_PLAN_RULES_H

#include <stdio.h>
#include <stdlib.h>

#include "method/plan.h"

#define RULE(condition) ((condition) ? (void)0 : broken_rule(#condition))

static inline _Noreturn void broken_rule(const char *condition) {
    fprintf(stderr, "a plan breaks the rule %s\n", condition);
    abort();
}

typedef struct {
    const tgr_plan *plan;
    const tgr_program *program;
    int *written[TGR_TILE + 1]; /* per place and index, the segment that wrote it; 0 if empty */
    int segment, first_segment; /* the current one, and the first of its phase */
} plan_walk;

static inline int *written_in(const plan_walk *walk, tgr_operand operand) {
    int counts[] = {walk->plan->slot_count, walk->plan->page_count, walk->plan->tile_count};
    RULE(operand.index >= 0 && operand.index < counts[operand.place]);
    return &walk->written[operand.place][operand.index];
}

static inline void check_mix(const plan_walk *walk, const tgr_phase *phase, const tgr_op *op) {
    RULE(op->in[0].place == TGR_STORED && *written_in(walk, op->in[0]) < walk->first_segment);
    bool sent = false;
    for (const tgr_send *send = phase->sends; send < phase->sends + phase->send_count; send++)
        sent |= send->slot == op->in[0].index &&
                (op->mix == TGR_MIX_MEAN ? send->to_mean : send->to_neighbours);
    RULE(sent);
    RULE(op->sums_after < phase->ops + phase->op_count - op);
    for (const tgr_op *sum = op + 1; sum <= op + op->sums_after; sum++)
        RULE(sum->kind == TGR_OP_COMBINE && sum->count == 2 && !sum->whole_rows && !sum->fusion &&
             tgr_same_operand(sum->in[1], op->out));
}

static inline void check_op(plan_walk *walk, const tgr_phase *phase, const tgr_op *op) {
    walk->segment += op->whole_rows;
    int oldest[] = {1, walk->first_segment, walk->segment};
    for (int k = 0; k < op->count; k++) {
        RULE(*written_in(walk, op->in[k]) >= oldest[op->in[k].place]);
        RULE(!tgr_same_operand(op->in[k], op->out));
        RULE(op->kind != TGR_OP_COMBINE || op->coefficient[k] < walk->program->coefficient_count);
    }
    if (op->kind == TGR_OP_MIX)
        check_mix(walk, phase, op);
    RULE(op->out.place != TGR_STORED || !*written_in(walk, op->out));
    RULE(op->out.place != TGR_TILE || !op->whole_rows);
    RULE(op->whole_rows || !(op->numbers || op->kind == TGR_OP_SPREAD));
    *written_in(walk, op->out) = walk->segment;
    walk->segment += op->whole_rows;
}

static inline void check_phase(plan_walk *walk, const tgr_phase *phase) {
    walk->first_segment = ++walk->segment;
    int stored = 0, *slots = walk->written[TGR_STORED];
    for (int k = 0; k < phase->op_count; k++) {
        check_op(walk, phase, &phase->ops[k]);
        stored += phase->ops[k].out.place == TGR_STORED;
    }
    RULE(stored == phase->born_count);
    for (int k = 0; k < phase->born_count; k++)
        RULE(slots[phase->born[k]] >= walk->first_segment);
    for (int k = 0; k < phase->dying_count; k++) {
        RULE(slots[phase->dying[k]] > 0 && slots[phase->dying[k]] < walk->first_segment);
        slots[phase->dying[k]] = 0;
    }
}

/* Returns the number of the program's outputs. */
static inline int check_program(const tgr_plan *plan, const tgr_program *program, int inputs) {
    int *all = calloc(plan->slot_count + plan->page_count + plan->tile_count, sizeof *all);
    double *values = calloc(program->coefficient_count + 1, sizeof *values);
    RULE(all && values);
    plan_walk walk = {
        .plan = plan,
        .program = program,
        .written = {all, all + plan->slot_count, all + plan->slot_count + plan->page_count},
        .segment = 1};
    for (int k = 0; k < inputs; k++)
        all[k] = 1;
    for (int k = 0; k < program->phase_count; k++)
        check_phase(&walk, &program->phases[k]);

    int outputs = 0;
    for (int k = 0; k < plan->slot_count; k++) {
        int *slot = &all[program->rename[k]];
        RULE(*slot == 0 || (*slot > 0 && outputs++ == k));
        *slot = -1; /* so that no slot is named twice */
    }
    tgr_program_coefficients(program, &(tgr_instant){.iteration = 1, .step = {0.1, 0.1}}, values);
    free(values);
    free(all);
    return outputs;
}

static inline void check_plan(const tgr_plan *plan) {
    int state = plan->state_count;
    RULE(check_program(plan, &plan->start, 1) == state);
    int crossing = check_program(plan, &plan->enter, state);
    RULE(check_program(plan, &plan->steady, crossing) == crossing);
    RULE(check_program(plan, &plan->leave, crossing) == state);
    for (int due = 1; due < 1 << plan->condition_count; due++)
        RULE(check_program(plan, &plan->special[due], state) == state);
    RULE(!plan->has_invariant || check_program(plan, &plan->invariant, state) == state + 1);
}

#endif
