/* Runs a chain of operations, as kernel/chain.h says. */
#include "kernel/generic/elementwise.h"

/* Enough to pay for decoding an instruction, and few enough to stay in 16 registers. */
enum { CHAIN_VECTORS = 8 };

/* NOLINTBEGIN(bugprone-macro-parentheses): `statement` is one */
#define FOR_CHAIN(statement)                                                                       \
    FOR_STRIP (k, s) {                                                                             \
        statement;                                                                                 \
    }                                                                                              \
    break
/* NOLINTEND(bugprone-macro-parentheses) */

INLINE void chain_strip(strip s, const tgr_chain *chain) {
    vector v[CHAIN_VECTORS] = {0};
    const tgr_instruction *end = chain->instructions + chain->count;
    for (const tgr_instruction *next = chain->instructions; next < end; next++) {
        real *u = chain->arrays[next->array];
        vector a, b;
        switch (next->code) {
        case TGR_CHAIN_LOAD:
            FOR_CHAIN(v[k] = load_strip(u, s, k));
        case TGR_CHAIN_LOAD_SCALED:
            a = splat((real)chain->coefficients[next->a]);
            FOR_CHAIN(v[k] = a * load_strip(u, s, k));
        case TGR_CHAIN_SCALE:
            a = splat((real)chain->coefficients[next->a]);
            FOR_CHAIN(v[k] *= a);
        case TGR_CHAIN_ADD:
            a = splat((real)chain->coefficients[next->a]);
            FOR_CHAIN(v[k] = multiply_add(a, load_strip(u, s, k), v[k]));
        case TGR_CHAIN_ADD_TO:
            a = splat((real)chain->coefficients[next->a]);
            b = splat((real)chain->coefficients[next->b]);
            FOR_CHAIN(v[k] = multiply_add(b, v[k], a * load_strip(u, s, k)));
        case TGR_CHAIN_MULTIPLY:
            FOR_CHAIN(v[k] *= load_strip(u, s, k));
        case TGR_CHAIN_DIVIDE:
            FOR_CHAIN(v[k] /= load_strip(u, s, k));
        case TGR_CHAIN_DIVIDE_INTO:
            FOR_CHAIN(v[k] = load_strip(u, s, k) / v[k]);
        case TGR_CHAIN_SMALLER:
            FOR_CHAIN(v[k] = function_of(TGR_SMALLER, v[k], load_strip(u, s, k)));
        case TGR_CHAIN_LARGER:
            FOR_CHAIN(v[k] = function_of(TGR_LARGER, v[k], load_strip(u, s, k)));
        case TGR_CHAIN_SQRT:
            FOR_CHAIN(v[k] = function_of(TGR_SQRT, v[k], v[k]));
        case TGR_CHAIN_ABS:
            FOR_CHAIN(v[k] = function_of(TGR_ABS, v[k], v[k]));
        case TGR_CHAIN_SIGN:
            FOR_CHAIN(v[k] = function_of(TGR_SIGN, v[k], v[k]));
        case TGR_CHAIN_FILL:
            a = splat((real)chain->coefficients[next->a]);
            FOR_CHAIN(store_strip(u, s, k, a));
        case TGR_CHAIN_STORE:
            FOR_CHAIN(store_strip(u, s, k, v[k]));
        }
    }
}

INLINE void fetch_for_later(const void *from) {
    UNROLLED
    for (int k = 0; k < CHAIN_VECTORS * VECTOR_BYTES; k += TGR_CACHE_LINE)
        __builtin_prefetch((const char *)from + k, 0, 2);
}

static void run_chain(const tgr_chain *shared) {
    const tgr_chain chain = *shared; /* a copy that stores cannot change */
    size_t at = 0, width = (size_t)CHAIN_VECTORS * LANES;
    for (; at + width <= chain.length; at += width) {
        for (int k = 0; k < chain.ahead_count; k++)
            fetch_for_later((const real *)chain.ahead[k] + at);
        chain_strip((strip){at, CHAIN_VECTORS, LANES}, &chain);
    }
    for (; at < chain.length; at += LANES)
        chain_strip((strip){at, 1, TGR_MIN(chain.length - at, (size_t)LANES)}, &chain);
}
