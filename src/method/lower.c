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
    static const char *const unknowns[TGR_UNKNOWN_COUNT] = {
        "step", "t", "momentum", "L", "L_max", "mu", "tuned", "node", "degree"};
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
                 {"float32", s->float32},
                 {"l1", s->l1},
                 {"epoch", s->epoch},
                 {"kept", s->kept}};
    for (size_t k = 0; k < TGR_LENGTH(facts); k++)
        define(l, facts[k].name, tgr_scalar_constant(&l->scalars, facts[k].value));
}

static _Noreturn void refuse_parameter(tgr_lowering *l, const char *wrong) {
    char list[512] = "";
    for (int k = 0; k < l->method->name_count; k++)
        if (l->method->names[k].param)
            tgr_append(list, sizeof list, ", ", "%s", l->method->names[k].text);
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

static bool is_measured(const tgr_setting *setting) {
    return setting->curvatures.L > 0;
}

double tgr_first_value(const tgr_lowering *l, int scalar) {
    tgr_instant first = {.iteration = 1, .curvatures = {.L = 1, .L_max = 2, .mu = 0.125}};
    if (is_measured(l->setting))
        first.curvatures = l->setting->curvatures;
    first.step[0] = 1 / first.curvatures.L_max;
    return tgr_scalar_at(l->scalars.items, scalar, &first, false);
}

/* Checks that a statement's expression is known once the curvature is, and returns its scalar. */
static int settled(tgr_lowering *l, const tgr_statement *statement, tgr_meaning meaning) {
    if (meaning.type != TGR_NUMBER ||
        l->scalars.items[meaning.index].unknowns & ~TGR_CURVATURE_UNKNOWNS)
        tgr_job_refuse(l->job, statement->line,
                       "this must be a number that is known before the run, and the same on all "
                       "nodes: it cannot depend on a vector, step, t, node or degree");
    if (!isfinite(l->scalars.items[meaning.index].value))
        tgr_job_refuse(l->job, statement->line, "this number is infinite or undefined");
    return meaning.index;
}

/* The value of a statement's expression, which has to be known now. */
static double constant(tgr_lowering *l, const tgr_statement *statement, tgr_meaning meaning) {
    int scalar = settled(l, statement, meaning);
    l->fixes_curvature |= l->scalars.items[scalar].unknowns != 0;
    return tgr_first_value(l, scalar);
}

static int64_t count(tgr_lowering *l, const tgr_statement *statement, double least, double most) {
    double value = constant(l, statement, tgr_lower_expression(l, statement->value));
    if (value != floor(value) || value < least || value > most)
        tgr_job_refuse(
            l->job, statement->line, "'%s' needs a whole number from %.0f to %.0f, not %s",
            statement->kind == TGR_EVERY ? "every" : "repeat", least, most, tgr_number(value).text);
    return (int64_t)value;
}

static int add_condition(tgr_lowering *l, int line, tgr_condition condition) {
    int periods = 0;
    for (int k = 0; k < l->condition_count; k++)
        periods += l->conditions[k].period > 0;
    if (condition.period && periods == TGR_MAX_PERIODS)
        tgr_job_refuse(l->job, line, "a method can have at most %d different periods of 'every'",
                       TGR_MAX_PERIODS);
    if (!condition.period && l->condition_count - periods == TGR_MAX_CHANCES)
        tgr_job_refuse(l->job, line,
                       "a method can have at most %d chances, with every 'repeat' unrolled",
                       TGR_MAX_CHANCES);
    l->conditions[l->condition_count] = condition;
    return l->condition_count++;
}

/* Whether the body of an `every` runs in the variant of the iteration that is being lowered. */
static bool is_due(tgr_lowering *l, const tgr_statement *statement) {
    int64_t period = count(l, statement, 1, 1e15);
    if (period == 1)
        return true;
    int k = 0;
    while (k < l->condition_count && l->conditions[k].period != period)
        k++;
    if (k == l->condition_count)
        add_condition(l, statement->line, (tgr_condition){.period = period});
    return l->due >> k & 1;
}

static bool is_unused_chance(const tgr_lowering *l, int k, int probability) {
    return !l->conditions[k].period && !(l->tossed >> k & 1) &&
           tgr_scalars_equal(&l->scalars, l->conditions[k].probability, probability);
}

/* Whether the body of a `chance` runs in the variant of the iteration that is being lowered. */
static bool is_chance_taken(tgr_lowering *l, const tgr_statement *statement) {
    int line = statement->line;
    tgr_meaning meaning = tgr_lower_expression(l, statement->value);
    if (meaning.type != TGR_NUMBER || tgr_is_node_number(l, meaning))
        tgr_job_refuse(l->job, line, "'chance' needs a number that is the same on all nodes");
    tgr_scalar probability = l->scalars.items[tgr_lower_coefficient(l, line, meaning.index)];
    if (probability.value < 0 || probability.value > 1)
        tgr_job_refuse(l->job, line, "'chance' needs a probability from 0 to 1, not %s",
                       tgr_number(probability.value).text);
    if (!probability.unknowns && probability.value == floor(probability.value))
        return probability.value == 1;
    /* The waiting time follows from the probability. */
    l->fixes_curvature |= (probability.unknowns & TGR_CURVATURE_UNKNOWNS) != 0;
    int k = 0;
    while (k < l->condition_count && !is_unused_chance(l, k, meaning.index))
        k++;
    if (k == l->condition_count)
        add_condition(l, line, (tgr_condition){.probability = meaning.index});
    l->tossed |= 1U << k;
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

static bool is_same(tgr_meaning a, tgr_meaning b) {
    return a.type == b.type && a.index == b.index;
}

/* Every node runs both blocks, and keeps the results of its own. */
static void run_split(tgr_lowering *l, const tgr_statement *statement, tgr_meaning condition) {
    int line = statement->line, outer = l->split_line;
    tgr_meaning zero = {TGR_NUMBER, tgr_scalar_constant(&l->scalars, 0)}, other[TGR_MAX_NAMES];
    tgr_meaning yes = tgr_lower_call(l, line, TGR_FN_UNEQUAL, condition, zero);
    tgr_meaning no = tgr_lower_call(l, line, TGR_FN_EQUAL, condition, zero);
    l->split_line = line;
    memcpy(other, l->meanings, sizeof other);
    run(l, statement->body);
    for (int name = 0; name < l->method->name_count; name++) {
        tgr_meaning first = l->meanings[name];
        l->meanings[name] = other[name];
        other[name] = first;
    }
    run(l, statement->otherwise);
    l->split_line = outer;
    for (int name = 0; name < l->method->name_count; name++) {
        tgr_meaning first = other[name], second = l->meanings[name];
        if (first.type == TGR_NOTHING || second.type == TGR_NOTHING) {
            l->meanings[name].type = TGR_NOTHING;
        } else if (!is_same(first, second)) {
            first = tgr_lower_call(l, line, TGR_FN_WHERE, first, yes);
            second = tgr_lower_call(l, line, TGR_FN_WHERE, second, no);
            l->meanings[name] = tgr_lower_call(l, line, TGR_FN_ADD, first, second);
        }
    }
}

static void run_if(tgr_lowering *l, const tgr_statement *statement) {
    tgr_meaning condition = tgr_lower_expression(l, statement->value);
    if (tgr_is_node_number(l, condition))
        run_split(l, statement, condition);
    else
        run(l, constant(l, statement, condition) != 0 ? statement->body : statement->otherwise);
}

/* A default stays a formula, so that it follows the curvature. */
static void run_param(tgr_lowering *l, const tgr_statement *statement) {
    double chosen = l->chosen[statement->name];
    int scalar = isnan(chosen) ? settled(l, statement, tgr_lower_expression(l, statement->value))
                               : tgr_scalar_constant(&l->scalars, chosen);
    l->meanings[statement->name] = (tgr_meaning){TGR_NUMBER, scalar};
}

static void run_require(tgr_lowering *l, const tgr_statement *statement) {
    tgr_meaning condition = tgr_lower_expression(l, statement->value);
    bool holds = constant(l, statement, condition) != 0;
    bool known = is_measured(l->setting) || !l->scalars.items[condition.index].unknowns;
    if (!holds && known && !l->lenient)
        tgr_job_refuse(l->job, 0, "it requires %s%s%s", statement->text,
                       *statement->help ? ": " : "", statement->help);
}

static void remember(tgr_lowering *l, const tgr_statement *statement, const tgr_statement **place) {
    if (l->split_line)
        tgr_job_refuse(l->job, statement->line,
                       "all nodes share this line, but the 'if' on line %d tells them apart",
                       l->split_line);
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
            run_if(l, statement);
            break;
        case TGR_CHANCE:
            run(l, is_chance_taken(l, statement) ? statement->body : statement->otherwise);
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
            run_require(l, statement);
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
    l->sample = l->samples = l->compressions = l->draws = 0;
    l->tossed = 0;
    l->absences = l->setting->absences && block == l->iterate;
    if (block)
        run(l, block->body);
}
