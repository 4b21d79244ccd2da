/* Weighted sums over all rows of all nodes. */
#include "risk/row_sums.h"

#include <omp.h>
#include <string.h>

#include "base/memory.h"
#include "kernel/binned.h"

static const double THREADED_WORK = 2e5; /* multiply-adds that are worth starting threads */

enum {
    BLOCK = 2048,             /* entries that a thread deposits at a time */
    BATCH_BYTES = 16 << 20,   /* of the nodes' sums that wait in cache to be deposited together */
    SHARED_BYTES = 256 << 20, /* the most that further threads may take for a long sum */
    BINNED_DOUBLES = sizeof(tgr_binned) / sizeof(double)
};

enum { TERMS, SCRATCH, BINS, PACKED };

static void release_room(tgr_row_sums *sums) {
    free(sums->terms);
    free(sums->scratch);
    free(sums->bins);
    free(sums->packed);
    sums->terms = sums->scratch = sums->packed = NULL;
    sums->bins = NULL;
    memset(sums->room, 0, sizeof sums->room);
}

void tgr_row_sums_release(tgr_row_sums *sums) {
    for (int thread = 0; sums->workers && thread < sums->threads; thread++) {
        tgr_layers_release(&sums->workers[thread].layers);
        tgr_wide_rows_release(&sums->workers[thread].wide);
    }
    free(sums->workers);
    tgr_support_release(&sums->support);
    release_room(sums);
    *sums = (tgr_row_sums){.risk = sums->risk};
}

static bool make_workers(tgr_row_sums *sums) {
    const tgr_risk *risk = sums->risk;
    const tgr_host *host = &risk->base.host;
    bool large = host->local_count * risk->base.exact_work > THREADED_WORK;
    tgr_row_sums_release(sums);
    sums->revision = risk->revision;
    sums->threads =
        large ? (int)TGR_MIN(host->threads, (int64_t)host->local_count * risk->parts) : 1;
    sums->workers = tgr_zeros(sums->threads, sizeof *sums->workers);
    bool ready = sums->workers && (risk->parts > 1 || tgr_support_init(&sums->support, risk));
    for (int thread = 0; ready && thread < sums->threads; thread++) {
        sums->workers[thread].risk = risk;
        ready = tgr_layers_init(&sums->workers[thread].layers, &risk->spec.shape, host->wide, true);
    }
    return ready;
}

static bool grow(void *array, size_t *room, size_t needed) {
    void **pointer = array;
    if (*pointer && needed <= *room)
        return true;
    free(*pointer);
    *pointer = tgr_aligned(needed, sizeof(double));
    *room = *pointer ? needed : 0;
    return *pointer != NULL;
}

/* A stretch of a packed sum: a block by feature, or `width` entries that all nodes add to. */
typedef struct {
    bool by_feature;
    size_t width, begin, packed_begin;
} segment;

enum { MOST_BLOCKS = 4, MOST_SEGMENTS = 2 * (2 * MOST_BLOCKS + 1) };

/* How a job's sums lie in memory. A unit is a node, or a part of one. */
typedef struct {
    size_t length, stride, scratch;
    size_t parts, units, batch;
    int threads;
    segment segments[MOST_SEGMENTS]; /* none if the sums are not packed */
    size_t segment_count, packed;
} layout;

static void add_segment(const tgr_row_sums *sums, layout *plan, bool by_feature, size_t width,
                        size_t begin) {
    size_t nodes = sums->risk->base.host.local_count;
    plan->segments[plan->segment_count] = (segment){by_feature, width, begin, plan->packed};
    plan->segment_count += width > 0;
    plan->packed += width * (by_feature ? sums->support.first[nodes] : nodes);
    if (by_feature)
        plan->scratch = TGR_MAX(plan->scratch, tgr_batch_scratch(&sums->support, width));
}

static void add_segments(const tgr_row_sums *sums, layout *plan, const tgr_row_job *job,
                         size_t begin) {
    const tgr_feature_blocks *blocks = &job->by_feature;
    size_t done = 0;
    for (size_t k = 0; k < TGR_MIN(blocks->blocks, MOST_BLOCKS); k++) {
        add_segment(sums, plan, false, k * blocks->period - done, begin + done);
        add_segment(sums, plan, true, blocks->width, begin + k * blocks->period);
        done = k * blocks->period + sums->risk->table.columns * blocks->width;
    }
    add_segment(sums, plan, false, job->length - done, begin + done);
}

/* A study adds the sites' sums exactly, as bins would show the size of each. */
static bool adds_bins(const tgr_group *group) {
    return group && !tgr_group_is_study(group);
}

static bool make_room(tgr_row_sums *sums, const tgr_row_job *job, layout *plan) {
    const tgr_risk *risk = sums->risk;
    const tgr_row_job *rider = job->rider;
    if (!(sums->workers && sums->revision == risk->revision) && !make_workers(sums))
        return false;
    *plan = (layout){.length = job->length + (rider ? rider->length : 0)};
    plan->stride = tgr_round_up(plan->length, 8) | 8; /* an odd number of cache lines */
    plan->scratch = TGR_MAX(job->scratch, rider ? rider->scratch : 0);
    bool packs = sums->support.first && job->by_feature.blocks > 0 &&
                 (!rider || rider->by_feature.blocks > 0 || rider->length < BLOCK);
    if (packs)
        add_segments(sums, plan, job, 0);
    if (packs && rider)
        add_segments(sums, plan, rider, job->length);
    plan->scratch = tgr_round_up(plan->scratch, 8);
    plan->parts =
        job->add_node || plan->length > 4 * risk->base.dimension + BLOCK ? 1 : (size_t)risk->parts;
    plan->units = risk->base.host.local_count * plan->parts;
    size_t bytes = plan->stride * sizeof(double);
    plan->threads = (int)TGR_MIN((size_t)sums->threads, 1 + SHARED_BYTES / bytes);
    plan->batch =
        TGR_MIN(plan->units, TGR_MAX(BATCH_BYTES / bytes / plan->threads, 1) * plan->threads);
    if (packs)
        plan->batch = (size_t)plan->threads;
    bool carried = adds_bins(risk->base.host.group) || (!packs && plan->batch < plan->units);
    size_t terms = (plan->batch + (rider != NULL)) * plan->stride, had = sums->room[TERMS];
    if (!grow(&sums->terms, &sums->room[TERMS], terms))
        return false;
    if (sums->room[TERMS] != had)
        memset(sums->terms, 0, terms * sizeof(double));
    return grow(&sums->packed, &sums->room[PACKED], plan->packed) &&
           grow(&sums->scratch, &sums->room[SCRATCH], plan->scratch * plan->threads) &&
           grow(&sums->bins, &sums->room[BINS], carried ? BINNED_DOUBLES * plan->length : 0);
}

static void pass_over_part(tgr_row_worker *worker, int32_t node, size_t part, size_t parts,
                           tgr_chunk_adder *add, const void *context, double *sum) {
    const tgr_risk *risk = worker->risk;
    tgr_linear shard = tgr_risk_shard(risk, node);
    shard.weight = tgr_node_share(risk, node);
    size_t end = shard.rows.begin + shard.rows.count * (part + 1) / parts;
    for (size_t at = shard.rows.begin + shard.rows.count * part / parts; at < end;
         at += TGR_LAYER_ROWS) {
        tgr_chunk chunk = {shard, at, node, worker};
        chunk.model.rows.begin = at;
        chunk.model.rows.count = TGR_MIN(TGR_LAYER_ROWS, end - at);
        chunk.model.target = risk->label + at;
        chunk.model.row_weight = risk->weight ? risk->weight + at : NULL;
        if (tgr_widen_rows(&worker->wide, risk->table.precision, &chunk.model.rows))
            add(context, &chunk, sum);
        else
            worker->short_of_memory = true;
    }
}

void tgr_pass_over_node(tgr_row_worker *worker, int32_t node, tgr_chunk_adder *add,
                        const void *context, double *sum) {
    pass_over_part(worker, node, 0, 1, add, context, sum);
}

static void store_scores(const void *v, const tgr_chunk *chunk, double *scores) {
    memcpy(scores + chunk->position, tgr_chunk_scores(chunk, v),
           chunk->model.rows.count * sizeof(double));
}

double *tgr_node_scores(tgr_row_worker *worker, int32_t node, const double *v, double *scores) {
    tgr_pass_over_node(worker, node, store_scores, v, scores);
    return scores + worker->risk->first[node];
}

void tgr_add_factored_rows(const void *factors, const tgr_chunk *chunk, double *sum) {
    const tgr_layers *layers = &chunk->worker->layers;
    tgr_scale(layers->kernels, layers->output[0], chunk->model.weight,
              (const double *)factors + chunk->position, chunk->model.rows.count);
    tgr_chunk_add_back(chunk, sum);
}

void tgr_apply_row_weights(const tgr_chunk *chunk, size_t outputs, double *values) {
    const tgr_kernels *f64 = chunk->worker->layers.kernels;
    const double *own = chunk->model.row_weight;
    size_t count = chunk->model.rows.count;
    tgr_scale(f64, values, chunk->model.weight, values, count * outputs);
    if (own && outputs == 1)
        f64->multiply(values, values, own, count);
    for (size_t r = 0; own && outputs > 1 && r < count; r++)
        tgr_scale(f64, values + r * outputs, own[r], values + r * outputs, outputs);
}

static void add_records(const void *low, const void *high, void *out, size_t bytes) {
    for (size_t j = 0; j < bytes / sizeof(tgr_binned); j++)
        ((tgr_binned *)out)[j] =
            tgr_binned_add(((const tgr_binned *)low)[j], ((const tgr_binned *)high)[j]);
}

static void add_with_rider(const void *context, const tgr_chunk *chunk, double *sum) {
    const tgr_row_job *job = context;
    job->add(job->context, chunk, sum);
    if (job->rider)
        job->rider->add(job->rider->context, chunk, sum + job->length);
}

static void sum_unit(tgr_row_worker *worker, const tgr_row_job *job, size_t parts, size_t unit,
                     double *sum) {
    if (job->begin_node)
        job->begin_node(job->context, worker, (int32_t)unit);
    if (job->add_node)
        job->add_node(job->context, worker, (int32_t)unit, sum);
    else
        pass_over_part(worker, (int32_t)(unit / parts), unit % parts, parts, add_with_rider, job,
                       sum);
}

/* The threads share a batch's units, and then its entries. Without `values`, the sum stays binned.
 */
static void sum_locally(tgr_row_sums *sums, const tgr_row_job *job, const layout *plan,
                        double *values) {
#pragma omp parallel num_threads(plan->threads)
    for (size_t done = 0; done == 0 || done < plan->units; done += TGR_MAX(plan->batch, 1)) {
        tgr_row_worker *worker = &sums->workers[omp_get_thread_num()];
        worker->scratch = sums->scratch + omp_get_thread_num() * plan->scratch;
        size_t count = TGR_MIN(plan->batch, plan->units - done);
#pragma omp for schedule(static)
        for (size_t k = 0; k < count; k++)
            sum_unit(worker, job, plan->parts, done + k, sums->terms + k * plan->stride);
        bool ends = values && done + count == plan->units;
#pragma omp for schedule(static)
        for (size_t first = 0; first < plan->length; first += BLOCK)
            sums->risk->base.host.wide->deposit(
                &(tgr_deposit){.terms = sums->terms + first,
                               .count = count,
                               .stride = plan->stride,
                               .length = TGR_MIN(BLOCK, plan->length - first),
                               .before = done > 0 ? sums->bins + first : NULL,
                               .after = ends ? NULL : sums->bins + first,
                               .values = ends ? values + first : NULL});
    }
}

static void pack_node(tgr_row_sums *sums, const layout *plan, int32_t node, double *sum) {
    for (const segment *part = plan->segments; part < plan->segments + plan->segment_count;
         part++) {
        double *packed = sums->packed + part->packed_begin, *entries = sum + part->begin;
        if (part->by_feature) {
            tgr_pack_sum(&sums->support, node, part->width, entries, packed);
        } else {
            memcpy(packed + node * part->width, entries, part->width * sizeof(double));
            memset(entries, 0, part->width * sizeof(double));
        }
    }
}

/* The same with packed sums. The threads share the nodes, and then the features. */
static void sum_packed(tgr_row_sums *sums, const tgr_row_job *job, const layout *plan,
                       double *values) {
    const tgr_kernels *f64 = sums->risk->base.host.wide;
#pragma omp parallel num_threads(plan->threads)
    {
        tgr_row_worker *worker = &sums->workers[omp_get_thread_num()];
        double *sum = sums->terms + omp_get_thread_num() * plan->stride;
        worker->scratch = sums->scratch + omp_get_thread_num() * plan->scratch;
#pragma omp for schedule(dynamic, 1 + plan->units / 64)
        for (size_t node = 0; node < plan->units; node++) {
            sum_unit(worker, job, 1, node, sum);
            pack_node(sums, plan, (int32_t)node, sum);
        }
        for (const segment *part = plan->segments; part < plan->segments + plan->segment_count;
             part++) {
            double *packed = sums->packed + part->packed_begin;
            double *out = values ? values + part->begin : NULL;
            tgr_binned *bins = values ? NULL : sums->bins + part->begin;
#pragma omp for schedule(static) nowait
            for (size_t k = 0; k < (part->by_feature ? sums->support.batch_count : 1); k++) {
                if (part->by_feature)
                    tgr_add_packed_sums(&sums->support.batches[k], f64, part->width, packed,
                                        worker->scratch, out, bins);
                else
                    f64->deposit(&(tgr_deposit){.terms = packed,
                                                .count = plan->units,
                                                .stride = part->width,
                                                .length = part->width,
                                                .after = bins,
                                                .values = out});
            }
        }
    }
}

/* A rank that is short of memory here cannot join the sum. It stops, and its error then reaches the
 * others as any rank's does. */
static tgr_status sum_everywhere(tgr_row_sums *sums, const tgr_row_job *job, const layout *plan,
                                 double *values, tgr_error *error) {
    tgr_group *group = sums->risk->base.host.group;
    (plan->segment_count > 0 ? sum_packed : sum_locally)(sums, job, plan,
                                                         adds_bins(group) ? NULL : values);
    for (int thread = 0; thread < sums->threads; thread++)
        if (sums->workers[thread].short_of_memory)
            return tgr_no_memory(error);
    tgr_study_subject(group, job->gradients > 0
                                 ? "The loss or its derivatives, summed over this site's rows"
                                 : "Counts, powers or products, summed over this site's rows");
    if (!adds_bins(group))
        return (job->later ? tgr_group_sum_later : tgr_group_sum)(group, values, plan->length,
                                                                  error);
    TGR_TRY(tgr_group_reduce(group, add_records, (double *)sums->bins,
                             BINNED_DOUBLES * plan->length, error));
    for (size_t j = 0; j < plan->length; j++)
        values[j] = tgr_binned_value(sums->bins[j]);
    return TGR_OK;
}

tgr_status tgr_sum_rows(tgr_row_sums *sums, const tgr_row_job *job, double *total,
                        tgr_error *error) {
    const tgr_risk *risk = sums->risk;
    layout plan;
    if (!make_room(sums, job, &plan))
        return tgr_no_memory(error);
    double *values = job->rider ? sums->terms + plan.batch * plan.stride : total;
    TGR_TRY(sum_everywhere(sums, job, &plan, values, error));
    if (job->rider) {
        memcpy(total, values, job->length * sizeof(double));
        memcpy(job->rider->total, values + job->length, job->rider->length * sizeof(double));
        memset(values, 0, plan.length * sizeof(double));
    }
    tgr_count_sums(&risk->base.host, 1, (double)(BINNED_DOUBLES * plan.length));
    risk->base.host.ledger->gradients += job->gradients * risk->total_rows;
    if (plan.stride * sizeof(double) > BATCH_BYTES && plan.length > 4 * risk->base.dimension)
        release_room(sums); /* a large matrix's room is not kept for the vectors that follow */
    return TGR_OK;
}
