/* Which options belong to a study and which to a site, and putting the two together. */
#include "study/options.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "options/table.h"

/* Each site may set these for itself: how its file is written, its limits, and its machine. A study
 * may also give them a value for all sites. */
static const char *const own_options[] = {
    "na",        "recode",  "header", "decimal", "index-base",         "encoding", "date-order",
    "min-count", "threads", "isa",    "timeout", "rows-per-parameter", NULL};

/* Only a site knows its files. */
static const char *const own_files[] = {"test", "out", "resume", "overwrite", NULL};

/* The sites are the nodes, and their links are the network. */
static const char *const fixed_by_links[] = {
    "network",         "network-format", "network-separator",
    "exact-node-case", "directed",       "split",
    "problem",         "at-site",        NULL};

/* Sites start whenever they like, and an outage may last all night. */
static const char default_timeout[] = "86400";

static bool is_list(const char *name) {
    for (size_t k = 0; k < tgr_option_count; k++)
        if (strcmp(tgr_option_table[k].info.name, name) == 0)
            return tgr_option_table[k].kind == TGR_LIST;
    return false;
}

static tgr_status set_value(tgr_options *options, const char *name, const json_t *value,
                            tgr_error *error) {
    if (json_is_number(value))
        return tgr_options_set(options, name, tgr_number(json_number_value(value)).text, error);
    if (json_is_boolean(value))
        return tgr_options_set(options, name, json_is_true(value) ? "true" : "false", error);
    if (json_is_string(value))
        return tgr_options_set(options, name, json_string_value(value), error);
    return tgr_fail(error, TGR_INVALID, "the option '%s' takes text, a number, true or false",
                    name);
}

static tgr_status set_option(tgr_options *options, const char *key, const json_t *value,
                             tgr_error *error) {
    char name[64];
    snprintf(name, sizeof name, "%s", key);
    for (char *bar = name; (bar = strchr(bar, '_'));) /* as Python spells it */
        *bar = '-';
    if (tgr_is_among(name, own_files))
        return tgr_fail(error, TGR_INVALID, "each site gives --%s for itself, not in the study",
                        name);
    if (tgr_is_among(name, fixed_by_links))
        return tgr_fail(error, TGR_INVALID,
                        "a study has no option '%s': its sites are the nodes, and its links are "
                        "the network",
                        name);
    if (tgr_options_has(options, name))
        return tgr_fail(error, TGR_INVALID, "the option '%s' is given twice", name);
    if (!json_is_array(value))
        return set_value(options, name, value, error);
    if (!is_list(name))
        return tgr_fail(error, TGR_INVALID, "'%s' is not an option that takes a list", name);
    for (size_t k = 0; k < json_array_size(value); k++)
        TGR_TRY(set_value(options, name, json_array_get(value, k), error));
    return TGR_OK;
}

/* Only Newton's method hides a site's gradients, so no other is chosen unasked. */
static tgr_status choose_method(tgr_options *options, tgr_error *error) {
    const tgr_settings *settings = tgr_settings_of(options);
    if (TGR_GIVEN(options, method))
        return TGR_OK;
    if (tgr_after_name(settings->model, "mlp") || settings->nonconvex > 0 ||
        settings->batch.is_number || settings->step.is_number || TGR_GIVEN(options, decay) ||
        settings->warmup || settings->drop > 0 || settings->absent > 0)
        return tgr_fail(error, TGR_INVALID,
                        "newton cannot run with these options, and other methods show a site's "
                        "gradients to its neighbours. If the sites accept that, name one among the "
                        "options, such as \"method\": \"gt\"");
    return tgr_options_set(options, "method", "newton", error);
}

tgr_status tgr_take_study_options(tgr_study *study, json_t *given, tgr_error *error) {
    TGR_TRY(tgr_options_new(&study->options, error));
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(given, name, value) {
        TGR_TRY(set_option(study->options, name, value, error));
    }
    return choose_method(study->options, error);
}

/* A list of the site's own comes after the study's, and any other value replaces the study's. */
static tgr_status add_own_option(const tgr_options *own, const char *name, tgr_options *options,
                                 tgr_error *error) {
    if (!tgr_is_among(name, own_options) && !tgr_is_among(name, own_files))
        return tgr_fail(error, TGR_INVALID,
                        "--%s must be the same at all sites, so it belongs in the study", name);
    return tgr_options_set(options, name, tgr_options_get(own, name), error);
}

/* A study can ask for more than a site's default limit, but only the site can allow less. */
static tgr_status restore_limit(tgr_options *options, const char *name, tgr_error *error) {
    const char *asked = tgr_options_get(options, name);
    bool laxer = asked && tgr_strtod(asked, NULL) < tgr_strtod(tgr_options_get(NULL, name), NULL);
    return laxer ? tgr_options_set(options, name, NULL, error) : TGR_OK;
}

static tgr_status combine(const tgr_options *own, tgr_options *options, tgr_error *error) {
    TGR_TRY(restore_limit(options, "min-count", error));
    TGR_TRY(restore_limit(options, "rows-per-parameter", error));
    const tgr_option_info *option = NULL;
    for (size_t k = 0; (option = tgr_option_at(k)); k++)
        if (tgr_options_has(own, option->name))
            TGR_TRY(add_own_option(own, option->name, options, error));
    return TGR_GIVEN(options, timeout)
               ? TGR_OK
               : tgr_options_set(options, "timeout", default_timeout, error);
}

tgr_status tgr_study_options(const tgr_study *study, const tgr_options *own, tgr_options **options,
                             tgr_error *error) {
    TGR_TRY(tgr_options_copy(study->options, options, error));
    tgr_status status = combine(own, *options, error);
    if (status != TGR_OK) {
        tgr_options_free(*options);
        *options = NULL;
    }
    return status;
}
