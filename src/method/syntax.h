/* A method as it was written: its declarations, and a tree of its statements. */
#ifndef TGR_METHOD_SYNTAX_H
#define TGR_METHOD_SYNTAX_H

#include "method/method.h"
#include "method/token.h"

enum {
    TGR_MAX_TEXT = 1 << 16,    /* bytes in a method */
    TGR_MAX_NAMES = 256,       /* variables and parameters */
    TGR_MAX_DEPTH = 200,       /* of an expression, and of blocks */
    TGR_MAX_UNROLLED = 1 << 15 /* vector operations in one block, with every `repeat` unrolled */
};

typedef struct tgr_expression {
    enum { TGR_LITERAL, TGR_NAME, TGR_CALL } kind;
    int line, depth;
    double number;
    int name; /* an index into the method's names */
    tgr_function function;
    const struct tgr_expression *left, *right; /* NULL where it has no such argument */
} tgr_expression;

typedef enum {
    TGR_ASSIGN,
    TGR_IF,
    TGR_REPEAT,
    TGR_EVERY,
    TGR_CHANCE,
    TGR_PARAM,
    TGR_REQUIRE,
    TGR_INVARIANT,
    TGR_START,
    TGR_ITERATE
} tgr_statement_kind;

typedef struct tgr_statement {
    tgr_statement_kind kind;
    int line;
    int name; /* that is assigned or declared */
    const tgr_expression *value;
    const char *text, *help; /* `value` as it was written, and the comment after it */
    const struct tgr_statement *body, *otherwise, *next;
} tgr_statement;

typedef struct {
    const char *text;
    bool assigned;   /* under `start` or `iterate` */
    bool iterated;   /* assigned under `iterate` */
    int server_line; /* of the declaration that the server holds it, or 0 */
    const tgr_statement *param;
} tgr_name;

/* Every method has these names, at these indices. */
enum { TGR_NAME_X, TGR_NAME_STEP, TGR_NAME_AUTO_STEP };

typedef enum {
    TGR_NEEDS_DOUBLY_STOCHASTIC,
    TGR_NEEDS_SYMMETRIC,
    TGR_NEEDS_FIXED,
    TGR_NEEDS_PRESENT,
    TGR_NEED_COUNT
} tgr_need;

/* The word for it after `needs`. */
const char *tgr_need_name(tgr_need need);

struct tgr_method {
    tgr_method_traits traits;
    const char *source; /* what messages call it */
    const char *summary, *citation, *advice;
    bool needs[TGR_NEED_COUNT], uses[TGR_FN_COUNT];
    tgr_name names[TGR_MAX_NAMES];
    int name_count;
    const tgr_statement *statements;
    tgr_block *memory;
};

/* Parses the method's `traits.text` into the rest of it. */
void tgr_parse_method(tgr_job *job, tgr_method *method);

/* Parses one expression, and notes in the method which names and functions it uses. */
const tgr_expression *tgr_parse_expression(tgr_tokens *tokens, tgr_method *method);

/* Takes a name from the tokens, as an expression. */
const tgr_expression *tgr_parse_name(tgr_tokens *tokens, tgr_method *method);

const tgr_expression *tgr_call(tgr_job *job, tgr_function function, const tgr_expression *left,
                               const tgr_expression *right);

/* The index of a name, or −1. */
int tgr_find_name(const tgr_method *method, const char *text, size_t length);

#endif
