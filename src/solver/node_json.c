/* A node's plan as JSON. The engine's slots and scratch become values that are each made once, so
 * that the reader may order the operations and place the vectors as suits its device. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "solver/node.h"

typedef struct {
    const tgr_plan *plan;
    int *held[TGR_TILE + 2]; /* per place and index, the value that is there; then spare slots */
    int value_count, first_coefficient;
    json_t *operations;
    bool failed;
} translation;

static int *value_at(const translation *t, tgr_operand operand) {
    return &t->held[operand.place][operand.index];
}

/* NULL for an operation that only copies: a node has no preconditioner and is never absent, and
 * here a number is a vector already. */
static const char *kind_of(const tgr_op *op) {
    static const char *const mixes[] = {[TGR_MIX_PULL] = "pull",
                                        [TGR_MIX_DIFFERENCE] = "difference",
                                        [TGR_MIX_PUSH] = "push",
                                        [TGR_MIX_MEAN] = "mean"};
    switch (op->kind) {
    case TGR_OP_COMBINE:
        return "combine";
    case TGR_OP_FILL:
        return "fill";
    case TGR_OP_MULTIPLY:
    case TGR_OP_DIVIDE:
    case TGR_OP_APPLY:
        return "apply";
    case TGR_OP_NOISE:
        return "noise";
    case TGR_OP_DOT:
        return "dot";
    case TGR_OP_NODE:
        return "node";
    case TGR_OP_DEGREE:
        return "degree";
    case TGR_OP_MIX:
        return mixes[op->mix];
    case TGR_OP_GRADIENT:
        return "gradient";
    case TGR_OP_PROX:
        return "prox";
    case TGR_OP_COMPRESS:
        return "compress";
    case TGR_OP_SPREAD:
    case TGR_OP_KEEP:
    case TGR_OP_STANDARDIZE:
    case TGR_OP_UNSTANDARDIZE:
        break;
    }
    return NULL;
}

static const char *function_of(const tgr_op *op) {
    if (op->kind == TGR_OP_APPLY)
        return op->function == TGR_FN_WHERE ? "where" : tgr_function_name(op->function);
    return op->kind == TGR_OP_MULTIPLY ? "*" : op->kind == TGR_OP_DIVIDE ? "/" : "";
}

static bool is_sent_compressed(const tgr_phase *phase, const tgr_op *op) {
    for (int k = 0; op->kind == TGR_OP_MIX && k < phase->send_count; k++)
        if (phase->sends[k].slot == op->in[0].index)
            return phase->sends[k].wire == TGR_WIRE_COMPRESSED;
    return false;
}

static void add_operation(translation *t, const tgr_program *program, const tgr_phase *phase,
                          const tgr_op *op) {
    if (!kind_of(op)) {
        *value_at(t, op->out) = *value_at(t, op->in[0]);
        return;
    }
    json_t *in = json_array(), *coefficients = json_array();
    bool stepped = false;
    for (int k = 0; k < op->count; k++)
        t->failed |= json_array_append_new(in, json_integer(*value_at(t, op->in[k]))) != 0;
    for (int k = 0; k < tgr_coefficient_count(op); k++) {
        int index = t->first_coefficient + op->coefficient[k];
        t->failed |= json_array_append_new(coefficients, json_integer(index)) != 0;
        stepped |= tgr_coefficient_uses_step(program, op->coefficient[k]);
    }
    json_t *described =
        json_pack("{ss so so sb ss si sb sb}", "kind", kind_of(op), "in", in, "coefficients",
                  coefficients, "stepped", stepped, "function", function_of(op), "sample",
                  op->sample, "exact", op->exact, "compressed", is_sent_compressed(phase, op));
    t->failed |= json_array_append_new(t->operations, described) != 0;
    *value_at(t, op->out) = t->value_count++;
}

static void add_program(translation *t, const tgr_program *program) {
    for (int n = 0; n < program->phase_count; n++)
        for (int k = 0; k < program->phases[n].op_count; k++)
            add_operation(t, program, &program->phases[n], &program->phases[n].ops[k]);
    int *slots = t->held[TGR_STORED], *renamed = t->held[TGR_TILE + 1];
    for (int k = 0; k < t->plan->slot_count; k++)
        renamed[k] = slots[program->rename[k]];
    memcpy(slots, renamed, t->plan->slot_count * sizeof *slots);
    t->first_coefficient += program->coefficient_count;
}

/* NULL if memory is short, as for the others below. */
static json_t *describe_program(const tgr_node *node, int32_t number) {
    const tgr_plan *plan = node->plan;
    size_t most = TGR_MAX(plan->slot_count, TGR_MAX(plan->page_count, plan->tile_count));
    int inputs = number == 0 ? 1 : plan->state_count;
    translation t = {.plan = plan, .value_count = inputs};
    int *held = tgr_zeros(TGR_LENGTH(t.held) * most, sizeof *held);
    if (!held)
        return NULL;
    for (size_t place = 0; place < TGR_LENGTH(t.held); place++)
        t.held[place] = held + place * most;
    for (int k = 0; k < inputs; k++)
        t.held[TGR_STORED][k] = k;

    t.operations = json_array();
    tgr_program_pair pair = tgr_node_programs(node, number);
    add_program(&t, pair.first);
    if (pair.second)
        add_program(&t, pair.second);
    json_t *outputs = json_array();
    for (int k = 0; k < plan->state_count; k++)
        t.failed |= json_array_append_new(outputs, json_integer(t.held[TGR_STORED][k])) != 0;
    free(held);
    json_t *described = json_pack("{si so so si}", "inputs", inputs, "operations", t.operations,
                                  "outputs", outputs, "coefficients", t.first_coefficient);
    if (!t.failed)
        return described;
    json_decref(described);
    return NULL;
}

static json_t *appended(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *describe_compressor(const tgr_node *node) {
    static const char *const kinds[] = {
        [TGR_QUANTIZE] = "quantize", [TGR_TOP_K] = "top-k", [TGR_RANDOM_K] = "random-k"};
    if (!node->plan->compresses)
        return json_null();
    return json_pack("{ss sI}", "kind", kinds[node->compressor.kind], "amount",
                     (json_int_t)node->compressor.amount);
}

tgr_status tgr_node_describe(const tgr_node *node, char **json, tgr_error *error) {
    const tgr_plan *plan = node->plan;
    const tgr_mixing *mixing = node->mixing;
    json_t *state = json_array(), *programs = json_array();
    for (int k = 0; k < plan->state_count; k++)
        state = appended(state, json_string(plan->state_names[k]));
    for (int32_t number = 0; number <= 1 << plan->condition_count; number++)
        programs = appended(programs, describe_program(node, number));
    char hash[17];
    tgr_format(hash, sizeof hash, "%016" PRIx64, tgr_mixing_fingerprint(mixing));
    json_t *described = json_pack(
        "{ss so so so so si sb sf ss so}", "method", tgr_method_traits_of(node->method)->name,
        "parameters", tgr_method_parameters(node->method, &node->setting), "state", state,
        "programs", programs, "compressor", describe_compressor(node), "degree",
        (int)tgr_mixing_degree(mixing, node->spec.node), "changing", mixing->changing, "uniform",
        tgr_node_mixes_by_mean(node) ? mixing->uniform : 0, "network_hash", hash, "notes",
        tgr_notes_json(node->notes));
    return tgr_json_text(described, json, error);
}
