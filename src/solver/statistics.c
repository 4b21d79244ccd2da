/* What weights, site intercepts, strata and inference demand of a run's options. */
#include "solver/statistics.h"

#include "convex/certificate.h"
#include "convex/estimates.h"
#include "data/columns.h"

bool tgr_infers_by_newton(const tgr_options *options) {
    const tgr_settings *settings = tgr_settings_of(options);
    return settings->inference && !TGR_GIVEN(options, method) && settings->step.automatic &&
           !TGR_GIVEN(options, decay) && !settings->warmup;
}

/* A program may have read its data under other options than it trains with. */
static tgr_status check_data(const tgr_settings *settings, const tgr_data *data,
                             const tgr_loss *loss, tgr_error *error) {
    const char *option = NULL;
    if (loss->stratified != (data->time != NULL) || (data->exposure && !loss->takes_exposure))
        option = "model";
    if (settings->site_intercepts && tgr_site_features(data->encoding) == 0)
        option = "site-intercepts";
    if (settings->row_weight && !data->weight)
        option = "row-weight";
    if (settings->exposure && !data->exposure)
        option = "exposure";
    for (size_t r = 0; loss->counts_events && r < data->table.rows; r++)
        option = data->target[r] < 0 ? "model" : option;
    return option
               ? tgr_fail(error, TGR_INVALID, "--%s must also be set when the data is read", option)
               : TGR_OK;
}

static tgr_status check_strata(const tgr_settings *settings, const tgr_data *data,
                               const tgr_loss *loss, int32_t nodes, tgr_error *error) {
    bool by_site = data->sites > 0 && (!settings->split || tgr_site_option(settings));
    if (nodes > 1 && !by_site)
        return tgr_fail(error, TGR_INVALID,
                        "%s gives each node a baseline hazard of its own, so its answer would "
                        "depend on a simulated split. Use real sites, as several files or by "
                        "--split column:NAME, or one node, by --network ring:1",
                        loss->name);
    if (settings->batch.is_number)
        return tgr_fail(error, TGR_INVALID,
                        "%s compares each event with all rows at risk: give no --batch",
                        loss->name);
    return TGR_OK;
}

static tgr_status check_inference(const tgr_settings *settings, const tgr_risk_spec *spec,
                                  tgr_error *error) {
    const tgr_shape *shape = &spec->shape;
    if (settings->l2.value > 0 || settings->l1.value > 0 || spec->nonconvex > 0)
        return tgr_fail(error, TGR_INVALID,
                        "a penalty biases the estimates, so their intervals would not cover the "
                        "truth: give either --inference, or --%s",
                        settings->l2.value > 0   ? "l2"
                        : settings->l1.value > 0 ? "l1"
                                                 : "nonconvex");
    if (!tgr_shape_is_scalar(shape) || !tgr_loss_has_inference(shape->loss)) {
        char name[256];
        tgr_shape_name(shape, name, sizeof name);
        return tgr_fail(error, TGR_INVALID, "--inference is for %s, not %s%s",
                        tgr_loss_names(tgr_loss_has_inference, " and ").text, name,
                        shape->loss->task == TGR_MULTICLASS
                            ? ". --positive makes two classes, and --model says that the labels "
                              "are counts or quantities"
                            : "");
    }
    if (tgr_shape_offset(shape, 1) > TGR_MOST_TERMS)
        return tgr_fail(error, TGR_INVALID,
                        "--inference has a limit of %d terms, and this model has %zu",
                        TGR_MOST_TERMS, tgr_shape_offset(shape, 1));
    if (settings->batch.is_number ||
        (settings->tolerance.is_number && settings->tolerance.value == 0))
        return tgr_fail(error, TGR_INVALID,
                        "--inference needs a run that converges: give no --batch or --tolerance 0");
    return TGR_OK;
}

static tgr_status check_site_intercepts(const tgr_risk_spec *spec, tgr_error *error) {
    if (spec->shape.layers > 1 || spec->nonconvex > 0)
        return tgr_fail(error, TGR_INVALID, "--site-intercepts needs a convex linear model");
    size_t intercepts = (spec->site_features + spec->shape.intercept) * spec->shape.width[1];
    if (intercepts > TGR_MOST_INTERCEPTS)
        return tgr_fail(error, TGR_INVALID,
                        "--site-intercepts has a limit of %d intercepts, and this model has %zu",
                        TGR_MOST_INTERCEPTS, intercepts);
    return TGR_OK;
}

tgr_status tgr_specify_statistics(const tgr_options *options, const tgr_data *data, int32_t nodes,
                                  tgr_risk_spec *spec, tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    if (settings->robust && !settings->inference)
        return tgr_fail(error, TGR_INVALID, "--robust needs --inference");
    if (!data)
        return settings->inference ? tgr_fail(error, TGR_INVALID, "--inference needs data")
                                   : TGR_OK;
    TGR_TRY(check_data(settings, data, spec->shape.loss, error));
    spec->balanced = settings->class_weight == TGR_CLASS_WEIGHT_BALANCED;
    if (spec->balanced && data->classes == 0)
        return tgr_fail(error, TGR_INVALID, "--class-weight needs labels that are classes");
    spec->site_features = tgr_site_features(data->encoding);
    if (spec->site_features > 0)
        TGR_TRY(check_site_intercepts(spec, error));
    if (spec->shape.loss->stratified) {
        TGR_TRY(check_strata(settings, data, spec->shape.loss, nodes, error));
        spec->batch = 0;
    }
    if (!settings->inference)
        return TGR_OK;
    spec->l2 = 0;
    spec->few_passes = false; /* with the proof and the table, a copy of the rows repays its cost */
    return check_inference(settings, spec, error);
}
