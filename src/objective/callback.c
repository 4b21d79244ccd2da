/* An objective whose gradients come from the user's own function. */
#include "objective/callback.h"

#include <math.h>

#include "base/error.h"
#include "base/memory.h"

typedef struct {
    tgr_objective base;
    tgr_oracle oracle;
} callback;

static bool gradient(tgr_objective *objective, const tgr_gradient_call *call) {
    const tgr_oracle *oracle = &((callback *)objective)->oracle;
    for (int32_t i = 0; call->losses && i < call->tile.count; i++)
        call->losses[i] = NAN;
    tgr_request request = {.count = (size_t)call->tile.count,
                           .nodes = objective->host.local_node,
                           .iteration = call->iteration,
                           .sample = call->sample,
                           .exact = call->exact,
                           .measuring = call->losses != NULL,
                           .x = call->x,
                           .gradient = call->gradient,
                           .losses = call->losses,
                           .lent = call->lent,
                           .run = objective,
                           .seed = (int64_t)objective->host.seed};
    return oracle->gradient(oracle->context, &request) == 0;
}

static void release(tgr_objective *objective) {
    const tgr_oracle *oracle = &((callback *)objective)->oracle;
    if (oracle->end)
        oracle->end(oracle->context, &(tgr_request){.run = objective});
    free(objective);
}

static tgr_status prepare(tgr_objective *objective, const tgr_preparation *request,
                          tgr_error *error) {
    if (request->precondition > TGR_PRECONDITION_NONE)
        return tgr_fail(error, TGR_INVALID,
                        "--precondition needs data: scale the callback's gradient instead");
    return tgr_objective_allocate(objective, request->l1) ? TGR_OK : tgr_no_memory(error);
}

static void start(const tgr_objective *objective, int32_t local_index, void *x) {
    const tgr_oracle *oracle = &((const callback *)objective)->oracle;
    size_t row = oracle->start_per_node ? objective->host.local_node[local_index] : 0;
    if (oracle->start)
        objective->host.kernels->narrow(x, oracle->start + row * oracle->dimension,
                                        oracle->dimension);
}

static const tgr_objective_operations operations = {
    .gradient = gradient, .free = release, .prepare = prepare, .start = start};

tgr_status tgr_callback_test(const tgr_objective *objective, int64_t iteration, const double *x,
                             double scores[2], tgr_error *error) {
    const tgr_oracle *oracle =
        objective->operations == &operations ? &((const callback *)objective)->oracle : NULL;
    if (!oracle || !oracle->test)
        return TGR_OK;
    void *row = tgr_aligned(objective->dimension, objective->host.kernels->size);
    if (!row)
        return tgr_no_memory(error);
    objective->host.kernels->narrow(row, x, objective->dimension);
    tgr_request request = {.count = 1,
                           .iteration = iteration,
                           .measuring = true,
                           .x = row,
                           .run = objective,
                           .seed = (int64_t)objective->host.seed,
                           .scores = scores};
    tgr_status status = oracle->test(oracle->context, &request) == 0
                            ? TGR_OK
                            : tgr_fail(error, TGR_CALLBACK, "the test callback stopped the run");
    free(row);
    return tgr_group_agree(objective->host.group, status, error);
}

tgr_status tgr_callback_new(const tgr_host *host, const tgr_oracle *oracle,
                            tgr_objective **objective, tgr_error *error) {
    if (!oracle->gradient || oracle->dimension == 0)
        return tgr_fail(error, TGR_INVALID, "an oracle needs a gradient and a positive dimension");
    callback *made = tgr_zeros(1, sizeof *made);
    if (!made)
        return tgr_no_memory(error);
    double work = 10.0 * (double)oracle->dimension; /* a guess, which only spaces the metrics */
    made->oracle = *oracle;
    made->base = (tgr_objective){.operations = &operations,
                                 .host = *host,
                                 .dimension = oracle->dimension,
                                 .user_dimension = oracle->dimension,
                                 .unmeasured = oracle->unmeasured,
                                 .starts_apart = oracle->start_per_node,
                                 .noisy = oracle->noisy,
                                 .rows = host->nodes,
                                 .rows_drawn = host->nodes,
                                 .single_caller = true,
                                 .work = work,
                                 .exact_work = oracle->noisy ? 20 * work : work};
    *objective = &made->base;
    return TGR_OK;
}
