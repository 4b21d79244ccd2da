/* A method compiled for the engine: straight-line vector operations, cut at the exchanges. */
#ifndef TGR_METHOD_PLAN_H
#define TGR_METHOD_PLAN_H

#include "base/random.h"
#include "kernel/chain.h"
#include "method/function.h"
#include "trackgrad/status.h"

enum { TGR_MAX_TERMS = 4, TGR_MAX_PERIODS = 3, TGR_MAX_CHANCES = 3 };
enum { TGR_MAX_CONDITIONS = TGR_MAX_PERIODS + TGR_MAX_CHANCES };

/* Where a vector lives. The engine works on a page of nodes at a time, and on a page in tiles. */
typedef enum {
    TGR_STORED, /* a slot that holds all nodes: it outlives a phase */
    TGR_PAGE,   /* scratch for one page: it outlives a segment, or a whole-row operation uses it */
    TGR_TILE    /* scratch for one tile: it lives within one segment */
} tgr_place;

typedef struct {
    tgr_place place;
    int index;
} tgr_operand;

static inline bool tgr_same_operand(tgr_operand a, tgr_operand b) {
    return a.place == b.place && a.index == b.index;
}

typedef enum {
    TGR_OP_COMBINE,     /* out = Σ_k coefficient[k] in[k], from left to right */
    TGR_OP_FILL,        /* out = coefficient[0] */
    TGR_OP_MULTIPLY,    /* out = in[0] in[1], by coordinate */
    TGR_OP_DIVIDE,      /* out = in[0] / in[1], by coordinate */
    TGR_OP_APPLY,       /* out = function(in[0], in[1] if count is 2), by coordinate */
    TGR_OP_NOISE,       /* out = standard normal numbers, as tgr_noise_stream says */
    TGR_OP_DOT,         /* the number out = in[0]ᵀ in[1] */
    TGR_OP_NODE,        /* the number out = the node's own, from 0 */
    TGR_OP_DEGREE,      /* the number out = how many neighbours it ever has */
    TGR_OP_SPREAD,      /* every coordinate of out = the number in[0] */
    TGR_OP_MIX,         /* out = mix(in[0]), plus in[1] if count is 2; in[0] is stored and sent */
    TGR_OP_GRADIENT,    /* out = the node's gradient at in[0] */
    TGR_OP_PROX,        /* out = the proximal map of a × the l1 penalty at in[0], where a is
                           coefficient[0], times the number in[1] if count is 2 */
    TGR_OP_COMPRESS,    /* out = Q(in[0]) */
    TGR_OP_KEEP,        /* out = in[1] on nodes that sit out this iteration, otherwise in[0] */
    TGR_OP_STANDARDIZE, /* out = in[0] in the units in which vectors are compressed: a linear map */
    TGR_OP_UNSTANDARDIZE /* its inverse */
} tgr_op_kind;

typedef enum {
    TGR_MIX_PULL,       /* W(v), or the row-stochastic R(v) */
    TGR_MIX_DIFFERENCE, /* D(v) = W(v) − v */
    TGR_MIX_PUSH,       /* the column-stochastic C(v) */
    TGR_MIX_MEAN        /* the mean over all nodes, or if `of_present`, their sum divided by the
                           count of those that are present: 0 if none is */
} tgr_mix_kind;

/* Some operations as one chain, with the same results but for tiles that nothing else reads. */
enum { TGR_MAX_FUSED = 16, TGR_MAX_FUSED_OPERANDS = TGR_MAX_FUSED * (TGR_MAX_TERMS + 1) };
typedef struct {
    int op_count, instruction_count, operand_count;
    const tgr_instruction *instructions;
    tgr_operand operands[TGR_MAX_FUSED_OPERANDS]; /* the chain's arrays */
} tgr_fusion;

/* `out` is never the same vector as an input. */
typedef struct {
    tgr_op_kind kind;
    tgr_operand out, in[TGR_MAX_TERMS];
    int count;                      /* of inputs */
    int coefficient[TGR_MAX_TERMS]; /* indices into the program's coefficients */
    tgr_mix_kind mix;
    tgr_function function;
    bool numbers;    /* out is one real per node, and so are the inputs unless it is a DOT */
    bool of_present; /* see TGR_MIX_MEAN. A KEEP with it takes in[1] only if no node is present */
    bool exact;      /* a gradient over all rows, without noise */
    int32_t sample;  /* gradients with the same iteration and sample share a batch; also keys Q and
                        NOISE */
    bool ahead;      /* it belongs to the next iteration, in a program that joins two */
    bool whole_rows; /* it needs whole rows, so it is a segment by itself */
    const tgr_fusion *fusion; /* a faster way to do it and the next few; or NULL */

    /* A mix may also do the next `sums_after` operations, each a COMBINE of some other vector and
     * the mix, in that order. With `only_summed`, nothing else reads the mix. */
    int sums_after;
    bool only_summed;
} tgr_op;

static inline int tgr_coefficient_count(const tgr_op *op) {
    return op->kind == TGR_OP_COMBINE ? op->count
                                      : op->kind == TGR_OP_FILL || op->kind == TGR_OP_PROX;
}

/* How much of a sent vector must travel. */
typedef enum {
    TGR_WIRE_DENSE,
    TGR_WIRE_COMPRESSED, /* it is the output of Q */
    TGR_WIRE_SCALAR      /* all its coordinates are equal */
} tgr_wire;

typedef struct {
    int slot;
    tgr_wire wire;
    bool to_neighbours, to_mean; /* which kinds of mix read it */
    bool of_present;             /* as in its mean */
} tgr_send;

/* An exchange, and then one pass over the nodes. A segment is a whole-row operation, or a longest
 * run of other operations. */
typedef struct {
    tgr_send *sends;
    tgr_op *ops;
    int *born;  /* slots that this phase writes, each by one operation; empty before it */
    int *dying; /* slots that are empty after it; never also in `born` */
    int send_count, op_count, born_count, dying_count;
    int gradients, full_gradients; /* among its operations */
} tgr_phase;

/* Takes its inputs in slots 0, 1, ..., with the other slots empty, and leaves its outputs so. */
typedef struct {
    tgr_phase *phases;
    int phase_count;
    int *rename; /* a permutation: after the last phase, slot k becomes what slot rename[k] was */
    int coefficient_count;
    struct tgr_coefficients *coefficients; /* private to this layer */
} tgr_program;

/* What an `every` or a `chance` waits for. */
typedef struct {
    int64_t period;  /* 0 for a chance */
    int probability; /* of a chance; private to this layer */
} tgr_condition;

/* Between iterations the state is in slots 0 to state_count − 1, with x in slot 0. A stretch of k
 * ordinary iterations is `enter`, k − 1 times `steady`, and `leave`. Every way of cutting
 * iterations into stretches does the same arithmetic. */
typedef struct {
    tgr_program start;  /* from x alone to the state; it counts as iteration 0 */
    tgr_program enter;  /* an iteration up to its first exchange */
    tgr_program steady; /* the rest of an iteration, joined to the next one's `enter` */
    tgr_program leave;  /* the rest of an iteration */

    /* Iteration t = 1, 2, ... is special if it meets some condition. With bit k of `due` set for
     * each condition k that it meets, special[due] is that whole iteration. */
    int condition_count;
    tgr_condition conditions[TGR_MAX_CONDITIONS];
    tgr_program special[1 << TGR_MAX_CONDITIONS];
    double waiting_time; /* about how many iterations pass until each condition has been met */

    /* Keeps the state, and adds in slot state_count a vector whose mean over nodes should be 0. */
    bool has_invariant;
    tgr_program invariant;

    int state_count;
    char **state_names;
    int slot_count;             /* of all programs; the length of every `rename` */
    int page_count, tile_count; /* scratch vectors */
    bool uses_iteration;        /* a coefficient depends on t */
    bool uses_curvature;        /* a number depends on L, L_max or mu */
    bool fixes_curvature;       /* so does the plan itself, which holds for the setting's */
    bool uses_momentum, uses_push, compresses;
    bool nonlinear;           /* it draws noise, or some operation is not linear in its vectors */
    int idle_compression;     /* the line of a Q whose short form is never sent, or 0 */
    int gradients, exchanges; /* per ordinary iteration */

    const struct tgr_scalar *scalars; /* private to this layer, as is `memory` */
    struct tgr_block *memory;
} tgr_plan;

/* The objective's largest curvature, any node's largest, and the objective's least. */
typedef struct {
    double L, L_max, mu;
} tgr_curvatures;

/* What a method's numbers depend on during a run. */
typedef struct {
    int64_t iteration;
    double step[2]; /* of this iteration, and of the next */
    double momentum;
    tgr_curvatures curvatures;
} tgr_instant;

/* Evaluates a program's coefficients; those of operations that are ahead belong to the next
 * iteration. This and the next allocate nothing and are thread-safe. */
void tgr_program_coefficients(const tgr_program *program, const tgr_instant *now, double *values);

/* The conditions that an iteration meets, as bits. All nodes get the same answer. */
unsigned tgr_plan_due(const tgr_plan *plan, uint64_t seed, const tgr_instant *now);

bool tgr_coefficient_uses_step(const tgr_program *program, int index);

/* Coordinate j of a TGR_OP_NOISE on node i is number i × dimension + j of this stream, as the
 * kernel `add_noise` counts them. */
static inline tgr_random tgr_noise_stream(uint64_t seed, int64_t iteration, const tgr_op *op) {
    return tgr_random_stream(seed, TGR_RANDOM_METHOD, 0, iteration, op->sample);
}

void tgr_plan_free(tgr_plan *plan);

#endif
