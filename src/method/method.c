/* A method in one setting: whether it can be right there, its plan, step and parameters. */
#include "method/method.h"

#include <math.h>

#include "base/json.h"
#include "base/text.h"
#include "method/planner.h"

typedef struct {
    tgr_lowering lowering;
    const tgr_step_facts *facts;
    double step;
    tgr_plan *plan;
    json_t *parameters;
} task;

static tgr_status perform(task *t, void (*work)(tgr_job *, void *), tgr_error *error) {
    tgr_job job = {.source = t->lowering.method->source, .error = error};
    t->lowering.job = &job;
    tgr_status status = tgr_job_run(&job, work, t);
    t->lowering.job = NULL;
    return status;
}

static void check_needs(tgr_job *job, const tgr_method *method, const tgr_setting *setting) {
    const char *able = setting->l1 > 0 ? "prox-gt" : "gt";
    if (!setting->doubly_stochastic)
        able = "push-pull or push-diging";
    const char *lack = NULL;
    if (method->needs[TGR_NEEDS_DOUBLY_STOCHASTIC] && !setting->doubly_stochastic)
        lack = "doubly stochastic weights, which this directed network does not have";
    else if (method->needs[TGR_NEEDS_PRESENT] && setting->absences)
        lack = "every node in every iteration, so it cannot be right with --absent";
    else if (method->needs[TGR_NEEDS_FIXED] && setting->faulty)
        lack = "the same links in every iteration, so it cannot be right with --drop or --absent";
    else if (method->needs[TGR_NEEDS_FIXED] && setting->changing)
        lack = "the same links in every iteration, but this network changes";
    else if (method->needs[TGR_NEEDS_SYMMETRIC] && !setting->symmetric)
        lack = "symmetric weights, which this directed network does not have";

    if (setting->l1 > 0 && !setting->doubly_stochastic && (lack || !method->traits.proximal))
        tgr_job_refuse(job, 0,
                       "no built-in method takes --l1 on an unbalanced directed network: use "
                       "prox-gt on an undirected one, or push-pull without --l1");
    if (lack)
        tgr_job_refuse(job, 0, "this method needs %s. Use --method %s", lack, able);
    if (setting->l1 > 0 && !method->traits.proximal)
        tgr_job_refuse(job, 0, "this method has no proximal step for --l1. Use --method %s", able);

    /* An even ring sits exactly on the bound of D², so the comparison allows for rounding. */
    double least = method->traits.least_eigenvalue;
    if (least > -1 && setting->lambda_n < least - 1e-9)
        tgr_job_refuse(job, 0,
                       "this method needs lambda_n above %s, but it is %s. Use --weights lazy, or "
                       "--method %s",
                       tgr_number(least).text, tgr_number(setting->lambda_n).text, able);
}

/* For a method that names no step. DIGing, the least stable of the usual methods, is stable while
 * step L_max < (1 + λₙ)²/2. */
static double cautious_step(const tgr_setting *setting, const tgr_step_facts *facts) {
    double margin = 1 + fmin(setting->lambda_n, 0);
    return fmin(facts->tuned / 2, 0.4 * margin * margin / facts->L_max);
}

static double automatic_step(const tgr_lowering *l, const tgr_step_facts *facts) {
    tgr_meaning rule = l->meanings[TGR_NAME_AUTO_STEP];
    if (rule.type == TGR_NOTHING)
        return cautious_step(l->setting, facts);
    if (l->scalars.items[rule.index].unknowns & (TGR_RUNNING_UNKNOWNS | TGR_NODE_UNKNOWNS))
        tgr_job_refuse(l->job, 0, "'auto_step' cannot depend on step, t, node or degree");
    double unknowns[] = {[TGR_UNKNOWN_L] = facts->L,
                         [TGR_UNKNOWN_L_MAX] = facts->L_max,
                         [TGR_UNKNOWN_MU] = facts->mu,
                         [TGR_UNKNOWN_TUNED] = facts->tuned};
    return tgr_scalar_value(l->scalars.items, rule.index, unknowns);
}

static void make_plan(tgr_job *job, void *context) {
    static const tgr_step_facts typical = {.L = 1, .L_max = 2, .mu = 0.1, .tuned = 0.1};
    task *t = context;
    tgr_lowering *l = &t->lowering;
    if (!l->lenient)
        check_needs(job, l->method, l->setting);
    tgr_lower_header(l);
    double step = automatic_step(l, &typical);
    if (l->meanings[TGR_NAME_AUTO_STEP].type != TGR_NOTHING && !(step > 0 && isfinite(step)))
        tgr_job_refuse(job, 0, "'auto_step' must be positive and finite, not %s",
                       tgr_number(step).text);
    t->plan = tgr_plan_make(l);
}

tgr_status tgr_method_plan(const tgr_method *method, const tgr_setting *setting, tgr_plan **plan,
                           tgr_error *error) {
    task t = {.lowering = {.method = method, .setting = setting, .lenient = setting->unchecked}};
    tgr_status status = perform(&t, make_plan, error);
    *plan = t.plan;
    return status;
}

static void find_step(tgr_job *job, void *context) {
    (void)job;
    task *t = context;
    tgr_lower_header(&t->lowering);
    t->step = automatic_step(&t->lowering, t->facts);
}

double tgr_method_step(const tgr_method *method, const tgr_setting *setting,
                       const tgr_step_facts *facts) {
    tgr_setting measured = *setting;
    if (setting->curvatures.L == 0)
        measured.curvatures = (tgr_curvatures){facts->L, facts->L_max, facts->mu};
    task t = {.lowering = {.method = method, .setting = &measured, .lenient = true},
              .facts = facts};
    return perform(&t, find_step, NULL) == TGR_OK ? t.step : NAN;
}

static void find_parameters(tgr_job *job, void *context) {
    (void)job;
    task *t = context;
    tgr_lowering *l = &t->lowering;
    tgr_lower_header(l);
    t->parameters = json_object();
    for (int name = 0; name < l->method->name_count; name++)
        if (l->method->names[name].param)
            json_object_set_new(t->parameters, l->method->names[name].text,
                                tgr_json_number(tgr_first_value(l, l->meanings[name].index)));
}

json_t *tgr_method_parameters(const tgr_method *method, const tgr_setting *setting) {
    task t = {.lowering = {.method = method, .setting = setting, .lenient = true}};
    perform(&t, find_parameters, NULL);
    return t.parameters;
}
