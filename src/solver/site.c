/* What a site of a study checks and tells before it trains. */
#include "solver/site.h"

#include "base/error.h"
#include "base/text.h"
#include "method/method.h"
#include "options/settings.h"

tgr_status tgr_admit_model(tgr_group *group, const tgr_options *options, const tgr_data *data,
                           const tgr_shape *shape, tgr_error *error) {
    if (!tgr_group_is_study(group))
        return TGR_OK;
    const tgr_settings *settings = tgr_settings_of(options);
    size_t parameters = tgr_shape_offset(shape, shape->layers), rows = data->table.rows;
    if ((double)rows < settings->rows_per_parameter * (double)parameters)
        return tgr_fail(
            error, TGR_INVALID,
            "this site has %zu rows for %zu parameters, and needs %s for each, since sums over "
            "fewer rows reveal too much about single ones. Use a smaller model, or if "
            "this site accepts that, lower --rows-per-parameter",
            rows, parameters, tgr_number(settings->rows_per_parameter).text);
    tgr_method *method = NULL;
    TGR_TRY(tgr_method_load(settings->method, &method, error));
    bool newton = tgr_method_traits_of(method)->newton;
    tgr_method_free(method);
    if (newton)
        tgr_study_log(group,
                      "\nNewton's method fits %zu parameters. Each step sends the loss, its "
                      "gradient and its curvature, summed over this site's rows and masked.\n",
                      parameters);
    else
        tgr_study_log(group,
                      "\nThe study names a method other than newton. In every iteration it sends "
                      "vectors of up to %zu numbers to this site's neighbours, NOT MASKED. They "
                      "show this site's gradients, and are not listed one by one.\n",
                      parameters);
    return TGR_OK;
}
