/* Runs a method's statements, given the facts of a setting and the user's parameters. */
#include "method/lower.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static void define(tgr_lowering *l, const char *text, int scalar) {
    int name = tgr_find_name(l->method, text, strlen(text));
    if (name >= 0)
        l->meanings[name] = (tgr_meaning){TGR_NUMBER, scalar};
}

static void define_facts(tgr_lowering *l) {
    static const char *const unknowns[TGR_UNKNOWN_COUNT] = {"step",  "t",  "momentum", "L",
                                                            "L_max", "mu", "tuned"};
    for (int k = 0; k < TGR_UNKNOWN_COUNT; k++)
        define(l, unknowns[k], k);

    const tgr_setting *s = l->setting;
    const struct {
        const char *name;
        double value;
    } facts[] = {{"nodes", s->nodes},
                 {"gap", s->gap},
                 {"lambda_2", 1 - s->gap},
                 {"lambda_n", s->lambda_n},
                 {"p", s->p},
                 {"c", s->c},
                 {"symmetric", s->symmetric},
                 {"doubly_stochastic", s->doubly_stochastic},
                 {"fixed", !s->changing},
                 {"present", !s->absences},
                 {"accelerated", s->accelerated},
                 {"l1", s->l1},
                 {"epoch", s->epoch},
                 {"kept", s->kept}};
    for (size_t k = 0; k < TGR_LENGTH(facts); k++)
        define(l, facts[k].name, tgr_scalar_constant(&l->scalars, facts[k].value));
}

static _Noreturn void refuse_parameter(tgr_lowering *l, const char *wrong) {
    char list[512] = "";
    for (int k = 0; k < l->method->name_count; k++) {
        size_t used = strlen(list);
        if (l->method->names[k].param)
            tgr_format(list + used, sizeof list - used, "%s%s", used ? ", " : "",
                       l->method->names[k].text);
    }
    tgr_job_refuse(l->job, 0, "there is no parameter '%s'; this method has %s", wrong,
                   *list ? list : "none");
}

/* Reads "name=value,name=value". */
static void choose_parameters(tgr_lowering *l) {
    for (int k = 0; k < l->method->name_count; k++)
        l->chosen[k] = NAN;
    if (!l->setting->parameters)
        return;
    char *list = tgr_job_scratch(l->job, strlen(l->setting->parameters) + 1, 1), *end = list;
    for (const char *at = l->setting->parameters; *at; at++)
        if (*at != ' ')
            *end++ = *at;

    char *rest = NULL;
    for (char *value = strtok_r(list, ",", &rest); value; value = strtok_r(NULL, ",", &rest)) {
        const char *text = strsep(&value, "=");
        int name = tgr_find_name(l->method, text, strlen(text));
        if (name < 0 || !l->method->names[name].param)
            refuse_parameter(l, text);
        if (!value || !tgr_parse_real(value, &l->chosen[name]))
            tgr_job_refuse(l->job, 0, "the parameter '%s' needs a number, as in --param %s=2", text,
                           text);
    }
}

/* The value of a statement's expression, which has to be known now. */
static double constant(tgr_lowering *l, const tgr_statement *statement) {
    tgr_meaning meaning = tgr_lower_expression(l, statement->value);
    if (meaning.type != TGR_NUMBER || l->scalars.items[meaning.index].unknowns)
        tgr_job_refuse(l->job, statement->line,
                       "this must be a number that is known before the run: it cannot depend on a "
                       "vector, step, t or the curvature");
    double value = l->scalars.items[meaning.index].value;
    if (!isfinite(value))
        tgr_job_refuse(l->job, statement->line, "this number is infinite or undefined");
    return value;
}

static int64_t count(tgr_lowering *l, const tgr_statement *statement, double least, double most) {
    double value = constant(l, statement);
    if (value != floor(value) || value < least || value > most)
        tgr_job_refuse(
            l->job, statement->line, "'%s' needs a whole number from %.0f to %.0f, not %s",
            statement->kind == TGR_EVERY ? "every" : "repeat", least, most, tgr_number(value).text);
    return (int64_t)value;
}

static bool is_due(tgr_lowering *l, const tgr_statement *statement) {
    int64_t period = count(l, statement, 1, 1e15);
    if (period == 1)
        return true;
    int k = 0;
    while (k < l->period_count && l->period[k] != period)
        k++;
    if (k == TGR_MAX_PERIODS)
        tgr_job_refuse(l->job, statement->line, "more than %d different periods", TGR_MAX_PERIODS);
    if (k == l->period_count)
        l->period[l->period_count++] = period;
    return l->due >> k & 1;
}

static void run(tgr_lowering *l, const tgr_statement *statement);

static void run_repeat(tgr_lowering *l, const tgr_statement *statement) {
    int32_t outer = l->sample;
    for (int64_t left = count(l, statement, 0, TGR_MAX_UNROLLED); left > 0; left--) {
        l->sample = ++l->samples;
        run(l, statement->body);
    }
    l->sample = outer;
}

static void run_param(tgr_lowering *l, const tgr_statement *statement) {
    double chosen = l->chosen[statement->name];
    double value = isnan(chosen) ? constant(l, statement) : chosen;
    l->meanings[statement->name] =
        (tgr_meaning){TGR_NUMBER, tgr_scalar_constant(&l->scalars, value)};
}

static void remember(tgr_lowering *l, const tgr_statement *statement, const tgr_statement **place) {
    if (*place)
        tgr_job_refuse(l->job, statement->line, "there is already one of these, on line %d",
                       (*place)->line);
    *place = statement;
}

static void run(tgr_lowering *l, const tgr_statement *statement) {
    for (; statement; statement = statement->next) {
        switch (statement->kind) {
        case TGR_ASSIGN:
            l->meanings[statement->name] = tgr_lower_expression(l, statement->value);
            break;
        case TGR_IF:
            run(l, constant(l, statement) != 0 ? statement->body : statement->otherwise);
            break;
        case TGR_EVERY:
            run(l, is_due(l, statement) ? statement->body : statement->otherwise);
            break;
        case TGR_REPEAT:
            run_repeat(l, statement);
            break;
        case TGR_PARAM:
            run_param(l, statement);
            break;
        case TGR_REQUIRE:
            if (constant(l, statement) == 0 && !l->lenient)
                tgr_job_refuse(l->job, 0, "it requires %s%s%s", statement->text,
                               *statement->help ? ": " : "", statement->help);
            break;
        case TGR_INVARIANT:
            remember(l, statement, &l->invariant);
            break;
        case TGR_START:
            remember(l, statement, &l->start);
            break;
        case TGR_ITERATE:
            remember(l, statement, &l->iterate);
            break;
        }
    }
}

void tgr_lower_header(tgr_lowering *l) {
    tgr_scalars_start(&l->scalars, l->job);
    define_facts(l);
    choose_parameters(l);
    run(l, l->method->statements);
    if (!l->iterate)
        tgr_job_refuse(l->job, 0, "no 'iterate' block applies to this setting");
}

void tgr_lower_block(tgr_lowering *l, const tgr_statement *block, tgr_dataflow *graph) {
    l->graph = graph;
    l->sample = l->samples = l->compressions = 0;
    if (block)
        run(l, block->body);
}
