/* The iteration loop: when to check, log and checkpoint.
 *
 * Checks follow a schedule that depends on nothing but the run so far. So neither logging, nor the
 * budget, nor where the run was cut or resumed can change an iterate. */
#include <math.h>

#include "base/memory.h"
#include "solver/advice.h"
#include "solver/check.h"
#include "solver/export.h"
#include "solver/log.h"
#include "solver/resume.h"

static const double PIECE_SECONDS = 0.25; /* how long an interrupt may have to wait */

/* How far the first iteration moves is the scale that a blow-up is told by. */
static tgr_status note_first_size(tgr_course *course, tgr_error *error) {
    tgr_termination *state = &course->termination;
    tgr_measurement now;
    TGR_TRY(tgr_measure(&course->monitor, course->iteration, false, &now, error));
    state->first_size = now.size * pow(fmax(course->schedule.warmup, 1), 2); /* at the full step */
    /* If x̄ began near a stationary point, only the nodes' own gradients give the error a scale. */
    now.gradient_norm = 0;
    if (!course->objective->operations->gap &&
        tgr_stationarity(course, &now) > state->first_squares) {
        state->first_squares = tgr_stationarity(course, &now);
        state->marked_error = 0;
    }
    return TGR_OK;
}

static tgr_status infer(tgr_run *run, const tgr_measurement *now, tgr_error *error) {
    if (run->ending.outcome == TGR_CONVERGED || run->ending.certificate.unbounded)
        return tgr_infer(&run->job, now->x, &run->inferred, error);
    tgr_note(run->job.notes,
             "There is no table of coefficients, because the run did not converge.");
    return TGR_OK;
}

static tgr_status assess(tgr_run *run, tgr_error *error) {
    tgr_ledger before = run->job.ledger; /* the answer did not need these sums */
    double *user = NULL;
    tgr_status status = tgr_export_mean(run, &user, error);
    if (status == TGR_OK)
        status = tgr_assess(&run->job, user, &run->assessment, error);
    free(user);
    run->job.ledger = before;
    return status;
}

static tgr_status conclude(tgr_run *run, const tgr_measurement *now, tgr_error *error) {
    const tgr_settings *settings = run->job.settings;
    tgr_outcome outcome = run->ending.outcome;
    tgr_advise(run);
    bool resumable = settings->checkpoint_every > 0 || settings->resume ||
                     (outcome == TGR_INTERRUPTED && settings->out);
    if (resumable && outcome != TGR_DIVERGED)
        TGR_TRY(tgr_save_checkpoint(run, error));
    if (settings->inference)
        TGR_TRY(infer(run, now, error));
    TGR_TRY(tgr_log(run, now, error));
    return run->job.risk && outcome != TGR_DIVERGED ? assess(run, error) : TGR_OK;
}

static bool is_due(int64_t iteration, int64_t every) {
    return every > 0 && iteration % every == 0;
}

static bool is_running(const tgr_run *run) {
    return run->ending.outcome == TGR_RUNNING;
}

/* Does whatever is due after the current iteration. `moved` is false just after a start or resume.
 */
static tgr_status attend(tgr_run *run, bool moved, bool interrupted, tgr_error *error) {
    tgr_course *course = &run->course;
    int64_t t = course->iteration, log_every = run->job.settings->log_every.value;
    /* Sums that serve only the log, or only watch for a blow-up, are not the answer's cost. */
    tgr_ledger before = run->job.ledger;
    bool steers = course->rule.tuned || course->rule.tolerance > 0;
    if (moved && t == 1 && !(course->rule.is_loss && course->rule.tuned))
        TGR_TRY(note_first_size(course, error));
    before = steers ? run->job.ledger : before;
    bool checking = (double)t >= course->termination.next_check, last = t >= tgr_limit_of(run);
    bool logging = moved && (log_every ? is_due(t, log_every) : checking);
    bool judged_by_value = course->rule.is_loss || steers;
    tgr_measurement now = {0};
    if (logging || last || interrupted || (checking && judged_by_value))
        TGR_TRY(tgr_measure_fully(course, &now, error));
    else if (checking)
        TGR_TRY(tgr_measure(&course->monitor, t, false, &now, error));
    if (!(checking && steers) && !(last && course->rule.tolerance > 0))
        run->job.ledger = before;
    if (checking)
        TGR_TRY(tgr_check(run, &now, error));
    if (run->ending.outcome == TGR_DIVERGED && !now.full)
        TGR_TRY(tgr_measure_fully(course, &now, error));
    if (logging && is_running(run))
        TGR_TRY(tgr_log(run, &now, error));
    if (last && is_running(run))
        TGR_TRY(tgr_check_at_limit(run, &now, error));
    if (interrupted && is_running(run))
        run->ending.outcome = TGR_INTERRUPTED;
    if (!is_running(run))
        return conclude(run, &now, error);
    return moved && is_due(t, run->job.settings->checkpoint_every) ? tgr_save_checkpoint(run, error)
                                                                   : TGR_OK;
}

static int64_t next_multiple(int64_t after, int64_t every) {
    return every > 0 ? after + every - after % every : INT64_MAX;
}

/* The next iteration after which something is due. */
static int64_t next_event(const tgr_run *run) {
    int64_t t = run->course.iteration;
    int64_t next =
        t == 0 ? 1 : (int64_t)fmin(run->course.termination.next_check, (double)tgr_limit_of(run));
    next = TGR_MIN(next, next_multiple(t, run->job.settings->log_every.value));
    return TGR_MIN(next, next_multiple(t, run->job.settings->checkpoint_every));
}

enum { INTERRUPTED, LATE, MINUS_PIECE, CHECKPOINT, SIGNALS };

/* Takes the maximum over ranks, so that all stop together and run the shortest piece. In a study,
 * Newton's method saves that round: the signals travel with the next step's sums. */
static tgr_status share_signals(const tgr_run *run, double signals[SIGNALS], tgr_error *error) {
    tgr_group *group = run->job.host.group;
    if (!run->job.newton || !tgr_group_is_study(group)) {
        tgr_study_subject(group, "Whether to stop, pause or save, and how many iterations to run");
        return tgr_group_max(group, signals, SIGNALS, error);
    }
    unsigned heard = tgr_study_signal(group, (signals[INTERRUPTED] > 0) << INTERRUPTED |
                                                 (signals[LATE] > 0) << LATE);
    signals[INTERRUPTED] = heard >> INTERRUPTED & 1;
    signals[LATE] = heard >> LATE & 1;
    signals[MINUS_PIECE] = -1;
    return TGR_OK;
}

static tgr_status advance(tgr_run *run, int64_t last, double deadline, tgr_error *error) {
    tgr_course *course = &run->course;
    TGR_TRY(attend(run, false, false, error));
    for (bool first = true; is_running(run); first = false) {
        double left = deadline - tgr_clock();
        double signals[SIGNALS] = {atomic_load(&run->interrupted), left <= 0,
                                   -run->iterations_per_second * fmin(left, PIECE_SECONDS),
                                   tgr_checkpoint_wish(run)};
        TGR_TRY(share_signals(run, signals, error));
        if (signals[INTERRUPTED] > 0)
            return attend(run, false, true, error);
        if (course->iteration >= last || (signals[LATE] > 0 && !first))
            break;
        TGR_TRY(tgr_checkpoint_if_wished(run, signals[CHECKPOINT], error));
        int64_t piece = (int64_t)fmax(1, fmin(-signals[MINUS_PIECE], 1e12));
        int64_t until = TGR_MIN(TGR_MIN(next_event(run), last), course->iteration + piece);
        double began = tgr_clock();
        int64_t count = until - course->iteration;
        TGR_TRY(tgr_iterate(course, until, error));
        run->iterations_per_second = (double)count / (tgr_clock() - began);

        TGR_TRY(attend(run, true, false, error));
    }
    return TGR_OK;
}

tgr_status tgr_run_advance(tgr_run *run, int64_t iterations, double seconds, tgr_error *error) {
    if (!is_running(run))
        return TGR_OK;
    tgr_history *history = &run->history;
    int64_t left = INT64_MAX - run->course.iteration;
    history->loop_began = tgr_clock();
    tgr_status status =
        advance(run, run->course.iteration + (iterations > 0 ? TGR_MIN(iterations, left) : left),
                seconds > 0 ? history->loop_began + seconds : INFINITY, error);
    history->loop_seconds = tgr_loop_seconds(history);
    history->loop_began = NAN;
    return tgr_group_agree(run->job.host.group, status, error);
}

tgr_status tgr_train(const tgr_problem *problem, const tgr_options *options, tgr_run **run,
                     tgr_error *error) {
    TGR_TRY(tgr_run_new(problem, options, run, error));
    tgr_status status = tgr_run_advance(*run, 0, 0, error);
    if (status != TGR_OK) {
        tgr_run_free(*run);
        *run = NULL;
    }
    return status;
}

void tgr_run_interrupt(tgr_run *run) {
    atomic_store(&run->interrupted, true);
}

tgr_status tgr_run_measure(tgr_run *run, double *metrics, tgr_error *error) {
    tgr_measurement now;
    tgr_ledger before = run->job.ledger;
    tgr_status status = tgr_measure_fully(&run->course, &now, error);
    run->job.ledger = before;
    if (status == TGR_OK)
        status = tgr_metrics_of(run, &now, metrics, error);
    return tgr_group_agree(run->job.host.group, status, error);
}
