/* A chain is several operations by coordinate, done on a few vectors at a time with the running
 * value in registers. Divisions and waits for memory then overlap the rest of the arithmetic. Each
 * instruction rounds as the kernel of that operation does. */
#ifndef TGR_KERNEL_CHAIN_H
#define TGR_KERNEL_CHAIN_H

#include <stddef.h>

/* v is the running value, u the instruction's array, and a and b its coefficients. */
typedef enum {
    TGR_CHAIN_LOAD,        /* v = u */
    TGR_CHAIN_LOAD_SCALED, /* v = a u */
    TGR_CHAIN_SCALE,       /* v = a v */
    TGR_CHAIN_ADD,         /* v = v + a u */
    TGR_CHAIN_ADD_TO,      /* v = a u + b v */
    TGR_CHAIN_MULTIPLY,    /* v = v u */
    TGR_CHAIN_DIVIDE,      /* v = v/u */
    TGR_CHAIN_DIVIDE_INTO, /* v = u/v */
    TGR_CHAIN_SMALLER,     /* v = min(v, u) */
    TGR_CHAIN_LARGER,      /* v = max(v, u) */
    TGR_CHAIN_SQRT,
    TGR_CHAIN_ABS,
    TGR_CHAIN_SIGN,
    TGR_CHAIN_FILL, /* u = a */
    TGR_CHAIN_STORE /* u = v */
} tgr_chain_code;

typedef struct {
    tgr_chain_code code;
    int array, a, b; /* indices into the arrays and the coefficients */
} tgr_instruction;

typedef struct {
    const tgr_instruction *instructions;
    int count;
    void *const *arrays;
    const double *coefficients;
    size_t length;

    /* Arrays of that length which will be read soon. They are fetched while it divides. */
    const void *const *ahead;
    int ahead_count;
} tgr_chain;

#endif
