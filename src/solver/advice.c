/* What to tell the user about how a run ended. */
#include "solver/advice.h"

#include <string.h>

#include "comm/study.h"
#include "data/encoding.h"

json_t *tgr_separating_features(const tgr_run *run) {
    const tgr_certificate *certificate = &run->ending.certificate;
    json_t *all = tgr_encoding_feature_names(run->job.encoding), *named = json_array();
    for (size_t k = 0; k < certificate->separating_count; k++) {
        json_t *name = json_array_get(all, certificate->separating[k]);
        json_array_append_new(named,
                              name ? json_incref(name)
                                   : json_sprintf("feature %zu", certificate->separating[k] + 1));
    }
    json_decref(all);
    return named;
}

static char *describe_separation(const tgr_run *run) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    json_t *names = tgr_separating_features(run);
    size_t count = json_array_size(names);
    fputs("There is no finite optimum: ", stream);
    for (size_t k = 0; k < count; k++)
        fprintf(stream, "%s'%s'",
                k == 0          ? ""
                : k + 1 < count ? ", "
                                : " and ",
                json_string_value(json_array_get(names, k)));
    fputs(count == 1 ? " predicts some rows perfectly, so its weight grows without bound."
          : count    ? " together predict some rows perfectly, so their weights grow without bound."
                     : "the intercept alone predicts some rows perfectly.",
          stream);
    if (count > 0)
        fprintf(stream, " %s, or leave %s out.",
                !run->job.settings->inference ? "Give --l2"
                : count == 1                  ? "Merge a separated level with another by --recode"
                             : "Choose another --reference, merge levels by --recode",
                count == 1 ? "that feature" : "some of those features");
    json_decref(names);
    fclose(stream);
    return text;
}

static const char *advice_on_missed_tolerance(const tgr_run *run) {
    const tgr_termination_rule *rule = &run->course.rule;
    bool stalled = run->ending.stalled;
    if (stalled && !run->job.invariance.linear)
        return "Progress stopped. The method has terms of its own besides the gradient, or is not "
               "linear in it, so it may "
               "rest at another point than this objective's optimum. To run it for a fixed time, "
               "give --tolerance 0 and --iterations.";
    if (stalled && !rule->exact)
        return "Progress stopped. A method that is not exact stops short of the optimum when the "
               "nodes' data differ: use --method gt.";
    if (rule->noisy)
        return "Noise limits the accuracy: allow more --iterations, a larger --batch or a looser "
               "--tolerance.";
    if (!rule->tuned)
        return stalled
                   ? "Progress stopped: give no --step to have it chosen, or loosen --tolerance."
                   : "Allow more --iterations, or give no --step to have it chosen.";
    if (stalled && run->ending.certificate.obscured)
        return "Some features hold the same enormous values, which hide their other values. If "
               "those stand for missing ones, leave the cells empty.";
    if (stalled && rule->precision == TGR_F32)
        return "Progress stopped at the limit of rounding: use --precision f64, or loosen "
               "--tolerance.";
    if (!rule->newton && run->job.objective->operations->newton && !run->job.setting.changing)
        return "Allow more --iterations, or use --method newton, which copes with harder problems.";
    if (stalled)
        return "Progress stopped, as it does at the limit of rounding: loosen --tolerance.";
    return rule->newton ? "Allow more --iterations."
                        : "Allow more --iterations, or use a better connected --network.";
}

static const char *plain_advice(const tgr_run *run) {
    tgr_outcome outcome = run->ending.outcome;
    if (outcome == TGR_DIVERGED)
        return run->course.rule.tuned
                   ? "No step that was tried is stable: check the method's equations and the "
                     "gradient."
                   : "The step is too large: give a smaller --step, or none to have it chosen.";
    if (outcome == TGR_INTERRUPTED && run->job.settings->out)
        return tgr_group_is_study(run->job.host.group)
                   ? "To go on, run the same command again."
                   : "To go on, run the same command with --resume.";
    return outcome == TGR_NOT_CONVERGED ? advice_on_missed_tolerance(run) : NULL;
}

void tgr_advise(tgr_run *run) {
    const char *plain = plain_advice(run);
    if (run->ending.certificate.unbounded)
        run->ending.advice = describe_separation(run);
    else if (plain)
        run->ending.advice = strdup(plain);
}
