/* Translates runs of operations into the instructions of kernel/chain.h. */
#include "method/fuse.h"

#include "base/memory.h"
#include "kernel/kernel.h"

typedef struct {
    const tgr_op *ops;
    const int *last_reader;
    tgr_fusion *fusion;
    tgr_instruction *instructions;
    int held; /* the operation whose result is the running value, and is not stored yet; or −1 */
} translator;

/* The instruction that applies an operation to the running value, or STORE if there is none. */
static tgr_chain_code code_of(const tgr_op *op) {
    static const tgr_chain_code functions[TGR_FN_COUNT] = {[TGR_FN_MIN] = TGR_CHAIN_SMALLER,
                                                           [TGR_FN_MAX] = TGR_CHAIN_LARGER,
                                                           [TGR_FN_SQRT] = TGR_CHAIN_SQRT,
                                                           [TGR_FN_ABS] = TGR_CHAIN_ABS,
                                                           [TGR_FN_SIGN] = TGR_CHAIN_SIGN};
    switch (op->kind) {
    case TGR_OP_COMBINE:
        return TGR_CHAIN_ADD;
    case TGR_OP_FILL:
        return TGR_CHAIN_FILL;
    case TGR_OP_MULTIPLY:
        return TGR_CHAIN_MULTIPLY;
    case TGR_OP_DIVIDE:
        return TGR_CHAIN_DIVIDE;
    case TGR_OP_APPLY:
        return functions[op->function] ? functions[op->function] : TGR_CHAIN_STORE;
    default:
        return TGR_CHAIN_STORE;
    }
}

static void emit(translator *t, tgr_chain_code code, tgr_operand operand, int a, int b) {
    tgr_fusion *fusion = t->fusion;
    int array = 0;
    while (array < fusion->operand_count && !tgr_same_operand(fusion->operands[array], operand))
        array++;
    if (array == fusion->operand_count)
        fusion->operands[fusion->operand_count++] = operand;
    t->instructions[fusion->instruction_count++] = (tgr_instruction){code, array, a, b};
}

/* Which input of operation n can stay in registers, or −1. It stores the running value if any other
 * read needs it. */
static int take_held(translator *t, int n) {
    if (t->held < 0)
        return -1;
    const tgr_op *op = &t->ops[n];
    tgr_operand result = t->ops[t->held].out;
    int usable = op->kind == TGR_OP_APPLY ? 1 : 2, taken = -1, reads = 0;
    for (int k = op->count - 1; k >= 0; k--)
        if (tgr_same_operand(op->in[k], result)) {
            reads++;
            taken = k < usable ? k : taken;
        }
    if (taken < 0 || reads > 1 || result.place != TGR_TILE || t->last_reader[t->held] != n)
        emit(t, TGR_CHAIN_STORE, result, 0, 0);
    return taken;
}

static void translate_sum(translator *t, const tgr_op *op, int taken) {
    static const tgr_chain_code first[] = {TGR_CHAIN_LOAD_SCALED, TGR_CHAIN_SCALE,
                                           TGR_CHAIN_ADD_TO};
    emit(t, first[taken + 1], op->in[0], op->coefficient[0], taken == 1 ? op->coefficient[1] : 0);
    for (int k = taken == 1 ? 2 : 1; k < op->count; k++)
        emit(t, TGR_CHAIN_ADD, op->in[k], op->coefficient[k], 0);
}

static void translate(translator *t, int n) {
    const tgr_op *op = &t->ops[n];
    if (op->kind == TGR_OP_FILL) {
        emit(t, TGR_CHAIN_FILL, op->out, op->coefficient[0], 0);
        return;
    }
    int taken = take_held(t, n);
    bool unread = op->out.place != TGR_STORED && t->last_reader[n] == n;
    t->held = unread ? -1 : n; /* storing it later would overwrite the next user of its place */
    if (op->kind == TGR_OP_COMBINE) {
        translate_sum(t, op, taken);
    } else if (taken == 1) {
        emit(t, op->kind == TGR_OP_DIVIDE ? TGR_CHAIN_DIVIDE_INTO : code_of(op), op->in[0], 0, 0);
    } else {
        if (taken < 0)
            emit(t, TGR_CHAIN_LOAD, op->in[0], 0, 0);
        emit(t, code_of(op), op->in[op->count - 1], 0, 0);
    }
}

static void fuse_run(tgr_job *job, tgr_op *ops, const int *last_reader, int first, int end) {
    translator t = {.ops = ops,
                    .last_reader = last_reader,
                    .fusion = tgr_job_keep(job, 1, sizeof *t.fusion),
                    .instructions = tgr_job_keep(job, (size_t)(end - first) * (TGR_MAX_TERMS + 1),
                                                 sizeof *t.instructions),
                    .held = -1};
    for (int n = first; n < end; n++)
        translate(&t, n);
    if (t.held >= 0)
        emit(&t, TGR_CHAIN_STORE, ops[t.held].out, 0, 0);
    t.fusion->op_count = end - first;
    t.fusion->instructions = t.instructions;
    ops[first].fusion = t.fusion;
}

static bool is_sum_with(const tgr_op *op, tgr_operand mixed) {
    return op->kind == TGR_OP_COMBINE && op->count == 2 && tgr_same_operand(op->in[1], mixed) &&
           !tgr_same_operand(op->in[0], mixed);
}

/* Inside the mix, these sums wait for memory together with it, and not one after the other. */
static void attach_sums(tgr_op *ops, const int *last_reader, int first, int end) {
    tgr_op *mix = &ops[first - 1];
    if (mix->kind != TGR_OP_MIX || mix->mix == TGR_MIX_MEAN)
        return;
    int next = first, last = last_reader[first - 1];
    while (next < TGR_MIN(end, first + TGR_MOST_MIX_SUMS) && next <= last &&
           is_sum_with(&ops[next], mix->out))
        next++;
    mix->sums_after = next - first;
    mix->only_summed = mix->out.place != TGR_STORED && last < next;
}

/* A chain gains by overlapping slow operations, such as divisions, with the rest. A run of sums has
 * none, and its own kernel is a little faster. */
void tgr_fuse(tgr_job *job, tgr_phase *phase, const int *last_reader) {
    for (int first = 0; first < phase->op_count;) {
        int end = first;
        bool only_sums = true;
        for (; end < phase->op_count && end - first < TGR_MAX_FUSED; end++) {
            const tgr_op *op = &phase->ops[end];
            if (op->whole_rows || code_of(op) == TGR_CHAIN_STORE)
                break;
            only_sums &= op->kind == TGR_OP_COMBINE;
        }
        if (end - first > 1 && !only_sums)
            fuse_run(job, phase->ops, last_reader, first, end);
        else if (first > 0)
            attach_sums(phase->ops, last_reader, first, end);
        first = end > first ? end : first + 1;
    }
}
