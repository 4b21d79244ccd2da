/* Doing a phase's operations on one page, a tile at a time so that temporaries stay in cache. */
#include <string.h>

#include "engine/state.h"
#include "precondition/standardize.h"

enum { MOST_AHEAD = 8 }; /* arrays that a chain fetches */

typedef struct {
    const tgr_engine *engine;
    const tgr_kernels *kernels;
    const tgr_workspace *workspace;
    const tgr_phase *phase;
    int worker;
    int32_t page;
    int64_t iteration;
    tgr_tile tile;
    size_t offset,
        scratch_offset; /* of the tile within the page and within page scratch, in bytes */
} cursor;

static inline char *address(const cursor *at, tgr_operand operand) {
    if (operand.place == TGR_TILE)
        return at->workspace->tile_scratch + operand.index * (size_t)TGR_TILE_STRIDE;
    if (operand.place == TGR_PAGE)
        return at->workspace->page_places[operand.index] + at->scratch_offset;
    return at->workspace->slots[operand.index][at->page] + at->offset;
}

/* The page of scratch that the plan does not use. */
static char *own_scratch(const cursor *at) {
    return at->workspace->page_scratch +
           at->engine->parts.plan->page_count * at->engine->pages.page_bytes;
}

/* What the objective reads for the tile besides x, or NULL. */
static const char *node_rows_of_tile(const cursor *at) {
    const tgr_pages *pages = &at->engine->pages;
    const char *rows = at->engine->parts.objective->node_rows;
    return rows ? rows + tgr_page_first(pages, at->page) * pages->row_bytes + at->offset : NULL;
}

static void copy_mean(const cursor *at, const tgr_op *op, char *out) {
    int send = 0;
    while (at->phase->sends[send].slot != op->in[0].index)
        send++;
    const void *mean = tgr_real_at(at->kernels, tgr_mean_row(at->engine, send), at->tile.begin);
    size_t bytes = at->tile.length * at->kernels->size;
    for (int32_t i = 0; i < at->tile.count; i++)
        memcpy(out + i * bytes, mean, bytes);
    if (op->count == 2)
        tgr_axpby(at->kernels, out, 1, out, 1, address(at, op->in[1]),
                  at->tile.count * at->tile.length);
}

static void mix(const cursor *at, const tgr_op *op, char *out) {
    const tgr_links *links = &at->engine->links;
    bool push = op->mix == TGR_MIX_PUSH;
    tgr_mix job = {.pages = at->workspace->slots[op->in[0].index],
                   .shift = at->engine->pages.shift,
                   .row_bytes = at->engine->pages.row_bytes,
                   .first = links->first,
                   .neighbour = links->neighbour,
                   .weight = push ? links->push : links->pull,
                   .self = push ? links->push_sum : NULL,
                   .common_self = op->mix == TGR_MIX_DIFFERENCE ? 0 : 1,
                   .run = links->run,
                   .bytes_ahead = at->engine->bytes_ahead,
                   .links_ahead = at->engine->links_ahead,
                   .last_link = links->first[at->engine->pages.nodes] - 1};
    bool before_gradient =
        op + 1 < at->phase->ops + at->phase->op_count && op[1].kind == TGR_OP_GRADIENT;
    tgr_mix_results results; /* clearing it first would take as long as a short mix */
    results.next_read = before_gradient ? node_rows_of_tile(at) : NULL;
    results.addend = op->count == 2 ? address(at, op->in[1]) : NULL;
    results.out = op->only_summed ? NULL : out;
    results.sum_count = op->sums_after;
    for (int n = 0; n < op->sums_after; n++) {
        const tgr_op *sum = op + 1 + n;
        results.sums[n] = (tgr_mix_sum){.a = at->workspace->coefficients[sum->coefficient[0]],
                                        .b = at->workspace->coefficients[sum->coefficient[1]],
                                        .other = address(at, sum->in[0]),
                                        .out = address(at, sum->out)};
    }
    at->kernels->mix(&job, &at->tile, &results);
}

/* Whether an array that a callback lends can stand in for the gradient's page of scratch. A later
 * request would end the loan, and a later write would change the user's array. */
static bool may_read_users_array(const cursor *at, const tgr_op *op) {
    for (const tgr_op *later = op + 1; later < at->phase->ops + at->phase->op_count; later++)
        if (later->kind == TGR_OP_GRADIENT || tgr_same_operand(later->out, op->out))
            return false;
    return op->out.place == TGR_PAGE;
}

static bool gradient(const cursor *at, const tgr_op *op, char *out) {
    const tgr_engine_parts *parts = &at->engine->parts;
    const tgr_preconditioner *P = parts->preconditioner;
    bool plain = P->form == TGR_IDENTITY;
    const void *lent = NULL;
    bool takes_loan = parts->objective->single_caller && plain && may_read_users_array(at, op);
    tgr_gradient_call call = {.tile = at->tile,
                              .x = address(at, op->in[0]),
                              .gradient =
                                  plain || tgr_preconditions_in_place(P) ? out : own_scratch(at),
                              .iteration = at->iteration + op->ahead,
                              .sample = op->sample,
                              .exact = op->exact,
                              .lent = takes_loan ? &lent : NULL,
                              .thread = at->worker};
    if (!parts->objective->operations->gradient(parts->objective, &call))
        return false;
    if (lent && lent == call.x) /* x may be overwritten while the gradient is still needed */
        memcpy(out, lent, at->tile.count * at->engine->pages.row_bytes);
    else if (lent)
        at->workspace->page_places[op->out.index] = (char *)lent;
    if (!plain)
        tgr_precondition(P, call.gradient, at->tile.count, out);
    return true;
}

static bool sits_out(const tgr_mixing *mixing, const tgr_op *op, int32_t node, int64_t iteration) {
    if (!op->of_present)
        return tgr_mixing_absent(mixing, node, iteration);
    int32_t first_present = 0;
    while (first_present < mixing->nodes && tgr_mixing_absent(mixing, first_present, iteration))
        first_present++;
    return first_present == mixing->nodes;
}

static double prox_amount(const cursor *at, const tgr_op *op, int32_t i) {
    return op->count == 2 ? tgr_real_get(at->kernels, address(at, op->in[1]), i)
                          : at->workspace->coefficients[op->coefficient[0]];
}

/* The operations that go node by node. */
static void on_each_row(const cursor *at, const tgr_op *op, char *out) {
    const tgr_engine *engine = at->engine;
    const tgr_engine_parts *parts = &engine->parts;
    size_t bytes = at->tile.length * at->kernels->size;
    int64_t iteration = at->iteration + op->ahead;
    for (int32_t i = 0; i < at->tile.count; i++, out += bytes) {
        int32_t node = engine->host.local_node[at->tile.first + i];
        bool absent = op->kind == TGR_OP_KEEP && sits_out(parts->mixing, op, node, iteration);
        const char *in = address(at, op->in[absent]) + i * bytes;
        if (op->kind == TGR_OP_COMPRESS) {
            tgr_random random = tgr_random_stream(engine->host.seed, TGR_RANDOM_COMPRESS, node,
                                                  iteration, op->sample);
            tgr_compress(parts->compressor, in, &random, at->workspace->row_scratch, out);
        } else if (op->kind == TGR_OP_STANDARDIZE) {
            tgr_standardize(parts->preconditioner, in, out);
        } else if (op->kind == TGR_OP_UNSTANDARDIZE) {
            tgr_unstandardize(parts->preconditioner, in, out);
        } else if (op->kind == TGR_OP_PROX && parts->lasso) {
            tgr_prox(parts->lasso, prox_amount(at, op, i), in, at->workspace->prox_scratch, out);
        } else {
            memcpy(out, in, bytes);
        }
    }
}

static void combine(const cursor *at, const tgr_op *op, char *out, size_t length) {
    const void *in[TGR_MAX_TERMS];
    double coefficient[TGR_MAX_TERMS];
    for (int k = 0; k < op->count; k++) {
        in[k] = address(at, op->in[k]);
        coefficient[k] = at->workspace->coefficients[op->coefficient[k]];
    }
    at->kernels->combine(out, in, coefficient, op->count, length);
}

/* For the functions that have no kernel. */
static void apply_one_by_one(const tgr_kernels *kernels, tgr_function function, void *out,
                             const void *a, const void *b, size_t length) {
    for (size_t j = 0; j < length; j++) {
        double value =
            tgr_apply(function, tgr_real_get(kernels, a, j), tgr_real_get(kernels, b, j));
        tgr_real_set(kernels, out, j, value);
    }
}

static void apply(const cursor *at, const tgr_op *op, char *out, size_t length) {
    static const tgr_elementwise vectorized[TGR_FN_COUNT] = {
        [TGR_FN_SQRT] = TGR_SQRT,  [TGR_FN_ABS] = TGR_ABS,     [TGR_FN_SIGN] = TGR_SIGN,
        [TGR_FN_EXP] = TGR_EXP,    [TGR_FN_MIN] = TGR_SMALLER, [TGR_FN_MAX] = TGR_LARGER,
        [TGR_FN_POWER] = TGR_POWER};
    const char *a = address(at, op->in[0]), *b = address(at, op->in[op->count - 1]);
    if (vectorized[op->function])
        at->kernels->apply(vectorized[op->function], out, a, b, length);
    else if (op->function == TGR_FN_WHERE)
        at->kernels->gate(out, a, b, length);
    else
        apply_one_by_one(at->kernels, op->function, out, a, b, length);
}

/* A run of consecutive nodes is one draw. */
static void draw_noise(const cursor *at, const tgr_op *op, char *out) {
    const tgr_tile *tile = &at->tile;
    const int32_t *node = at->engine->host.local_node + tile->first;
    tgr_random stream = tgr_noise_stream(at->engine->host.seed, at->iteration + op->ahead, op);
    at->kernels->fill(out, 0, tile->count * tile->length);
    for (int32_t i = 0, end = 1; i < tile->count; i = end++) {
        while (end < tile->count && node[end] == node[end - 1] + 1)
            end++;
        at->kernels->add_noise(tgr_real_at(at->kernels, out, i * tile->length),
                               (end - i) * tile->length, 1, &stream,
                               node[i] * at->engine->dimension + tile->begin);
    }
}

static void describe_nodes(const cursor *at, const tgr_op *op, char *out) {
    const tgr_mixing *mixing = at->engine->parts.mixing;
    for (int32_t i = 0; i < at->tile.count; i++) {
        int32_t node = at->engine->host.local_node[at->tile.first + i];
        tgr_real_set(at->kernels, out, i,
                     op->kind == TGR_OP_NODE ? node : tgr_mixing_degree(mixing, node));
    }
}

/* The numbers of a tile's nodes lie side by side, where its first row would begin. */
static bool operate(const cursor *at, const tgr_op *op) {
    char *out = address(at, op->out);
    size_t length = at->tile.count * (op->numbers ? 1 : at->tile.length);
    switch (op->kind) {
    case TGR_OP_COMBINE:
        combine(at, op, out, length);
        break;
    case TGR_OP_FILL:
        at->kernels->fill(out, at->workspace->coefficients[op->coefficient[0]], length);
        break;
    case TGR_OP_MULTIPLY:
        at->kernels->multiply(out, address(at, op->in[0]), address(at, op->in[1]), length);
        break;
    case TGR_OP_DIVIDE:
        at->kernels->divide(out, address(at, op->in[0]), address(at, op->in[1]), length);
        break;
    case TGR_OP_APPLY:
        apply(at, op, out, length);
        break;
    case TGR_OP_NOISE:
        draw_noise(at, op, out);
        break;
    case TGR_OP_DOT:
        at->kernels->dot_each_row(out, address(at, op->in[0]), address(at, op->in[1]),
                                  at->tile.count, at->tile.length);
        break;
    case TGR_OP_NODE:
    case TGR_OP_DEGREE:
        describe_nodes(at, op, out);
        break;
    case TGR_OP_SPREAD:
        at->kernels->spread(out, address(at, op->in[0]), at->tile.count, at->tile.length);
        break;
    case TGR_OP_MIX:
        (op->mix == TGR_MIX_MEAN ? copy_mean : mix)(at, op, out);
        break;
    case TGR_OP_GRADIENT:
        return gradient(at, op, out);
    case TGR_OP_PROX:
    case TGR_OP_COMPRESS:
    case TGR_OP_STANDARDIZE:
    case TGR_OP_UNSTANDARDIZE:
    case TGR_OP_KEEP:
        on_each_row(at, op, out);
        break;
    }
    return true;
}

static bool is_born(const tgr_phase *phase, int slot) {
    for (int k = 0; k < phase->born_count; k++)
        if (phase->born[k] == slot)
            return true;
    return false;
}

/* Lists what the next tile will read from memory, except for its mixes, which fetch their own. */
static int list_ahead(const cursor *at, const tgr_fusion *fusion, const void **ahead) {
    const tgr_pages *pages = &at->engine->pages;
    const char *rows = node_rows_of_tile(at);
    size_t bytes = at->tile.count * at->tile.length * at->kernels->size, next = at->offset + bytes;
    if (next >= tgr_page_nodes(pages, at->page) * pages->row_bytes)
        return 0;
    int count = 0;
    if (rows)
        ahead[count++] = rows + bytes;
    for (int k = 0; k < fusion->operand_count && count < MOST_AHEAD; k++) {
        tgr_operand operand = fusion->operands[k];
        if (operand.place == TGR_STORED && !is_born(at->phase, operand.index))
            ahead[count++] = at->workspace->slots[operand.index][at->page] + next;
    }
    return count;
}

static void run_fused(const cursor *at, const tgr_fusion *fusion) {
    const void *ahead[MOST_AHEAD];
    bool cached = !at->engine->bytes_ahead && !at->engine->links_ahead;
    void *arrays[TGR_MAX_FUSED_OPERANDS];
    for (int k = 0; k < fusion->operand_count; k++)
        arrays[k] = address(at, fusion->operands[k]);
    tgr_chain chain = {.instructions = fusion->instructions,
                       .count = fusion->instruction_count,
                       .arrays = arrays,
                       .coefficients = at->workspace->coefficients,
                       .length = at->tile.count * at->tile.length,
                       .ahead = ahead,
                       .ahead_count = cached ? 0 : list_ahead(at, fusion, ahead)};
    at->kernels->chain(&chain);
}

/* A tile is several whole rows, or part of one. */
static void operate_in_tiles(cursor *at, tgr_tile rows, const tgr_op *begin, const tgr_op *end) {
    const tgr_engine *engine = at->engine;
    size_t start = at->offset;
    for (int32_t i = 0; i < rows.count; i += engine->tile_nodes) {
        for (size_t column = 0; column < rows.length; column += engine->tile_length) {
            at->tile = (tgr_tile){rows.first + i, TGR_MIN(engine->tile_nodes, rows.count - i),
                                  column, TGR_MIN(engine->tile_length, rows.length - column)};
            at->scratch_offset = (i * rows.length + column) * at->kernels->size;
            at->offset = start + at->scratch_offset;
            for (const tgr_op *op = begin; op < end;
                 op += op->fusion ? op->fusion->op_count : 1 + op->sums_after)
                if (op->fusion)
                    run_fused(at, op->fusion);
                else
                    operate(at, op); /* only a callback can fail, and it takes whole rows */
        }
    }
}

/* The whole phase on some rows of the page, which start `offset` bytes into it. */
static bool operate_on_rows(cursor *at, tgr_tile rows, size_t offset) {
    const tgr_op *op = at->phase->ops, *last = op + at->phase->op_count;
    while (op < last) {
        at->tile = rows;
        at->offset = offset;
        at->scratch_offset = 0;
        const tgr_op *end = op + 1;
        while (!op->whole_rows && end < last && !end->whole_rows)
            end++;
        if (!op->whole_rows)
            operate_in_tiles(at, rows, op, end);
        else if (!operate(at, op))
            return false;
        op = end;
    }
    return true;
}

bool tgr_execute(const tgr_engine *engine, int worker, const tgr_phase *phase, int32_t page,
                 int64_t iteration) {
    cursor at = {.engine = engine,
                 .kernels = engine->host.kernels,
                 .workspace = &engine->workspaces[worker],
                 .phase = phase,
                 .worker = worker,
                 .page = page,

                 .iteration = iteration};
    int32_t first = tgr_page_first(&engine->pages, page),
            count = tgr_page_nodes(&engine->pages, page);
    for (int32_t i = 0; i < count; i += engine->batch_nodes) {
        tgr_tile rows = {first + i, TGR_MIN(engine->batch_nodes, count - i), 0, engine->dimension};
        if (!operate_on_rows(&at, rows, i * engine->pages.row_bytes))
            return false;
    }
    return true;
}
