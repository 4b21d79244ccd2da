/* Parses a method's declarations, statements and blocks. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "method/scalar.h"
#include "method/syntax.h"

/* Where a statement stands. */
enum { TOP = 1, TOP_BRANCH = 2, IN_START = 4, IN_ITERATE = 8 };
enum { OUTSIDE = TOP | TOP_BRANCH, INSIDE = IN_START | IN_ITERATE };

static const struct {
    const char *word;
    tgr_statement_kind kind;
    int places;
    const char *where;
} keywords[] = {
    {"if", TGR_IF, OUTSIDE | INSIDE, "anywhere"},
    {"repeat", TGR_REPEAT, OUTSIDE | INSIDE, "anywhere"},
    {"every", TGR_EVERY, IN_ITERATE, "under 'iterate'"},
    {"chance", TGR_CHANCE, IN_ITERATE, "under 'iterate'"},
    {"param", TGR_PARAM, TOP, "outside all blocks"},
    {"require", TGR_REQUIRE, OUTSIDE, "outside 'start' and 'iterate'"},
    {"invariant", TGR_INVARIANT, OUTSIDE, "outside 'start' and 'iterate'"},
    {"start", TGR_START, OUTSIDE, "outside 'start' and 'iterate'"},
    {"iterate", TGR_ITERATE, OUTSIDE, "outside 'start' and 'iterate'"},
};

typedef struct {
    tgr_job *job;
    tgr_tokens *tokens;
    tgr_method *method;
    int depth;
    bool declared_needs;
} parser;

const char *tgr_need_name(tgr_need need) {
    static const char *const names[TGR_NEED_COUNT] = {"doubly_stochastic", "symmetric", "fixed",
                                                      "present"};
    return names[need];
}

static void end_line(parser *p) {
    if (p->tokens->kind != TGR_TOKEN_LINE_END)
        tgr_tokens_refuse(p->tokens, "an operator or the end of the line");
    tgr_tokens_next(p->tokens);
}

static double literal_value(parser *p, const tgr_expression *expression) {
    if (expression->kind == TGR_LITERAL)
        return expression->number;
    if (expression->kind == TGR_NAME || expression->function >= TGR_FN_W)
        tgr_job_refuse(p->job, expression->line, "the bound on lambda_n must be a plain number");
    return tgr_apply(expression->function, literal_value(p, expression->left),
                     expression->right ? literal_value(p, expression->right) : 0);
}

static void parse_need(parser *p) {
    for (tgr_need need = 0; need < TGR_NEED_COUNT; need++)
        if (tgr_tokens_take(p->tokens, tgr_need_name(need))) {
            p->method->needs[need] = true;
            return;
        }
    if (tgr_tokens_take(p->tokens, "nothing"))
        return;
    if (!tgr_tokens_take(p->tokens, "lambda_n") || !tgr_tokens_take(p->tokens, ">"))
        tgr_tokens_refuse(p->tokens, "doubly_stochastic, symmetric, fixed, present, "
                                     "'lambda_n > NUMBER' or nothing");
    const tgr_expression *bound = tgr_parse_expression(p->tokens, p->method);
    double least = literal_value(p, bound);
    if (!(least >= -1 && least < 1))
        tgr_job_refuse(p->job, bound->line, "the bound on lambda_n must be from -1 to below 1");
    p->method->traits.least_eigenvalue = least;
}

static void parse_property(parser *p) {
    if (tgr_tokens_take(p->tokens, "exact"))
        p->method->traits.exact = true;
    else if (tgr_tokens_take(p->tokens, "variance_reduced"))
        p->method->traits.reduces_variance = true;
    else if (p->method->traits.built_in && tgr_tokens_take(p->tokens, "newton"))
        p->method->traits.newton = true;
    else
        tgr_tokens_refuse(p->tokens, "exact or variance_reduced");
}

/* Several lines of one kind make one text. */
static void parse_prose(parser *p, const char **prose) {
    const char *line = tgr_tokens_rest(p->tokens);
    if (**prose) {
        char *joined = tgr_job_keep(p->job, strlen(*prose) + strlen(line) + 2, 1);
        stpcpy(stpcpy(stpcpy(joined, *prose), " "), line);
        line = joined;
    }
    *prose = line;
}

/* Whether the current word is given a value, which makes it a name even if it spells a keyword. */
static bool is_assigned(const parser *p) {
    tgr_tokens ahead = *p->tokens;
    tgr_tokens_next(&ahead);
    return tgr_tokens_at(&ahead, "=") || tgr_tokens_at(&ahead, "+=") || tgr_tokens_at(&ahead, "-=");
}

static void parse_server(parser *p) {
    tgr_tokens_next(p->tokens);
    do {
        const tgr_expression *variable = tgr_parse_name(p->tokens, p->method);
        p->method->names[variable->name].server_line = variable->line;
    } while (tgr_tokens_take(p->tokens, ","));
}

/* Takes a line that describes the method, if this is one. */
static bool parse_declaration(parser *p) {
    tgr_tokens *tokens = p->tokens;
    if (tgr_tokens_at(tokens, "name")) {
        p->method->traits.name = tgr_tokens_rest(tokens);
    } else if (tgr_tokens_at(tokens, "summary")) {
        parse_prose(p, &p->method->summary);
    } else if (tgr_tokens_at(tokens, "citation")) {
        parse_prose(p, &p->method->citation);
    } else if (tgr_tokens_at(tokens, "advice")) {
        parse_prose(p, &p->method->advice);
    } else if (tgr_tokens_take(tokens, "needs")) {
        p->declared_needs = true;
        do
            parse_need(p);
        while (tgr_tokens_take(tokens, ","));
    } else if (tgr_tokens_take(tokens, "is")) {
        do
            parse_property(p);
        while (tgr_tokens_take(tokens, ","));
    } else if (tgr_tokens_at(tokens, "server") && !is_assigned(p)) {
        parse_server(p);
    } else {
        return false;
    }
    end_line(p);
    return true;
}

/* Parses a statement's expression, and keeps its spelling and the comment after it. */
static void parse_quoted_value(parser *p, tgr_statement *statement) {
    const char *first = p->tokens->text;
    statement->value = tgr_parse_expression(p->tokens, p->method);
    const char *end = p->tokens->previous_end, *help = end + strspn(end, " \t#");
    statement->text = tgr_job_keep_text(p->job, first, end - first);
    statement->help = tgr_job_keep_text(p->job, help, strcspn(help, "\n"));
}

static void parse_assignment(parser *p, tgr_statement *statement, int place) {
    const tgr_expression *target = tgr_parse_name(p->tokens, p->method);
    tgr_name *name = &p->method->names[target->name];
    statement->name = target->name;
    if (target->name == TGR_NAME_STEP)
        tgr_job_refuse(p->job, target->line,
                       "'step' comes from --step; to say what it should be, set 'auto_step' "
                       "outside 'start' and 'iterate'");
    if (name->param)
        tgr_job_refuse(p->job, target->line,
                       "'%s' is already a parameter, so it cannot be set here: choose another name",
                       name->text);
    if (place & INSIDE ? target->name == TGR_NAME_AUTO_STEP : target->name == TGR_NAME_X)
        tgr_job_refuse(p->job, target->line, "'%s' must be set %s 'start' and 'iterate'",
                       name->text, place & INSIDE ? "outside" : "on indented lines under");
    if (statement->kind == TGR_PARAM && name->assigned)
        tgr_job_refuse(p->job, target->line,
                       "'%s' is already a variable: give the parameter another name", name->text);
    name->assigned |= (place & INSIDE) != 0;
    name->iterated |= place == IN_ITERATE;

    bool adds = tgr_tokens_at(p->tokens, "+="), subtracts = tgr_tokens_at(p->tokens, "-=");
    if (!adds && !subtracts && !tgr_tokens_at(p->tokens, "="))
        tgr_job_refuse(p->job, target->line, "'%s' is no keyword here, and no '=' follows it",
                       name->text);
    tgr_tokens_next(p->tokens);
    parse_quoted_value(p, statement);
    if (adds || subtracts)
        statement->value =
            tgr_call(p->job, adds ? TGR_FN_ADD : TGR_FN_SUBTRACT, target, statement->value);
}

static const tgr_statement *parse_block(parser *p, int place);
static tgr_statement *parse_statement(parser *p, int place);

static const tgr_statement *parse_body(parser *p, int place) {
    int indent = p->tokens->indent, line = p->tokens->line;
    tgr_tokens_take(p->tokens, ":");
    end_line(p);
    if (p->tokens->indent <= indent)
        tgr_job_refuse(p->job, line, "indented statements must follow this line");
    return parse_block(p, place == TOP ? TOP_BRANCH : place);
}

static void parse_branches(parser *p, tgr_statement *statement, int place) {
    int indent = p->tokens->indent;
    statement->value = tgr_parse_expression(p->tokens, p->method);
    statement->body = parse_body(p, place);
    if (statement->kind != TGR_REPEAT && p->tokens->indent == indent &&
        tgr_tokens_take(p->tokens, "else"))
        statement->otherwise =
            tgr_tokens_at(p->tokens, "if") ? parse_statement(p, place) : parse_body(p, place);
}

static tgr_statement_kind parse_keyword(parser *p, int place) {
    int line = p->tokens->line;
    if (tgr_tokens_at(p->tokens, "else"))
        tgr_job_refuse(p->job, line, "this 'else' lines up with no 'if', 'every' or 'chance'");
    for (size_t k = 0; k < TGR_LENGTH(keywords); k++) {
        if (!tgr_tokens_at(p->tokens, keywords[k].word) || is_assigned(p))
            continue;
        tgr_tokens_next(p->tokens);
        if (!(keywords[k].places & place))
            tgr_job_refuse(p->job, line, "'%s' belongs %s", keywords[k].word, keywords[k].where);
        return keywords[k].kind;
    }
    return TGR_ASSIGN;
}

static tgr_statement *parse_statement(parser *p, int place) {
    tgr_statement *statement = tgr_job_keep(p->job, 1, sizeof *statement);
    statement->line = p->tokens->line;
    if (++p->depth > TGR_MAX_DEPTH)
        tgr_job_refuse(p->job, statement->line, "blocks nest more than %d deep", TGR_MAX_DEPTH);
    statement->kind = parse_keyword(p, place);
    switch (statement->kind) {
    case TGR_ASSIGN:
        parse_assignment(p, statement, place);
        if (!tgr_tokens_take(p->tokens, ";") || p->tokens->kind == TGR_TOKEN_LINE_END)
            end_line(p);
        break;
    case TGR_PARAM:
        parse_assignment(p, statement, place);
        p->method->names[statement->name].param = statement;
        end_line(p);
        break;
    case TGR_REQUIRE:
    case TGR_INVARIANT:
        parse_quoted_value(p, statement);
        end_line(p);
        break;
    case TGR_START:
    case TGR_ITERATE:
        statement->body = parse_body(p, statement->kind == TGR_START ? IN_START : IN_ITERATE);
        break;
    default:
        parse_branches(p, statement, place);
    }
    p->depth--;
    return statement;
}

/* Parses lines until one is indented less than the first. */
static const tgr_statement *parse_block(parser *p, int place) {
    const tgr_statement *first = NULL, **link = &first;
    int indent = p->tokens->indent;
    while (p->tokens->kind != TGR_TOKEN_TEXT_END && (place == TOP || p->tokens->indent >= indent)) {
        if (p->tokens->indent != indent)
            tgr_job_refuse(p->job, p->tokens->line, "this line's indentation matches no block");
        if (place == TOP && parse_declaration(p))
            continue;
        tgr_statement *statement = parse_statement(p, place);
        *link = statement;
        link = &statement->next;
    }
    return first;
}

/* What follows from the functions that a method calls. */
static void infer_traits(tgr_method *method, bool declared_needs) {
    const bool *uses = method->uses;
    method->traits.proximal = method->traits.newton || uses[TGR_FN_PROX];
    method->traits.compresses = uses[TGR_FN_Q];
    method->needs[TGR_NEEDS_DOUBLY_STOCHASTIC] |= uses[TGR_FN_W] || uses[TGR_FN_D];
    if (!declared_needs) /* a lost update would leave a lasting error */
        method->needs[TGR_NEEDS_FIXED] = uses[TGR_FN_Q];
}

void tgr_parse_method(tgr_job *job, tgr_method *method) {
    method->names[TGR_NAME_X].text = "x";
    method->names[TGR_NAME_STEP].text = "step";
    method->names[TGR_NAME_AUTO_STEP].text = "auto_step";
    method->name_count = TGR_NAME_AUTO_STEP + 1;
    method->summary = method->citation = method->advice = "";
    method->traits.least_eigenvalue = -1;

    tgr_tokens tokens;
    tgr_tokens_start(&tokens, job, method->traits.text);
    parser p = {.job = job, .tokens = &tokens, .method = method};
    method->statements = parse_block(&p, TOP);
    if (!method->names[TGR_NAME_X].iterated)
        tgr_job_refuse(job, 0, "a method needs an 'iterate' block that sets x");
    for (const tgr_name *name = method->names; name < method->names + method->name_count; name++)
        if (name->server_line && !name->iterated)
            tgr_job_refuse(job, name->server_line,
                           "'%s' is not set under 'iterate', so the server has nothing to hold",
                           name->text);
    infer_traits(method, p.declared_needs);
}
