/* From options and a network to what a method is planned for. */
#include "solver/setting.h"

#include "base/error.h"
#include "options/settings.h"

const char *tgr_chosen_method(const tgr_options *options) {
    const tgr_settings *settings = tgr_settings_of(options);
    bool proximal = settings->l1.value > 0 || settings->l1.cv;
    return proximal && !TGR_GIVEN(options, method) ? "prox-gt" : settings->method;
}

double tgr_least_eigenvalue(const tgr_method *method, const tgr_options *options) {
    return tgr_settings_of(options)->unchecked ? -1
                                               : tgr_method_traits_of(method)->least_eigenvalue;
}

tgr_status tgr_complete_setting(tgr_setting *setting, const tgr_method *method,
                                const tgr_mixing *mixing, const tgr_options *options,
                                size_t dimension, tgr_compressor *compressor, tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    bool compresses = tgr_method_traits_of(method)->compresses;
    if (compresses || TGR_GIVEN(options, compress))
        TGR_TRY(tgr_compressor_parse(settings->compress, dimension, settings->precision, compressor,
                                     error));
    setting->nodes = mixing->nodes;
    setting->gap = mixing->gap;
    setting->lambda_n = mixing->lambda_n;
    setting->p = mixing->p;
    setting->c = mixing->c;
    setting->symmetric = mixing->symmetric;
    setting->doubly_stochastic = mixing->doubly_stochastic;
    setting->changing = mixing->changing;
    setting->faulty = mixing->faulty;
    setting->absences = settings->absent > 0;
    setting->l1 = settings->l1.value;
    setting->kept = compresses ? compressor->kept : 1;
    setting->float32 = settings->precision == TGR_F32;
    setting->parameters = settings->param;
    setting->unchecked = settings->unchecked;
    return TGR_OK;
}
