/* Parses expressions, by precedence climbing. */
#include <string.h>

#include "base/memory.h"
#include "method/syntax.h"

/* How tightly an operator binds. */
enum { CALLED, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER };
enum { ANY = TGR_MAX_DEPTH };

static const struct {
    const char *name;
    int binding, least, most; /* the last two count a call's arguments */
} functions[TGR_FN_COUNT] = {
    [TGR_FN_ADD] = {"+", SUM, 2, 2},
    [TGR_FN_SUBTRACT] = {"-", SUM, 2, 2},
    [TGR_FN_MULTIPLY] = {"*", PRODUCT, 2, 2},
    [TGR_FN_DIVIDE] = {"/", PRODUCT, 2, 2},
    [TGR_FN_POWER] = {"^", POWER, 2, 2},
    [TGR_FN_LESS] = {"<", COMPARISON, 2, 2},
    [TGR_FN_AT_MOST] = {"<=", COMPARISON, 2, 2},
    [TGR_FN_GREATER] = {">", COMPARISON, 2, 2},
    [TGR_FN_AT_LEAST] = {">=", COMPARISON, 2, 2},
    [TGR_FN_EQUAL] = {"==", COMPARISON, 2, 2},
    [TGR_FN_UNEQUAL] = {"!=", COMPARISON, 2, 2},
    [TGR_FN_AND] = {"and", AND, 2, 2},
    [TGR_FN_OR] = {"or", OR, 2, 2},
    [TGR_FN_MIN] = {"min", CALLED, 2, ANY},
    [TGR_FN_MAX] = {"max", CALLED, 2, ANY},
    [TGR_FN_SQRT] = {"sqrt", CALLED, 1, 1},
    [TGR_FN_EXP] = {"exp", CALLED, 1, 1},
    [TGR_FN_LOG] = {"log", CALLED, 1, 1},
    [TGR_FN_ABS] = {"abs", CALLED, 1, 1},
    [TGR_FN_SIGN] = {"sign", CALLED, 1, 1},
    [TGR_FN_CEIL] = {"ceil", CALLED, 1, 1},
    [TGR_FN_FLOOR] = {"floor", CALLED, 1, 1},
    [TGR_FN_WHERE] = {"a choice", CALLED, 2, 2},
    [TGR_FN_W] = {"W", CALLED, 1, 1},
    [TGR_FN_D] = {"D", CALLED, 1, 1},
    [TGR_FN_R] = {"R", CALLED, 1, 1},
    [TGR_FN_C] = {"C", CALLED, 1, 1},
    [TGR_FN_MEAN] = {"mean", CALLED, 1, 1},
    [TGR_FN_SUM] = {"sum", CALLED, 1, 1},
    [TGR_FN_GRAD] = {"grad", CALLED, 1, 1},
    [TGR_FN_FULLGRAD] = {"fullgrad", CALLED, 1, 1},
    [TGR_FN_PROX] = {"prox", CALLED, 2, 2},
    [TGR_FN_Q] = {"Q", CALLED, 1, 1},
    [TGR_FN_NORM] = {"norm", CALLED, 1, 1},
    [TGR_FN_DOT] = {"dot", CALLED, 2, 2},
    [TGR_FN_RANDN] = {"randn", CALLED, 0, 0},
};

typedef struct {
    tgr_tokens *tokens;
    tgr_method *method;
    int depth;
} parser;

const char *tgr_function_name(tgr_function function) {
    return functions[function].name;
}

/* The function or operator that the current token spells, or TGR_FN_COUNT. */
static tgr_function function_at(const tgr_tokens *tokens) {
    if (tgr_tokens_at(tokens, "**"))
        return TGR_FN_POWER;
    tgr_function function = 0;
    while (function < TGR_FN_COUNT && !tgr_tokens_at(tokens, functions[function].name))
        function++;
    return function;
}

static void check_depth(tgr_job *job, int line, int depth) {
    if (depth > TGR_MAX_DEPTH)
        tgr_job_refuse(job, line, "this expression is more than %d operations deep: split it",
                       TGR_MAX_DEPTH);
}

static const tgr_expression *keep(tgr_job *job, tgr_expression expression) {
    check_depth(job, expression.line, expression.depth);
    return memcpy(tgr_job_keep(job, 1, sizeof expression), &expression, sizeof expression);
}

static const tgr_expression *literal(const tgr_tokens *tokens, double number) {
    return keep(tokens->job,
                (tgr_expression){.kind = TGR_LITERAL, .line = tokens->line, .number = number});
}

const tgr_expression *tgr_call(tgr_job *job, tgr_function function, const tgr_expression *left,
                               const tgr_expression *right) {
    return keep(job, (tgr_expression){.kind = TGR_CALL,
                                      .line = left->line,
                                      .depth = 1 + TGR_MAX(left->depth, right ? right->depth : 0),
                                      .function = function,
                                      .left = left,
                                      .right = right});
}

int tgr_find_name(const tgr_method *method, const char *text, size_t length) {
    for (int k = 0; k < method->name_count; k++)
        if (strncmp(method->names[k].text, text, length) == 0 && !method->names[k].text[length])
            return k;
    return -1;
}

const tgr_expression *tgr_parse_name(tgr_tokens *tokens, tgr_method *method) {
    if (tokens->kind != TGR_TOKEN_WORD)
        tgr_tokens_refuse(tokens, "a name");
    tgr_expression name = {.kind = TGR_NAME,
                           .line = tokens->line,
                           .name = tgr_find_name(method, tokens->text, tokens->length)};
    if (name.name < 0) {
        if (method->name_count == TGR_MAX_NAMES)
            tgr_job_refuse(tokens->job, name.line, "a method can have at most %d names",
                           TGR_MAX_NAMES);
        name.name = method->name_count++;
        method->names[name.name].text =
            tgr_job_keep_text(tokens->job, tokens->text, tokens->length);
    }
    tgr_tokens_next(tokens);
    return keep(tokens->job, name);
}

static const tgr_expression *parse_binding(parser *p, int binding);

static const tgr_expression *parse_no_arguments(parser *p, tgr_function function) {
    tgr_expression call = {.kind = TGR_CALL, .line = p->tokens->line, .function = function};
    if (!tgr_tokens_take(p->tokens, ")"))
        tgr_job_refuse(p->tokens->job, call.line, "%s takes no arguments",
                       functions[function].name);
    p->method->uses[function] = true;
    return keep(p->tokens->job, call);
}

static const tgr_expression *parse_arguments(parser *p, tgr_function function) {
    tgr_tokens *tokens = p->tokens;
    const tgr_expression *call = parse_binding(p, OR);
    int count = 1;
    for (; tgr_tokens_take(tokens, ","); count++) /* min(a, b, c) = min(min(a, b), c) */
        call = tgr_call(tokens->job, function, call, parse_binding(p, OR));
    if (!tgr_tokens_take(tokens, ")"))
        tgr_tokens_refuse(tokens, "an operator or ')'");
    int least = functions[function].least, most = functions[function].most;
    if (count < least || count > most)
        tgr_job_refuse(tokens->job, call->line, "%s takes %s%s, not %d", functions[function].name,
                       most > least ? "at least " : "",
                       least == 1 ? "one argument" : "two arguments", count);
    p->method->uses[function] = true;
    return count == 1 ? tgr_call(tokens->job, function, call, NULL) : call;
}

/* A function's name is free for a variable too: only a bracket makes a call. */
static const tgr_expression *parse_word(parser *p) {
    tgr_tokens *tokens = p->tokens, ahead = *tokens;
    tgr_tokens_next(&ahead);
    if (!tgr_tokens_take(&ahead, "("))
        return tgr_parse_name(tokens, p->method);
    tgr_function function = function_at(tokens);
    if (function == TGR_FN_COUNT || functions[function].binding != CALLED)
        tgr_job_refuse(tokens->job, tokens->line,
                       "unknown function '%.*s'. Vectors have W, D, R, C, mean, sum, grad, "
                       "fullgrad, prox, Q, norm, dot and randn, and a product needs its '*'",
                       tokens->length, tokens->text);
    *tokens = ahead;
    return (functions[function].most ? parse_arguments : parse_no_arguments)(p, function);
}

static const tgr_expression *parse_operand(parser *p) {
    tgr_tokens *tokens = p->tokens;
    const tgr_expression *operand = NULL;
    if (tgr_tokens_take(tokens, "-")) {
        operand = literal(tokens, -1);
        return tgr_call(tokens->job, TGR_FN_MULTIPLY, operand, parse_binding(p, SIGN));
    }
    if (tgr_tokens_take(tokens, "+"))
        return parse_binding(p, SIGN);
    if (tgr_tokens_take(tokens, "not")) {
        operand = literal(tokens, 0);
        return tgr_call(tokens->job, TGR_FN_EQUAL, operand, parse_binding(p, NOT));
    }
    if (tokens->kind == TGR_TOKEN_WORD)
        return parse_word(p);
    if (tgr_tokens_take(tokens, "(")) {
        operand = parse_binding(p, OR);
        if (!tgr_tokens_take(tokens, ")"))
            tgr_tokens_refuse(tokens, "an operator or ')'");
        return operand;
    }
    if (tokens->kind != TGR_TOKEN_NUMBER)
        tgr_tokens_refuse(tokens, "a number, a name or '('");
    operand = literal(tokens, tokens->number);
    tgr_tokens_next(tokens);
    return operand;
}

/* An expression whose operators all bind at least as tightly as `binding`. */
static const tgr_expression *parse_binding(parser *p, int binding) {
    tgr_job *job = p->tokens->job;
    check_depth(job, p->tokens->line, ++p->depth);
    const tgr_expression *left = parse_operand(p), *compared = NULL;
    for (;;) {
        tgr_function function = function_at(p->tokens);
        int own = function == TGR_FN_COUNT ? CALLED : functions[function].binding;
        if (own < binding)
            break;
        if (own == COMPARISON && compared)
            tgr_job_refuse(job, left->line,
                           "join two comparisons with 'and', as in a < b and b < c");
        tgr_tokens_next(p->tokens);
        left = tgr_call(job, function, left, parse_binding(p, own == POWER ? SIGN : own + 1));
        compared = own == COMPARISON ? left : NULL;
    }
    p->depth--;
    return left;
}

const tgr_expression *tgr_parse_expression(tgr_tokens *tokens, tgr_method *method) {
    parser p = {.tokens = tokens, .method = method};
    return parse_binding(&p, OR);
}
