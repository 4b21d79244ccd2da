/* Running programs: each phase is an exchange, and one pass over the pages that overlaps it. */
#include <math.h>
#include <string.h>

#include "engine/state.h"

static bool needs_mean(const tgr_engine *engine, const tgr_send *send) {
    return send->to_mean || engine->parts.mixing->uniform > 0;
}

/* The nodes that a phase's means are over, and at least 1. */
static int32_t count_averaged(const tgr_engine *engine, const tgr_phase *phase, int64_t iteration) {
    for (int k = 0; k < phase->send_count; k++)
        if (phase->sends[k].of_present) {
            int32_t present = tgr_mixing_present(engine->parts.mixing, iteration);
            return TGR_MAX(present, 1);
        }
    return engine->host.nodes;
}

static void count_traffic(tgr_engine *engine, const tgr_phase *phase, int32_t averaged) {
    /* A ring all-reduce moves 2(n − 1) vectors in all; the first rank counts them. */
    double reduction = tgr_group_rank(engine->host.group) == 0 ? 2.0 * (averaged - 1) : 0;
    bool to_neighbours = false, to_mean = false;
    for (int k = 0; k < phase->send_count; k++) {
        const tgr_send *send = &phase->sends[k];
        size_t bytes = engine->pages.row_bytes;
        if (send->wire != TGR_WIRE_DENSE)
            bytes = send->wire == TGR_WIRE_SCALAR ? engine->host.kernels->size
                                                  : engine->parts.compressor->wire_bytes;
        engine->traffic.bytes += send->to_neighbours * engine->links.messages * (double)bytes +
                                 send->to_mean * reduction * (double)engine->pages.row_bytes;
        if (engine->host.group && needs_mean(engine, send))
            engine->traffic.reduced_bytes += (2 * (double)engine->dimension +
                                              ceil((double)engine->dimension / TGR_MEAN_COLUMNS)) *
                                             sizeof(double);
        to_neighbours |= send->to_neighbours;
        to_mean |= send->to_mean;
    }
    engine->traffic.messages += to_neighbours * engine->links.messages + to_mean * reduction;
    engine->traffic.exchanges += phase->send_count > 0;
    engine->traffic.means += to_mean;
}

/* An absent node's gradient is computed with the others and thrown away, so it is no cost of the
 * method. Under `start`, which is iteration 0, all nodes take part. */
static void count_gradients(tgr_engine *engine, const tgr_phase *phase, int64_t iteration) {
    tgr_traffic *traffic = &engine->traffic;
    const tgr_mixing *mixing = engine->parts.mixing;
    traffic->gradients += phase->gradients;
    traffic->full_gradients += phase->full_gradients;
    if (!mixing->faulty || iteration == 0)
        return;
    int32_t absent[2] = {-1, -1}; /* in this iteration and the next, once they are counted */
    for (const tgr_op *op = phase->ops; op < phase->ops + phase->op_count; op++) {
        if (op->kind != TGR_OP_GRADIENT)
            continue;
        if (absent[op->ahead] < 0)
            absent[op->ahead] = mixing->nodes - tgr_mixing_present(mixing, iteration + op->ahead);
        *(op->exact ? &traffic->full_skipped : &traffic->skipped) += absent[op->ahead];
    }
}

/* Points the ghost pages of the sent slots at their buffers, and starts filling those. */
static void post(tgr_engine *engine, const tgr_phase *phase, int64_t iteration) {
    const tgr_pages *pages = &engine->pages;
    if (engine->parts.mixing->changing)
        tgr_links_choose(&engine->links, iteration);
    int count = 0;
    for (int k = 0; k < phase->send_count; k++) {
        const tgr_send *send = &phase->sends[k];
        char **table = engine->workspaces[0].slots[send->slot];
        char *ghosts = engine->ghosts + k * engine->ghost_bytes; /* just the mean, if uniform */
        for (size_t page = pages->count; page < pages->table_length; page++)
            table[page] = ghosts + ((page - pages->count) << pages->shift) * pages->row_bytes;
        if (tgr_goes_to_neighbours(engine, send))
            engine->parcels[count++] = (tgr_parcel){table, ghosts, send->wire};
    }
    if (engine->host.group && count > 0)
        tgr_halo_post(engine->parts.halo, engine->parcels, count, engine->links.weights,
                      &engine->failure);
}

static bool pass(tgr_team *team, const tgr_phase *phase, int64_t iteration, bool border,
                 bool polling) {
    tgr_engine *engine = team->engine;
    const tgr_sweep *sweep = &engine->pages.sweep[team->passes % 2];
    FOR_WORKERS (w, team) {
        tgr_worker *worker = &engine->pages.workers[w];
        int32_t end = border ? worker->end : worker->border;
        for (int32_t position = border ? worker->border : worker->begin; position < end;
             position++) {
            int32_t page = sweep->order[position];
            unsigned reused = tgr_provide_pages(engine, w, phase, sweep, position);
            if (!tgr_execute(engine, w, phase, page, iteration)) {
                tgr_callback_failed(engine);
                return false;
            }
            tgr_free_dead_pages(engine, w, phase, sweep, position, reused);
            if (polling)
                tgr_halo_poll(engine->parts.halo);
        }
    }
    return true;
}

/* Once this returns, no one reads the last phase's inputs, and all may read its outputs. */
static void end_phase(tgr_team *team) {
    tgr_team_barrier(team);
    FOR_WORKERS (w, team) {
        tgr_worker *worker = &team->engine->pages.workers[w];
        while (worker->held_count > 0)
            tgr_page_give(worker, worker->held[--worker->held_count]);
    }
    team->passes++;
}

static bool run_phase(tgr_team *team, const tgr_phase *phase, int64_t iteration) {
    tgr_engine *engine = team->engine;
    const tgr_mixing *mixing = engine->parts.mixing;
    bool leader = team->thread == 0, across_ranks = false;
    int32_t averaged = count_averaged(engine, phase, iteration);
    for (int k = 0; k < phase->send_count; k++) {
        const tgr_send *send = &phase->sends[k];
        across_ranks |= engine->host.group && tgr_goes_to_neighbours(engine, send);
        int32_t count = send->of_present ? averaged : engine->host.nodes;
        if (needs_mean(engine, send) &&
            !tgr_team_mean(team, send->slot, count, tgr_mean_row(engine, k)))
            return false;
    }
    if (phase->send_count > 0 && (across_ranks || mixing->changing || mixing->uniform > 0)) {
        if (leader)
            post(engine, phase, iteration);
        if (!tgr_team_check(team))
            return false;
    }
    if (leader) {
        count_traffic(engine, phase, averaged);
        count_gradients(engine, phase, iteration);
    }
    bool ok = pass(team, phase, iteration, false, across_ranks && leader);
    if (across_ranks) {
        if (leader)
            tgr_halo_wait(engine->parts.halo, &engine->failure);
        ok = tgr_team_check(team);
    }
    ok = ok && pass(team, phase, iteration, true, false);
    if (ok)
        end_phase(team);
    return ok;
}

static void rename_slots(tgr_workspace *workspace, const tgr_program *program, int slots) {
    for (int k = 0; k < slots; k++)
        workspace->renamed[k] = workspace->slots[program->rename[k]];
    memcpy(workspace->slots, workspace->renamed, slots * sizeof *workspace->slots);
}

static tgr_instant instant_of(const tgr_engine *engine, const tgr_schedule *schedule,
                              int64_t iteration) {
    return (tgr_instant){iteration,
                         {tgr_step_at(schedule, iteration), tgr_step_at(schedule, iteration + 1)},
                         schedule->momentum,
                         *engine->parts.curvatures};
}

/* `same_numbers` says that the last program run had the same coefficients. */
static bool run_program(tgr_team *team, const tgr_program *program, int64_t iteration,
                        const tgr_schedule *schedule, bool same_numbers) {
    tgr_engine *engine = team->engine;
    if (!same_numbers) {
        tgr_instant now = instant_of(engine, schedule, iteration);
        FOR_WORKERS (w, team)
            tgr_program_coefficients(program, &now, engine->workspaces[w].coefficients);
    }
    for (int k = 0; k < program->phase_count; k++)
        if (!run_phase(team, &program->phases[k], iteration))
            return false;
    FOR_WORKERS (w, team)
        rename_slots(&engine->workspaces[w], program, engine->parts.plan->slot_count);
    return true;
}

typedef struct {
    int64_t done, last;
    const tgr_schedule *schedule;
    void *mean;
} run_request;

/* Ordinary iterations `first` to `last`, each one's end joined to the next one's start. */
static bool run_stretch(tgr_team *team, int64_t first, int64_t last, const tgr_schedule *schedule) {
    const tgr_plan *plan = team->engine->parts.plan;
    bool constant = tgr_is_constant(schedule) && !plan->uses_iteration;
    bool ok = run_program(team, &plan->enter, first, schedule, false);
    for (int64_t t = first; ok && t < last; t++)
        ok = run_program(team, &plan->steady, t, schedule, constant && t > first);
    return ok && run_program(team, &plan->leave, last, schedule, false);
}

static unsigned due_at(const tgr_engine *engine, const tgr_schedule *schedule, int64_t iteration) {
    tgr_instant now = instant_of(engine, schedule, iteration);
    return tgr_plan_due(engine->parts.plan, engine->host.seed, &now);
}

/* The last of the ordinary iterations that follow one another from t on. */
static int64_t end_of_stretch(const tgr_engine *engine, const run_request *request, int64_t t) {
    const tgr_plan *plan = engine->parts.plan;
    int64_t last = request->last;
    bool by_chance = false;
    for (int k = 0; k < plan->condition_count; k++) {
        int64_t period = plan->conditions[k].period;
        by_chance |= period == 0;
        if (period > 0)
            last = TGR_MIN(last, t + (period - 1 - t % period));
    }
    while (by_chance && t < last && !due_at(engine, request->schedule, t + 1))
        t++;
    return by_chance ? t : last;
}

static void run_iterations(tgr_team *team, void *context) {
    const run_request *request = context;
    const tgr_plan *plan = team->engine->parts.plan;
    bool ok = true;
    for (int64_t t = request->done + 1; ok && t <= request->last;) {
        unsigned due = due_at(team->engine, request->schedule, t);
        int64_t last = due ? t : end_of_stretch(team->engine, request, t);
        ok = due ? run_program(team, &plan->special[due], t, request->schedule, false)
                 : run_stretch(team, t, last, request->schedule);
        t = last + 1;
    }
}

tgr_status tgr_engine_run(tgr_engine *engine, int64_t done, int64_t last,
                          const tgr_schedule *schedule, tgr_error *error) {
    while (done < last) {
        int64_t until =
            done + tgr_autotuner_begin(&engine->autotuner, engine->pages.worker_count, last - done);
        TGR_TRY(tgr_team_run(engine, run_iterations, &(run_request){done, until, schedule, NULL},
                             error));
        tgr_autotuner_end(&engine->autotuner, until - done);
        done = until;
    }
    return TGR_OK;
}

static void run_start(tgr_team *team, void *context) {
    run_program(team, &team->engine->parts.plan->start, 0, ((run_request *)context)->schedule,
                false);
}

tgr_status tgr_engine_start(tgr_engine *engine, const tgr_schedule *schedule, tgr_error *error) {
    return tgr_team_run(engine, run_start, &(run_request){.schedule = schedule}, error);
}

static void run_invariant(tgr_team *team, void *context) {
    const run_request *request = context;
    const tgr_plan *plan = team->engine->parts.plan;
    if (run_program(team, &plan->invariant, request->done, request->schedule, false))
        tgr_team_consume(team, request->mean);
}

tgr_status tgr_engine_invariant(tgr_engine *engine, int64_t iteration, const tgr_schedule *schedule,
                                void *mean, tgr_error *error) {
    tgr_traffic before = engine->traffic; /* a measurement is not the method's traffic */
    tgr_status status =
        tgr_team_run(engine, run_invariant, &(run_request){iteration, 0, schedule, mean}, error);
    engine->traffic = before;
    return status;
}
